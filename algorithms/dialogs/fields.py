"""A list of the fields that can hold an amount, or a date."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsField, QgsFields, QgsProcessingContext, QgsProcessingParameters
from qgis.PyQt.QtCore import QMetaType, pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox, QWidget

from ..parameters import is_unset
from .wrapper import Wrapper


class _List(QComboBox):
    opening = pyqtSignal()

    def showPopup(self) -> None:
        self.opening.emit()
        super().showPopup()


class FieldWrapper(Wrapper):
    """Fields of the right type come first, and then text.

    QGIS's own filter would hide text, which is all that a CSV file has, and which the tools read.
    """

    def follows(self) -> tuple[str, ...]:
        return (self.parameterDefinition().parentLayerParameterName(),)

    def createWidget(self) -> QWidget:
        self.box = _List()
        self.box.setEditable(True)  # until there is a layer, which in the modeller is never
        self.box.setToolTip(self.parameterDefinition().toolTip())
        self.box.currentTextChanged.connect(self.announce_change)
        self.box.opening.connect(self.refresh_from_others)  # the layer may have a new field
        return self.box

    def refresh_from_others(self) -> None:
        if not self.followed:
            return
        layer = self.layer_of(self.follows()[0])
        fields = QgsFields() if layer is None else layer.fields()
        chosen = self.box.currentText()
        self.box.setEditable(False)
        self.box.clear()
        self.box.addItem("")
        typed = [field for field in fields if self._has_the_type(field)]
        texts = [field for field in fields if field.type() == QMetaType.Type.QString]
        for field in typed + texts:
            self.box.addItem(fields.iconForField(fields.indexOf(field.name())), field.name())
        if typed and texts:
            self.box.insertSeparator(1 + len(typed))
        self.box.setCurrentIndex(max(self.box.findText(chosen), 0))

    def _has_the_type(self, field: QgsField) -> bool:
        if self.setting("holds") == "dates":
            return field.type() in (QMetaType.Type.QDate, QMetaType.Type.QDateTime)
        return bool(field.isNumeric())

    def setWidgetValue(self, value: Any, context: QgsProcessingContext) -> None:
        definition = self.parameterDefinition()
        given = {definition.name(): value}
        name = QgsProcessingParameters.parameterAsString(definition, given, context)
        if is_unset(value):
            name = ""
        # A name from the history that the list lacks is kept, for the run to judge.
        if self.box.findText(name) < 0:
            self.box.addItem(name)
        self.box.setCurrentIndex(self.box.findText(name))

    def widgetValue(self) -> str | None:
        return self.box.currentText() or None
