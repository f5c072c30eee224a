"""The symbols of each kind of output, before they get their classes' colours."""

from __future__ import annotations

from qgis.core import (
    Qgis,
    QgsFillSymbol,
    QgsLineSymbol,
    QgsMarkerSymbol,
    QgsSimpleMarkerSymbolLayer,
    QgsSymbol,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor

CROWD = 30  # classes; with more, large centroid markers would hide the map
_SQUARE_SIZE = 0.75  # of a diamond's, which then looks as large
# In millimetres. A dot hides that of the input layer, which is usually still on beneath it.
_DOT = "2.5"
_SMALL_DOT = "1.4"
_MANY_POINTS = 20_000  # which would hide each other at the full size


def coloured(base: QgsSymbol, colour: str) -> QgsSymbol:
    symbol = base.clone()
    symbol.setColor(QColor(colour))
    return symbol


def centre_marker(classes: int, existing: bool = False) -> QgsMarkerSymbol:
    """A diamond, or a square for a site that is there already."""
    crowded = classes > CROWD
    size = (2.8 if crowded else 4.2) * (_SQUARE_SIZE if existing else 1)
    shape = {"name": "square" if existing else "diamond", "size": str(size)}
    symbol = QgsMarkerSymbol.createSimple(
        shape | {"outline_color": "#1a1a1a", "outline_width": "0.7" if existing else "0.3"}
    )
    # A white rim sets it off from the members, which have the same colour.
    rim_width = (0.8 if crowded else 1.1) + (0.4 if existing else 0)
    rim = QgsSimpleMarkerSymbolLayer.create(
        shape | {"outline_color": "#ffffff", "outline_width": str(rim_width)}
    )
    rim.setLocked(True)
    symbol.insertSymbolLayer(0, rim)
    return symbol


def base_symbol(layer: QgsVectorLayer, output: str, classes: int) -> QgsSymbol | None:
    """None for a table, or for mixed shapes."""
    kind = layer.geometryType()
    if output == "CENTROIDS" and kind == Qgis.GeometryType.Point:
        return centre_marker(classes)
    if kind == Qgis.GeometryType.Point:
        size = _DOT if layer.featureCount() < _MANY_POINTS else _SMALL_DOT
        return QgsMarkerSymbol.createSimple({"size": size, "outline_style": "no"})
    if kind == Qgis.GeometryType.Line:
        # Those to the sites are many and meet at a point, so they are thin.
        return QgsLineSymbol.createSimple({"line_width": "0.2" if output == "LINES" else "0.5"})
    if kind != Qgis.GeometryType.Polygon:
        return None
    if output == "OUTLINES":
        symbol = QgsFillSymbol.createSimple({"outline_color": "#1a1a1a", "outline_width": "0.3"})
        symbol.setOpacity(0.35)
        return symbol
    if output == "ZONES":  # the members show through faintly
        symbol = QgsFillSymbol.createSimple({"outline_color": "#1a1a1a", "outline_width": "0.3"})
        symbol.setOpacity(0.8)
        return symbol
    style = "solid" if layer.featureCount() < 5000 else "no"  # borders would drown small cells
    return QgsFillSymbol.createSimple(
        {"outline_color": "#ffffff", "outline_width": "0.1", "outline_style": style}
    )
