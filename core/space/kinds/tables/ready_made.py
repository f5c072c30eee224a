"""Turns a table of ready-made distances into a space."""

from __future__ import annotations

from hashlib import blake2b

import numpy as np

from ....arraytypes import Floats, Ints
from ....errors import TaxonomyError
from ....progress import Progress
from ....reading.fields import read_keys
from ....spec.tool import Values
from ....text import tr
from ...dataset import Dataset
from ...measure import Matrix
from ...space import LARGEST_VALUE, Space, members
from ..kind import Kind, Measured, Units
from .layouts import Ids, Pairs, read_pairs

MOST_FEATURES = 25_000  # whose matrix takes 5 GB

_SAME_BOTH_WAYS = 1e-9  # relative; two directions that are closer differ by rounding alone
_UNITS = Units(tr("the units of the distance table"), tr("ready-made distances"))


def _read_table(dataset: Dataset, rows: Ints, values: Values, progress: Progress) -> Measured:
    """The key orders the rows by id, and is equal for identical ones."""
    if len(rows) > MOST_FEATURES:
        message = tr(
            "Ready-made distances can serve up to {most:,} features, and there are {count:,}. "
            "Select fewer, or leave the table out and compare by location or fields, which has "
            "no such limit with the spanning tree, KRAB, Ward or nearest neighbour."
        )
        raise TaxonomyError(message.format(most=MOST_FEATURES, count=len(rows)))
    _warn_of_unused(values, progress)
    ids, numbers = _identify(dataset, rows)
    row_of = np.argsort(numbers, kind="stable")
    groups = np.zeros(len(rows), np.int64) if dataset.groups is None else dataset.groups.codes[rows]
    pairs = read_pairs(values, ids, progress.part(0, 0.7))
    _require_dissimilarities(pairs, ids)
    progress(0.75)
    pairs = _both_ways(_without_repeats(pairs, ids), ids, progress)
    _require_all(pairs, ids, groups[row_of])
    progress(0.9)
    # Only pairs across groups can be absent now, and no method looks at those.
    matrix = np.full((len(rows), len(rows)), pairs.distances.max(initial=0.0))
    first, second = row_of[pairs.first], row_of[pairs.second]
    matrix[first, second] = matrix[second, first] = pairs.distances + 0.0  # -0 becomes 0
    np.fill_diagonal(matrix, 0)
    space = Space.measured(Matrix(matrix), dataset.weights_of(rows))
    return Measured(rows, space, [_twin_keys(matrix, numbers, groups)], _UNITS)


def _leave_table(dataset: Dataset, rows: Ints, values: Values, progress: Progress) -> Measured:
    """For a method that reads the table itself: `rows` all at one point, and their order by id."""
    _warn_of_unused(values, progress)
    space = Space.of(np.zeros((len(rows), 1)), dataset.weights_of(rows))
    return Measured(rows, space, [_identify(dataset, rows)[1]], _UNITS)


_NO_MODEL = tr("Ready-made distances give no saved model. Skip that output.")
READY_MADE = Kind(_read_table, needs_location=False, why_no_model=_NO_MODEL)
UNMEASURED = Kind(_leave_table, needs_location=False, why_no_model=_NO_MODEL)


def _warn_of_unused(values: Values, progress: Progress) -> None:
    if values["FIELDS"] or values["CATEGORY_FIELDS"]:
        message = tr("The classes come from the distance table alone. The fields describe them.")
        progress.warn(message)
    if values["METRIC"] != "euclidean" or values["LOCATION_SHARE"] or values["FIELD_WEIGHTS"]:
        message = tr("A distance table takes no distance measure, field weights or location share.")
        progress.warn(message)
    if values["ID_FIELD"] is None:
        message = tr(
            "No ID field was chosen, so the distance table's IDs are taken as row numbers from 1. "
            "If they come from a field, choose it as the ID field."
        )
        progress.warn(message)


def _identify(dataset: Dataset, rows: Ints) -> tuple[Ids, Ints]:
    """The ids of `rows`, and each row's number among them."""
    keys = read_keys(dataset.ids.take(rows))
    field = dataset.feature_names.field
    if keys.codes.min() < 0:
        message = tr(
            "Field “{field}” is empty for feature {number}, so the distance table cannot name it. "
            "Give it an ID, or leave it out of the selection."
        )
        raise TaxonomyError(message.format(field=field, number=rows[keys.codes.argmin()] + 1))
    if len(keys.texts) < len(rows):
        message = tr(
            "Several features have {field} = {id}, so the distance table cannot tell them apart. "
            "Choose an ID field whose values are unique."
        )
        repeated = keys.texts[np.bincount(keys.codes).argmax()]
        raise TaxonomyError(message.format(field=field, id=repeated))
    ids = Ids(keys.texts, keys.numeric)
    return ids, ids.find_all(keys.levels)[keys.codes]


