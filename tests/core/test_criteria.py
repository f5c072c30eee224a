"""The quality criteria, against scikit-learn, scipy and their definitions."""

import numpy as np
import pytest
import scipy
from sklearn import metrics

from geotaxonomy.core.outputs import criteria
from geotaxonomy.core.space.measure import Matrix
from geotaxonomy.core.space.space import HAMMING, Space


def classes(seed, size=120, count=4, dimensions=3):
    """Overlapping classes with ties, duplicates and a class of one."""
    random = np.random.default_rng(seed)
    labels = np.append(np.arange(size - 1) % (count - 1), count - 1)
    points = random.normal(0, 2, (count, dimensions))[labels] + random.normal(
        size=(size, dimensions)
    )
    return points.round(), labels, random.integers(1, 5, size)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("power", "metric"),
    [(2, "euclidean"), (1, "cityblock"), (np.inf, "chebyshev"), (HAMMING, "hamming")],
)
def test_silhouette_counts_weights_as_copies(seed, power, metric):
    points, labels, copies = classes(seed)
    for weights in (np.ones_like(copies), copies):
        found = criteria.silhouette(Space.of(points, weights * 1.0, power=power), labels)
        repeated = labels.repeat(weights)
        widths = metrics.silhouette_samples(points.repeat(weights, 0), repeated, metric=metric)
        assert found.sampled is None
        assert found.mean == pytest.approx(widths.mean())
        assert found.by_class == pytest.approx([widths[repeated == k].mean() for k in range(4)])


def test_silhouette_of_ready_made_distances():
    points, labels, _ = classes(0)
    space = Space.of(points[:, :0], measure=Matrix(scipy.spatial.distance.cdist(points, points)))
    assert criteria.silhouette(space, labels).mean == pytest.approx(
        metrics.silhouette_score(points, labels)
    )


@pytest.mark.parametrize("count", [3, 60])
def test_sampled_silhouette_is_close_and_ignores_row_order(count):
    points, labels, weights = classes(1, 3000, count)
    space = Space.of(points, weights * 1.0)
    sampled = criteria.silhouette(space, labels, exact_rows=1000)
    assert 200 <= sampled.sampled < 1000
    assert sampled.mean == pytest.approx(criteria.silhouette(space, labels).mean, abs=0.03)
    order = np.random.default_rng(0).permutation(3000)
    shuffled = criteria.silhouette(space.take(order), labels[order], exact_rows=1000)
    assert shuffled.mean == pytest.approx(sampled.mean, abs=1e-12)


def test_sampled_silhouette_is_not_biased_by_many_overlapping_classes():
    points = np.random.default_rng(0).random((8000, 8))
    space, labels = Space.of(points), np.arange(8000) % 80
    sampled = criteria.silhouette(space, labels, exact_rows=1000)
    assert sampled.mean == pytest.approx(criteria.silhouette(space, labels).mean, abs=0.005)


@pytest.mark.parametrize("seed", range(3))
def test_pseudo_f_and_adjusted_rand_count_weights_as_copies(seed):
    points, labels, copies = classes(seed)
    other = (points[:, 0] > 0) + 2 * (points[:, 1] > 0)
    copies[:10] = 0
    for weights, times in ((None, 1), (copies * 1.0, copies)):
        assert criteria.pseudo_f(points, labels, weights) == pytest.approx(
            metrics.calinski_harabasz_score(points.repeat(times, 0), labels.repeat(times))
        )
        assert criteria.adjusted_rand(labels, other, weights) == pytest.approx(
            metrics.adjusted_rand_score(labels.repeat(times), other.repeat(times))
        )


def test_weights_that_are_shares_count_as_one_feature_each():
    points, labels, _ = classes(0)
    shares, other = np.full(120, 1 / 120), labels // 2
    assert criteria.pseudo_f(points, labels, shares) == pytest.approx(
        criteria.pseudo_f(points, labels)
    )
    assert criteria.adjusted_rand(labels, other, shares) == pytest.approx(
        criteria.adjusted_rand(labels, other)
    )
    assert criteria.silhouette(Space.of(points, shares), labels).mean == pytest.approx(
        metrics.silhouette_score(points, labels)
    )


@pytest.mark.parametrize(
    ("first", "second"),
    [([0], [0]), ([0, 0], [0, 0]), ([0, 1, 2], [2, 1, 0]), ([0, 1, 2], [0, 0, 0])],
)
def test_adjusted_rand_of_trivial_partitions(first, second):
    found = criteria.adjusted_rand(np.array(first), np.array(second))
    assert found == metrics.adjusted_rand_score(first, second)


def test_wilks_on_one_axis_is_the_analysis_of_variance():
    points, labels, _ = classes(2, 30, dimensions=1)
    expected = scipy.stats.f_oneway(*(points[labels == k, 0] for k in range(4)))
    found = criteria.wilks(points, labels)
    assert (found.f, found.p) == pytest.approx((expected.statistic, expected.pvalue))


def test_hotelling_by_its_definition_with_a_repeated_axis():
    points, labels, _ = classes(3, 41, count=3)
    points, labels = points[:-1], labels[:-1]
    first, second = points[labels == 0], points[labels == 1]
    difference, pooled = first.mean(0) - second.mean(0), (np.cov(first.T) + np.cov(second.T)) / 2
    expected = 10 * difference @ np.linalg.solve(pooled, difference)
    found = criteria.wilks(np.column_stack((points, points.sum(axis=1))), labels)
    assert found.hotelling == pytest.approx(expected)
    assert found.degrees == pytest.approx((3, 36))
    assert found.f == pytest.approx(expected * 36 / (3 * 38))


def test_wilks_of_fishers_irises():
    from sklearn.datasets import load_iris

    found = criteria.wilks(*load_iris(return_X_y=True))
    assert (found.value, found.f) == pytest.approx((0.023439, 199.145), rel=1e-4)
    assert found.degrees == pytest.approx((8, 288))


def test_one_class_has_no_criteria():
    points, labels = classes(0)[0], np.zeros(120, dtype=int)
    assert criteria.silhouette(Space.of(points), labels) is None
    assert criteria.pseudo_f(points, labels) is None
    assert criteria.wilks(points, labels) is None
