"""Which polygons and points count as neighbours."""

import itertools

import numpy as np
import pytest
import shapely
from scipy.spatial import ConvexHull, Voronoi
from shapely import box

from geotaxonomy.core.clustering.spanning_tree import components
from geotaxonomy.core.geo.contiguity import MERCATOR, Polygons
from geotaxonomy.core.geo.natural_neighbours import natural_neighbours
from geotaxonomy.core.progress import Progress

CELLS = list(itertools.product(range(4), repeat=2))


def as_set(pairs):
    return {tuple(sorted(pair)) for pair in np.asarray(pairs).tolist()}


def on_sphere(degrees):
    lon, lat = np.radians(degrees).T
    return 6.4e6 * np.column_stack(
        (np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat))
    )


def polygons(shapes, globe=False):
    places = shapely.get_coordinates(shapely.centroid(shapes))
    return Polygons(np.array(shapes), on_sphere(places) if globe else places, Progress())


def neighbours(shapes, rook=False, snap=0.002, globe=False):
    return as_set(polygons(shapes, globe).neighbours(rook, snap, Progress())[0])


def of_lattice(reach):
    pairs = itertools.combinations(range(len(CELLS)), 2)
    return {(a, b) for a, b in pairs if np.hypot(*np.subtract(CELLS[a], CELLS[b])) <= reach}


@pytest.mark.parametrize("scale", [1e-4, 1, 1e4])
@pytest.mark.parametrize("jitter", [0, 1e-9, 4e-4])
def test_hairline_gaps_and_overlaps_change_no_neighbour(scale, jitter):
    random = np.random.default_rng(0)
    rings = [np.array(box(x, y, x + 1, y + 1).exterior.coords[:4]) for x, y in CELLS]
    shapes = [shapely.Polygon((r + random.uniform(-jitter, jitter, (4, 2))) * scale) for r in rings]
    assert neighbours(shapes, rook=True) == of_lattice(1)
    assert of_lattice(1) <= neighbours(shapes) <= of_lattice(1.5)
    assert jitter or neighbours(shapes) == of_lattice(1.5)


@pytest.mark.parametrize("rook", [False, True])
def test_awkward_borders(rook):
    bricks = [box(0, 0, 2, 1), box(-1, 1, 0.7, 2), box(0.7001, 1, 3, 2)]
    assert neighbours(bricks, rook) == {(0, 1), (0, 2), (1, 2)}
    assert neighbours(bricks, rook, snap=0) == {(0, 1), (0, 2)}
    assert neighbours([box(0, 0, 1, 1), box(1.05, 0, 2, 1)], rook) == set()
    assert neighbours([box(0, 0, 9, 9), box(1, 1, 2, 2), box(8, 8, 12, 12)], rook) == {
        (0, 1),
        (0, 2),
    }
    bow_tie = shapely.Polygon([(0, 0), (2, 2), (2, 0), (0, 2)])
    assert neighbours([bow_tie, box(2, 0, 3, 2), box(-1, 0, 0, 2)], rook) == {(0, 1), (0, 2)}
    parted = box(0, 0, 1, 1) | box(8, 0, 9, 1)
    assert neighbours([parted, box(4, 0, 5, 1), box(9, 0, 10, 1)], rook) == {(0, 2)}
    sliver, flat = box(1.0002, 0, 1.0003, 1), shapely.Polygon([(0, 0), (0, 1), (0, 0.5)])
    assert neighbours([box(0, 0, 1, 1), sliver, flat, box(5, 5, 7, 7)], rook) == {(0, 1), (0, 2)}


def test_a_short_border_of_others_is_not_a_gap():
    shapes = [box(0, 0, 1.001, 1), box(1.001, 0, 2, 1), box(0, 1, 1, 2), box(1, 1, 2, 2)]
    assert neighbours(shapes) == neighbours(shapes, snap=0)


@pytest.mark.parametrize("unit", [1, MERCATOR / 360])
def test_polygons_meet_across_the_antimeridian(unit):
    def found(shapes):
        return neighbours(shapely.transform(shapes, lambda xy: xy * unit), rook=True, globe=True)

    assert found([box(-180, 0, -179, 1), box(0, 0, 1, 1), box(179, 0, 180, 1)]) == {(0, 2)}
    others = [box(178, 0, 179, 1), box(-179, 0, -178, 1), box(0, 0, 1, 1)]
    for astride in (box(179, 0, 180, 1) | box(-180, 0, -179, 1), box(-179, 0, 179, 1)):
        assert found([astride, *others]) == {(0, 1), (0, 2)}


def nearest_to_last(shapes, globe=False):
    pairs, gaps = polygons(shapes, globe).crossings(np.eye(len(shapes), dtype=int)[-1], Progress())
    return pairs[gaps.argmin(), 0]


def test_an_island_is_nearest_to_a_shore_on_the_ground():
    small = [box(x, 3, x + 1, 4) for x in range(-3, 4)]
    assert (
        nearest_to_last([box(-50, -100, -4, 3) | box(-4, 0, -1, 1), *small, box(0, 0, 1, 1)]) == 0
    )
    assert nearest_to_last([box(3, 70, 4, 71), box(0, 72, 1, 73), box(0, 70, 1, 71)], True) == 0
    assert (
        nearest_to_last([box(-179, 0, -178, 1), box(170, 0, 171, 1), box(178, 0, 179, 1)], True)
        == 0
    )


def test_natural_neighbours_share_a_voronoi_border():
    points = np.random.default_rng(0).random((200, 2))
    assert as_set(natural_neighbours(points + 5e6)) == as_set(Voronoi(points).ridge_points)


def test_a_turned_lattice_has_no_chance_diagonals():
    assert as_set(natural_neighbours(np.array(CELLS) @ [[0.6, 0.8], [-0.8, 0.6]])) == of_lattice(1)


def test_neighbours_on_the_globe_are_those_of_the_sphere():
    random = np.random.default_rng(0)
    places = on_sphere(
        np.column_stack((random.uniform(-180, 180, 200), random.uniform(-90, 90, 200)))
    )
    hull = as_set([p for t in ConvexHull(places).simplices for p in itertools.combinations(t, 2)])
    assert as_set(natural_neighbours(places)) == hull


def test_collinear_points_form_a_chain():
    places = np.array([2, 0, 3, 1.0])[:, None] * [0.3, 0.7]
    assert as_set(natural_neighbours(places)) == {(1, 3), (0, 3), (0, 2)}


@pytest.mark.parametrize("wobble", [0, 1e-15, 1e-9, 1e-6, 1e-3])
@pytest.mark.parametrize("size", [1, 2, 3, 60])
def test_degenerate_points_are_all_connected(size, wobble):
    random = np.random.default_rng(size)
    line = random.integers(0, 9, size)[:, None] * [1.0, 2.0]
    for places in (line, random.integers(0, 4, (size, 2)), np.zeros((size, 2))):
        places = places + random.normal(0, wobble, (size, 2))
        assert not components(size, natural_neighbours(places)).any()
        assert not components(size, natural_neighbours(on_sphere(places))).any()
