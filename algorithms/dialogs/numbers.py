"""Numbers without idle decimals, lengths with their unit, and the share of location."""

from __future__ import annotations

import re
from typing import Any

from qgis.core import Qgis, QgsProcessingContext, QgsProcessingParameters, QgsUnitTypes
from qgis.gui import QgsDoubleSpinBox
from qgis.PyQt.QtCore import QLocale
from qgis.PyQt.QtWidgets import QComboBox, QHBoxLayout, QLabel, QLineEdit, QSizePolicy, QWidget

from ...core.spec.common import ANY_METRIC
from ...core.spec.units import METRES, share_applies, unit_of
from ...core.text import tr
from ..parameters import is_unset
from .wrapper import Wrapper

_DECIMALS = 15  # that can be typed: a steepness in 1/m² is very small
_LARGEST = 1e15
_SHORTEST = -128  # QLocale's precision for as few digits as give the same number
_LEAST_WIDTH = 110  # pixels
_UNITS = (  # each with its name in the list, and how people type it after a number
    (Qgis.DistanceUnit.Meters, METRES, "m|met(re|er)s?"),
    (Qgis.DistanceUnit.Kilometers, tr("kilometres"), "km|kilomet(re|er)s?"),
    (Qgis.DistanceUnit.Feet, tr("feet"), "ft|feet|foot"),
    (Qgis.DistanceUnit.Miles, tr("miles"), "mi|miles?"),
)
_WITH_UNIT = re.compile(r"\s*([\d.,][\d.,\s]*?)\s*([a-z]+)\s*", re.IGNORECASE)
_THOUSANDS_SPACE = re.compile(r"(?<=\d)\s(?=\d{3}(?!\d))")
_DECIMAL_COMMA = re.compile(r"0,\d+|\d+,(\d{1,2}|\d{4,})")  # it cannot be between thousands


class _SpinBox(QgsDoubleSpinBox):
    def textFromValue(self, value: float) -> str:
        locale = QLocale()
        locale.setNumberOptions(QLocale.NumberOption.OmitGroupSeparator)
        return str(locale.toString(float(f"{value:.15g}"), "f", _SHORTEST))

    def valueFromText(self, text: str) -> float:
        """In English, QGIS would read "100 000" as 100 and "1,5" as 1."""
        text = _THOUSANDS_SPACE.sub("", text.strip())
        if _DECIMAL_COMMA.fullmatch(text):
            text = text.replace(",", QLocale().decimalPoint())
        return float(super().valueFromText(text))


class _LengthBox(_SpinBox):
    def valueFromText(self, text: str) -> float:
        typed = _WITH_UNIT.fullmatch(text)
        return float(super().valueFromText(typed[1] if typed else text))


class NumberWrapper(Wrapper):
    box_type = _SpinBox

    def createWidget(self) -> QWidget:
        definition = self.parameterDefinition()
        self.is_optional = bool(definition.flags() & Qgis.ProcessingParameterFlag.Optional)
        least = max(definition.minimum(), -_LARGEST)
        most = min(definition.maximum(), _LARGEST)
        self.box = self.box_type()
        self.box.setDecimals(_DECIMALS)
        self.box.setSingleStep(0.1 if most - least <= 2 else 1)
        # Otherwise it is as wide as the largest number.
        self.box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.box.setMinimumWidth(_LEAST_WIDTH)
        self.box.setToolTip(definition.toolTip())
        if self.is_optional:  # a spin box shows a text in place of its minimum
            self.box.setRange(least - 1, most)
            self.box.setClearValueMode(QgsDoubleSpinBox.ClearValueMode.MinimumValue, tr("Not set"))
        else:
            self.box.setRange(least, most)
            self.box.setClearValue(definition.defaultValue() or 0)
        self.box.clear()
        self.box.valueChanged.connect(self.announce_change)
        return self.box

    def setWidgetValue(self, value: Any, context: QgsProcessingContext) -> None:
        if is_unset(value):
            self.box.clear()
        else:
            definition = self.parameterDefinition()
            given = {definition.name(): value}
            self.box.setValue(QgsProcessingParameters.parameterAsDouble(definition, given, context))

    def widgetValue(self) -> float | None:
        if self.is_optional and self.box.value() == self.box.minimum():
            return None
        return float(self.box.value())


