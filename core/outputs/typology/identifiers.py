"""Notices a compared field that names the features instead of describing them."""

from __future__ import annotations

import re

import numpy as np

from ...arraytypes import Floats
from ...progress import Progress
from ...reading.fields import Variable
from ...space.coding import sorted_values
from ...text import tr

# The last word of a field's name. Such a field is an id or a code if it holds whole numbers.
_ID_WORD = re.compile("[fgou]?id|objectid|geoid|fips|zip|(zip|post)?code|ид|код")
_FEWEST_ROWS = 20  # fewer values may all differ, and be evenly spaced, by chance
_REGULAR_SHARE = 0.5  # of the steps between sorted values, which are of one size in a numbering
_MOST_RANKED = 1.5  # times the rows: some that were ranked may have been left out since
_FIRST_ROWS = 1000  # that are looked at before a whole field is sorted
_YEARS = (1500, 2200)  # a run of numbers between these is a time series


def warn_of_identifiers(variables: list[Variable], progress: Progress) -> None:
    alone = len(variables) == 1  # then it was chosen with care, not ticked along with the rest
    for variable in variables:
        if variable.levels is not None and _names_each_row(variable):
            message = tr(
                "Field “{field}” looks like an id: every feature has its own value, so it tells "
                "nothing of which are alike. Take it off the fields to compare."
            )
            progress.warn(message.format(field=variable.name))
        elif variable.levels is None and variable.is_number and _is_numbering(variable, alone):
            message = tr(
                "Field “{field}” looks like an id or a code, but is compared as an amount. If it "
                "is an id, take it off the fields to compare. If its codes stand for kinds, move "
                "it to “Fields to compare as categories”."
            )
            say = progress.info if _may_be_ranks(variable) else progress.warn
            say(message.format(field=variable.name))


def _names_each_row(variable: Variable) -> bool:
    size = len(variable.values)
    return _FEWEST_ROWS <= size <= len(variable.levels or ()) and _all_differ(variable.values)


def _is_numbering(variable: Variable, alone: bool) -> bool:
    """Whole numbers under an id's name; or, unless `alone`, distinct and mostly one step apart."""
    first = variable.values[:_FIRST_ROWS]
    named = _has_id_name(variable)
    if not _are_whole(first) or not (named or (not alone and _all_differ(first))):
        return False
    values = sorted_values(variable)
    if not _are_whole(values):
        return False
    if named:
        return len(np.unique(values)) > 2  # two codes are compared rightly as numbers
    if len(values) < _FEWEST_ROWS or _YEARS[0] <= values[0] <= values[-1] <= _YEARS[1]:
        return False
    steps, counts = np.unique(np.diff(values / 2), return_counts=True)
    return bool(steps[0] > 0 and counts.max() >= _REGULAR_SHARE * len(values))


def _may_be_ranks(variable: Variable) -> bool:
    """Ranks also run from 1 to about the number of rows, but unlike ids seldom in their order."""
    if _has_id_name(variable):
        return False
    values = variable.values[~np.isnan(variable.values)]
    in_order = (values[1:] > values[:-1]).all()
    return bool(not in_order and values.min() >= 1 and values.max() <= _MOST_RANKED * len(values))


def _has_id_name(variable: Variable) -> bool:
    return _ID_WORD.fullmatch(_last_word(variable.name)) is not None


def _last_word(name: str) -> str:
    """Of a name such as parcel_id, ParcelID or GEOID20."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    words = re.findall(r"[^\W\d_]+", spaced)
    return words[-1].casefold() if words else ""


def _are_whole(values: Floats) -> bool:
    return not (np.abs(values - np.floor(values)) > 0).any()  # a gap is no fraction


def _all_differ(values: Floats) -> bool:
    present = values[~np.isnan(values)]
    return len(np.unique(present)) == len(present)
