"""The `taxonomy` Processing provider."""

from __future__ import annotations

from qgis.core import QgsApplication, QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from ..core.methods import all_tools
from .algorithm import ToolAlgorithm, icon_path
from .worked_models import WorkedModel, model_files


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "taxonomy"

    def name(self) -> str:
        return "GeoTaxonomy"

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def svgIconPath(self) -> str:
        return icon_path("provider")

    def loadAlgorithms(self) -> None:
        for tool in all_tools().values():
            self.addAlgorithm(ToolAlgorithm(tool))
        # A model looks its steps up in the registry, and without them would lose its outputs.
        if QgsApplication.processingRegistry().providerById(self.id()) is not None:
            for path in model_files():
                self.addAlgorithm(WorkedModel(path))
