"""The spanning tree is exact on every path."""

import math

import numpy as np
import pytest
from samples import NINE_POINTS, same_partition
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist
from slow_trees import prim_lengths

from geotaxonomy import core
from geotaxonomy.core.progress import Progress
from geotaxonomy.core.search import cells, indexes, neighbours, pair_screen
from geotaxonomy.core.space.measure import Matrix
from geotaxonomy.core.space.space import HAMMING, Space
from geotaxonomy.core.trees import boruvka, exit_search, short_edges
from geotaxonomy.core.trees.spanning_tree import components, spanning_tree


def cloud(kind, size, axes, seed=0):
    random = np.random.default_rng(seed)
    noise, centres = random.normal(size=(size, axes)), random.uniform(-50, 50, (25, axes))
    homes = random.integers(25, size=size)
    return {
        "plain": noise,
        "far blobs": centres[homes] + noise * 0.05,
        "uneven blobs": centres[homes] + noise * 2.0 ** (homes[:, None] - 20),
        "lattice with copies": random.integers(0, round(size ** (1 / axes)) + 1, (size, axes))
        * 0.1,
        "few sites": centres[homes],
        "line": noise[:, :1] * centres[0],
        "growing gaps": 1.02 ** np.arange(size)[:, None] * centres[0],
        "far from the origin": 1e9 + noise,
        "heavy tails": noise * np.exp(4 * random.normal(size=(size, axes))),
        "one place": noise * 0,
    }[kind]


KINDS = [
    "plain",
    "far blobs",
    "uneven blobs",
    "lattice with copies",
    "few sites",
    "line",
    "growing gaps",
    "far from the origin",
    "heavy tails",
    "one place",
]


def assert_exact(space, distances):
    pairs, lengths = spanning_tree(space, Progress())
    assert not components(len(space), pairs).any()
    np.testing.assert_allclose(lengths, distances[pairs[:, 0], pairs[:, 1]], rtol=1e-12)
    np.testing.assert_allclose(lengths, prim_lengths(distances), rtol=1e-12)


@pytest.fixture
def small_batches(monkeypatch):
    """Takes small inputs through the splitting that large ones need."""
    monkeypatch.setattr(exit_search, "BATCH", 500)
    monkeypatch.setattr(short_edges, "BATCH", 50)
    monkeypatch.setattr(short_edges, "TABLES", 20)
    monkeypatch.setattr(boruvka, "BLOCK", 200)
    monkeypatch.setattr(pair_screen, "BLOCK", 2000)
    monkeypatch.setattr(cells, "CELL", 24)
    monkeypatch.setattr(indexes, "CELL", 24)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("axes", "power"),
    [
        (1, 2),
        (2, 2),
        (3, 2),
        (8, 2),
        (20, 2),
        (2, 1),
        (3, math.inf),
        (2, 3),
        (12, 3.5),
        (12, 1),
        (20, math.inf),
    ],
)
def test_tree_is_exact(kind, axes, power, small_batches):
    points = cloud(kind, 601, axes, seed=axes)
    assert_exact(Space.of(points, power=power), cdist(points, points, "minkowski", p=power))


@pytest.mark.parametrize("kind", ["plain", "uneven blobs", "lattice with copies", "heavy tails"])
@pytest.mark.parametrize(("size", "axes"), [(3072, 2), (3073, 3), (20_000, 2)])
def test_boxes_and_neighbours_give_trees_of_the_same_lengths(kind, size, axes):
    space = Space.of(cloud(kind, size, axes))
    pairs, lengths = spanning_tree(space, Progress())
    lists = neighbours.nearest_neighbours(space, 10, Progress())
    assert not components(size, pairs).any()
    np.testing.assert_allclose(lengths, spanning_tree(space, Progress(), lists)[1], rtol=1e-12)


@pytest.mark.parametrize("power", [1, 2, math.inf])
def test_tree_is_exact_between_the_levels_of_a_category(power, small_batches):
    random = np.random.default_rng(0)
    levels = np.eye(12)[random.integers(12, size=1500)]
    points = np.hstack((random.normal(size=(1500, 1)), levels))
    assert not indexes.suits_cells(points, power)  # only the ways out may be found in cells
    assert_exact(Space.of(points, power=power), cdist(points, points, "minkowski", p=power))


@pytest.mark.parametrize("size", [1, 2, 3, 60])
def test_tree_is_exact_on_few_points_and_on_their_table(size):
    points = cloud("lattice with copies", size, 2)
    distances = cdist(points, points)
    assert_exact(Space.of(points), distances)
    assert_exact(Space.of(np.empty((size, 0)), measure=Matrix(distances)), distances)


def test_tree_is_exact_under_weighted_hamming():
    points, weights = cloud("lattice with copies", 500, 5), np.array([1, 2, 0, 0.5, 3])
    distances = ((points[:, None] != points) * weights).sum(axis=2)
    assert_exact(Space.of(points, power=HAMMING, axis_weights=weights), distances)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("axes", [2, 20])
def test_neighbours_are_the_nearest_others(kind, axes, small_batches):
    points = cloud(kind, 450, axes)
    for space in (Space.of(points), Space.of(points[:, :0], measure=Matrix(cdist(points, points)))):
        found = neighbours.nearest_neighbours(space, 10, Progress())
        distances = cdist(points[found.order], points[found.order])
        np.fill_diagonal(distances, np.inf)
        np.testing.assert_allclose(found.apart, np.sort(distances)[:, :10], rtol=1e-12)
        np.testing.assert_allclose(np.take_along_axis(distances, found.near, 1), found.apart)
        assert np.diff(np.sort(found.near)).all()


@pytest.mark.parametrize("tool", ["mst", "krab"])
def test_a_shuffled_lattice_gives_the_same_classes(tool):
    points = np.indices((30, 25)).reshape(2, -1).T * 0.1
    order = np.random.default_rng(0).permutation(len(points))
    method = getattr(core, tool)
    labels = method(points, clusters=7).labels
    assert labels.max() == 6
    assert (method(points[order], clusters=7).labels == labels[order]).all()


@pytest.mark.parametrize("metric", ["euclidean", "chebyshev"])
def test_classes_are_those_of_single_linkage(metric):
    points = cloud("plain", 700, 3)
    merges = hierarchy.linkage(points, "single", metric)
    by_count = core.mst(points, clusters=12, metric=metric)
    assert same_partition(by_count.labels, hierarchy.fcluster(merges, 12, "maxclust"))
    by_length = core.mst(points, max_distance=0.4, metric=metric)
    assert same_partition(by_length.labels, hierarchy.fcluster(merges, 0.4, "distance"))


def test_an_edge_as_long_as_the_limit_stays():
    assert core.mst(np.arange(50)[:, None] * 0.1, max_distance=0.1).count == 1


def test_many_rows_under_hamming_are_warned_of(monkeypatch):
    monkeypatch.setattr("geotaxonomy.core.trees.spanning_tree.SLOW_HAMMING", 5)
    with pytest.warns(UserWarning, match="every pair of the 9 distinct"):
        core.mst(NINE_POINTS, clusters=2, metric="hamming")
