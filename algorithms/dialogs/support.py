"""Registers our widgets with Processing, and opens the log's link to a report."""

from __future__ import annotations

from typing import Any

from qgis.gui import QgsGui, QgsProcessingGui, QgsProcessingParameterWidgetFactoryInterface
from qgis.PyQt.QtCore import QObject, QUrl, pyqtSlot
from qgis.PyQt.QtGui import QDesktopServices

from ..report_access import REPORT_SCHEME
from . import choice
from .fields import FieldWrapper
from .numbers import LengthWrapper, NumberWrapper, ShareWrapper
from .wrapper import Wrapper

_WRAPPERS = {
    choice.NUMBER: NumberWrapper,
    choice.SHARE: ShareWrapper,
    choice.LENGTH: LengthWrapper,
    choice.FIELD: FieldWrapper,
}


class WrapperForPython:
    """What the dialog and the batch table call for a widget.

    They must not get it through the registry: PyQGIS would take it for a new object, and free ours.
    """

    def __new__(cls, definition: Any, dialog: Any, *cell: int, **settings: str) -> Any:
        kind = type(dialog).__name__
        if kind == "ModelerParametersDialog":
            return QgsGui.processingGuiRegistry().createModelerParameterWidget(
                dialog.model, dialog.childId, definition, dialog.context
            )
        types = QgsProcessingGui.WidgetType
        dialog_type = types.Batch if kind == "BatchAlgorithmDialog" else types.Standard
        return _WRAPPERS[settings["widget_type"]](definition, dialog_type)


class _Factory(QgsProcessingParameterWidgetFactoryInterface):
    """Gives the modeller its widgets, which it asks for in C++."""

    def __init__(self, name: str, wrapper: type[Wrapper]) -> None:
        super().__init__()
        self.name = name
        self.wrapper = wrapper

    def parameterType(self) -> str:
        return self.name

    def createWidgetWrapper(self, definition: Any, dialog_type: Any) -> Wrapper:
        return self.wrapper(definition, dialog_type)


class DialogSupport(QObject):
    def __init__(self) -> None:
        super().__init__()
        self.factories = [_Factory(name, wrapper) for name, wrapper in _WRAPPERS.items()]
        for factory in self.factories:
            QgsGui.processingGuiRegistry().addParameterWidgetFactory(factory)
        QDesktopServices.setUrlHandler(REPORT_SCHEME, self.open_report)

    @pyqtSlot(QUrl)  # type: ignore[untyped-decorator, misc]
    def open_report(self, link: QUrl) -> None:
        path = link.path(QUrl.ComponentFormattingOption.FullyDecoded)
        if path.lower().endswith((".html", ".htm")):
            QDesktopServices.openUrl(QUrl.fromLocalFile(path))

    def remove(self) -> None:
        QDesktopServices.unsetUrlHandler(REPORT_SCHEME)
        for factory in self.factories:
            QgsGui.processingGuiRegistry().removeParameterWidgetFactory(factory)
        self.factories = []
