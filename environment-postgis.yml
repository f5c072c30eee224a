# The database server of the tests. `make postgis` creates it.
channels:
  - conda-forge
dependencies:
  - postgis
