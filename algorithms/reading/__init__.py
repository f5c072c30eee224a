"""Reads QGIS layers as the core's tables, in full or not at all."""
