"""Which polygons and points count as neighbours."""

import itertools
import threading

import numpy as np
import pytest
import shapely
from scipy.spatial import ConvexHull, Voronoi
from shapely import box

from geotaxonomy import core
from geotaxonomy.core.errors import Cancelled, TaxonomyError
from geotaxonomy.core.geo.contiguity import Polygons
from geotaxonomy.core.geo.natural_neighbours import natural_neighbours
from geotaxonomy.core.geo.triangulation import delaunay_links
from geotaxonomy.core.geo.waiting import waited_for
from geotaxonomy.core.progress import Progress
from geotaxonomy.core.trees.spanning_tree import components

CELLS = list(itertools.product(range(4), repeat=2))


def as_set(pairs):
    return {tuple(sorted(pair)) for pair in np.asarray(pairs).tolist()}


def on_sphere(degrees):
    lon, lat = np.radians(degrees).T
    return 6.4e6 * np.column_stack(
        (np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat))
    )


def polygons(shapes):
    places = shapely.get_coordinates(shapely.centroid(shapes))
    return Polygons(np.array(shapes), places, None, Progress())


def neighbours(shapes, rook=False, snap=0.002):
    return as_set(polygons(shapes).neighbours(rook, snap, Progress())[0])


def links(places, on_globe=False):
    return natural_neighbours(np.asarray(places, dtype=float), on_globe, Progress())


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


@pytest.mark.parametrize(("street", "snap"), [(0, 0.8), (0.2, 0.3), (0.4, 0.8), (0.2, 1)])
def test_a_wide_tolerance_reaches_across_streets_but_not_crossroads(street, snap):
    houses = [box(x, y, x + 1 - street, y + 1 - street) for x, y in CELLS]
    assert neighbours(houses, rook=True, snap=snap) == of_lattice(1)


def test_overlapping_buffers_are_neighbours():
    centres = np.random.default_rng(0).uniform(0, 10, (80, 2))
    buffers = shapely.buffer(shapely.points(centres), 1)
    gaps = np.linalg.norm(centres[:, None] - centres, axis=2) + 9 * np.eye(80)
    found = neighbours(buffers, rook=True)
    assert as_set(np.argwhere(gaps < 1.99)) <= found <= as_set(np.argwhere(gaps < 2.01))


@pytest.mark.parametrize("seed", range(3))
def test_piles_keep_their_nearest_neighbours_and_their_pieces(seed):
    random = np.random.default_rng(seed)
    barely = [*random.normal((20, 0), 0.01, (40, 2)), *random.normal((21.98, 0), 0.01, (40, 2))]
    copies = np.repeat([[40, 0], [41, 0], [50, 0]], 40, axis=0)
    centres = np.vstack((random.normal(0, 1.2, (400, 2)), barely, copies))
    buffers = shapely.buffer(shapely.points(centres), 1)
    meeting = shapely.STRtree(buffers).query(buffers, predicate="intersects").T
    meeting = as_set(meeting[meeting[:, 0] < meeting[:, 1]])
    found = neighbours(buffers, snap=0)
    assert found < meeting
    assert len(found) < 20 * len(buffers)
    pieces = [components(len(buffers), np.array(list(pairs))) for pairs in (found, meeting)]
    assert pieces[0].tolist() == pieces[1].tolist()
    nearest = np.linalg.norm(centres[:400, None] - centres, axis=2).argsort(axis=1)[:, 1:20]
    assert as_set([(row, other) for row in range(400) for other in nearest[row]]) & meeting <= found


def test_stacked_copies_of_cells_keep_their_borders():
    cells = [(x, y) for x in range(3) for y in range(3)]
    cell_of = np.repeat(np.arange(9), [30, 30, 30, 30, 1, 30, 30, 30, 30])
    shapes = [box(*cells[cell], *np.add(cells[cell], 1)) for cell in cell_of]
    found = as_set(cell_of[list(neighbours(shapes, rook=True))])
    pairs = itertools.combinations(range(9), 2)
    sides = {(a, b) for a, b in pairs if np.abs(np.subtract(cells[a], cells[b])).sum() == 1}
    assert {(a, b) for a, b in found if a != b} == sides


def test_a_repeated_corner_or_two_corners_are_no_border():
    one = shapely.Polygon([(0, 0), (1, 0), (1, 1), (1, 1), (0, 2)])
    other = shapely.Polygon([(1, 1), (1, 1), (2, 0.5), (2, 2)])
    assert neighbours([one, other], rook=True) == set()


def test_a_short_border_of_others_is_not_a_gap():
    shapes = [box(0, 0, 1.001, 1), box(1.001, 0, 2, 1), box(0, 1, 1, 2), box(1, 1, 2, 2)]
    assert neighbours(shapes) == neighbours(shapes, snap=0)


def nearest_to_last(shapes):
    pairs, gaps = polygons(shapes).crossings(np.eye(len(shapes), dtype=int)[-1], Progress())
    return pairs[gaps.argmin(), 0]


def test_an_island_is_nearest_to_a_shore_on_the_ground():
    small = [box(x, 3, x + 1, 4) for x in range(-3, 4)]
    assert (
        nearest_to_last([box(-50, -100, -4, 3) | box(-4, 0, -1, 1), *small, box(0, 0, 1, 1)]) == 0
    )


def test_triangulated_points_share_a_voronoi_border():
    points = np.random.default_rng(0).random((200, 2))
    assert as_set(delaunay_links(points + 5e6, False, Progress())) == as_set(
        Voronoi(points).ridge_points
    )


