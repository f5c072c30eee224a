# The development stack. `make` creates it on first use.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - qgis=3.44
  - numpy
  - scipy
  - shapely
  - matplotlib-base
  - pyarrow
  - geopandas-base
  - pyproj
  - pyogrio
  - scikit-learn
  - pip
