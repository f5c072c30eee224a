"""Numbers and field values as people read them, in labels and reports."""

from __future__ import annotations

import math

import numpy as np

from ..arraytypes import Floats
from ..reading.fields import Variable
from ..text import tr

NOTHING = "–"

_DAY = 86_400_000  # milliseconds
_ROUNDING = 1e-9  # in half per cents; a share that is closer to none or all is none or all


def number(value: float | None, digits: int = 3) -> str:
    """At least `digits` significant digits, and every digit before the point."""
    if value is None or math.isnan(value):
        return NOTHING
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if value == 0:
        return "0"
    value = float(f"{value:.14g}")  # the last bits of a mean depend on the order of the rows
    if not 1e-4 <= abs(value) < 1e14:
        return f"{value:.{digits}g}".replace("-", "−")
    decimals = 0
    if value != round(value):
        decimals = max(digits - 1 - math.floor(math.log10(abs(value))), 0)
    grouping = "," if abs(value) >= 10_000 else ""  # years have none
    return f"{value:{grouping}.{decimals}f}".replace(",", "\u202f").replace("-", "−")


def digits_for(largest: float, step: float) -> int:
    """How many significant digits show a difference of `step` in numbers up to `largest`."""
    if not (0 < step < math.inf and 0 < largest < math.inf):
        return 3
    return min(max(math.floor(math.log10(largest)) - math.floor(math.log10(step)) + 1, 3), 14)


def percent(share: float | None, decimals: int = 1) -> str:
    """A share as a percentage, which is 0% or 100% only if it truly is."""
    if share is None or math.isnan(share):
        return NOTHING
    step = 10**-decimals  # in per cent; less than half a step would be rounded away
    if _ROUNDING < 200 * share < step:
        return f"<{step:g}%"
    if _ROUNDING < 200 * (1 - share) < step:
        return f">{100 - step:.{decimals}f}%"
    return f"{100 * share:.{decimals}f}%"


def shorten(text: str, most: int = 80) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def field_value(variable: Variable, value: float, digits: int = 3) -> str:
    """A value or a mean of a field, in the field's own terms."""
    if math.isnan(value):
        return NOTHING
    if variable.levels is not None:
        return shorten(variable.levels[int(value)], 40)
    if variable.kind == "boolean":
        return tr("{share} yes").format(share=percent(value, max(digits - 3, 0)))
    if variable.kind not in ("date", "datetime", "time"):
        return number(value, digits)
    if variable.kind == "date":
        return str(np.datetime64(round(value / _DAY), "D"))
    moment = str(np.datetime64(round(value / 1000), "s")).replace("T", " ")
    return moment.partition(" ")[2] if variable.kind == "time" else moment


def degrees(value: float, latitude: bool, decimals: int) -> str:
    return all_degrees(np.array([value], dtype=float), latitude, decimals)[0]


def all_degrees(values: Floats, latitude: bool, decimals: int) -> list[str]:
    positive, negative = (tr("N"), tr("S")) if latitude else (tr("E"), tr("W"))
    if not latitude:
        values = (values + 180) % 360 - 180
    values = values.round(10).round(decimals)  # twice, so that last bits decide no digit
    sizes = np.abs(values)
    sides = np.select([(sizes == 0) | (sizes == 180), values > 0], ["", positive], negative)
    pairs = zip(sizes.tolist(), sides.tolist(), strict=True)
    return [f"{size:.{decimals}f}°{side}" for size, side in pairs]


def quoted_list(texts: list[str], most: int = 10) -> str:
    listed = ", ".join(f"“{text}”" for text in texts[:most])
    return listed if len(texts) <= most else f"{listed}, …"
