"""Finds the numbers that stand for "no data", as rasters, loggers and censuses write them."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ..arraytypes import Bools, Floats
from .dates import DAY

# No measurement is one of these, so they are no data with either sign and in any column. Each is
# a range, because programs print them to different numbers of digits.
_EXTREMES = (
    (3.4e38, 3.403e38),  # the largest float32
    (1.79e308, math.inf),  # the largest float64
    (9.969e36, 9.97e36),  # netCDF's fill value
)
_NINES = [10**digits - 1 for digits in range(3, 13)]  # 999, 9999 and so on
_NINES_WITH_DECIMALS = [whole + part for whole in _NINES[:3] for part in (0.9, 0.99, 0.999)]
_POWERS_OF_TEN = [1e20, 1e30, 1e32, 1e35, 1e36, 1e37, 1e38]
_COMMON = [*_NINES, *_NINES_WITH_DECIMALS, *_POWERS_OF_TEN, 2**15 - 1, 2**31 - 1, 2**63]
# The rest could be measurements, and are no data only far outside the rest of their column.
_HIGH_CODES = np.array([*_COMMON, 2**8 - 1, 2**16 - 1, 2**32 - 1], dtype=float)
_LOW_CODES = -np.array(
    [*_COMMON, 2**15, 2**31, 99, 99.9, 99.99, 999.25, 9998, 9997, 8888, 7777, 6666]
    + [digit * 111_111_111 for digit in (2, 3, 5, 6, 8)],  # the US Census
    dtype=float,
)
_FLOAT32_ERROR = 1e-7  # relative: -999.9 comes out of a raster as -999.900024

# A low code is no data when it is this many times as far below zero as any other value,
_LOW_FACTOR = 2.0
# or this many times, if several rows have it: real extremes seldom repeat.
_LOW_FACTOR_IF_REPEATED = 1.2
# But one row's -999 is a value, such as a loss among profits, if the others reach a tenth of it
_LOW_TAIL_SHARE = 0.1
# and it is within this share of their range from them.
_LOW_TAIL_GAP = 0.25
_LEAST_LONGITUDE = -180  # so -99 may be a value among others that are all negative
# From 9999 up, a code in several rows is no data when it is this many times any other value.
_LONG_CODE = 9999
_HIGH_FACTOR_IF_REPEATED = 3.0
# Any code is no data when it clears the rest by this many of their ranges. A high one must also be
# twice the rest, because real columns have long upper tails.
_GAP = 10.0

# The first and the last day that databases can hold stand for "unknown" or "still open".
_ENDS_OF_TIME = ["0001-01-01", "9999-01-01", "9999-09-09", "9999-12-31"]
# So do the days from which programs count, and far ones that people choose. These can be real.
_PLACEHOLDER_DAYS = ["0100-01-01", "1000-01-01", "1601-01-01", "1753-01-01", "1800-01-01"]
_PLACEHOLDER_DAYS += ["1899-12-30", "1899-12-31", "1900-01-01", "1904-01-01", "1970-01-01"]
_PLACEHOLDER_DAYS += ["2099-12-31", "2999-01-01", "2999-12-31", "3000-01-01", "4712-12-31"]
_PLACEHOLDER_DAYS += ["8888-12-31", "9998-12-31"]
# Such a day is no data when it clears the other dates by twice their range, and by 20 years.
_DATE_GAP = 2.0
_LEAST_DATE_GAP = 20 * 365 * DAY
_ZONE_REACH = 14 * DAY // 24  # the furthest that a time zone is from UTC


def find_no_data(values: Floats, known: Sequence[float] = ()) -> list[float]:
    """The values of a column that stand for no data.

    `known` are values that the field is known to take elsewhere, such as in a model's training.

    >>> find_no_data(np.array([12.0, 15.0, -9999.0]))
    [-9999.0]
    """
    low, high = _ends(values)
    suspects = []
    rest = values
    # Only the ends are looked at, so that an ordinary column costs two passes.
    while _is_extreme(low) or _is_among(low, _LOW_CODES):
        suspects.append(low)
        rest = rest[rest > low]
        low, high = _ends(rest)
    while _is_extreme(high) or _is_among(high, _HIGH_CODES):
        suspects.append(high)
        rest = rest[rest < high]
        low, high = _ends(rest)
    low, high = _ends(np.array([low, high, *known]))
    codes = []
    for code in suspects:
        repeated = bool(np.count_nonzero(values == code) > 1)
        is_far = _is_far_above if code > 0 else _is_far_below
        if _is_extreme(code) or is_far(code, low, high, repeated):
            codes.append(code)
    return codes


def _is_far_above(code: float, low: float, high: float, repeated: bool) -> bool:
    """`low` and `high` are the ends of the other values, or NaN if there are none."""
    if not low < high:  # two values alone, such as 0 and 255, are a mask
        return False
    if repeated and code >= _LONG_CODE and code > _HIGH_FACTOR_IF_REPEATED * high:
        return True
    return code > 2 * high and code - high > _GAP * (high - low)


def _is_far_below(code: float, low: float, high: float, repeated: bool) -> bool:
    if math.isnan(low) or (low < high and low - code > _GAP * (high - low)):
        return True
    may_be_longitude = high < 0 and code > _LEAST_LONGITUDE
    if repeated and not may_be_longitude:
        return code < low * _LOW_FACTOR_IF_REPEATED
    in_tail = low < _LOW_TAIL_SHARE * code and low - code < _LOW_TAIL_GAP * (high - low)
    return code < low * _LOW_FACTOR and not in_tail


def find_no_data_dates(ticks: Floats, known: Sequence[float] = ()) -> list[float]:
    """As `find_no_data`, for dates in milliseconds since 1970."""
    every_day = [*_ENDS_OF_TIME, *_PLACEHOLDER_DAYS]
    suspects = _on_days(ticks, every_day)
    if not suspects.any():
        return []
    rest = ticks[~suspects & ~np.isnan(ticks)]
    codes = np.unique(ticks[suspects])
    if len(rest) == 0 and len(codes) > 1 and np.ptp(codes) < DAY:
        return []  # times of day, which some formats keep on their first day
    certain = _on_days(codes, _ENDS_OF_TIME)
    days = rest.astype(np.int64).astype("datetime64[ms]")
    only_years = len(rest) > 0 and bool((days == days.astype("datetime64[Y]")).all())
    if only_years:  # 1900-01-01 is then a year like the others
        return list(codes[certain].tolist())
    low, high = _ends(np.append(rest, known))
    gap = max(_DATE_GAP * (high - low), _LEAST_DATE_GAP)
    far = (codes < low - gap) | (codes > high + gap)
    return list(codes[certain | far].tolist())


def _on_days(ticks: Floats, days: list[str]) -> Bools:
    """Which instants are on one of these days, in some time zone."""
    midnights = np.sort(np.array(days, dtype="datetime64[ms]").astype(float))
    latest = np.searchsorted(midnights - _ZONE_REACH, ticks, side="right") - 1
    return np.asarray((latest >= 0) & (ticks < midnights[latest] + DAY + _ZONE_REACH))


def no_data_distances(distances: Floats) -> list[float]:
    """As `find_no_data`, but 99999 is how people say that there is no route."""
    return [code for code in find_no_data(distances) if code < 0 or _is_extreme(code)]


def _ends(values: Floats) -> tuple[float, float]:
    """The least and the greatest value, or NaN if there is none."""
    low = np.fmin.reduce(values, initial=np.nan)
    high = np.fmax.reduce(values, initial=np.nan)
    return float(low), float(high)


def _is_extreme(value: float) -> bool:
    return any(least <= abs(value) <= most for least, most in _EXTREMES)


def _is_among(value: float, codes: Floats) -> bool:
    return bool((np.abs(codes - value) <= _FLOAT32_ERROR * np.abs(codes)).any())