def test_a_turned_lattice_has_no_chance_diagonals():
    assert as_set(links(np.array(CELLS) @ [[0.6, 0.8], [-0.8, 0.6]])) == of_lattice(1)


def test_neighbours_on_the_globe_are_those_of_the_sphere():
    random = np.random.default_rng(0)
    places = on_sphere(
        np.column_stack((random.uniform(-180, 180, 200), random.uniform(-90, 90, 200)))
    )
    hull = as_set([p for t in ConvexHull(places).simplices for p in itertools.combinations(t, 2)])
    assert as_set(delaunay_links(places, True, Progress())) == hull


def test_collinear_points_form_a_chain():
    places = np.array([2, 0, 3, 1.0])[:, None] * [0.3, 0.7]
    assert as_set(links(places)) == {(1, 3), (0, 3), (0, 2)}


@pytest.mark.parametrize("wobble", [0, 1e-15, 1e-9, 1e-6, 1e-3])
@pytest.mark.parametrize("size", [1, 2, 3, 60])
def test_degenerate_points_are_all_connected(size, wobble):
    random = np.random.default_rng(size)
    line = random.integers(0, 9, size)[:, None] * [1.0, 2.0]
    for places in (line, random.integers(0, 4, (size, 2)), np.zeros((size, 2))):
        places = places + random.normal(0, wobble, (size, 2))
        assert not components(size, links(places)).any()
        assert not components(size, links(on_sphere(places), True)).any()


def lengths_of(places):
    pairs = links(places)
    assert not components(len(places), pairs).any()
    return np.linalg.norm(places[pairs[:, 0]] - places[pairs[:, 1]], axis=1)


def field(columns, rows, jitter, seed=0):
    lattice = np.array(list(itertools.product(range(columns), range(rows))), dtype=float)
    return lattice + np.random.default_rng(seed).uniform(-jitter, jitter, lattice.shape)


@pytest.mark.parametrize("jitter", [0.001, 0.05, 0.3])
@pytest.mark.parametrize("rows", [3, 30])
def test_no_link_runs_along_the_outer_edge(jitter, rows):
    assert lengths_of(field(40, rows, jitter)).max() < 2.6


@pytest.mark.parametrize("jitter", [0, 0.2])
def test_no_link_crosses_a_pond_or_a_bay(jitter):
    places = field(40, 40, jitter)
    pond = np.hypot(*(places - 12).T) < 4
    bay = (np.abs(places[:, 0] - 28) < 2.5) & (places[:, 1] > 10)
    assert lengths_of(places[~pond & ~bay]).max() < 2.6


def test_no_link_crosses_a_ring_road():
    turns = np.arange(400) * 2 * np.pi / 400
    ring = 64 * np.column_stack((np.cos(turns), np.sin(turns)))
    for wobble in (0, 0.1):
        assert lengths_of(ring + np.random.default_rng(0).normal(0, wobble, ring.shape)).max() < 5


@pytest.mark.parametrize("apart", [6, 20, 200])
def test_points_in_rows_are_linked_to_the_next_row(apart):
    places = field(200, 5, 0) * (1, apart) + np.random.default_rng(0).normal(0, 0.05, (1000, 2))
    lengths = lengths_of(places)
    assert np.count_nonzero(lengths > apart / 2) > 40
    assert lengths.max() < 2 * apart


def test_towns_are_linked_to_the_next_town_where_they_face_it():
    random = np.random.default_rng(0)
    towns = np.repeat(np.arange(len(CELLS)), 60)
    places = 100.0 * np.array(CELLS)[towns] + random.normal(0, 2, (len(towns), 2))
    between = {pair for pair in as_set(towns[links(places)]) if pair[0] != pair[1]}
    assert of_lattice(1) <= between <= of_lattice(1.5)


def test_links_on_two_straight_roads_follow_them_beyond_32_bits():
    steps = np.arange(1.0, 25_000)[:, None]
    places = np.vstack(([0, 0], steps * (1, 0), steps * (0, 1)))
    assert lengths_of(places).max() < 10


@pytest.mark.parametrize("offset", [0, 100])
def test_three_columns_are_not_taken_for_the_globe(offset):
    values = np.random.default_rng(0).normal(size=(16, 3))
    with pytest.raises(TaxonomyError, match="Give places="):
        core.regions(values + offset, clusters=2)
    shapes = [box(x * 120, y, x * 120 + 90, y + 1) for x, y in CELLS]
    with pytest.warns(UserWarning, match="4 separate pieces"):
        labels = core.regions(values + offset, shapes=shapes, clusters=4).labels
    assert (labels.reshape(4, 4) == labels[::4, None]).all()


def test_regions_of_a_noisy_grid_are_whole_by_default():
    shapes = np.array([box(x, y, x + 1, y + 1) for x in range(30) for y in range(30)])
    labels = core.regions(np.random.default_rng(0).normal(size=(900, 2)), shapes=shapes).labels
    regions = [shapely.union_all(shapes[labels == label]) for label in range(5)]
    assert shapely.get_num_geometries(regions).tolist() == [1] * 5


def test_a_long_call_can_be_cancelled_before_it_ends():
    release = threading.Event()

    def cancel(fraction):
        raise Cancelled

    with pytest.raises(Cancelled):
        waited_for(release.wait, Progress(on_fraction=cancel))
    release.set()
    assert waited_for(lambda: 7, Progress()) == 7
