"""Searches among shapes give what the full table of shapely's distances gives."""

import numpy as np
import pytest
import scipy
import shapely

from geotaxonomy.core.progress import Progress
from geotaxonomy.core.space.kinds.shapes.gaps import Gaps
from geotaxonomy.core.space.kinds.shapes.surfaces import Plane
from geotaxonomy.core.space.space import Space
from geotaxonomy.core.trees.spanning_tree import components, spanning_tree


def mixed_shapes(seed, size):
    """Boxes on a lattice, which tie and touch; long lines; detailed rings; bow ties."""
    generator = np.random.default_rng(seed)
    xy = (
        generator.integers(0, 12 * int(size**0.5) + 2, (size, 2))
        + (np.arange(size) % 3)[:, None] * 900
    )
    shapes = shapely.box(*xy.T, *(xy + generator.integers(1, 9, (size, 2))).T)
    for at in range(0, size, 7):
        shapes[at] = shapely.LineString([xy[at], xy[at] + generator.normal(0, 60, 2)])
    for at in range(1, size, 31):
        disc = shapely.Point(xy[at]).buffer(30)
        shapes[at] = disc.difference(shapely.Point(xy[at]).buffer(20))
    for at in range(2, size, 23):
        shapes[at] = shapely.Polygon(xy[at] + [(0, 0), (9, 9), (9, 0), (0, 9)])
    return shapes


def measured(shapes):
    table = shapely.distance(shapes[:, None].copy(), shapes)
    return Gaps(Plane(shapes, 1.0), np.arange(len(shapes)), None, Progress()), table


@pytest.mark.parametrize("with_floors", [False, True])
@pytest.mark.parametrize(("seed", "size"), list(enumerate([2, 3, 4, 17, 64, 129, 450])))
def test_the_tree_is_minimal(seed, size, with_floors):
    gaps, table = measured(mixed_shapes(seed, size))
    floors = None
    if with_floors:
        floors = np.sort(table, axis=1)[:, min(4, size - 1)]
        table = np.maximum(table, np.maximum.outer(floors, floors))
    pairs, lengths = spanning_tree(Space.measured(gaps), Progress(), floors=floors)
    expected = scipy.cluster.hierarchy.linkage(table[np.triu_indices(size, 1)], "single")[:, 2]
    assert lengths == pytest.approx(expected, abs=1e-9)
    assert lengths == pytest.approx(table[tuple(pairs.T)], abs=1e-9)
    assert components(size, pairs).max() == 0


def test_the_tree_is_minimal_where_centres_mislead():
    generator = np.random.default_rng(0)
    lines = shapely.linestrings(
        generator.uniform(0, 1000, (450, 1, 2)) + generator.normal(0, 150, (450, 2, 2))
    )
    gaps, table = measured(lines)
    expected = scipy.cluster.hierarchy.linkage(table[np.triu_indices(450, 1)], "single")[:, 2]
    assert spanning_tree(Space.measured(gaps), Progress())[1] == pytest.approx(expected)


@pytest.mark.parametrize("limit", [6.5, np.inf])
@pytest.mark.parametrize("width", [1, 5, 100])
def test_the_nearest_are_those_of_the_table(width, limit):
    gaps, table = measured(mixed_shapes(width, 200))
    targets = np.arange(0, 200, 2)
    found, lengths = gaps.nearest(np.arange(200), targets, width, limit, Progress())
    expected = np.sort(table[:, targets], axis=1)[:, :width]
    assert lengths == pytest.approx(np.where(expected < limit, expected, np.inf), abs=1e-9)
    rows, places = np.nonzero(found >= 0)
    assert lengths[rows, places] == pytest.approx(table[rows, targets[found[rows, places]]])
    assert len(set(zip(rows, found[rows, places], strict=True))) == np.isfinite(lengths).sum()


def test_pairs_within_a_distance_come_once_each():
    gaps, table = measured(mixed_shapes(0, 200))
    pairs = np.hstack(list(gaps.pairs_within(10.5, Progress()))).T
    assert sorted(np.sort(pairs).tolist()) == np.argwhere(np.triu(table < 10.5, 1)).tolist()


def test_links_run_from_the_first_shape_across_the_gap():
    shapes = mixed_shapes(1, 70)
    gaps, table = measured(shapes)
    first, second = np.nonzero(~np.eye(70, dtype=bool))
    lines = gaps.links(first, second, Progress())
    assert shapely.length(lines) == pytest.approx(table[first, second], abs=1e-9)
    assert shapely.distance(shapely.get_point(lines, 0), shapes[first]).max() < 1e-9
    assert shapely.distance(shapely.get_point(lines, 1), shapes[second]).max() < 1e-9
