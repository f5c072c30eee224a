"""Draws each class in its own colour, the same in every output."""

from __future__ import annotations

from itertools import pairwise
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsCategorizedSymbolRenderer,
    QgsExpression,
    QgsGraduatedSymbolRenderer,
    QgsLineSymbol,
    QgsMapLayer,
    QgsMarkerSymbol,
    QgsReadWriteContext,
    QgsRendererCategory,
    QgsRendererRange,
    QgsSymbol,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtXml import QDomDocument

from ...core.outputs.colours import UNCLASSIFIED_COLOUR
from ...core.table import PERIOD_FIELDS, Legend
from ...core.text import tr
from .drawing.categories import Entry, legend_entries
from .drawing.map_labels import label_centres
from .drawing.symbols import base_symbol, centre_marker, coloured
from .sink import open_layer

_NO_CLASS = ""  # "all other values" to QGIS; a category of NULL matches nothing
_CLASSLESS = -1  # stands for the class of a feature that was left out on purpose
_CLASSLESS_WIDTH = 0.6  # of a class's line
_CLASSLESS_DOT = "#dadada"  # pale, as the input's own dot would show around a small one


def style_layer(layer: QgsVectorLayer, legend: Legend, output: str) -> bool:
    """False if the layer has nothing to draw."""
    base = base_symbol(layer, output, len(legend.values))
    if base is None:
        return False
    # QGIS looks the legend's field up by name before it tries it as an expression.
    if legend.breaks:
        layer.setRenderer(_by_range(legend, base))
    elif output == "CENTROIDS":
        sites = _sites(layer, legend)
        layer.setRenderer(_centres(legend, base, sites))
        label_centres(layer, legend, all_named=bool(sites))
    else:
        layer.setRenderer(_by_class(legend, base, output))
    if legend.time_field is not None:
        _follow_time(layer, (legend.time_field,) * 2 if output == "OUTPUT" else PERIOD_FIELDS)
    layer.triggerRepaint()
    return True


def style_text(draft: Path, legend: Legend, output: str) -> str | None:
    """The style of a file's one table as QML. The layer is this thread's own."""
    layer = open_layer(draft)
    try:
        if not style_layer(layer, legend, output):
            return None
        parts = QgsMapLayer.StyleCategory
        document = QDomDocument()
        wanted = parts.Symbology | parts.Labeling | parts.Temporal
        layer.exportNamedStyle(document, QgsReadWriteContext(), wanted)
        return str(document.toString())
    finally:
        del layer  # closes the file, which a traceback would otherwise keep locked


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


def _sites(layer: QgsVectorLayer, legend: Legend) -> list[tuple[Any, bool]]:
    """The class of each site, and whether it is new. Empty for mere centroids."""
    if not {"SITE_ID", "IS_NEW"} <= set(layer.fields().names()):
        return []
    return [(site[legend.field], bool(site["IS_NEW"])) for site in layer.getFeatures()]


def _centres(
    legend: Legend, base: QgsSymbol, sites: list[tuple[Any, bool]]
) -> QgsCategorizedSymbolRenderer:
    """Centroids whose places mean nothing are listed, but unticked. Sites are real places."""
    existing = {number for number, is_new in sites if number and not is_new}
    square = centre_marker(len(legend.values), existing=True)
    shown = legend.placed or bool(sites)
    categories = []
    for entry in legend_entries(legend, existing):
        label = entry.label
        if existing and not entry.existing:
            label = tr("{label} (new)").format(label=label)
        symbol = coloured(square if entry.existing else base, entry.colour)
        categories.append(QgsRendererCategory(entry.value, symbol, label, shown))
    if len(sites) > len(legend.values):
        idle = coloured(square, UNCLASSIFIED_COLOUR)
        categories.append(QgsRendererCategory(_NO_CLASS, idle, tr("Serves nobody")))
    return QgsCategorizedSymbolRenderer(legend.field, categories)


def _categories(entries: list[Entry], base: QgsSymbol) -> list[QgsRendererCategory]:
    return [QgsRendererCategory(e.value, coloured(base, e.colour), e.label) for e in entries]


def _by_class(legend: Legend, base: QgsSymbol, output: str) -> QgsCategorizedSymbolRenderer:
    entries = legend_entries(legend)
    if output == "OUTPUT" and legend.classless is not None:
        return _above_classless(legend, legend.classless, entries, base)
    if output == "OUTPUT":
        entries.append(Entry(_NO_CLASS, UNCLASSIFIED_COLOUR, tr("Unclassified")))
    categories = _categories(entries, base)
    if output == "TREE":
        cut = QgsLineSymbol.createSimple({"line_color": "#1a1a1a", "line_style": "dash"})
        categories.append(QgsRendererCategory(_NO_CLASS, cut, tr("Cut")))
    if output == "TREE" and legend.classless is not None:  # a link within noise has no class either
        grey = coloured(base, UNCLASSIFIED_COLOUR)
        categories.append(QgsRendererCategory(_CLASSLESS, grey, legend.classless))
        field = QgsExpression.quotedColumnRef(legend.field)
        attribute = f'coalesce({field}, if("CUT" = true, NULL, {_CLASSLESS}))'
        return QgsCategorizedSymbolRenderer(attribute, categories)
    return QgsCategorizedSymbolRenderer(legend.field, categories)


def _above_classless(
    legend: Legend, label: str, entries: list[Entry], base: QgsSymbol
) -> QgsCategorizedSymbolRenderer:
    """The classes on top, and the features that were left out faint and grey beneath them."""
    top = base.clone()
    top.symbolLayer(0).setRenderingPass(1)
    categories = _categories(entries, top)
    grey = coloured(base, UNCLASSIFIED_COLOUR)
    faint = grey.clone()
    if isinstance(faint, QgsMarkerSymbol):
        faint.setColor(QColor(_CLASSLESS_DOT))
    elif isinstance(faint, QgsLineSymbol):
        faint.setWidth(faint.width() * _CLASSLESS_WIDTH)
    attribute = legend.field
    if legend.classless_field is None:
        categories.append(QgsRendererCategory(_NO_CLASS, faint, label))
    else:
        field, flag = map(QgsExpression.quotedColumnRef, (legend.field, legend.classless_field))
        attribute = f"if({flag} = true, {_CLASSLESS}, {field})"
        categories.append(QgsRendererCategory(_CLASSLESS, faint, label))
        categories.append(QgsRendererCategory(_NO_CLASS, grey, tr("Unclassified")))
    renderer = QgsCategorizedSymbolRenderer(attribute, categories)
    renderer.setUsingSymbolLevels(True)
    return renderer


def _by_range(legend: Legend, base: QgsSymbol) -> QgsGraduatedSymbolRenderer:
    steps = zip(pairwise(legend.breaks or []), legend.colours, legend.labels, strict=True)
    ranges = [QgsRendererRange(*ends, coloured(base, c), label) for ends, c, label in steps]
    return QgsGraduatedSymbolRenderer(legend.field, ranges)
