"""The fast searches along roads, against the full table of a plain search."""

import numpy as np
import pytest
import shapely
from plain_roads import random_town, road_table
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from geotaxonomy.core.geo.ground import Ground
from geotaxonomy.core.methods.sites.road_trips import RoadTrips
from geotaxonomy.core.progress import Progress
from geotaxonomy.core.search.earlier import nearest_earlier
from geotaxonomy.core.space.distinct import distinct
from geotaxonomy.core.space.kinds.roads.along_roads import AlongRoads
from geotaxonomy.core.space.kinds.roads.joining import Access
from geotaxonomy.core.space.kinds.roads.noding import Lines, network_of
from geotaxonomy.core.space.measure import Matrix
from geotaxonomy.core.space.space import Space

QUIET = Progress()
CLOSE = {"abs": 1e-5}


def along(lines, points, paces=None):
    xy = np.vstack(lines)
    nodes = distinct(list(xy.T))
    line_of = np.repeat(np.arange(len(lines)), [len(line) for line in lines])
    paces = np.ones((2, len(lines))) if paces is None else paces
    network = network_of(Lines.of(nodes.of_row, line_of), xy[nodes.rows], None, paces, QUIET)
    access = Access(network, 1000).for_most(points, QUIET)
    return AlongRoads(access.stops(points, points, QUIET)[0], access, Ground(None), None, QUIET)


@pytest.fixture(scope="module", params=range(4))
def town(request):
    lines, points = random_town(request.param)
    return along(lines, points), road_table(lines, points), np.random.default_rng(request.param)


def test_blocks_pairs_and_routes(town):
    roads, table, rng = town
    first, second = rng.integers(len(table), size=(2, 400))
    for rows, columns in ((first[:7], second), (first, second[:7])):
        assert roads.block(rows, columns) == pytest.approx(table[np.ix_(rows, columns)], **CLOSE)
    assert roads.paired(first, second) == pytest.approx(table[first, second], **CLOSE)
    assert np.array_equal(roads.paired(first, second), roads.block(first, second).diagonal())
    routes = roads.links(first, second, QUIET)
    assert shapely.length(routes) == pytest.approx(table[first, second], **CLOSE)


@pytest.mark.parametrize(("width", "limit"), [(1, np.inf), (6, np.inf), (7, 90)])
def test_neighbours(town, width, limit):
    roads, table, _ = town
    everything = np.arange(len(table))
    for targets in (everything, everything[::2]):
        found, gaps = roads.nearest(everything, targets, width, limit, QUIET)
        expected = Matrix(table).nearest(everything, targets, width, limit, QUIET)[1]
        assert gaps == pytest.approx(expected, **CLOSE)
        rows, places = np.nonzero(found >= 0)
        named = table[rows, targets[found[rows, places]]]
        assert named == pytest.approx(gaps[rows, places], **CLOSE)


def test_pairs_within_a_distance(town):
    roads, table, _ = town
    found = np.zeros(table.shape, dtype=bool)
    for first, second in roads.pairs_within(300, QUIET):
        found[first, second] = found[second, first] = True
    assert np.array_equal(found, table < 300)


@pytest.mark.parametrize("floors", ["none", "cores", "any"])
def test_spanning_tree(town, floors):
    roads, table, rng = town
    floors = {"none": None, "cores": np.sort(table)[:, 8], "any": rng.exponential(150, len(table))}[
        floors
    ]
    if floors is not None:
        table = np.maximum(table, np.maximum.outer(floors, floors))
    ends, lengths = roads.spanning_tree(floors, QUIET)
    assert lengths == pytest.approx(table[ends[0], ends[1]], **CLOSE)
    heights = linkage(squareform(table, checks=False), "single")[:, 2]
    assert np.sort(lengths) == pytest.approx(heights, **CLOSE)


def test_medoids_and_earlier_neighbours_of_a_larger_town():
    lines, points = random_town(9, size=800)
    table = road_table(lines, points)
    rng = np.random.default_rng(0)
    weights = rng.uniform(1, 5, len(points))
    ours = Space.measured(along(lines, points), weights)
    plain = Space.measured(Matrix(table), weights)
    labels = np.minimum(np.arange(len(points)) // 100, 3)  # the last is larger than a panel
    assert np.array_equal(points[ours.medoids(labels, 4)], points[plain.medoids(labels, 4)])
    order = rng.permutation(len(points))
    gaps = nearest_earlier(ours, order, QUIET)[1]
    assert gaps == pytest.approx(nearest_earlier(plain, order, QUIET)[1], **CLOSE)


@pytest.mark.parametrize("seed", range(4))
def test_trips_with_speeds_and_one_way_streets(seed):
    lines, points = random_town(seed)
    lines = lines[:-1]
    rng = np.random.default_rng(seed)
    # Halfway along a segment, so that no point is as near to a street of another speed.
    middles = np.vstack([line[:-1] * 0.6 + line[1:] * 0.4 for line in lines])
    points = middles[rng.integers(len(middles), size=120)] + rng.uniform(-3, 3, (120, 2))
    paces = rng.uniform(1, 3, len(lines))
    ways = rng.integers(-1, 2, len(lines))
    ways[:9] = 0  # the spine and its streets, so that everything stays within reach
    table = road_table(lines, points, paces, ways)[:30]
    stops = along(lines, points, np.where([ways >= 0, ways <= 0], paces, np.inf)).stops
    trips = RoadTrips(stops, stops, QUIET).take(np.arange(30))
    assert trips.block(np.arange(30)) == pytest.approx(table, **CLOSE)
    few = np.arange(40, 45)
    assert trips.take(features=few).block(np.arange(30)) == pytest.approx(table[:, few], **CLOSE)
    sites, nearest = trips.nearest(1, QUIET)
    assert nearest[:, 0] == pytest.approx(table.min(axis=0), **CLOSE)
    assert trips.paired(sites[:, 0], QUIET) == pytest.approx(table.min(axis=0), **CLOSE)
    assert trips.within(400, QUIET).distances == pytest.approx(table[table <= 400], **CLOSE)
