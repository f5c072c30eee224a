"""Distances along roads, the obvious way: every vertex and every feature is a node."""

from itertools import pairwise

import numpy as np
import shapely
from scipy.sparse.csgraph import csgraph_from_dense, shortest_path


def road_table(lines, points, paces=None, ways=None):
    """From each point to each. Lines join at shared vertices. A way is 1, -1, or 0 for both."""
    paces = np.ones(len(lines)) if paces is None else paces
    ways = np.zeros(len(lines)) if ways is None else ways
    without_copies = {
        frozenset(map(tuple, ends)): (shapely.LineString(ends), pace, way)
        for line, pace, way in zip(lines, paces, ways, strict=True)
        for ends in pairwise(line)
    }
    segments = list(without_copies.values())
    shapes = [shape for shape, _, _ in segments]
    on_segment = [[(0, shape.coords[0]), (shape.length, shape.coords[1])] for shape in shapes]
    stops = []
    hops = []
    for point in shapely.points(points):
        gaps = shapely.distance(point, shapes)
        nearest = gaps.argmin()
        along = shapes[nearest].project(point)
        stops.append(tuple(np.round(shapes[nearest].interpolate(along).coords[0], 7)))
        on_segment[nearest].append((along, stops[-1]))
        hops.append(gaps[nearest] * segments[nearest][1])
    nodes = {}
    arcs = []
    for (_, pace, way), marks in zip(segments, on_segment, strict=True):
        marks = [(at, nodes.setdefault(tuple(np.round(xy, 7)), len(nodes))) for at, xy in marks]
        for (start, first), (end, second) in pairwise(sorted(marks)):
            arcs += [(first, second, (end - start) * pace)] if way >= 0 else []
            arcs += [(second, first, (end - start) * pace)] if way <= 0 else []
    costs = np.full((len(nodes), len(nodes)), np.inf)
    for first, second, cost in arcs:
        costs[first, second] = min(costs[first, second], cost)
    at = [nodes[stop] for stop in stops]
    table = shortest_path(csgraph_from_dense(costs, null_value=np.inf), indices=at)[:, at]
    table += np.add.outer(hops, hops)
    table[(points[:, None] == points).all(axis=2)] = 0
    return table


def random_town(seed, side=8, size=150):
    """A connected grid of bent streets with gaps, a ring, a copy, and points with some twins."""
    rng = np.random.default_rng(seed)
    corners = np.stack(np.meshgrid(*[np.arange(side) * 100.0] * 2), axis=-1)
    corners = (corners + rng.uniform(-25, 25, corners.shape)).round(2)
    lines = [corners[:, 0], *corners]  # a spine, and the streets that leave it
    for row, column in np.argwhere(rng.random((side - 1, side - 1)) < 0.4):
        start, end = corners[row : row + 2, column + 1]
        lines.append(np.array([start, ((start + end) / 2 + rng.uniform(-20, 20, 2)).round(2), end]))
    lines.append(corners[0, 0] + [[0, 0], [-90, 0], [-60, -80], [0, 0]])
    lines.append(lines[2][::-1])
    centres = rng.uniform(0, side * 100 - 100, (5, 2))
    points = centres[rng.integers(5, size=size)] + rng.normal(0, 50, (size, 2))
    points[: size // 4] = rng.uniform(-80, side * 100, (size // 4, 2))
    points[-5:] = points[-10:-5]
    return lines, points
