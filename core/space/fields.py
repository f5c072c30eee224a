"""Reads a column as numbers, as categories or as keys."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from ..arraytypes import Floats, Ints
from ..errors import TaxonomyError
from ..table import Column, Kind, Source
from ..text import tr
from .numbers import AmbiguousNumber, read_numbers

MOST_LEVELS = 199

Namer = Callable[[int], str]  # how messages name the feature in a row


@dataclass(frozen=True)
class Variable:
    """A field as numbers, NaN where missing. For a category they index `levels`."""

    name: str
    kind: Kind
    values: Floats
    levels: list[str] | None = None

    def take(self, rows: Ints) -> Variable:
        return replace(self, values=self.values[rows])


@dataclass(frozen=True)
class Keys:
    """A field of exact values, such as groups or classes, in sorted order."""

    codes: Ints  # for each row its level, or -1 if it is NULL or blank
    levels: Column  # in the field's own type
    texts: list[str]


def require_fields(source: Source, names: Iterable[str]) -> None:
    present = source.field_names
    for name in names:
        if name in present:
            continue
        message = tr("“{layer}” has no field “{field}”. Its fields are: {fields}.").format(
            layer=source.name, field=name, fields=", ".join(present) or tr("none")
        )
        unnamed = [f for f in present if re.fullmatch(r"(?i)(field_?|unnamed: )\d+", f)]
        if unnamed or len(present) == 1:
            message += " " + tr(
                "The first row of the file may be a title row and not the header. If so, delete "
                "the rows above the header, or skip them when you add the layer."
            )
        raise TaxonomyError(message)


def read_variable(name: str, column: Column, namer: Namer, category: bool = False) -> Variable:
    """A field to compare features on: numbers if it holds numbers, and otherwise a category."""
    if category:
        return _category(name, read_keys(column))
    if column.kind != "text":
        values = column.values
        if column.kind == "date":
            values = values.astype("datetime64[ms]")  # one unit, so that dates match date-times
        numbers = values.astype(float)
        numbers[column.null | np.isinf(numbers)] = np.nan
        return Variable(name, column.kind, numbers)
    keys = read_keys(column)

    def example(level: int) -> dict[str, str]:
        row = int(np.argmax(keys.codes == level))
        return {"field": name, "value": keys.texts[level], "feature": namer(row)}

    try:
        numbers, unreadable = read_numbers(keys.texts)
    except AmbiguousNumber as ambiguous:
        message = tr(
            "The value “{value}” in field “{field}” ({feature}) can be read two ways: with a "
            "decimal mark or with a thousands separator. Save the numbers without thousands "
            "separators, or convert the field to a number first."
        )
        raise TaxonomyError(message.format(**example(ambiguous.position))) from None
    if not unreadable.any():
        return Variable(name, "real", np.append(numbers, np.nan)[keys.codes])
    if np.isnan(numbers).all():
        codes = np.where(np.append(unreadable, False)[keys.codes], keys.codes, -1)
        return _category(name, replace(keys, codes=codes))
    message = tr(
        "Field “{field}” holds numbers, but {feature} has “{value}”. Correct or clear that value. "
        "If the field holds codes, list it under the category fields (CATEGORY_FIELDS)."
    )
    raise TaxonomyError(message.format(**example(int(np.argmax(unreadable)))))


def read_amounts(name: str, column: Column, namer: Namer) -> Floats:
    """A field of weights or sizes: numbers from zero up, NaN where missing."""
    variable = read_variable(name, column, namer)
    if variable.levels is not None or variable.kind in ("date", "datetime"):
        raise TaxonomyError(tr("Field “{field}” must hold numbers.").format(field=name))
    negative = np.flatnonzero(variable.values < 0)
    if len(negative):
        message = tr("Field “{field}” must not be negative, but {feature} has {value:g}.")
        row = int(negative[0])
        raise TaxonomyError(
            message.format(field=name, feature=namer(row), value=variable.values[row])
        )
    return variable.values


def read_keys(column: Column) -> Keys:
    """Values as they are, but for surrounding spaces: 01 is not 1, and NA is not missing."""
    codes = np.full(len(column.values), -1, dtype=np.int64)
    present = ~column.null
    if column.kind == "text":
        stripped = [text.strip() for text in column.values[present].tolist()]
        texts = sorted(set(stripped) - {""})
        index = {text: code for code, text in enumerate(texts)} | {"": -1}
        codes[present] = list(map(index.__getitem__, stripped))
        return Keys(codes, Column.of("text", texts), texts)
    if column.kind == "real":
        present &= ~np.isnan(column.values)
    values, codes[present] = np.unique(column.values[present], return_inverse=True)
    # A code of 3 must match whether a layer stores it as an integer, a real or text.
    texts = [str(value).removesuffix(".0") for value in values.tolist()]
    return Keys(codes, Column.of(column.kind, values), texts)


def _category(name: str, keys: Keys) -> Variable:
    used = np.unique(keys.codes[keys.codes >= 0]).tolist()
    spelling = {keys.texts[code].casefold(): keys.texts[code] for code in reversed(used)}
    if len(spelling) > MOST_LEVELS:
        message = tr(
            "Field “{field}” has {count} different values, such as “{value}”, which is too many "
            "for a category. Leave it out, or group its values into {most} or fewer."
        )
        raise TaxonomyError(
            message.format(
                field=name, count=len(spelling), value=keys.texts[used[0]], most=MOST_LEVELS
            )
        )
    index = {folded: level for level, folded in enumerate(sorted(spelling))}
    levels = np.array([index.get(text.casefold(), np.nan) for text in keys.texts] + [np.nan])
    return Variable(name, "text", levels[keys.codes], [spelling[folded] for folded in index])
