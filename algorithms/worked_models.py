"""The models in models/, as tools of our provider."""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    Qgis,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingParameterDefinition,
)

from ..core.text import tr
from .algorithm import ToolAlgorithm
from .dialogs.choice import NUMBER, use_widget
from .manual import help_url


def model_files() -> list[Path]:
    return sorted((Path(__file__).parents[1] / "models").glob("*.model3"))


class WorkedModel(QgsProcessingModelAlgorithm):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        self.fromFile(str(path))
        for definition in self.parameterDefinitions():
            if _is_fraction(definition):
                use_widget(definition, NUMBER)
        for step in self.childAlgorithms().values():
            self._take_widgets_of(step)

    def _take_widgets_of(self, step: QgsProcessingModelChildAlgorithm) -> None:
        """An input gets the widget of the parameter that it feeds, such as a choice of units."""
        fed = {
            name: sources[0].parameterName() for name, sources in step.parameterSources().items()
        }
        for name, input_name in fed.items():
            own = self.parameterDefinition(input_name)
            if own is None or step.algorithm() is None:
                continue
            settings = step.algorithm().parameterDefinition(name).metadata().get("widget_wrapper")
            if settings and settings["widget_type"] != NUMBER:
                own.setMetadata({"widget_wrapper": {**settings, "input": fed["INPUT"]}})
                # The file names the unit for the Model Designer, where there is no choice.
                own.setDescription(own.description().removesuffix(" (metres)"))

    def createInstance(self) -> WorkedModel:
        return WorkedModel(self.path)

    def name(self) -> str:
        """For the id. A model's own is its title, which has spaces and may be reworded."""
        return f"model_{self.path.stem}"

    def groupId(self) -> str:
        return "models"

    def group(self) -> str:
        return tr("Worked jobs (models)")

    def tags(self) -> list[str]:
        """Those of our tools among its steps."""
        steps = [step.algorithm() for step in self.childAlgorithms().values()]
        ours = [step for step in steps if isinstance(step, ToolAlgorithm)]
        return ["example", *(tag for step in ours for tag in step.tags())]

    def helpUrl(self) -> str:
        return help_url(self.helpContent().get("MANUAL_PAGE", "jobs.md"))


def _is_fraction(definition: QgsProcessingParameterDefinition) -> bool:
    is_number = definition.type() == "number"
    return bool(is_number and definition.dataType() == Qgis.ProcessingNumberParameterType.Double)
