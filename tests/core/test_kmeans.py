"""k-means on arrays."""

import numpy as np
import pytest
from samples import battery, same_partition
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from geotaxonomy import core
from geotaxonomy.core.search.centres import Screen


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
