"""What is asked of the sites, whether it can be met, and which solver meets it."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...count.size_limits import ROUNDING, amount
from ...effort import Effort
from ...errors import TaxonomyError
from ...progress import Progress
from ...text import tr
from .capacity.transport import finite_capacities
from .cover.cover import best_cover
from .cover.goal import Goal
from .median.median import least_total_distance
from .problem import NOT_SERVED, Problem, Solution

Namer = Callable[[int], str]  # how messages name a feature

_MOST_CAPACITY_CELLS = 10**9  # open sites x features, each pass over which takes some 20 seconds


@dataclass(frozen=True)
class Demand:
    """At least one of `count` and `radius` is given."""

    count: int | None  # of open sites, with the existing ones; no more than the problem has
    radius: float | None
    coverage: float = 1.0  # the share of the weight to bring within the radius, without a count


def solve(
    problem: Problem, demand: Demand, *, effort: Effort, seed: int, name: Namer, progress: Progress
) -> Solution:
    if demand.radius is not None:
        goal = Goal(demand.radius, demand.count, demand.coverage, seed)
        return best_cover(problem, goal, effort, progress, name)
    if demand.count is None:
        raise TypeError("A demand needs a count or a radius.")
    _require_capacity(problem, demand.count, name)
    _require_reach(problem, demand.count, name, progress.part(0, 0.02))
    found = least_total_distance(
        problem, demand.count, effort=effort, seed=seed, progress=progress.part(0.02, 1)
    )
    if math.isinf(found.criterion):
        raise _no_solution(found, name)
    return found


def _require_capacity(problem: Problem, count: int, name: Namer) -> None:
    if problem.capacities is None:
        return
    if count * len(problem.sizes) > _MOST_CAPACITY_CELLS:
        message = tr(
            "With capacities, sites × features can be at most {most:,}, and here it is {count:,} × "
            "{size:,}. Divide the layer by a group field, or merge features and use a size field."
        )
        raise TaxonomyError(
            message.format(most=_MOST_CAPACITY_CELLS, count=count, size=len(problem.sizes))
        )
    capacities = finite_capacities(problem)
    # The existing sites, and then the candidates from the largest down.
    capacities = capacities[np.lexsort((-capacities, ~problem.existing))]
    largest = int(problem.sizes.argmax())
    if problem.sizes[largest] > capacities[:count].max():
        message = tr(
            "No site can hold {feature}: its size is {size}, and the largest capacity is "
            "{capacity}. Raise the capacity, or split that feature."
        )
        sizes = {
            "size": amount(problem.sizes[largest]),
            "capacity": amount(capacities[:count].max()),
        }
        raise TaxonomyError(message.format(feature=name(largest), **sizes))
    total = problem.sizes.sum()
    held = np.cumsum(capacities)
    is_enough = held * (1 + ROUNDING) >= total
    if is_enough[count - 1]:
        return
    message = tr(
        "There is too little capacity: {count} sites hold at most {held}, and the features need "
        "{total}, which is {lacking} more."
    ).format(
        count=count,
        held=amount(held[count - 1]),
        total=amount(total),
        lacking=amount(total - held[count - 1]),
    )
    remedy = tr("Raise the capacities, or add sites.")
    if is_enough.any():
        remedy = tr("Set CLUSTERS to {count} or more, or raise the capacities.")
    raise TaxonomyError(f"{message} {remedy.format(count=is_enough.argmax() + 1)}")


def _require_reach(problem: Problem, count: int, name: Namer, progress: Progress) -> None:
    if problem.distances.reach_everywhere:
        return
    only_existing = count == np.count_nonzero(problem.existing)
    distances = problem.distances.take(np.flatnonzero(problem.existing) if only_existing else None)
    unreached = np.flatnonzero(np.isinf(distances.nearest(1, progress)[1][:, 0]))
    if len(unreached):
        message = tr(
            "No site has a distance to {feature} (features without any: {count}). Add a site "
            "that reaches it, check the distance table or the one-way streets, or leave it out of "
            "the selection."
        )
        raise TaxonomyError(message.format(feature=name(int(unreached[0])), count=len(unreached)))


def _no_solution(found: Solution, name: Namer) -> TaxonomyError:
    unserved = np.flatnonzero(found.site_of == NOT_SERVED)
    if len(unserved) < len(found.site_of):
        message = tr(
            "No {count} sites were found that reach every feature: the best have no distance to "
            "{feature} (features left out: {left}). Raise CLUSTERS, or add the missing distances."
        )
        feature = name(int(unserved[0]))
        return TaxonomyError(
            message.format(count=len(found.sites), feature=feature, left=len(unserved))
        )
    message = tr(
        "The {count} sites have enough capacity in all, but no way was found to fit each feature "
        "whole into a site that reaches it. Raise the capacities a little, add a site, or split "
        "the largest features."
    )
    return TaxonomyError(message.format(count=len(found.sites)))
