"""The nearest-neighbour and two-threshold methods."""

import re

import numpy as np
import pytest
from plain_sequential import plain_nearest, plain_two_threshold
from qgis.core import QgsProcessingException
from samples import same_partition
from scipy.spatial.distance import cdist, pdist
from support import column, coordinates, layer, run

from geotaxonomy import core
from geotaxonomy.core.clustering.two_threshold import two_threshold
from geotaxonomy.core.errors import TaxonomyError
from geotaxonomy.core.geo.ellipsoid import WGS84, Ellipsoid
from geotaxonomy.core.progress import Progress
from geotaxonomy.core.space.space import Space

SHAPES = ["uniform", "lattice", "line", "blobs", "far off", "one axis", "three axes", "six axes"]


def sample(shape, size=1400):
    """Rows in the order that the methods see them, and how often each occurs."""
    random = np.random.default_rng(SHAPES.index(shape))
    points = {
        "uniform": random.uniform(0, 40, (size, 2)),
        "lattice": random.integers(0, 45, (size, 2)) * 1.0,
        "line": random.uniform(0, 400, (size, 1)) * [0.6, 0.8],
        "blobs": random.normal(0, 3, (size, 2)) + 1e4 * random.integers(0, 3, (size, 2)),
        "far off": random.uniform(0, 40, (size, 2)) + 6e6,
        "one axis": random.uniform(0, 400, (size, 1)),
        "three axes": random.uniform(0, 15, (size, 3)),
        "six axes": random.uniform(0, 5, (size, 6)),
    }[shape]
    return np.unique(points, axis=0, return_counts=True)


def three_groups():
    truth = np.repeat([0, 1, 2], [30, 20, 10])
    noise = np.random.default_rng(0).normal(0, 1, (60, 2))
    return np.array([[0, 0], [100, 0], [50, 90]])[truth] + noise, truth


def logged_distance(result):
    return float(re.search(r"(?:chose|raised to) (\d+(?:\.\d+)?)", result.text)[1])


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("metric", "named"),
    [("euclidean", "euclidean"), ("manhattan", "cityblock"), ("chebyshev", "chebyshev")],
)
def test_nearest_equals_the_plain_loop(shape, metric, named):
    points, counts = sample(shape)
    distances, order = (
        cdist(points, points, named),
        np.random.default_rng(3).permutation(len(points)),
    )
    for threshold in (2, 5):
        rows = np.repeat(points, counts, axis=0)
        found = core.nearest(rows, max_distance=threshold, metric=metric, seed=3)
        expected = plain_nearest(distances, order, threshold)
        assert same_partition(found.labels, np.repeat(expected, counts))


def test_nearest_with_hamming_equals_the_plain_loop():
    points = np.unique(np.random.default_rng(0).integers(0, 5, (900, 7)), axis=0)
    distances = (points[:, None] != points).sum(axis=2)
    expected = plain_nearest(distances, np.random.default_rng(0).permutation(len(points)), 3)
    assert same_partition(core.nearest(points, max_distance=3, metric="hamming").labels, expected)


def test_hamming_refuses_too_many_rows_at_once():
    with pytest.raises(TaxonomyError, match=r"100,000.*Manhattan"):
        core.nearest(np.arange(100_001)[:, None], metric="hamming")


def test_nearest_joins_only_below_the_distance():
    pair = layer([(0, 0), (3, 4)])
    assert run("nearest", pair, MAX_DISTANCE=5)["NUM_CLUSTERS"] == 2
    assert run("nearest", pair, MAX_DISTANCE=5.001)["NUM_CLUSTERS"] == 1


def test_the_limit_raises_the_distance_no_more_than_it_must():
    points = layer(sample("uniform", 200)[0])
    limited = run("nearest", points, MAX_DISTANCE=0.5, CLUSTER_LIMIT=7)
    raised = logged_distance(limited)
    assert limited["NUM_CLUSTERS"] == 7
    assert "raised" in limited.warnings
    assert run("nearest", points, MAX_DISTANCE=raised).classes == limited.classes
    assert run("nearest", points, MAX_DISTANCE=raised * 0.99999)["NUM_CLUSTERS"] == 8
    assert run("nearest", points, CLUSTER_LIMIT=7).classes == limited.classes
    loose = run("nearest", points, MAX_DISTANCE=100, CLUSTER_LIMIT=7)
    assert (loose["NUM_CLUSTERS"], loose.warnings) == (1, "")


@pytest.mark.parametrize("limit", [1, 2, 5, 30, 99, 100, 500])
def test_the_limit_holds_with_ties(limit):
    grid = np.mgrid[:10, :10].reshape(2, -1).T * 0.1
    assert core.nearest(grid, cluster_limit=limit).count <= limit


@pytest.mark.parametrize(
    ("tool", "name"), [("nearest", "MAX_DISTANCE"), ("twothreshold", "JOIN_DISTANCE")]
)
def test_an_empty_distance_comes_from_the_data_and_is_logged(tool, name):
    points, truth = three_groups()
    result = run(tool, layer(points))
    assert same_partition(result.classes, truth)
    assert run(tool, layer(points), **{name: logged_distance(result)}).classes == result.classes