class _RemarkedWrapper(NumberWrapper):
    """A number with a few words beside it."""

    def createWidget(self) -> QWidget:
        self.remark = QLabel()
        self.row = QHBoxLayout()
        self.row.setContentsMargins(0, 0, 0, 0)
        self.row.addWidget(super().createWidget(), 1)
        self.row.addWidget(self.remark)
        widget = QWidget()
        widget.setLayout(self.row)
        return widget


class ShareWrapper(_RemarkedWrapper):
    """Without fields location counts in full, so the share's 0 is not shown."""

    def follows(self) -> tuple[str, ...]:
        return ("FIELDS", "CATEGORY_FIELDS", "NETWORK", "DISTANCES")

    def createWidget(self) -> QWidget:
        widget = super().createWidget()
        self.stand_in = QLineEdit()
        self.stand_in.setEnabled(False)
        self.row.addWidget(self.stand_in)
        self.stand_in.hide()
        self.box.valueChanged.connect(self.refresh_from_others)
        return widget

    def refresh_from_others(self) -> None:
        if not self.followed:
            return
        values = self.other_values()
        applies = share_applies(values)
        self.box.setVisible(applies)
        self.remark.setVisible(applies)
        self.stand_in.setVisible(not applies)
        if "NETWORK" in values or "DISTANCES" in values:
            self.stand_in.setText(tr("Not used with roads or ready-made distances"))
        else:
            self.stand_in.setText(tr("Location only, as no fields are chosen"))
        if self.box.value() == 0:
            self.remark.setText(tr("location is not used"))
        elif self.box.value() == 1:
            self.remark.setText(tr("fields are not used"))
        else:
            self.remark.setText(tr("fields and location"))


class LengthWrapper(_RemarkedWrapper):
    """Offers units while the run would measure in metres, and gives metres.

    Otherwise it names the run's unit in their place, and gives the number as it is shown.
    """

    box_type = _LengthBox

    def follows(self) -> tuple[str, ...]:
        how = ("FIELDS", "CATEGORY_FIELDS", "LOCATION_SHARE", "METRIC", "PLANAR")
        return (self._input(), *how, "NETWORK", "SPEED_FIELD", "DISTANCES")

    def _input(self) -> str:
        return self.setting("input") or "INPUT"  # a worked model has a name of its own for it

    def createWidget(self) -> QWidget:
        widget = super().createWidget()
        self.in_metres = False
        self.units = QComboBox()
        for unit, name, _ in _UNITS:
            metres = QgsUnitTypes.fromUnitToUnitFactor(unit, Qgis.DistanceUnit.Meters)
            self.units.addItem(name, metres)
        self.row.addWidget(self.units)
        self.units.hide()
        self.units.currentIndexChanged.connect(self.announce_change)
        self.box.findChild(QLineEdit).textEdited.connect(self._take_typed_unit)
        # For the modeller, where it is all that can be said.
        if self.setting("length") == "ground":
            self.remark.setText(tr("metres, or layer units with raw coordinates"))
        else:
            self.remark.setText(tr("metres; other units with fields,\nspeeds or raw coordinates"))
        return widget

    def _take_typed_unit(self, text: str) -> None:
        """Otherwise "50 km" would run as 50 of the unit in the list."""
        typed = _WITH_UNIT.fullmatch(text)
        for index, (_, _, spellings) in enumerate(_UNITS):
            if typed and re.fullmatch(spellings, typed[2], re.IGNORECASE):
                self.units.setCurrentIndex(index)
                if not self.followed:  # in the modeller, this is how we learn that it is a length
                    self._show_unit(METRES)

    def refresh_from_others(self) -> None:
        values = self.other_values()
        values["METRIC"] = list(ANY_METRIC.options)[values.get("METRIC", 0)]
        layer = self.layer_of(self._input())
        unit = unit_of(self.setting("length"), values, layer is None or _has_crs(layer))
        self._show_unit(unit)

    def _show_unit(self, unit: str) -> None:
        self.in_metres = unit == METRES
        self.remark.setText(unit)
        self.remark.setVisible(not self.in_metres)
        self.units.setVisible(self.in_metres)

    def setWidgetValue(self, value: Any, context: QgsProcessingContext) -> None:
        self.units.setCurrentIndex(0)
        super().setWidgetValue(value, context)

    def widgetValue(self) -> float | None:
        number = super().widgetValue()
        if number is None or not self.in_metres:
            return number
        return float(f"{number * self.units.currentData():.15g}")  # 1.1 km is 1100 m exactly


def _has_crs(layer: Any) -> bool:
    crs = layer.crs()
    return bool(crs.isValid() and crs.type() != Qgis.CrsType.Engineering)
