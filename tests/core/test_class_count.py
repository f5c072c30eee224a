"""Choosing the class count, and the warning about data without groups, on arrays."""

import numpy as np
import pytest
from class_count_cases import CORNERS, blobs, chosen
from samples import same_partition

from geotaxonomy.core.count.no_groups import has_groups
from geotaxonomy.core.progress import Progress
from geotaxonomy.core.space.space import Space


def verdict(points):
    return has_groups(Space.of(np.unique(points, axis=0)), Progress())


def test_candidates_cover_the_range_and_ignore_row_order():
    points = blobs(CORNERS, 20)[0]
    first = chosen("hierarchical", points, max_clusters=9)[0].candidates
    second = chosen("hierarchical", points[::-1], max_clusters=9)[0].candidates
    assert first.counts.tolist() == list(range(2, 10))
    assert first.counts[first.scores.argmax()] == first.chosen == 4
    assert first.scores.tolist() == second.scores.tolist()


@pytest.mark.parametrize("method", ["hierarchical", "krab", "mst"])
def test_the_limit_itself_can_be_chosen_but_not_passed(method):
    points = blobs(CORNERS, 20)[0]
    assert chosen(method, points, max_clusters=4)[0].count == 4
    assert chosen(method, points, max_clusters=3)[0].count <= 3


def test_a_high_limit_is_searched_in_steps():
    centres = np.random.default_rng(0).uniform(0, 60, (77, 5))
    found = chosen("hierarchical", blobs(centres, 20)[0], max_clusters=300)[0]
    assert found.count == 77
    assert len(found.candidates.counts) < 120


@pytest.mark.parametrize("method", ["hierarchical", "mst"])
def test_a_stray_point_is_not_the_whole_answer(method):
    points, labels = blobs(CORNERS, 30)
    found = chosen(method, np.vstack((points, [(900, 900)])))[0]
    assert same_partition(found.labels, [*labels, 4])


def test_the_sample_of_a_large_layer_keeps_a_small_remote_group():
    points, labels = blobs([*CORNERS, (80, 80)], [5000] * 4 + [60])
    assert same_partition(chosen("kmeans", points, max_clusters=7)[0].labels, labels)


@pytest.mark.parametrize("seed", range(3))
def test_the_scores_of_a_skewed_cloud_have_no_spikes(seed):
    points = np.random.default_rng(seed).lognormal(size=(600, 4))
    scores = chosen("kmeans", points)[0].candidates.scores[8:]
    assert (scores[1:-1] - np.maximum(scores[:-2], scores[2:])).max() < 0.05


@pytest.mark.parametrize("seed", range(4))
def test_a_few_outliers_do_not_split_a_real_group(seed):
    points, labels = blobs([(0, 0, 0), (9, 0, 0), (0, 9, 0)], 40, seed)
    outliers = np.random.default_rng(seed).normal(0, 15, (4, 3))
    found = chosen("kmeans", np.vstack((points, outliers)), max_clusters=12)[0]
    assert same_partition(found.labels[:-4], labels)


def test_weightless_features_make_no_class():
    points, labels = blobs([*CORNERS, (7, 30)], 30)
    assert chosen("kmeans", points, max_clusters=7)[0].count == 5
    assert chosen("kmeans", points, max_clusters=7, weights=labels < 4)[0].count == 4


@pytest.mark.parametrize("method", ["kmeans", "forel", "fuzzy", "hierarchical", "krab", "mst"])
def test_tiny_inputs(method):
    line = np.array([[0.0], [1], [9], [10], [20], [21]])
    assert [chosen(method, line[:size])[0].count for size in (1, 2, 3, 4)] == [1, 2, 2, 2]
    assert chosen(method, np.zeros((5, 2)))[0].count == 1
    sites = np.repeat([(0, 0), (9, 1), (2, 8), (11, 12), (20, 5)], 10, axis=0)
    assert chosen(method, sites)[0].count == 5


@pytest.mark.parametrize("metric", ["manhattan", "chebyshev", "mahalanobis", "hamming"])
def test_any_metric(metric):
    points, labels = blobs(CORNERS, 20)
    if metric == "hamming":
        random = np.random.default_rng(0)
        points = np.where(
            random.random((80, 12)) < 0.1, random.integers(4, size=(80, 12)), labels[:, None]
        )
    found, warned = chosen("hierarchical", points, linkage="complete", metric=metric)
    assert same_partition(found.labels, labels)
    assert not warned


@pytest.mark.parametrize(("size", "axes"), [(20, 2), (150, 1), (150, 3), (60, 100), (3000, 6)])
def test_one_cloud_has_no_groups(size, axes):
    random = np.random.default_rng(size)
    bell = random.normal(size=(size, axes))
    assert verdict(bell) is False
    assert verdict(bell * np.geomspace(1, 30, axes) + 1e6) is False


def test_even_skewed_and_rounded_clouds_have_no_groups():
    random = np.random.default_rng(1)
    assert verdict(random.random((300, 2)) * (3, 1)) is False
    assert verdict(random.lognormal(0, 0.6, (300, 3))) is False
    assert chosen("hierarchical", random.normal(0, 3, (400, 2)).round())[1]


def test_groups_of_any_shape_or_number_are_seen():
    random = np.random.default_rng(2)
    turns = random.uniform(0, 2 * np.pi, 400)
    rings = np.column_stack((np.cos(turns), np.sin(turns))) * np.tile((1, 2), 200)[:, None]
    assert verdict(rings + random.normal(0, 0.05, rings.shape))
    assert verdict(blobs(random.uniform(0, 3000, (400, 2)), 20)[0])
    assert verdict(blobs([(0, 0, 0), (9, 0, 0)], [180, 20])[0])
    assert verdict(blobs(CORNERS, 2)[0]) is None