@pytest.mark.parametrize("tool", ["nearest", "twothreshold"])
@pytest.mark.parametrize("rows", [[[1, 1]], [[1, 1]] * 4, [[0, 0], [1, 1]], [[0], [1], [5]]])
def test_tiny_inputs(tool, rows):
    found = getattr(core, tool)(rows)
    assert set(found.labels) == set(range(found.count))
    assert found.count <= len(np.unique(rows, axis=0))


@pytest.mark.parametrize("tool", ["nearest", "twothreshold"])
def test_the_seed_sets_the_order_and_the_rows_do_not(tool):
    points, method = sample("lattice", 600)[0], getattr(core, tool)
    given = {"max_distance" if tool == "nearest" else "join_distance": 5}
    shuffle = np.random.default_rng(0).permutation(len(points))
    labels = method(points, **given).labels
    assert (method(points[shuffle], **given).labels == labels[shuffle]).all()
    assert not same_partition(method(points, seed=1, **given).labels, labels)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("starts", "join", "merge"), [(1, 0.7, 0.3), (40, 2.03, 1.97), (5, 3.01, 0), (3, 11.1, 7.3)]
)
def test_two_threshold_equals_the_plain_loop(shape, starts, join, merge):
    points, counts = sample(shape, 900)
    random = np.random.default_rng(starts)
    weights = random.lognormal(0, 1, len(points))
    found = core.twothreshold(
        np.repeat(points, counts, axis=0),
        weights=np.repeat(weights, counts),
        start_clusters=starts,
        join_distance=join,
        merge_distance=merge,
        restarts=1,
    )
    order = np.random.default_rng(0).permutation(len(points))
    space = Space.of(points, weights * counts)
    expected, error = plain_two_threshold(space, order, starts, join, merge)
    if shape != "lattice" or join > 1:
        assert found.count < len(points)
    assert same_partition(found.labels, np.repeat(expected, counts))
    assert found.criterion == pytest.approx(error)
    assert found.count == 1 or pdist(found.centres).min() >= merge


@pytest.mark.parametrize("fields", [0, 2])
def test_two_threshold_on_the_globe_equals_the_plain_loop(fields):
    random, globe = np.random.default_rng(1), Ellipsoid(*WGS84)
    places = globe.points(random.uniform((-180, -90), (180, 90), (1200, 2)))
    space = Space.of(np.hstack((places, random.normal(0, 4e5, (1200, fields)))), surface=globe)
    found = two_threshold(space, 3, 2e6, 1.8e6, 1, 0, Progress())
    order = np.random.default_rng(0).permutation(1200)
    assert same_partition(found.labels, plain_two_threshold(space, order, 3, 2e6, 1.8e6)[0])
    assert found.centres == pytest.approx(space.centres(found.labels, found.count))


def test_restarts_keep_the_least_sum_of_squares():
    points, random = sample("uniform", 200)[0], np.random.default_rng(4)
    runs = [
        plain_two_threshold(Space.of(points), random.permutation(200), 2, 9, 4) for _ in range(6)
    ]
    labels, error = min(runs, key=lambda found: found[1])
    given = {"JOIN_DISTANCE": 9, "MERGE_DISTANCE": 4, "RESTARTS": 6, "SEED": 4}
    result = run("twothreshold", layer(points), START_CLUSTERS=2, **given)
    assert same_partition(result.classes, labels)
    assert result["CRITERION"] == pytest.approx(error)


def test_two_threshold_at_its_exact_bounds():
    def count(**given):
        return core.twothreshold([[0, 0], [3, 4]], **given).count

    assert count(start_clusters=1, join_distance=5) == 1
    assert count(start_clusters=1, join_distance=4.999) == 2
    assert count(start_clusters=2, join_distance=9, merge_distance=5) == 2
    assert count(start_clusters=9, join_distance=9, merge_distance=5.001) == 1


@pytest.mark.parametrize("join", [1e-300, 1e-12, 1e12, 1e300])
@pytest.mark.parametrize("shape", ["uniform", "three axes", "six axes"])
def test_extreme_joining_distances(join, shape):
    found = core.twothreshold(sample(shape, 50)[0], join_distance=join, restarts=1)
    assert found.count == (50 if join < 1 else 1)


def test_merging_must_be_below_joining():
    with pytest.raises(QgsProcessingException, match="must be below the joining"):
        run("twothreshold", layer([(0, 0), (1, 1)]), JOIN_DISTANCE=2, MERGE_DISTANCE=2)


@pytest.mark.parametrize(
    ("tool", "name"), [("nearest", "MAX_DISTANCE"), ("twothreshold", "JOIN_DISTANCE")]
)
def test_distances_are_metres_across_the_antimeridian(tool, name):
    towns = layer([(179.9, -17), (-179.9, -17), (10, 50)], "EPSG:4326")  # 21.3 km apart
    one_start = {"START_CLUSTERS": 1} if tool == "twothreshold" else {}
    result = run(tool, towns, **{name: 21_500}, **one_start)
    assert result.classes == [1, 1, 2]
    assert abs(coordinates(result["CENTROIDS"])[0, 0]) == pytest.approx(180)
    assert column(result["OUTPUT"], "CLASS_DIST")[0] == pytest.approx(10_650, rel=0.005)
    assert run(tool, towns, **{name: 21_100}, **one_start)["NUM_CLUSTERS"] == 3
