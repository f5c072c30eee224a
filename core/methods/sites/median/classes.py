"""The step that the searches of large layers and of free places repeat: who goes to which site."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ....arraytypes import Floats, Ints
from ..capacity.transport import Transport
from ..problem import Problem
from ..work import Work

_SEARCH_TICKS = 300
_FEATURE_TICKS = 0.5


@dataclass(frozen=True)
class Classes:
    """With capacities they follow the cheapest flow, and may overfill a site a little."""

    site_of: Ints
    trips: Floats
    total: float  # infinite if the sites cannot serve everyone
    prices: Floats | None = None  # of the flow


def classes_of(problem: Problem, work: Work, prices: Floats | None = None) -> Classes:
    """The classes with all the problem's sites open. `prices` are those of sites much like them."""
    if problem.capacities is not None:
        transport = Transport(problem, work)
        if transport.reaches_all():
            flow = transport.solve(prices)
            trips = problem.distances.paired(flow.site_of, work.pause)
            return Classes(flow.site_of, trips, flow.bound if flow.fits else np.inf, flow.prices)
    sites, trips = problem.distances.nearest(1, work.pause)
    work.spend(_SEARCH_TICKS + _FEATURE_TICKS * len(trips))
    total = float((trips[:, 0] * problem.weights).sum()) if problem.capacities is None else np.inf
    return Classes(sites[:, 0], trips[:, 0], total)
