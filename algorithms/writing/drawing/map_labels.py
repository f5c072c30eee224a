"""Writes each class's name, or else its number, beside its centroid or site."""

from __future__ import annotations

from qgis.core import (
    Qgis,
    QgsExpression,
    QgsPalLayerSettings,
    QgsTextFormat,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
)
from qgis.PyQt.QtGui import QColor, QFont

from ....core.table import Legend
from .symbols import CROWD

_MOST_LABELLED = 100  # classes; more labels would hide the map
_FONTS = ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"]  # every system has one
_POINTS = 9
_HALO = 1.0  # millimetres
_GAP = 2.2  # millimetres from the point, which clears its marker
_GAP_IN_A_CROWD = 1.3  # where markers are smaller


def label_centres(layer: QgsVectorLayer, legend: Legend, all_named: bool) -> None:
    if len(legend.values) > _MOST_LABELLED:
        return
    settings = QgsPalLayerSettings()
    settings.fieldName = '"LABEL"' if all_named else _text(legend)
    settings.isExpression = True
    settings.placement = Qgis.LabelPlacement.AroundPoint
    settings.dist = _GAP_IN_A_CROWD if len(legend.values) > CROWD else _GAP
    settings.distUnits = Qgis.RenderUnit.Millimeters
    settings.setFormat(_format())
    layer.setLabeling(QgsVectorLayerSimpleLabeling(settings))
    layer.setLabelsEnabled(True)


def _text(legend: Legend) -> str:
    """An expression. Words such as "north-east" add nothing on a map, so those go by number."""
    field = QgsExpression.quotedColumnRef(legend.field)
    if not legend.named:
        return str(field)
    if len(legend.named) == len(legend.values):
        return '"LABEL"'
    values = [legend.values[at] for at in sorted(legend.named)]
    listed = ", ".join(QgsExpression.quotedString(str(value)) for value in values)
    return f'if({field} IN ({listed}), "LABEL", {field})'


def _format() -> QgsTextFormat:
    text = QgsTextFormat()
    text.setFont(QFont(_FONTS[0]))
    text.setFamilies(_FONTS)
    text.setSize(_POINTS)
    text.setColor(QColor("#1a1a1a"))
    halo = text.buffer()
    halo.setEnabled(True)
    halo.setSize(_HALO)
    halo.setColor(QColor("#ffffff"))
    return text
