"""The nearest-neighbour and two-threshold methods on arrays."""

import numpy as np
import pytest
from plain_sequential import plain_nearest, plain_two_threshold
from samples import same_partition
from scipy.spatial.distance import cdist, pdist
from thresholds_cases import SHAPES, sample

from geotaxonomy import core
from geotaxonomy.core.effort import Effort
from geotaxonomy.core.errors import TaxonomyError
from geotaxonomy.core.geo.ellipsoid import WGS84, Ellipsoid
from geotaxonomy.core.methods.twothreshold.two_threshold import two_threshold
from geotaxonomy.core.progress import Progress
from geotaxonomy.core.space.space import Space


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


@pytest.mark.parametrize("limit", [1, 2, 5, 30, 99, 100, 500])
def test_the_limit_holds_with_ties(limit):
    grid = np.mgrid[:10, :10].reshape(2, -1).T * 0.1
    assert core.nearest(grid, cluster_limit=limit).count <= limit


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
    found = two_threshold(
        space,
        starts=3,
        join=2e6,
        merge=1.8e6,
        effort=Effort(restarts=1),
        seed=0,
        progress=Progress(),
    )
    order = np.random.default_rng(0).permutation(1200)
    assert same_partition(found.labels, plain_two_threshold(space, order, 3, 2e6, 1.8e6)[0])
    assert found.centres == pytest.approx(space.centres(found.labels, found.count))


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
