"""Searches stay exact with so many fields that they leave the KD-tree."""

import math

import numpy as np
import pytest
from plain_density import plain_dbscan
from plain_sequential import plain_two_threshold
from samples import same_partition
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist

from geotaxonomy import core
from geotaxonomy.core.methods.hierarchical.ward_islands import islands
from geotaxonomy.core.progress import Progress
from geotaxonomy.core.search import cells, indexes, pair_screen
from geotaxonomy.core.search.dimension import tree_pays
from geotaxonomy.core.search.earlier import nearest_earlier
from geotaxonomy.core.search.point_index import PointIndex, nearest_saved
from geotaxonomy.core.space.space import Space

KINDS = ["cloud", "far blobs", "small whole numbers", "one outlier", "tiny steps"]
POWERS = [1, 1.5, 2, 3, 60, math.inf]


def table(kind, size=400, seed=0):
    random = np.random.default_rng(seed)
    noise = random.normal(size=(size, 18))
    homes = np.random.default_rng(9).uniform(-90, 90, (5, 18))[random.integers(5, size=size)]
    return {
        "cloud": noise,
        "far blobs": homes + noise * 0.01,
        "small whole numbers": random.integers(3, size=noise.shape)[np.arange(size) % 300] * 1.0,
        "one outlier": np.vstack((noise[1:], np.full(18, 1e4))),
        "tiny steps": np.vstack((noise[::2], noise[1::2] * 1e-200)),
    }[kind]


@pytest.fixture
def in_cells(monkeypatch):
    """Takes small inputs through the cells and the splitting that large ones need."""
    monkeypatch.setattr(pair_screen, "BLOCK", 2000)
    monkeypatch.setattr(cells, "CELL", 24)
    monkeypatch.setattr(indexes, "CELL", 12)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("power", POWERS)
def test_cells_list_and_count_as_a_table_does(kind, power, in_cells):
    points = table(kind)
    queries = np.vstack((table(kind, 60, seed=1), points[:20], 3 * points[:5]))
    distances = cdist(queries, points, "minkowski", p=power)
    index = indexes.CellIndex(cells.Cells(points, power, Progress()))
    for width, limit in (1, math.inf), (70, math.inf), (9, np.median(distances) * 0.9001):
        found, gaps = index.nearest(queries, width, limit, Progress())
        expected = np.sort(np.where(distances < limit, distances, np.inf))[:, :width]
        np.testing.assert_allclose(gaps, expected, rtol=1e-12)
        or_nobody = np.column_stack((distances, np.full(len(queries), np.inf)))
        np.testing.assert_allclose(np.take_along_axis(or_nobody, found, 1), gaps, rtol=1e-12)
    for enough in math.inf, 30:
        counts = index.count_within(queries, limit, enough, Progress())
        within = (distances < limit).sum(axis=1)
        assert (np.minimum(counts, enough) == np.minimum(within, enough)).all()


@pytest.mark.parametrize("kind", KINDS[:4])
@pytest.mark.parametrize("power", [1, 2, math.inf])
def test_the_nearest_earlier_is_the_earliest_of_equals(kind, power, in_cells):
    points = table(kind, 700)
    assert indexes.suits_cells(points, power)
    order = np.random.default_rng(1).permutation(len(points))
    distances = cdist(points[order], points[order], "minkowski", p=power)
    distances[np.triu_indices(len(points))] = np.inf
    nearest, gaps = nearest_earlier(Space.of(points, power=power), order, Progress())
    assert (nearest == distances.argmin(axis=1)).all()
    np.testing.assert_allclose(gaps, distances.min(axis=1), rtol=1e-12)


@pytest.mark.parametrize("rank", [1, 2])
def test_new_points_find_the_nearest_saved_one(rank, in_cells):
    saved = table("cloud")
    new = table("one outlier", 90, seed=2)
    found = nearest_saved(Space.of(new), saved, Progress(), rank)[0]
    assert (found == cdist(new, saved).argsort()[:, rank - 1]).all()


def test_a_saved_model_chooses_among_equally_near_points_as_its_tree_does(in_cells):
    saved = table("small whole numbers")
    new = table("small whole numbers", 200, seed=2)
    found = nearest_saved(Space.of(new), saved, Progress())[0]
    assert (found == PointIndex(saved).at_ranks(new, range(1, 2))[0][:, 0]).all()


@pytest.mark.parametrize("needed", [3, 12, 70])
@pytest.mark.parametrize(("metric", "named"), [("euclidean",) * 2, ("manhattan", "cityblock")])
def test_dbscan_chains_clumps_that_fill_their_own_lists(needed, metric, named, in_cells):
    random = np.random.default_rng(needed)
    clumps = random.normal(size=(14, 18))
    points = clumps.repeat(40, axis=0) + random.normal(0, 0.02, (560, 18))
    distances = cdist(points, points, named)
    radius = np.quantile(pdist(clumps, named), 0.08)
    dense, allowed = plain_dbscan(distances, distances <= radius, np.ones(len(points)), needed)
    labels = core.density(points, max_distance=radius, min_size=needed, metric=metric).labels
    assert (labels < 0).tolist() == [not classes for classes in allowed]
    assert same_partition(labels[dense], [min(allowed[row]) for row in np.flatnonzero(dense)])
    assert labels.max() < len(clumps) - 1


@pytest.mark.parametrize(("join", "merge"), [(4.2, 2.1), (4.5, 4.0), (5.5, 3.0)])
@pytest.mark.parametrize("kind", ["cloud", "one outlier"])
def test_two_threshold_equals_the_plain_loop(kind, join, merge):
    points = np.unique(table(kind, 900), axis=0)
    found = core.twothreshold(
        points, start_clusters=60, join_distance=join, merge_distance=merge, restarts=1
    )
    order = np.random.default_rng(0).permutation(len(points))
    expected = plain_two_threshold(Space.of(points), order, 60, join, merge)[0]
    assert same_partition(found.labels, expected)


@pytest.mark.parametrize("spread", [0.01, 1.5, 2.2])
def test_ward_on_islands_gives_the_tree_of_the_whole(spread, in_cells):
    random = np.random.default_rng(0)
    homes = random.uniform(-10, 10, (6, 18))[random.integers(6, size=600)]
    points = np.unique(homes + random.normal(0, spread, homes.shape), axis=0)
    assert islands(points, np.ones(len(points)), Progress())
    rows = points.repeat(random.integers(1, 4, len(points)), axis=0)
    heights = core.hierarchical(rows, linkage="ward", clusters=2).merges[:, 2]
    np.testing.assert_allclose(heights, hierarchy.ward(rows)[:, 2], rtol=1e-9)


@pytest.mark.parametrize("scaled", [False, True])
def test_ward_on_a_wide_category_gives_the_plain_tree(scaled):
    random = np.random.default_rng(0)
    levels = np.eye(60)[random.integers(60, size=900)]
    rows = np.hstack((random.normal(size=(900, 4)), levels - scaled * levels.mean(axis=0)))
    heights = core.hierarchical(rows, linkage="ward", clusters=2).merges[:, 2]
    np.testing.assert_allclose(heights, hierarchy.ward(rows)[:, 2], rtol=1e-9)


def test_a_tree_is_kept_for_fields_that_repeat_each_other_but_not_for_a_wide_category():
    random = np.random.default_rng(0)
    numbers = random.normal(size=(20_000, 4))
    assert tree_pays(numbers[:, :3] @ random.normal(size=(3, 30)))
    assert not tree_pays(np.hstack((numbers, np.eye(190)[random.integers(190, size=20_000)])))
    assert not tree_pays(random.normal(size=(20_000, 30)))
