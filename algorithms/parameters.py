"""Declares a spec's parameters to Processing, and reads their values back."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    NULL,
    Qgis,
    QgsExpression,
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterMatrix,
    QgsProcessingParameterNumber,
    QgsProcessingParameterString,
    QgsProperty,
)

from ..core.errors import TaxonomyError
from ..core.spec.tool import Output, Parameter, Tool
from ..core.spec.validation import checked_value
from ..core.text import tr
from .dialogs.choice import choose_widget

_NUMBERS = ("integer", "number", "distance")
_FLAG_TEXTS = {"true": True, "1": True, "false": False, "0": False}


def declare(algorithm: QgsProcessingAlgorithm, tool: Tool) -> None:
    for parameter in tool.in_dialog_order():
        definition = _definition(parameter)
        definition.setHelp(parameter.help)
        flags = definition.flags()
        if parameter.optional:
            flags |= Qgis.ProcessingParameterFlag.Optional
        if parameter.name not in tool.basic:
            flags |= Qgis.ProcessingParameterFlag.Advanced
        definition.setFlags(flags)
        if parameter.suggested is not None:
            definition.setGuiDefaultValueOverride(parameter.suggested)
        choose_widget(definition, parameter)
        algorithm.addParameter(definition)
    for output in tool.outputs:
        definition = _destination(output)
        definition.setHelp(output.help)
        algorithm.addParameter(definition)
    for result in tool.results:
        kind = QgsProcessingOutputNumber if result.kind == "number" else QgsProcessingOutputString
        algorithm.addOutput(kind(result.name, result.label))


def _definition(parameter: Parameter) -> QgsProcessingParameterDefinition:
    name, label, kind, default = parameter.name, parameter.label, parameter.kind, parameter.default
    if kind == "layer":
        types = Qgis.ProcessingSourceType
        offered = types.VectorLine if parameter.of_lines else types.Vector
        if parameter.of_polygons:
            offered = types.VectorPolygon
        return QgsProcessingParameterFeatureSource(name, label, [offered])
    if kind in ("field", "fields"):
        return QgsProcessingParameterField(
            name, label, default, parameter.parent, allowMultiple=kind == "fields"
        )
    if kind == "weights":
        return QgsProcessingParameterMatrix(name, label, 1, False, [tr("Field"), tr("Weight")])
    if kind == "names":
        headers = [tr("Class"), tr("Name"), tr("Colour")]
        return QgsProcessingParameterMatrix(name, label, 1, False, headers)
    if kind in ("choice", "choices"):
        words, several = list(parameter.options), kind == "choices"
        if default is not None:
            default = [words.index(word) for word in default] if several else words.index(default)
        labels = list(parameter.options.values())
        return QgsProcessingParameterEnum(name, label, labels, several, default)
    if kind == "flag":
        return QgsProcessingParameterBoolean(name, label, default)
    if kind == "text":
        return QgsProcessingParameterString(name, label, default)
    if kind == "file":
        return QgsProcessingParameterFile(name, label, fileFilter=_file_filter("json"))
    types = Qgis.ProcessingNumberParameterType
    number = QgsProcessingParameterNumber(
        name, label, types.Integer if kind == "integer" else types.Double, default
    )
    for bounds, set_bound in (
        ((parameter.minimum, parameter.above), number.setMinimum),
        ((parameter.maximum, parameter.below), number.setMaximum),
    ):
        for bound in bounds:
            if bound is not None:
                set_bound(bound)
    return number


def _destination(output: Output) -> QgsProcessingParameterDefinition:
    default = QgsProcessing.TEMPORARY_OUTPUT if output.by_default else None
    optional = output.kind != "features"
    # Only dialogs heed this. What a script or a model leaves out takes the default.
    in_dialog = output.by_default or output.in_dialog
    if output.kind in ("html", "json"):
        return QgsProcessingParameterFileDestination(
            output.name, output.label, _file_filter(output.kind), default, True, in_dialog
        )
    kind = Qgis.ProcessingSourceType.VectorAnyGeometry
    return QgsProcessingParameterFeatureSink(
        output.name, output.label, kind, default, optional, in_dialog
    )


def _file_filter(kind: str) -> str:
    return tr("HTML files (*.html)") if kind == "html" else tr("Saved models (*.json)")


def is_unset(value: Any) -> bool:
    return value is None or (isinstance(value, type(NULL)) and value.isNull()) or value == ""


def check_numbers(
    algorithm: QgsProcessingAlgorithm,
    tool: Tool,
    given: dict[str, Any],
    context: QgsProcessingContext,
) -> None:
    for parameter in tool.parameters:
        if parameter.kind in _NUMBERS:
            checked_value(parameter, read_value(algorithm, parameter, given, context))


def read_value(
    algorithm: QgsProcessingAlgorithm,
    parameter: Parameter,
    given: dict[str, Any],
    context: QgsProcessingContext,
) -> Any:
    """The value of any parameter but a layer, as the core wants it; None if it is unset."""
    value, kind = given.get(parameter.name), parameter.kind
    if isinstance(value, QgsProperty):
        value = _evaluated(parameter, value, context)
    asked = ({parameter.name: value}, parameter.name, context)
    if is_unset(value):
        return None
    if kind in _NUMBERS:
        return value  # as it is: QGIS would read a fraction or a huge count as something else
    if kind == "fields":
        return algorithm.parameterAsStrings(*asked)
    if kind == "weights":
        return _weights(algorithm.parameterAsMatrix(*asked))
    if kind == "names":
        return _without_nulls(algorithm.parameterAsMatrix(*asked))
    if kind == "choice":
        return list(parameter.options)[algorithm.parameterAsEnum(*asked)]
    if kind == "choices":
        return [list(parameter.options)[index] for index in algorithm.parameterAsEnums(*asked)]
    if kind == "flag":
        # QGIS would take any other text, even "no", for true.
        return _FLAG_TEXTS.get(value.strip().lower(), value) if isinstance(value, str) else value
    return algorithm.parameterAsString(*asked)


def _evaluated(parameter: Parameter, source: QgsProperty, context: QgsProcessingContext) -> Any:
    """QGIS would take a broken expression for an unset value, and so for the default."""
    expression = QgsExpression(source.asExpression())
    value = expression.evaluate(context.expressionContext())
    if expression.hasParserError() or expression.hasEvalError():
        message = tr("The expression for “{label}” fails: {reason}")
        reason = expression.parserErrorString() or expression.evalErrorString()
        raise TaxonomyError(message.format(label=parameter.label, reason=reason.strip()))
    return value


def _without_nulls(cells: list[Any] | tuple[Any, ...]) -> list[Any]:
    """With None for QGIS's NULL, in a list of cells or of rows."""
    return [
        _without_nulls(cell) if isinstance(cell, list | tuple) else None if is_unset(cell) else cell
        for cell in cells
    ]


def _weights(matrix: list[Any]) -> dict[str, Any]:
    cells = [cell for row in matrix for cell in (row if isinstance(row, list) else [row])]
    cells += [None] * (len(cells) % 2)
    weights = {}
    for field, weight in zip(cells[::2], cells[1::2], strict=True):
        if is_unset(field) and is_unset(weight):
            continue
        # The command line turns a field named 2020 into the number 2020.0.
        name = f"{field:.15g}" if isinstance(field, float) else str(field).strip()
        if is_unset(field) or is_unset(weight) or name in weights:
            raise TaxonomyError(tr("The field weights must list each field once, with its weight."))
        weights[name] = weight.replace(",", ".") if isinstance(weight, str) else weight
    return weights
