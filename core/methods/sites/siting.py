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
from .problem import NOT_SERVED, Problem, Solution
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

    def outdoes(self, other: Service) -> bool:
        """Whether it serves more, or as much with shorter trips. Anything outdoes no solution."""
        if math.isnan(other.covered):
            return True
        return (self.covered, -self.mean_trip) > (other.covered, -other.mean_trip)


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
    solution: Solution,
    service: Service,
    radius: float | None,
    effort: Effort,
    seed: int,
    progress: Progress,
) -> tuple[Service, ...]:
    """The best found with one site fewer and with one more, as far as those are possible."""

    def best_of(tried: Problem, count: int, step: int) -> Service:
        stage = progress.step(step, 3).muted()
        try:
            found = solve(
                tried,
                Demand(count, radius),
                effort=effort.part(_ALTERNATIVE_EFFORT),
                seed=seed,
                name=str,
                progress=stage.part(0, 0.95),
            )
        except TaxonomyError:
            return Service(count, math.nan, math.nan, math.nan)
        return service_of(count, trips_of(found, tried, stage.part(0.95, 1)), tried.weights)

    others = []
    if service.count > 1:
        tried = problem
        if service.count == np.count_nonzero(problem.existing):  # then one of those must close
            tried = problem.take(np.flatnonzero(problem.existing))
            tried = replace(tried, existing=~tried.existing, anywhere=False)
        others.append(best_of(tried, service.count - 1, 0))
    if service.count < len(problem.existing):
        more = best_of(problem, service.count + 1, 1)
        if not more.outdoes(service):  # the shorter search did worse, so add a site to this run's
            added = best_of(_with_sites_kept(problem, solution), service.count + 1, 2)
            more = more if more.outdoes(added) else added
        others.append(more)
    return tuple(others)


def _with_sites_kept(problem: Problem, solution: Solution) -> Problem:
    if solution.placed is not None:
        problem = with_sites_at(problem, solution.placed)
    return replace(problem, existing=np.isin(np.arange(len(problem.existing)), solution.sites))


def totals(sitings: list[Siting]) -> tuple[float, float | None, float]:
    """The criterion, its bound and the percentage served, over all groups."""
    criterion = sum(siting.criterion or 0.0 for siting in sitings)
    bounds = [siting.bound for siting in sitings if siting.bound is not None]
    weights = [siting.total_weight for siting in sitings]
    missed = float(np.average([100 - siting.covered for siting in sitings], weights=weights))
    return criterion, float(sum(bounds)) if len(bounds) == len(sitings) else None, 100 - missed
