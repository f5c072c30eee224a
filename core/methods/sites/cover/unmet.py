"""Says why a cover cannot be had, with the features' names or the arithmetic."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ....arraytypes import Bools, Floats, Ints
from ....errors import TaxonomyError
from ....progress import Progress
from ....text import tr
from ..problem import NOT_SERVED, Problem
from .goal import Goal
from .matrix.coverage import ROUNDING, Coverage
from .model import count_within, spread_sample

NameOf = Callable[[int], str]  # from a feature's number to what users call it
_MOST_NAMED = 3
# Each site costs steps in Python, which take minutes for more of them in a larger layer.
_MOST_SITES = 50_000
_ALWAYS_COVERED = 100_000  # features or candidates, among which a cover may have any size
_SAMPLED_FEATURES = 200


def require_few_sites(problem: Problem, goal: Goal, progress: Progress) -> None:
    """Refuses a radius so short that a large layer would take a site for every few features."""
    size = len(problem.weights)
    if min(size, int(np.count_nonzero(~problem.existing))) <= _ALWAYS_COVERED:
        return
    needed = _estimate_sites(problem, goal, progress) if goal.count is None else goal.count
    if needed > _MOST_SITES:
        text = tr(
            "This cover of {size:,} features would take about {needed:,.0f} sites, and at most "
            "{most:,} can be chosen. Raise RADIUS, ask for fewer sites or less COVERAGE, or "
            "divide the layer by a group field."
        )
        raise TaxonomyError(text.format(size=size, needed=round(needed, -3), most=_MOST_SITES))


def _estimate_sites(problem: Problem, goal: Goal, progress: Progress) -> float:
    """A feature whose nearest site reaches ten features takes about a tenth of a site."""
    size = len(problem.weights)
    sample = spread_sample(size, _SAMPLED_FEATURES)
    homes = problem.distances.take(features=sample).nearest(1, progress)[0][:, 0]
    sharers = np.maximum(count_within(problem.distances, homes, goal.radius, progress), 1)
    weights = problem.weights[sample]
    best_first = np.argsort(-weights * sharers, kind="stable")
    served = np.searchsorted(np.cumsum(weights[best_first]), goal.share * weights.sum()) + 1
    return float((1 / sharers[best_first[:served]]).sum()) * size / len(sample)


def require_reach(problem: Problem, goal: Goal, reachable: Bools, name_of: NameOf) -> None:
    """Refuses a demand that all the sites together do not reach."""
    reached = float(problem.weights[reachable].sum())
    if goal.count is not None or reachable.all():
        return
    if goal.is_full or reached < goal.enough(problem):
        text = tr(
            "No site or candidate is within RADIUS of {names}, so at most {percent}% can be "
            "covered. Raise RADIUS, add candidates, or lower COVERAGE."
        )
        names = _names(np.flatnonzero(~reachable), name_of)
        raise TaxonomyError(text.format(names=names, percent=_percent(reached, problem)))


def require_room(problem: Problem, capacities: Floats, goal: Goal, name_of: NameOf) -> None:
    """Refuses a full cover for which the sites are too small, wherever they stand."""
    if not goal.is_full:
        return
    largest = int(problem.sizes.argmax())
    if problem.sizes[largest] > capacities.max() * (1 + ROUNDING):
        text = tr(
            "The size of {name} is {size:,.10g}, but no site holds more than {capacity:,.10g}. "
            "Raise the capacity, split the feature, or lower COVERAGE."
        )
        raise TaxonomyError(
            text.format(
                name=name_of(largest), size=problem.sizes[largest], capacity=capacities.max()
            )
        )
    if problem.sizes.sum() > capacities.sum() * (1 + ROUNDING):
        text = tr(
            "The features need {size:,.10g}, but all {count} sites together hold {capacity:,.10g}. "
            "Raise the capacities, add candidates, or lower COVERAGE."
        )
        raise TaxonomyError(
            text.format(size=problem.sizes.sum(), count=len(capacities), capacity=capacities.sum())
        )


def shortage(
    problem: Problem, capacities: Floats, coverage: Coverage, site_of: Ints, name_of: NameOf
) -> TaxonomyError | None:
    """The proof that not all can be served, if there is a plain one.

    It is some features that need more than all the sites that reach them hold (Hall's condition).
    """
    waiting = site_of == NOT_SERVED
    crowd = waiting
    while True:
        sites = coverage.by_site @ crowd.astype(float) > 0
        size = problem.sizes[crowd].sum()
        if size > capacities[sites].sum() * (1 + ROUNDING):
            break
        wider = waiting | sites[site_of]
        if (wider == crowd).all():
            return None
        crowd = wider
    text = tr(
        "There is too little capacity within RADIUS of {names}: the need is {size:,.10g}, and the "
        "sites there ({count}) hold {capacity:,.10g}. Raise the capacities or RADIUS, add "
        "candidates, or lower COVERAGE."
    )
    features = np.concatenate([np.flatnonzero(waiting), np.flatnonzero(crowd & ~waiting)])
    return TaxonomyError(
        text.format(
            names=_names(features, name_of),
            size=size,
            count=np.count_nonzero(sites),
            capacity=capacities[sites].sum(),
        )
    )


def not_fitted(problem: Problem, site_of: Ints, name_of: NameOf) -> TaxonomyError:
    text = tr(
        "No way was found to serve more than {percent}% within RADIUS and the capacities. There "
        "was no room for {names}. Raise the capacities or RADIUS, add candidates, or lower "
        "COVERAGE."
    )
    served = site_of != NOT_SERVED
    percent = _percent(float(problem.weights[served].sum()), problem)
    return TaxonomyError(
        text.format(percent=percent, names=_names(np.flatnonzero(~served), name_of))
    )


def _percent(weight: float, problem: Problem) -> str:
    """Rounded down, so that it can be given as COVERAGE, and short of 100."""
    hundredths = np.floor(10_000 * weight / problem.weights.sum() * (1 + ROUNDING))
    return f"{min(hundredths, 9999) / 100:g}"


def _names(features: Ints, name_of: NameOf) -> str:
    names = ", ".join(name_of(feature) for feature in features[:_MOST_NAMED].tolist())
    if len(features) <= _MOST_NAMED:
        return names
    return tr("{names} and {count:,} more").format(names=names, count=len(features) - _MOST_NAMED)
