"""Puts a run's files in place, all or none. It needs neither QGIS nor GDAL."""