def _require_dissimilarities(pairs: Pairs, ids: Ids) -> None:
    negative = tr(
        "The distance from “{first}” to “{second}” is {value:g}, and cannot be negative. If that "
        "stands for “no route”, put a large distance in its place."
    )
    diagonal = tr(
        "The distance from “{first}” to itself is {value:g}, and must be 0. If the table holds "
        "similarities, turn them into distances first, for example as 1 − similarity."
    )
    huge = tr("The distance from “{first}” to “{second}” is {value:g}: too large to compute with.")
    for faulty, message in (
        ((pairs.first == pairs.second) & (pairs.distances != 0), diagonal),
        (pairs.distances < 0, negative),
        (pairs.distances > LARGEST_VALUE, huge),
    ):
        if faulty.any():
            at = faulty.argmax()
            pair = ids.pair(pairs.first[at], pairs.second[at])
            raise TaxonomyError(message.format(value=pairs.distances[at], **pair))


def _without_repeats(pairs: Pairs, ids: Ids) -> Pairs:
    """Each directed pair once, and no diagonal."""
    pairs = pairs.take(np.flatnonzero(pairs.first != pairs.second))
    cells = pairs.first * len(ids) + pairs.second
    _, kept, of_entry = np.unique(cells, return_index=True, return_inverse=True)
    earlier = pairs.distances[kept[of_entry]]
    conflicting = earlier != pairs.distances
    if conflicting.any():
        at = conflicting.argmax()
        message = tr(
            "The distance from “{first}” to “{second}” is given twice, as {one:.15g} and as "
            "{other:.15g}. Keep one of them."
        )
        pair = ids.pair(pairs.first[at], pairs.second[at])
        raise TaxonomyError(message.format(one=earlier[at], other=pairs.distances[at], **pair))
    return pairs.take(kept)


def _both_ways(pairs: Pairs, ids: Ids, progress: Progress) -> Pairs:
    """Each pair once, with the mean of its two directions, or the one that is given."""
    cells = np.minimum(pairs.first, pairs.second) * len(ids) + np.maximum(pairs.first, pairs.second)
    cells, of_entry, ways = np.unique(cells, return_inverse=True, return_counts=True)
    means = np.bincount(of_entry, pairs.distances) / ways
    offsets = np.abs(pairs.distances - means[of_entry])
    differing = np.count_nonzero(offsets > _SAME_BOTH_WAYS * means[of_entry]) // 2
    if differing:
        message = tr(
            "Pairs whose two directions differ take their mean. There are {count}; the widest "
            "apart are “{first}” and “{second}”, with {there:g} there and {back:g} back."
        )
        at = offsets.argmax()
        there = pairs.distances[at]
        pair = ids.pair(pairs.first[at], pairs.second[at])
        back = 2 * means[of_entry[at]] - there
        progress.warn(message.format(count=differing, there=there, back=back, **pair))
    if (ways == 1).any():
        message = tr("Pairs given one way only count both ways. There are {count}.")
        progress.info(message.format(count=np.count_nonzero(ways == 1)))
    return Pairs(cells // len(ids), cells % len(ids), means)


def _require_all(pairs: Pairs, ids: Ids, groups: Ints) -> None:
    """Every pair within a group must have a distance."""
    pairs = pairs.take(np.flatnonzero(groups[pairs.first] == groups[pairs.second]))
    partners = np.bincount(np.append(pairs.first, pairs.second), minlength=len(ids))
    lacking = np.bincount(groups)[groups] - 1 - partners
    if not lacking.any():
        return
    first = int(lacking.argmax())
    absent = groups == groups[first]
    absent[first] = False
    absent[pairs.second[pairs.first == first]] = False
    absent[pairs.first[pairs.second == first]] = False
    message = tr(
        "The table has no distance between “{first}” and “{second}” (pairs without one: {count})."
    ).format(count=lacking.sum() // 2, **ids.pair(first, int(absent.argmax())))
    if partners[first] == 0:
        remedy = tr(
            "It has none at all for “{id}”. Check that the ID field is the one the table was made "
            "with, or leave that feature out of the selection."
        ).format(id=ids.texts[first])
    else:
        remedy = tr(
            "Make the table for all pairs, not only the nearest, and give a large distance where "
            "there is no route."
        )
    raise TaxonomyError(f"{message} {remedy}")


def _twin_keys(matrix: Floats, numbers: Ints, groups: Ints) -> Ints:
    """Each row's number, or the least number among rows with the same distances in its group."""
    keys = numbers.copy()
    for rows in members(groups, int(groups.max()) + 1):
        seen: dict[bytes, int] = {}
        for row in rows[np.argsort(numbers[rows], kind="stable")].tolist():
            distances = matrix[row, rows]
            # Only a row at no distance from another can have a twin.
            if np.count_nonzero(distances) < len(rows) - 1:
                keys[row] = seen.setdefault(blake2b(distances.tobytes()).digest(), numbers[row])
    return keys
