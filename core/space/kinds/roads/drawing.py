"""Draws routes: from a feature to its stop, along the roads, and on to the other feature."""

from __future__ import annotations

import numpy as np
import shapely

from ....arraytypes import Array, Floats, Ints
from ....geo.ground import Ground
from ....geo.mending import mended
from ....progress import Progress
from ....table import Crs
from .network import Network
from .ragged import runs
from .searches import WITHIN_EDGE, Routes, routes_between
from .stops import Stops

# A *leg* is a stretch of one edge. These are their routes, their edges, and the lengths from the
# edge's tail at which each starts and ends.
Legs = tuple[Ints, Ints, Floats, Floats]


def route_lines(
    sources: Stops,
    first: Ints,
    targets: Stops,
    second: Ints,
    ground: Ground,
    crs: Crs | None,
    progress: Progress,
) -> Array:
    """A shapely line in `crs` from each of `first` to its partner, which it must reach."""
    lines = np.full(len(first), None, dtype=object)
    for routes in routes_between(sources, first, targets, second, progress, traced=True):
        if len(routes.pairs) == 0:
            continue
        starts = sources.take(first[routes.pairs])
        ends = targets.take(second[routes.pairs])
        route_of, places = _vertices(starts.network, _legs(routes, starts, ends))
        on_road = (starts.spots != ends.spots)[route_of]
        each = np.arange(len(starts))
        route_of = np.concatenate((each, route_of[on_road], each))
        xy = np.vstack((starts.xy, ground.layer_xy(places[on_road], crs), ends.xy))
        order = np.argsort(route_of, kind="stable")
        lines[routes.pairs] = shapely.linestrings(xy[order], indices=route_of[order])
    return mended(lines, crs) if crs is not None and ground.ellipsoid is not None else lines


def _legs(routes: Routes, starts: Stops, ends: Stops) -> Legs:
    """Each route's legs are in order, though the routes are mixed."""
    network = starts.network
    each = np.arange(len(starts), dtype=np.int64)
    searches = routes.searches
    junctions = np.flatnonzero(searches.within)
    choices = routes.options.argmin(axis=0)
    direct = choices == WITHIN_EDGE
    leaves_at, arrives_at = np.divmod(choices % WITHIN_EDGE, 2)
    first_ends = np.where(direct, ends.offsets, leaves_at * network.lengths[starts.edges])
    last_starts = arrives_at * network.lengths[ends.edges]
    rest = each[~direct]
    # From the last leg to the first, as the searches are traced.
    legs: list[Legs] = [(rest, ends.edges[rest], last_starts[rest], ends.offsets[rest])]
    search = np.searchsorted(searches.starts, starts.ends[leaves_at, each])
    here = np.searchsorted(junctions, ends.ends[arrives_at, each])[rest]
    sources, targets, ways = network.arcs
    arc_keys = sources * network.junctions + targets
    while len(rest) and searches.previous is not None:
        before = searches.previous[search[rest], here]
        goes_on = before >= 0
        rest, here, before = rest[goes_on], here[goes_on], before[goes_on]
        keys = junctions[before] * network.junctions + junctions[here]
        backward, edges = np.divmod(ways[np.searchsorted(arc_keys, keys)], len(network.lengths))
        lengths = network.lengths[edges]
        legs.append((rest, edges, backward * lengths, (1 - backward) * lengths))
        here = before
    legs.append((each, starts.edges, starts.offsets, first_ends))
    legs.append((each, starts.edges, starts.offsets, starts.offsets))  # for the stop's own vertex
    route_of, edges, begins, finishes = (np.concatenate(c) for c in zip(*legs[::-1], strict=True))
    return route_of, edges, begins, finishes


def _vertices(network: Network, legs: Legs) -> tuple[Ints, Floats]:
    """The vertices within each leg and then its end, with the route of each."""
    route_of, edges, begins, finishes = legs
    lower = network.starts[edges] + np.minimum(begins, finishes)
    upper = network.starts[edges] + np.maximum(begins, finishes)
    first = np.searchsorted(network.mileage, lower, side="right")
    beyond = np.minimum(
        np.searchsorted(network.mileage, upper), network.first_vertex[edges + 1] - 1
    )
    inner = np.maximum(beyond - first, 0)
    leg, place = runs(inner + 1)
    vertices = np.where((begins <= finishes)[leg], first[leg] + place, beyond[leg] - 1 - place)
    places = network.vertices.take(vertices, axis=0, mode="clip")
    places[place == inner[leg]] = network.places_at(edges, finishes)
    return route_of[leg], places
