"""DBSCAN and HDBSCAN, against plain versions and scikit-learn's."""

import warnings

import numpy as np
import pytest
from plain_density import plain_dbscan, plain_reachability_lengths
from samples import battery, same_partition
from scipy.spatial.distance import cdist

from geotaxonomy import core
from geotaxonomy.core.errors import TaxonomyError
from geotaxonomy.core.outputs.criteria import adjusted_rand
from geotaxonomy.core.progress import Progress
from geotaxonomy.core.space.space import Space
from geotaxonomy.core.trees.spanning_tree import spanning_tree

METRICS = {"euclidean": "euclidean", "manhattan": "cityblock", "chebyshev": "chebyshev"}


def groups_in_noise(seed, size=600, axes=2):
    generator = np.random.default_rng(seed)
    centres = generator.uniform(0, 30, (6, axes))
    groups = centres[generator.integers(6, size=size)] + generator.normal(size=(size, axes))
    return np.vstack((groups, generator.uniform(0, 30, (size // 5, axes))))


def assert_like_plain(labels, distances, near, weights, needed):
    dense, allowed = plain_dbscan(distances, near, weights, needed)
    assert (labels < 0).tolist() == [not classes for classes in allowed]
    pieces = [min(allowed[row]) for row in np.flatnonzero(dense)]
    assert same_partition(labels[dense].tolist(), pieces)
    piece_of = dict(zip(labels[dense].tolist(), pieces, strict=True))
    assert all(piece_of[labels[row]] in allowed[row] for row in np.flatnonzero(labels >= 0))


@pytest.mark.parametrize("seed", range(36))
def test_dbscan_is_the_plain_one_with_ties_weights_and_times(seed):
    generator = np.random.default_rng(seed)
    points = groups_in_noise(seed, axes=1 + seed % 3)
    if seed % 2:
        points = points.round()  # duplicates, and distances of exactly the radius
    metric = list(METRICS)[seed // 3 % 3]
    radius = generator.choice([1, 2, 3])
    needed = generator.choice([1, 3, 6, 20, 70, 150])
    weights = generator.integers(1, 4, len(points)) if seed % 5 < 2 else np.ones(len(points))
    distances = cdist(points, points, METRICS[metric])
    near = distances <= radius * (1 + 1e-12)
    timing = {}
    if seed % 4 < 2:
        timing = {"times": generator.integers(0, 25, len(points)), "time_window": seed % 7}
        near &= np.abs(timing["times"] - timing["times"][:, None]) <= timing["time_window"]
        needed = min(needed, 20)
    found = core.density(
        points, max_distance=radius, min_size=needed, weights=weights, metric=metric, **timing
    )
    assert_like_plain(found.labels, distances, near, weights, needed)


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("metric", ["euclidean", "hamming"])
def test_clumps_that_fill_their_own_lists_are_still_chained(metric, timed):
    generator = np.random.default_rng(1)
    if metric == "hamming":
        points = generator.integers(0, 6, (60, 6)).repeat(14, axis=0).astype(float)
        points[:, 5] = np.arange(len(points))
        distances = (cdist(points, points, "hamming") * 6).round()
    else:
        points = generator.uniform(0, 25, (60, 2)).repeat(14, axis=0)
        points += generator.normal(0, 0.01, points.shape)
        distances = cdist(points, points)
    near = distances <= 3
    timing = {}
    if timed:
        times = generator.integers(0, 9, 60).repeat(14)
        timing = {"times": times, "time_window": 4}
        near &= np.abs(times - times[:, None]) <= 4
    found = core.density(points, max_distance=3, min_size=4, metric=metric, **timing)
    assert 1 < found.count < 60
    assert_like_plain(found.labels, distances, near, np.ones(len(points)), 4)


def test_dbscan_is_scikit_learns():
    cluster = pytest.importorskip("sklearn.cluster")
    points = groups_in_noise(0, 3000)
    theirs = cluster.DBSCAN(0.4, min_samples=8).fit(points)
    ours = core.density(points, max_distance=0.4, min_size=8)
    dense = theirs.core_sample_indices_
    assert np.array_equal(ours.labels < 0, theirs.labels_ < 0)
    assert same_partition(ours.labels[dense].tolist(), theirs.labels_[dense].tolist())
    assert np.array_equal(np.flatnonzero(ours.columns["MEMBERSHIP"] == 1), dense)


def test_a_class_below_the_least_size_is_noise():
    points = np.array([0, 1, 2, 3, 4, 20, 21, 22.0])[:, None]
    found = core.density(points, max_distance=1, min_neighbours=3, min_size=4)
    assert found.labels.tolist() == [0] * 5 + [-1] * 3
    assert found.columns["MEMBERSHIP"] == pytest.approx([2 / 3, 1, 1, 1, 2 / 3, 2 / 3, 0, 2 / 3])


@pytest.mark.parametrize(
    ("size", "axes", "power"), [(100, 2, 2), (900, 1, 2), (900, 2, 2), (900, 3, 1), (1800, 12, 2)]
)
@pytest.mark.parametrize("rank", [3, 40])
def test_the_tree_with_floors_is_the_shortest(size, axes, power, rank):
    points = groups_in_noise(rank, size, axes)
    distances = cdist(points, points, "minkowski", p=power)
    floors = np.partition(distances, rank, axis=1)[:, rank]
    lengths = spanning_tree(Space.of(points, power=power), Progress(), floors=floors)[1]
    np.testing.assert_allclose(lengths, plain_reachability_lengths(distances, floors))


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("size", "neighbours"), [(15, None), (25, 5), (60, 45)])
def test_hdbscan_agrees_with_scikit_learns(seed, size, neighbours):
    cluster = pytest.importorskip("sklearn.cluster")
    points = groups_in_noise(seed, 900, 2 + seed % 2)
    theirs = cluster.HDBSCAN(size, neighbours).fit(points)
    ours = core.density(points, min_size=size, min_neighbours=neighbours)
    assert adjusted_rand(ours.labels + 1, theirs.labels_ + 1) >= 0.98
    assert np.median(np.abs(ours.columns["MEMBERSHIP"] - theirs.probabilities_)) < 1e-9


def test_a_weight_counts_as_copies_in_any_order():
    points = groups_in_noise(3)
    generator = np.random.default_rng(0)
    weights = generator.integers(1, 9, len(points))
    owners = generator.permutation(np.arange(len(points)).repeat(weights))
    weighted = core.density(points, min_size=80, min_neighbours=8, weights=weights)
    copied = core.density(points[owners], min_size=80, min_neighbours=8)
    assert weighted.count > 2
    assert same_partition(weighted.labels[owners].tolist(), copied.labels.tolist())


def test_the_defaults_do_not_depend_on_the_unit_of_the_weights():
    points = groups_in_noise(5)
    plain = core.density(points).labels
    for weight in (0.001, 5000):
        assert np.array_equal(core.density(points, weights=[weight] * len(points)).labels, plain)


def test_the_chosen_setting_gives_the_same_classes_again():
    points = groups_in_noise(7)[:600]  # with no background
    chosen = core.density(points)
    again = core.density(points, **vars(chosen.setting))
    assert np.array_equal(chosen.labels, again.labels)


@pytest.mark.parametrize(
    ("spots", "size", "scattered"), [(1, 30, 100), (1, 200, 2000), (3, 100, 1500), (9, 40, 3000)]
)
def test_hot_spots_are_found_in_an_even_background(spots, size, scattered):
    generator = np.random.default_rng(spots)
    centres = 20 + 30 * np.column_stack(np.divmod(np.arange(spots), 3))
    points = centres.repeat(size, axis=0) + generator.normal(0, 1.2, (spots * size, 2))
    found = core.density(np.vstack((points, generator.uniform(0, 100, (scattered, 2)))))
    assert found.count == spots
    assert np.mean(found.labels[: len(points)] >= 0) > 0.85
    assert np.mean(found.labels[len(points) :] >= 0) < 0.05


def test_a_sparse_group_that_stands_apart_is_no_background():
    generator = np.random.default_rng(0)
    points = np.vstack((generator.random((600, 2)), 30 + 10 * generator.random((200, 2))))
    assert core.density(points).labels.tolist() == [0] * 600 + [1] * 200


@pytest.mark.parametrize("seed", range(8))
def test_a_wide_group_beside_a_dense_one_is_no_background(seed):
    generator = np.random.default_rng(seed)
    wide, dense = generator.normal(0, 1.2, (450, 2)), generator.normal((5.5, 0), 0.15, (30, 2))
    labels = core.density(np.vstack((wide, dense))).labels
    assert np.mean(labels[:450] == 0) > 0.95
    assert set(labels[450:]) == {1}


@pytest.mark.parametrize(("seed", "size", "width"), [(0, 1000, 1), (1, 300, 1), (2, 2000, 8)])
def test_random_points_have_no_hot_spots(seed, size, width):
    points = np.random.default_rng(seed).random((size, 2)) * [width, 1]
    assert core.density(points).count == 0


@pytest.mark.parametrize("seed", range(6))
def test_a_cloud_that_is_densest_in_its_middle_is_not_called_random(seed):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        core.density(np.random.default_rng(seed).normal(size=(400, 2)))
    assert not any("no hot spots" in str(warning.message) for warning in caught)


def test_random_points_that_are_divided_on_request_get_a_warning():
    with pytest.warns(UserWarning, match="no real groups"):
        found = core.density(np.random.default_rng(0).random((1000, 2)), min_size=8)
    assert found.count > 1


def test_many_small_groups_are_found_with_nothing_set():
    generator = np.random.default_rng(0)
    truth = np.arange(150).repeat(8)
    points = generator.uniform(0, 1000, (150, 2))[truth] + generator.normal(size=(1200, 2))
    assert adjusted_rand(core.density(points).labels + 1, truth) > 0.95


def test_stacks_at_addresses_do_not_break_up_their_group():
    generator = np.random.default_rng(0)
    truth = np.arange(2).repeat(400)
    points = generator.normal(0, 3, (800, 2)).round() + 40 * truth[:, None]
    assert same_partition(core.density(points).labels.tolist(), truth.tolist())


@pytest.mark.parametrize("size", [1, 2, 3])
def test_too_few_points_are_noise(size):
    found = core.density(np.arange(size)[:, None])
    assert (found.count, found.labels.tolist(), found.centres.shape) == (0, [-1] * size, (0, 1))


@pytest.mark.filterwarnings("ignore:The data shows no real groups")
def test_the_defaults_on_the_battery():
    scores = []
    for points, truth in battery().values():
        real = truth > 0
        scores.append(adjusted_rand(core.density(points).labels[real] + 1, truth[real]))
    assert np.mean(scores) > 0.8  # scikit-learn's defaults reach 0.65


def test_times_may_be_datetimes_and_need_a_window():
    times = np.array(["2024-01-01", "2024-01-15", "2024-01-30"], dtype="datetime64[D]")
    given = {"max_distance": 1, "min_size": 2, "times": times}
    assert core.density([[0]] * 3, time_window=14, **given).labels.tolist() == [0, 0, -1]
    with pytest.raises(TaxonomyError, match="together"):
        core.density([[0]] * 3, **given)


def test_a_search_of_hours_is_refused():
    points = np.random.default_rng(0).random((100_000, 2))
    with pytest.raises(TaxonomyError, match="MIN_NEIGHBOURS much lower"):
        core.density(points, min_size=50_000, min_neighbours=50_000)
