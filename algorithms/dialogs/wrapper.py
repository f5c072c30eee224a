"""What our widgets share: they can follow the other parameters of their dialog or batch row."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingParameters,
    QgsProject,
    QgsVectorLayer,
)
from qgis.gui import QgsAbstractProcessingParameterWidgetWrapper
from qgis.PyQt.QtWidgets import QWidget

from ..parameters import is_unset


class Wrapper(QgsAbstractProcessingParameterWidgetWrapper):
    def __init__(self, definition: Any, dialog_type: Any) -> None:
        super().__init__(definition, dialog_type)
        # It stays empty in the modeller, where the others' values are not known before the run.
        self.followed: dict[str, Any] = {}
        self.context = QgsProcessingContext()  # keeps open a layer that is not in the project
        self.context.setProject(QgsProject.instance())

    def createWrappedWidget(self, context: QgsProcessingContext) -> QWidget:
        """Python's dialogs call this. QGIS's own would wrap our widget twice, and then crash."""
        self.widget = self.createWidget()
        self.setWidgetValue(self.parameterDefinition().defaultValueForGui(), context)
        return self.widget

    def wrappedWidget(self) -> QWidget:
        return self.widget

    def follows(self) -> tuple[str, ...]:
        """The names of the parameters on which this widget depends."""
        return ()

    def refresh_from_others(self) -> None:
        """Called at the start, and whenever one of those changes."""

    def postInitialize(self, wrappers: list[Any]) -> None:
        for wrapper in wrappers:
            name = wrapper.parameterDefinition().name()
            if name in self.follows():
                self.followed[name] = wrapper
                wrapper.widgetValueHasChanged.connect(self.refresh_from_others)
        if self.followed:
            self.refresh_from_others()

    def setting(self, name: str) -> Any:
        return self.parameterDefinition().metadata()["widget_wrapper"].get(name)

    def other_values(self) -> dict[str, Any]:
        """The followed values that are set, as Processing has them."""
        values = {name: wrapper.parameterValue() for name, wrapper in self.followed.items()}
        return {name: value for name, value in values.items() if not is_unset(value)}

    def layer_of(self, name: str) -> QgsVectorLayer | None:
        values = self.other_values()
        if name not in values:
            return None
        source = getattr(values[name], "source", None)
        if not isinstance(values[name], QgsVectorLayer) and source is not None:
            values[name] = source  # the layer behind “Selected features only”
        definition = self.followed[name].parameterDefinition()
        return QgsProcessingParameters.parameterAsVectorLayer(definition, values, self.context)

    def announce_change(self) -> None:
        self.widgetValueHasChanged.emit(self)
