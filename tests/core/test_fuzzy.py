"""Fuzzy c-means on arrays."""

import tracemalloc

import numpy as np
import pytest
import skfuzzy
from fuzzy_cases import blobs, objective
from samples import battery, same_partition
from scipy.spatial.distance import cdist

from geotaxonomy import core
from geotaxonomy.core.errors import TaxonomyError


def peers_best(points, clusters, fuzziness=2):
    runs = [skfuzzy.cmeans(points.T, clusters, fuzziness, 1e-6, 150, seed=seed) for seed in (0, 1)]
    return min(objective(points, found[0], fuzziness) for found in runs)


@pytest.mark.parametrize(
    ("size", "dimensions", "clusters", "fuzziness"),
    [(300, 1, 4, 2), (400, 2, 9, 2), (400, 3, 6, 1.4), (300, 2, 5, 3), (5000, 2, 6, 2)],
)
def test_the_objective_is_no_worse_than_scikit_fuzzys(size, dimensions, clusters, fuzziness):
    points = blobs(size, dimensions, 7)[0]
    found = core.fuzzy(points, clusters=clusters, fuzziness=fuzziness)
    assert found.criterion == pytest.approx(objective(points, found.centres, fuzziness))
    assert found.criterion <= peers_best(points, clusters, fuzziness) * (1 + 1e-9)


@pytest.mark.parametrize("name", ["target", "compound", "aggregation", "r15"])
def test_nor_on_reference_sets(name):
    points, truth = battery(name)
    found = core.fuzzy(points, clusters=truth.max())
    assert found.criterion <= peers_best(points, truth.max()) * (1 + 1e-9)


def test_a_fuzziness_near_one_is_k_means():
    points = blobs(600, 2, 5)[0] * 1e5
    found, crisp = core.fuzzy(points, fuzziness=1.0001), core.kmeans(points)
    assert same_partition(found.labels, crisp.labels)
    assert found.criterion == pytest.approx(crisp.criterion, rel=1e-4)
    assert found.columns["MEMBERSHIP"].min() > 0.99


def test_the_highest_fuzziness_stays_finite():
    found = core.fuzzy(blobs(200, 2, 5)[0], fuzziness=50, all_memberships=True)
    assert found.memberships.sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("size", [1000, 8000])
def test_25_far_blobs_in_8_dimensions_are_found(size):
    points, truth = blobs(size, 8, 25, reach=30)
    assert same_partition(core.fuzzy(points, clusters=25).labels, truth)


def test_a_few_remote_objects_keep_their_class_in_a_large_layer():
    points = np.vstack((blobs(20_000, 2, 3)[0], [[1e5, 0], [1e5, 1]]))
    assert np.bincount(core.fuzzy(points, clusters=4).labels)[-1] == 2


def test_weights_count_as_copies_and_row_order_does_not_count():
    points, random = blobs(80, 2, 3)[0], np.random.default_rng(0)
    copies = random.integers(1, 4, 80)
    rows = random.permutation(np.repeat(np.arange(80), copies))
    weighted, copied = core.fuzzy(points, weights=copies), core.fuzzy(points[rows])
    assert (copied.columns["MEMBERSHIP"] == weighted.columns["MEMBERSHIP"][rows]).all()


def test_centres_that_coincide_are_reported_and_keep_their_classes():
    points = np.random.default_rng(0).normal(size=(300, 20))
    with pytest.warns(UserWarning, match="centres coincide"):
        found = core.fuzzy(points, clusters=8)
    assert found.count == 8
    assert (found.labels == cdist(points, found.centres).argmin(axis=1)).all()
    assert found.criterion <= peers_best(points, 8) * (1 + 1e-9)


def test_a_class_that_ends_empty_is_reported(monkeypatch):
    # A centre midway between two like groups stays there, and is nobody's nearest.
    start = np.array([[-10.0], [0.0], [10.0]])
    monkeypatch.setattr("geotaxonomy.core.methods.fuzzy.fuzzy._search", lambda *_: start)
    with pytest.warns(UserWarning, match="3 classes were asked for, but there are 2"):
        found = core.fuzzy([[-11], [-9], [9], [11]], clusters=3, all_memberships=True)
    assert found.labels.tolist() == [0, 0, 1, 1]
    assert found.memberships.sum(axis=1) == pytest.approx(1)
    assert found.criterion == pytest.approx(objective([[-11], [-9], [9], [11]], found.centres))


def test_no_table_of_objects_by_classes_is_held():
    points = blobs(40_000, 2, 100, reach=1000)[0]
    tracemalloc.start()
    core.fuzzy(points, clusters=100, restarts=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40_000 * 100 * 8 / 2


def test_too_many_classes_for_the_rows_are_refused():
    points = np.random.default_rng(0).random((100_000, 2))
    with pytest.raises(TaxonomyError, match="fewer classes, or use"):
        core.fuzzy(points, clusters=60_000)
