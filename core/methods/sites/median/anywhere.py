"""Lets new sites leave the candidates: the multi-source Weber problem.

Each site moves to the geometric median of its class, and the features choose again (Cooper, 1964).
Then one site at a time jumps to a costly feature, and stays if the classes settle at a lower total.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ....arraytypes import Floats, Ints
from ....space.space import Space, class_sums
from ..problem import Problem
from ..straight_lines import StraightLines, straight_lines
from ..work import Work
from .classes import Classes, classes_of

_STEPS_PER_ROUND = 4  # towards the medians, before the features choose again
_SETTLED = 1e-8  # a round that gains less than this share of the total is the last
_ROUGHLY_SETTLED = 1e-4  # the same after a jump, which most often fails
_JUMPS_PER_SITE = 15
_JUMPS_UNTIL = 0.8  # of the work
_COINCIDING = 1e-9  # of the mean trip; a feature so near stands on the site

_STEP_TICKS = 120
_COORDINATE_TICKS = 0.03


def freed(problem: Problem, rng: np.random.Generator, work: Work) -> Floats:
    """Better points for the problem's sites, which are all open. Existing ones stay."""
    lines = straight_lines(problem)
    new = np.flatnonzero(~problem.existing)
    points, classes = _settled(problem, lines.site_points, _ROUGHLY_SETTLED, work)
    for _ in range(_JUMPS_PER_SITE * len(new)):
        costs = classes.trips * problem.weights
        if work.used >= _JUMPS_UNTIL or not costs.any():
            break
        jumped = points.copy()
        jumped[rng.choice(new)] = lines.space.points[rng.choice(len(costs), p=costs / costs.sum())]
        tried_points, tried = _settled(problem, jumped, _ROUGHLY_SETTLED, work)
        if tried.total < classes.total * (1 - _SETTLED):
            points = tried_points
            classes = tried
    return _settled(problem, points, _SETTLED, work)[0]


def _settled(
    problem: Problem, points: Floats, least_gain: float, work: Work
) -> tuple[Floats, Classes]:
    space = straight_lines(problem).space
    classes = classes_of(replace(problem, distances=StraightLines(space, points)), work)
    while work.used < 1:
        moved = points
        for _ in range(_STEPS_PER_ROUND):
            moved = _towards_medians(space, problem.weights, moved, classes.site_of)
            work.spend(_STEP_TICKS + _COORDINATE_TICKS * space.points.size)
        moved[problem.existing] = points[problem.existing]
        at_moved = replace(problem, distances=StraightLines(space, moved))
        tried = classes_of(at_moved, work, classes.prices)
        is_last = tried.total >= classes.total * (1 - least_gain)
        if tried.total < classes.total:
            points = moved
            classes = tried
        if is_last:
            break
    return points, classes


def _towards_medians(space: Space, weights: Floats, points: Floats, site_of: Ints) -> Floats:
    """One step of Weiszfeld's iteration, as Vardi and Zhang (2000) mend it for a site on a feature.

    The features pull the site towards them by their weights. One that it stands on holds it back.
    """
    count = len(points)
    offsets = space.points - points.take(site_of, axis=0)
    gaps = space.lengths(offsets)
    apart = gaps > _COINCIDING * gaps.mean()
    pulls = np.divide(weights, gaps, out=np.zeros(len(gaps)), where=apart)
    forces = class_sums(offsets, pulls, site_of, count)
    strengths = space.lengths(forces)
    holds = np.bincount(site_of, weights * ~apart, count)
    moving = strengths > holds
    shares = (1 - holds[moving] / strengths[moving]) / np.bincount(site_of, pulls, count)[moving]
    moved = points.copy()
    moved[moving] = space.settle(points[moving] + forces[moving] * shares[:, None])
    return moved
