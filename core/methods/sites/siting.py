"""A solution as classes, with what the outputs and the report say about it."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from ...arraytypes import Floats, Ints
from ...effort import Effort
from ...errors import TaxonomyError
from ...progress import Progress
from ...space.dataset import Dataset
from ...space.partition import Classless, Partition
from ...text import tr
from .problem import NOT_SERVED, PROVEN_GAP, Problem, Solution
from .site_list import ANYWHERE, SiteList
from .sites import Demand, solve
from .straight_lines import with_sites_at

if TYPE_CHECKING:
    from typing import Self

UNSERVED = Classless(tr("Not served"))

_ALTERNATIVE_EFFORT = 0.25  # of the run's own, for each other number of sites in the report


@dataclass(frozen=True)
class Service:
    """How well a number of sites serves the features."""

    count: int
    covered: float  # the percentage of the weight
    mean_trip: float  # of those served, by weight
    longest_trip: float


@dataclass(frozen=True, kw_only=True)
class Siting(Partition):
    """`sites` has the site of each class, and `idle` the open sites that serve nobody."""

    sites: SiteList
    idle: SiteList
    bound: float | None  # no solution has a better criterion
    covered: float  # the percentage of the weight that is served
    total_weight: float
    demand: Demand
    layers: dict[int, Dataset]  # that the sites come from, by origin
    alternatives: tuple[Service, ...] = ()  # with one site fewer and one more, for a report

    def renumbered(self, order: Ints) -> Self:
        return replace(super().renumbered(order), sites=self.sites.take(order))


def as_classes(
    solution: Solution, problem: Problem, sites: SiteList
) -> tuple[Ints, SiteList, SiteList]:
    """Each feature's class, the site of each class, and the idle sites."""
    if solution.placed is not None:
        no_rows = np.full(len(solution.placed), -1)
        placed = SiteList.of(ANYWHERE, no_rows, solution.placed, problem.new_capacity)
        sites = SiteList.joined([sites, placed])
    served = solution.site_of != NOT_SERVED
    used = np.unique(solution.site_of[served])
    labels = np.where(served, np.searchsorted(used, solution.site_of), NOT_SERVED)
    return labels, sites.take(used), sites.take(np.setdiff1d(solution.sites, used))


def trips_of(solution: Solution, problem: Problem, progress: Progress) -> Floats:
    """Each feature's distance from its site; NaN if it is not served."""
    if solution.placed is not None:
        problem = with_sites_at(problem, solution.placed)
    return problem.distances.paired(solution.site_of, progress)


def service_of(count: int, trips: Floats, weights: Floats) -> Service:
    served = ~np.isnan(trips)
    if not served.any():
        return Service(count, 0.0, math.nan, math.nan)
    covered = 100.0 if served.all() else float(100 * weights[served].sum() / weights.sum())
    mean = float(np.average(trips[served], weights=weights[served]))
    return Service(count, covered, mean, float(trips[served].max()))


def alternatives(
    problem: Problem,
    count: int,
    radius: float | None,
    effort: Effort,
    seed: int,
    progress: Progress,
) -> tuple[Service, ...]:
    """The best found with one site fewer and with one more, as far as those are possible."""
    found = []
    for step, other in enumerate((count - 1, count + 1)):
        tried = problem
        if other < np.count_nonzero(problem.existing):  # then one of the existing sites must close
            tried = problem.take(np.flatnonzero(problem.existing))
            tried = replace(tried, existing=~tried.existing, anywhere=False)
        if not 1 <= other <= len(tried.existing):
            continue
        stage = progress.step(step, 2).muted()
        try:
            solution = solve(
                tried,
                Demand(other, radius),
                effort=effort.part(_ALTERNATIVE_EFFORT),
                seed=seed,
                name=str,
                progress=stage.part(0, 0.95),
            )
        except TaxonomyError:
            found.append(Service(other, math.nan, math.nan, math.nan))
            continue
        trips = trips_of(solution, tried, stage.part(0.95, 1))
        found.append(service_of(other, trips, tried.weights))
    return tuple(found)


def totals(sitings: list[Siting]) -> tuple[float, float | None, float]:
    """The criterion, its bound and the percentage served, over all groups."""
    criterion = sum(siting.criterion or 0.0 for siting in sitings)
    bounds = [siting.bound for siting in sitings if siting.bound is not None]
    weights = [siting.total_weight for siting in sitings]
    missed = float(np.average([100 - siting.covered for siting in sitings], weights=weights))
    return criterion, float(sum(bounds)) if len(bounds) == len(sitings) else None, 100 - missed


def proof_sentence(criterion: float, bound: float | None) -> str:
    """How far the answer can be from the best. The gap is rounded up, so that it stays true."""
    if bound is not None and abs(criterion - bound) <= PROVEN_GAP * criterion:
        return tr("This is the best possible.")
    if not bound:
        return tr("This is the best that was found. How far it is from the best is not proven.")
    gap = 100 * abs(criterion - bound) / bound
    decimals = 1 if gap > 0.1 else 2
    rounded_up = math.ceil(gap * 10**decimals) / 10**decimals
    return tr("At most {gap}% from the best possible.").format(gap=f"{rounded_up:.{decimals}f}")
