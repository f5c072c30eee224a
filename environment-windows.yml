# Windows Python, which `make test STACK=windows` runs under Wine. There is no QGIS in it.
channels:
  - conda-forge
dependencies:
  - python=3.12
