"""Names, orders and styles the layers that Processing loads after a run."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
)
from qgis.PyQt import sip

from ...core.outputs.wording import shorten
from ...core.spec.tool import Tool
from ...core.table import Legend
from ...core.text import tr
from .destinations import Destination
from .style import style_layer

# QGIS owns a post-processor but not its Python half, which must outlive the algorithm.
_waiting: list[_Styler] = []

_ON_TOP = {"CENTROIDS": 3, "TREE": 2, "ZONES": 2, "OUTPUT": 1}  # lines and outlines go underneath
_LONGEST_INPUT_NAME = 40  # characters


@dataclass(frozen=True)
class WrittenLayer:
    address: str
    destination: Destination
    legend: Legend | None
    input_name: str


class _Styler(QgsProcessingLayerPostProcessorInterface):
    def __init__(self, legend: Legend, output: str) -> None:
        super().__init__()
        self.legend, self.output = legend, output

    def postProcessLayer(
        self, layer: Any, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> None:
        style_layer(layer, self.legend, self.output)


def prepare_loading(
    tool: Tool, written: Sequence[WrittenLayer], context: QgsProcessingContext
) -> None:
    """For the main thread, as it looks at the project."""
    loaded = [layer for layer in written if context.willLoadLayerOnCompletion(layer.address)]
    if not loaded:
        return
    _waiting[:] = [styler for styler in _waiting if not sip.isdeleted(styler)]
    title = _free_title(tool, loaded[0].input_name, context)
    for layer in loaded:
        output = layer.destination.output
        details = context.layerToLoadOnCompletionDetails(layer.address)
        is_main = output.name == tool.outputs[0].name
        usual = title if is_main else f"{title}: {output.label}"
        details.name = layer.destination.layer_name or usual
        # QGIS prefers the name of a file, which is right only if the user chose it.
        if layer.destination.is_scratch:
            details.forceName = True
        if layer.legend is not None:
            _waiting.append(_Styler(layer.legend, output.name))
            details.setPostProcessor(_waiting[-1])
            details.layerSortKey = _ON_TOP.get(output.name, 0)


def _free_title(tool: Tool, input_name: str, context: QgsProcessingContext) -> str:
    """Such as "Hot spots – thefts", and for the next run "Hot spots 2 – thefts"."""
    names = [details.name for details in context.layersToLoadOnCompletion().values()]
    if context.project() is not None:
        names += [layer.name() for layer in context.project().mapLayers().values()]
    job = tool.name.partition(" (")[0]  # without the method
    source = shorten(input_name, _LONGEST_INPUT_NAME)
    form = tr("{tool} – {input}")
    titles = (form.format(tool=job if n == 1 else f"{job} {n}", input=source) for n in count(1))
    return next(t for t in titles if not any(n == t or n.startswith(f"{t}: ") for n in names))
