"""Reading, writing and styling QGIS layers."""
