"""How many regions each separate piece has room for, and the errors where there is none."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from ...arraytypes import Bools, Floats, Ints
from ...count.size_limits import ROUNDING, Limits, amount, most_classes, too_many_classes
from ...errors import TaxonomyError
from ...text import tr
from ...trees.spanning_tree import components
from .search.fines import breach
from .search.graph import Graph

_MOST_PIECES_LISTED = 10  # in a message


class OutsideLimitsError(TaxonomyError):
    """The search failed, though arithmetic allows the count."""


def require_room(count: int, pieces: Ints, sizes: Floats, least: float) -> None:
    """Refuses a `count` that the connected `pieces` are too small to hold."""
    totals = np.bincount(pieces, sizes)
    room = [
        most_classes(total, least, objects)
        for total, objects in zip(totals.tolist(), np.bincount(pieces).tolist(), strict=True)
    ]
    if count <= sum(room):
        return
    if len(room) == 1:
        raise too_many_classes(count, least, totals[0], room[0])
    message = tr(
        "The layer is in separate pieces of sizes {sizes}, which hold {room} = {most} regions "
        "of at least {least}. Set CLUSTERS to {most} or fewer, or lower MIN_SIZE."
    )
    more = "…" if len(room) > _MOST_PIECES_LISTED else ""
    raise TaxonomyError(
        message.format(
            sizes="; ".join(map(amount, totals[:_MOST_PIECES_LISTED])) + more,
            room=" + ".join(map(str, room[:_MOST_PIECES_LISTED])) + more,
            most=sum(room),
            least=amount(least),
        )
    )


def counts_that_fit(
    pieces: Ints, sizes: Floats, limits: Sequence[Limits], bases: Bools | None
) -> tuple[Floats, Floats]:
    """The fewest and the most regions that each piece can be cut into. They cross if none fits."""
    most = np.bincount(pieces).astype(float)
    fewest = np.ones(len(most))
    for limit, column in zip(limits, sizes.T, strict=True):
        totals = np.bincount(pieces, column)
        fewest = np.maximum(fewest, np.ceil(totals / limit.most * (1 - ROUNDING)))
        if limit.least > 0:
            most = np.minimum(most, np.floor(totals / limit.least * (1 + ROUNDING)))
    if bases is not None:
        held = np.bincount(pieces, bases)
        return np.maximum(fewest, held), np.minimum(most, held)
    return fewest, most


def quotas_for(graph: Graph, count: int, limits: Sequence[Limits]) -> Ints | None:
    """How many of the regions each piece gets, or None if there is no choice to make.

    Each has the fewest that fit. The others go one by one to where the regions are largest.
    """
    pieces = components(len(graph), graph.pairs)
    fewest, most = counts_that_fit(pieces, graph.sizes, limits, graph.bases)
    if len(fewest) == 1 or (fewest > most).any() or not fewest.sum() <= count <= most.sum():
        return None
    totals = np.bincount(pieces, graph.sizes[:, 0])
    quotas = fewest.astype(np.int64)
    while quotas.sum() < count:
        quotas[np.where(quotas < most, totals / quotas, -1).argmax()] += 1
    return quotas


def outside_limits(
    graph: Graph, labels: Ints, limits: Sequence[Limits], name: Callable[[int], str]
) -> OutsideLimitsError:
    """Says how near the best try came, and names the largest object at its worst region."""
    totals = graph.totals(labels)
    by_column = np.array([breach([limit], totals[:, [at]]) for at, limit in enumerate(limits)])
    column, worst = divmod(int(by_column.argmax()), len(totals))
    limit = limits[column]
    loads = totals[:, column]
    sizes = graph.sizes[:, column]
    suspects = labels == worst
    if loads[worst] < limit.least:  # its neighbours are what it could not take
        suspects[graph.pairs[suspects[graph.pairs].any(axis=1)]] = True
    in_the_way = int(np.where(suspects, sizes, -1).argmax())
    if limit.most == math.inf:
        wanted = tr("at least {least}")
    elif limit.least == 0:
        wanted = tr("at most {most}")
    else:
        wanted = tr("{least} to {most}")
    if column > 0:
        wanted += " " + tr("of the second size")
    message = tr(
        "The search found no {count} connected regions of {wanted} each, though the total, "
        "{total}, would allow it. In its best try they ran from {smallest} to {largest}, within "
        "{percent}% of the mean."
    ).format(
        count=len(loads),
        wanted=wanted.format(least=amount(limit.least), most=amount(limit.most)),
        total=amount(loads.sum()),
        smallest=amount(loads.min()),
        largest=amount(loads.max()),
        percent=amount(math.ceil(1000 * np.abs(loads / loads.mean() - 1).max()) / 10),
    )
    if sizes.min() < sizes.max():
        blame = tr("Most in the way is {feature}, which has {size}; splitting it may help.")
    else:
        blame = tr("The region furthest from the limits is at {feature}.")
    blame = blame.format(feature=name(in_the_way), size=amount(sizes[in_the_way]))
    remedy = tr("Widen the limits, or change the number of classes.")
    return OutsideLimitsError(f"{message} {blame} {remedy}")
