"""Says which parameters get a widget of ours. Their types and values stay QGIS's own."""

from __future__ import annotations

from qgis.core import QgsProcessingParameterDefinition

from ...core.spec.tool import Parameter

NUMBER = "geotaxonomy_number"
SHARE = "geotaxonomy_location_share"
LENGTH = "geotaxonomy_length"
FIELD = "geotaxonomy_field"


def choose_widget(definition: QgsProcessingParameterDefinition, parameter: Parameter) -> None:
    if parameter.length is not None:
        use_widget(definition, LENGTH, length=parameter.length)
    elif parameter.name == "LOCATION_SHARE":
        use_widget(definition, SHARE)
    elif parameter.kind == "number":
        use_widget(definition, NUMBER)
    elif parameter.holds is not None:
        use_widget(definition, FIELD, holds=parameter.holds)


def use_widget(definition: QgsProcessingParameterDefinition, widget: str, **settings: str) -> None:
    # QGIS's C++ looks for "widget_type", and its Python dialogs for "class". Both are needed.
    maker = {"widget_type": widget, "class": f"{__package__}.support.WrapperForPython"}
    definition.setMetadata({"widget_wrapper": maker | settings})
