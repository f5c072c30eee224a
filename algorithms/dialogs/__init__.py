"""Widgets for Processing's dialogs. Only `choice.py` is imported where QGIS has no windows."""
