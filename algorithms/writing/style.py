"""Draws each class in its own colour, the same in every output."""

from __future__ import annotations

from datetime import date, datetime
from itertools import pairwise
from typing import Any

from qgis.core import (
    Qgis,
    QgsCategorizedSymbolRenderer,
    QgsExpression,
    QgsFillSymbol,
    QgsGraduatedSymbolRenderer,
    QgsLineSymbol,
    QgsMarkerSymbol,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsRendererCategory,
    QgsRendererRange,
    QgsSimpleMarkerSymbolLayer,
    QgsSymbol,
    QgsVectorLayer,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QDate, QDateTime
from qgis.PyQt.QtGui import QColor

from ...core.outputs.colours import UNCLASSIFIED_COLOUR
from ...core.table import PERIOD_FIELDS, Legend
from ...core.text import tr

# QGIS owns a post-processor but not its Python half, which must outlive the algorithm.
_waiting: list[_Styler] = []

_NO_CLASS = ""  # "all other values" to QGIS; a category of NULL matches nothing
_CLASSLESS = -1  # stands for the class of a feature that was left out on purpose
_CLASSLESS_SIZE = 0.6  # of a class's marker or line
_CROWD = 30  # classes; with more, large centroid markers would hide the map
_ON_TOP = {"CENTROIDS": 3, "TREE": 2, "OUTPUT": 1}  # lines and outlines go underneath


class _Styler(QgsProcessingLayerPostProcessorInterface):
    def __init__(self, legend: Legend, output: str) -> None:
        super().__init__()
        self.legend, self.output = legend, output

    def postProcessLayer(
        self, layer: Any, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> None:
        style_layer(layer, self.legend, self.output)


def style_on_load(context: QgsProcessingContext, layer: str, legend: Legend, output: str) -> None:
    if context.willLoadLayerOnCompletion(layer):
        _waiting[:] = [styler for styler in _waiting if not sip.isdeleted(styler)]
        _waiting.append(_Styler(legend, output))
        details = context.layerToLoadOnCompletionDetails(layer)
        details.setPostProcessor(_waiting[-1])
        details.layerSortKey = _ON_TOP.get(output, 0)


def style_layer(layer: QgsVectorLayer, legend: Legend, output: str) -> None:
    base = _symbol(layer, output, len(legend.values))
    if base is None:
        return
    # QGIS looks the legend's field up by name before it tries it as an expression.
    layer.setRenderer(_by_range(legend, base) if legend.breaks else _by_class(legend, base, output))
    if legend.time_field is not None:
        _follow_time(layer, (legend.time_field,) * 2 if output == "OUTPUT" else PERIOD_FIELDS)
    layer.triggerRepaint()


def _follow_time(layer: QgsVectorLayer, names: tuple[str, ...]) -> None:
    """Lets the temporal controller show each feature from the first field's time to the last's."""
    fields = layer.fields()
    positions = [fields.lookupField(name) for name in names]
    if min(positions) < 0:
        return
    first, last = (fields[position] for position in positions)
    start, end = (f"to_datetime({QgsExpression.quotedColumnRef(f.name())})" for f in (first, last))
    time = layer.temporalProperties()
    if first.isDateOrTime():
        time.setMode(Qgis.VectorTemporalMode.FeatureDateTimeStartAndEndFromFields)
        time.setStartField(first.name())
        time.setEndField(last.name())
    else:  # the format keeps dates as text
        time.setMode(Qgis.VectorTemporalMode.FeatureDateTimeStartAndEndFromExpressions)
        time.setStartExpression(start)
        time.setEndExpression(end)
    time.setLimitMode(Qgis.VectorTemporalLimitMode.IncludeBeginIncludeEnd)
    time.setIsActive(True)


def _by_class(legend: Legend, base: QgsSymbol, output: str) -> QgsCategorizedSymbolRenderer:
    entries = list(zip(map(_for_qt, legend.values), legend.colours, legend.labels, strict=True))
    if output == "OUTPUT" and legend.classless is not None:
        return _above_classless(legend, legend.classless, entries, base)
    if output == "OUTPUT":
        entries.append((_NO_CLASS, UNCLASSIFIED_COLOUR, tr("Unclassified")))
    categories = [QgsRendererCategory(v, _coloured(base, c), label) for v, c, label in entries]
    if output == "TREE":
        cut = QgsLineSymbol.createSimple({"line_color": "#1a1a1a", "line_style": "dash"})
        categories.append(QgsRendererCategory(_NO_CLASS, cut, tr("Cut")))
    if output == "TREE" and legend.classless is not None:  # a link within noise has no class either
        grey = _coloured(base, UNCLASSIFIED_COLOUR)
        categories.append(QgsRendererCategory(_CLASSLESS, grey, legend.classless))
        field = QgsExpression.quotedColumnRef(legend.field)
        attribute = f'coalesce({field}, if("CUT" = true, NULL, {_CLASSLESS}))'
        return QgsCategorizedSymbolRenderer(attribute, categories)
    return QgsCategorizedSymbolRenderer(legend.field, categories)


def _above_classless(
    legend: Legend, label: str, entries: list[tuple[Any, str, str]], base: QgsSymbol
) -> QgsCategorizedSymbolRenderer:
    """The classes on top, and the features that were left out small and grey beneath them."""
    top = base.clone()
    top.symbolLayer(0).setRenderingPass(1)
    categories = [QgsRendererCategory(v, _coloured(top, c), text) for v, c, text in entries]
    grey = _coloured(base, UNCLASSIFIED_COLOUR)
    small = grey.clone()
    if isinstance(small, QgsMarkerSymbol):
        small.setSize(small.size() * _CLASSLESS_SIZE)
    elif isinstance(small, QgsLineSymbol):
        small.setWidth(small.width() * _CLASSLESS_SIZE)
    attribute = legend.field
    if legend.classless_field is None:
        categories.append(QgsRendererCategory(_NO_CLASS, small, label))
    else:
        field, flag = map(QgsExpression.quotedColumnRef, (legend.field, legend.classless_field))
        attribute = f"if({flag} = true, {_CLASSLESS}, {field})"
        categories.append(QgsRendererCategory(_CLASSLESS, small, label))
        categories.append(QgsRendererCategory(_NO_CLASS, grey, tr("Unclassified")))
    renderer = QgsCategorizedSymbolRenderer(attribute, categories)
    renderer.setUsingSymbolLevels(True)
    return renderer


def _by_range(legend: Legend, base: QgsSymbol) -> QgsGraduatedSymbolRenderer:
    steps = zip(pairwise(legend.breaks or []), legend.colours, legend.labels, strict=True)
    ranges = [QgsRendererRange(*ends, _coloured(base, c), label) for ends, c, label in steps]
    return QgsGraduatedSymbolRenderer(legend.field, ranges)


def _for_qt(value: Any) -> Any:
    if isinstance(value, datetime):
        return QDateTime(value)
    return QDate(value) if isinstance(value, date) else value


def _coloured(base: QgsSymbol, colour: str) -> QgsSymbol:
    symbol = base.clone()
    symbol.setColor(QColor(colour))
    return symbol


def _symbol(layer: QgsVectorLayer, output: str, classes: int) -> QgsSymbol | None:
    kind, crowded = layer.geometryType(), classes > _CROWD
    if output == "CENTROIDS" and kind == Qgis.GeometryType.Point:
        size = "2.8" if crowded else "5"
        diamond = {"name": "diamond", "size": size, "outline_color": "#1a1a1a"}
        symbol = QgsMarkerSymbol.createSimple(diamond | {"outline_width": "0.3"})
        # A white rim sets it off from the members, which have the same colour.
        rim = QgsSimpleMarkerSymbolLayer.create(
            diamond | {"outline_color": "#ffffff", "outline_width": "0.8" if crowded else "1.1"}
        )
        rim.setLocked(True)
        symbol.insertSymbolLayer(0, rim)
        return symbol
    if kind == Qgis.GeometryType.Point:
        size = "2.2" if layer.featureCount() < 2000 else "1.4"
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
    if output == "ZONES":  # paler than the members, which lie on top in the same colours
        symbol = QgsFillSymbol.createSimple({"outline_color": "#1a1a1a", "outline_width": "0.3"})
        symbol.setOpacity(0.7)
        return symbol
    style = "solid" if layer.featureCount() < 5000 else "no"  # borders would drown small cells
    return QgsFillSymbol.createSimple(
        {"outline_color": "#ffffff", "outline_width": "0.1", "outline_style": style}
    )
