# The oldest stack that the plugin supports. `make test STACK=oldest` creates it on first use.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - qgis=3.40
  - numpy=1.26
  - scipy
  - shapely
  - matplotlib-base
  - pyarrow
  - geopandas-base
  - pyproj
  - pyogrio
  - scikit-learn
  - pip
