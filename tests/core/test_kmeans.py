"""k-means on arrays."""

import numpy as np
import pytest
from samples import battery, same_partition
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from geotaxonomy import core
from geotaxonomy.core.centres.grid import grid_for
from geotaxonomy.core.methods.kmeans.annealing import annealed
from geotaxonomy.core.progress import Progress
from geotaxonomy.core.search.centres import Screen
from geotaxonomy.core.space.distinct import sort_rows
from geotaxonomy.core.space.space import Space


def test_the_battery_is_no_worse_than_scikit_learn():
    for name, (points, labels) in battery().items():
        theirs = KMeans(labels.max(), n_init=10, random_state=0).fit(points).inertia_
        assert core.kmeans(points, clusters=labels.max()).criterion <= theirs * 1.001, name


@pytest.mark.parametrize(
    ("size", "dimensions", "count"), [(5000, 2, 7), (3000, 9, 130), (4000, 2, 900)]
)
@pytest.mark.parametrize("kind", ["cloud", "lattice", "far apart"])
def test_the_screen_finds_exactly_the_nearest_centre(size, dimensions, count, kind):
    random = np.random.default_rng(size)
    points = random.normal(size=(size, dimensions))
    if kind == "lattice":
        points = np.round(points * 4)
    if kind == "far apart":
        points += 1e7 * random.integers(3, size=(size, 1))
    centres = points[:count]
    table = cdist(points, centres, "sqeuclidean")
    labels, leads = Screen(points).nearest(centres)
    assert (labels == table.argmin(axis=1)).all()
    ordered = np.sqrt(np.sort(table, axis=1))
    assert (leads <= ordered[:, 1] - ordered[:, 0]).all()


@pytest.mark.parametrize(("size", "clusters"), [(40, 39), (500, 6), (30_000, 12), (3000, 400)])
def test_labels_and_centres_agree(size, clusters):
    random = np.random.default_rng(size)
    points, weights = random.random((size, 3)), random.random(size) + 0.1
    found = core.kmeans(points, clusters=clusters, weights=weights)
    assert found.count == clusters
    assert (found.labels == cdist(points, found.centres).argmin(axis=1)).all()
    for label, centre in enumerate(found.centres):
        own = found.labels == label
        assert centre == pytest.approx(np.average(points[own], 0, weights[own]))


def test_a_small_remote_group_is_not_sampled_away():
    random = np.random.default_rng(0)
    points = np.vstack((random.normal(size=(100_000, 2)), random.normal(5000, 1, (3, 2))))
    assert np.bincount(core.kmeans(points, clusters=4).labels)[-1] == 3


def test_a_weight_counts_as_copies():
    random = np.random.default_rng(2)
    points, copies = random.random((200, 2)), random.integers(1, 5, 200)
    weighted = core.kmeans(points, clusters=4, weights=copies)
    repeated = core.kmeans(points.repeat(copies, axis=0), clusters=4)
    assert same_partition(weighted.labels.repeat(copies), repeated.labels)


def large_layer(shape, size=120_000):
    random = np.random.default_rng(5)
    cloud = random.normal(size=(size, 2))
    if shape == "lattice":
        return np.column_stack(np.divmod(np.arange(size), 400)).astype(float)
    if shape == "one axis":
        return random.random((2 * size, 1))
    if shape == "dome":
        return np.column_stack((cloud, (cloud**2).sum(axis=1) / 20))
    if shape == "far outlier":
        return np.vstack((random.random((size, 2)), [[1e5, -1e5]]))
    return random.random((size, 2)) + 5e6


@pytest.mark.parametrize("shape", ["lattice", "one axis", "dome", "far outlier", "far from zero"])
def test_a_grid_is_never_sure_of_a_wrong_centre(shape):
    points = large_layer(shape, 400_000)
    centres = points[:: len(points) // 7][:7]
    labels, leads = grid_for(Space.of(points), 7, Progress()).guess(centres)
    table = cdist(points, centres)
    own = table[np.arange(len(points)), labels]
    table[np.arange(len(points)), labels] = np.inf
    assert (leads <= table.min(axis=1) - own).all()
    assert (leads > 0).mean() > 0.5


@pytest.mark.parametrize("shape", ["lattice", "far outlier", "far from zero"])
def test_a_search_on_a_grid_gives_nearest_centres_in_any_row_order(shape):
    points = large_layer(shape, 200_000)
    found = core.kmeans(points, clusters=6)
    table = cdist(points, found.centres, "sqeuclidean")
    assert (table[np.arange(len(points)), found.labels] == table.min(axis=1)).all()
    assert found.criterion == pytest.approx(table.min(axis=1).sum())
    assert (core.kmeans(points[::-1], clusters=6).labels[::-1] == found.labels).all()


def test_half_a_million_features_come_to_rest():
    points = large_layer("far from zero", 520_000) - 5e6
    found = core.kmeans(points, clusters=16)
    means = [points[found.labels == label].mean(axis=0) for label in range(16)]
    np.testing.assert_allclose(found.centres, means, rtol=1e-10)


@pytest.mark.parametrize(("spread", "runs"), [(3, 0), (0, 3)])
def test_annealing_is_given_up_where_groups_hold_the_centres(spread, runs):
    random = np.random.default_rng(3)
    groups = np.eye(8)[random.integers(5, size=6000)] * spread
    space = Space.of(groups + random.normal(size=groups.shape))
    start = core.kmeans(space.points, clusters=5).centres
    assert len(annealed(space, start, 3, random, Progress())) == runs


@pytest.mark.parametrize(("size", "axes", "clusters"), [(8000, 20, 10), (6000, 12, 15)])
def test_many_fields_without_groups_are_no_worse_than_scikit_learn(size, axes, clusters):
    points = np.random.default_rng(12).random((size, axes))
    theirs = KMeans(clusters, n_init=10, random_state=0).fit(points).inertia_
    assert core.kmeans(points, clusters=clusters).criterion <= theirs * 1.001


@pytest.mark.parametrize("kind", ["reals", "repeats", "outlier", "huge integers", "infinite"])
def test_rows_are_sorted_as_lexsort_does(kind):
    random = np.random.default_rng(4)
    repeats = random.integers(-20, 20, 5000)
    leading = {
        "reals": random.normal(size=5000),
        "repeats": repeats / 7,
        "outlier": np.append(repeats[1:] / 7, 1e100),
        "huge integers": repeats + 2**62 * (repeats % 2),
        "infinite": np.append(repeats[1:], np.inf),
    }[kind]
    keys = [leading, np.zeros(5000), random.integers(3, size=5000)]
    order, first = sort_rows(keys)
    assert (order == np.lexsort(keys[::-1])).all()
    differs = np.any([key[order][1:] != key[order][:-1] for key in keys], axis=0)
    assert (first[1:] == differs).all()
