"""Checks the values given for a tool against its spec, the same way for every adapter."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import Any

from ..errors import TaxonomyError
from ..names import spelt_as_in
from ..text import tr
from .class_names import checked_names
from .tool import Parameter, Tool, Values


def checked(tool: Tool, given: Values, without: Iterable[str] = ()) -> dict[str, Any]:
    """Every parameter's value, with defaults for those that are absent or None."""
    values = {
        parameter.name: checked_value(parameter, given.get(parameter.name))
        for parameter in tool.parameters
        if parameter.name not in without
    }
    _spell_fields_alike(tool, values)
    if tool.check is not None:
        tool.check(values)
    return values


def checked_value(parameter: Parameter, value: Any) -> Any:
    if isinstance(value, str) and not value.strip():
        value = None
    if value is None:
        value = parameter.default
    if value is None:
        if not parameter.optional:
            raise _refusal(parameter, tr("needs a value"))
        empty: dict[str, Any] = {"fields": [], "weights": {}, "names": []}
        return empty.get(parameter.kind)
    if parameter.kind in ("integer", "number", "distance"):
        return _number(parameter, value)
    if parameter.kind == "flag":
        return _flag(parameter, value)
    if parameter.kind == "choice":
        return _word(parameter, value)
    if parameter.kind in ("fields", "choices"):
        items = list(dict.fromkeys([value] if isinstance(value, str) else value))
        if parameter.kind == "choices" and not items:
            raise TaxonomyError(
                tr("Choose at least one option of {name}.").format(name=parameter.name)
            )
        return [_word(parameter, item) for item in items] if parameter.options else items
    if parameter.kind == "names":
        return checked_names(value)
    if parameter.kind == "weights":
        if not isinstance(value, Mapping):
            raise _refusal(parameter, tr("must map each field's name to its weight"))
        return {name: _number(parameter, weight) for name, weight in value.items()}
    return value


def _spell_fields_alike(tool: Tool, values: dict[str, Any]) -> None:
    """Gives each field the first spelling used for it, so that later checks can compare names."""
    spellings: dict[tuple[str, str], str] = {}

    def respelt(layer: str, name: str) -> str:
        field = spelt_as_in(values[layer].field_names, name)
        return spellings.setdefault((layer, field), name)

    for parameter in tool.parameters:
        layer = parameter.parent
        value = values.get(parameter.name)
        if values.get(layer) is None:
            continue
        if parameter.kind == "field" and value is not None:
            values[parameter.name] = respelt(layer, value)
        elif parameter.kind == "fields" and value is not None:
            values[parameter.name] = list(dict.fromkeys(respelt(layer, name) for name in value))
        elif parameter.kind == "weights" and value is not None:
            values[parameter.name] = {respelt(layer, name): value[name] for name in value}
            if len(values[parameter.name]) < len(value):
                raise _refusal(parameter, tr("must list each field once"))


def _flag(parameter: Parameter, value: Any) -> bool:
    # Python would take any text, even "false", for true.
    if value not in (True, False):
        raise _refusal(parameter, tr("must be true or false, not {value!r}").format(value=value))
    return bool(value)


def _word(parameter: Parameter, value: Any) -> str:
    if value not in parameter.options:
        problem = tr("must be one of {words}, not {value!r}")
        raise _refusal(parameter, problem.format(words=", ".join(parameter.options), value=value))
    return str(value)


def _number(parameter: Parameter, value: Any) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if isinstance(value, bool) or not math.isfinite(number):
        raise _refusal(parameter, tr("must be a number, not {value!r}").format(value=value))
    if parameter.kind == "integer" and not number.is_integer():
        raise _refusal(parameter, tr("must be a whole number, not {value}").format(value=value))
    for bound, holds, problem in (
        (parameter.minimum, number.__ge__, tr("must be at least {bound:.15g}, not {value}")),
        (parameter.maximum, number.__le__, tr("must be at most {bound:.15g}, not {value}")),
        (parameter.above, number.__gt__, tr("must be above {bound:.15g}, not {value}")),
        (parameter.below, number.__lt__, tr("must be below {bound:.15g}, not {value}")),
    ):
        if bound is not None and not holds(bound):
            raise _refusal(parameter, problem.format(bound=bound, value=value))
    return int(number) if parameter.kind == "integer" else number


def _refusal(parameter: Parameter, problem: str) -> TaxonomyError:
    return TaxonomyError(f"“{parameter.label}” ({parameter.name}) {problem}.")
