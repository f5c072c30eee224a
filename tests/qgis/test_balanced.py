"""Classes with size limits."""

import itertools

import numpy as np
import pytest
from qgis.core import QgsProcessingException
from samples import same_partition
from scipy.optimize import linprog
from scipy.spatial.distance import cdist
from support import column, coordinates, layer, run

from geotaxonomy import core
from geotaxonomy.core.clustering.limits import Limits
from geotaxonomy.core.clustering.transport import Problem, reassign
from geotaxonomy.core.errors import TaxonomyError
from geotaxonomy.core.space.space import Space


@pytest.fixture
def quick(monkeypatch):
    """Two starts a run. The guarantees must hold however short the search."""
    from geotaxonomy.core.clustering import balanced

    monkeypatch.setattr(balanced, "BUDGET", 0)
    monkeypatch.setattr(balanced, "BUDGET_AN_OBJECT", 0)


def awkward_points(random, size):
    """Clumps of very different density, rounded so that they hold ties and duplicates."""
    centres, spreads = random.uniform(0, 100, (4, 2)), 10 ** random.uniform(-1, 1.3, (4, 1))
    clump = random.choice(4, size, p=random.dirichlet(np.ones(4)))
    return (centres[clump] + spreads[clump] * random.normal(size=(size, 2))).round(1)


def best_assignment(costs, least, most):
    """The least total cost, by a linear programme over every object and class."""
    size, count = costs.shape
    held = np.kron(np.ones(size), np.eye(count))
    return linprog(
        costs.ravel(),
        np.vstack((held, -held)),
        np.repeat([most, -least], count),
        np.kron(np.eye(size), np.ones(count)),
        np.ones(size),
    ).fun


@pytest.mark.parametrize("seed", range(8))
def test_repeated_flows_reach_the_best_assignment(seed):
    random = np.random.default_rng(seed)
    points, weights = awkward_points(random, 120), random.integers(1, 4, 120) * 1.0
    centres, slack = random.uniform(0, 100, (6, 2)), seed % 3
    limits = Limits(20 - slack, 20 + slack, counted=True)
    problem = Problem(Space.of(points, weights), np.ones(120), limits)
    costs = cdist(points, centres, "sqeuclidean") * weights[:, None]
    labels, prices = costs.argmin(axis=1), np.zeros(6)
    for _ in range(25):
        labels, prices, _ = reassign(problem, labels, centres, prices, random, np.zeros(120, bool))
    assert np.abs(np.bincount(labels) - 20).max() <= slack
    best = best_assignment(costs, limits.least, limits.most)
    assert costs[np.arange(120), labels].sum() == pytest.approx(best, rel=1e-3)


@pytest.mark.parametrize("seed", range(20))
def test_counts_keep_their_limits(seed, quick):
    random = np.random.default_rng(seed)
    size = int(random.integers(5, 500))
    count = int(random.integers(2, min(size, 130 if seed % 5 == 0 else 12)))
    least = max(size // count - int(random.integers(4)), 1)
    most = -(-size // count) + int(random.integers(4))
    weights = random.integers(0, 5, size) + np.eye(size)[0] if seed % 2 else None
    points = awkward_points(random, size) + random.random((size, 2)) * 1e-3 * (count > 12)
    found = core.balanced(points, clusters=count, min_size=least, max_size=most, weights=weights)
    held = np.bincount(found.labels)
    assert len(held) == count
    assert least <= held.min() <= held.max() <= most


@pytest.mark.parametrize("seed", range(12))
def test_sums_keep_their_limits_where_a_packing_was_planted(seed, quick):
    random = np.random.default_rng(seed)
    count, each = int(random.integers(2, 9)), int(random.integers(4, 40))
    sizes = 1000 * random.dirichlet(np.full(each, 0.5), count).ravel()
    sizes = np.append(random.permutation(sizes), [0, 0])
    points = awkward_points(random, len(sizes))
    found = core.balanced(points, clusters=count, sizes=sizes, min_size=970, max_size=1030)
    totals = np.bincount(found.labels, sizes)
    assert len(totals) == count
    assert 970 <= totals.min() <= totals.max() <= 1030


@pytest.mark.filterwarnings("ignore:The sizes only just fit")
@pytest.mark.parametrize("seed", range(10))
def test_small_packings_are_found_exactly_when_they_exist(seed, quick):
    random = np.random.default_rng(seed)
    sizes, points = random.integers(3, 20, 7), random.random((7, 2))
    most = -(-sizes.sum() // 3) + seed % 2
    ways = itertools.product(range(3), repeat=7)
    if any(np.bincount(way, sizes).max() <= most for way in ways):
        found = core.balanced(points, clusters=3, sizes=sizes, max_size=most)
        assert np.bincount(found.labels, sizes).max() <= most
    else:
        with pytest.raises(TaxonomyError, match=r"no way to pack|alone has"):
            core.balanced(points, clusters=3, sizes=sizes, max_size=most)


@pytest.mark.parametrize("seed", range(3))
def test_small_layers_get_the_best_equal_classes(seed):
    points = np.random.default_rng(seed).random((9, 2))
    ways = (np.array((0, *way)) for way in itertools.product(range(3), repeat=8))
    best = min(
        sum(points[way == label].var(axis=0).sum() * 3 for label in range(3))
        for way in ways
        if np.bincount(way).tolist() == [3, 3, 3]
    )
    assert core.balanced(points, clusters=3).criterion == pytest.approx(best)


def test_many_clear_groups_within_the_limits_are_found():
    random = np.random.default_rng(0)
    truth = np.repeat(np.arange(144), random.integers(10, 21, 144))
    points = np.column_stack(np.divmod(truth, 12)) + random.normal(0, 0.03, (len(truth), 2))
    assert same_partition(
        core.balanced(points, clusters=144, min_size=10, max_size=20).labels, truth
    )


def test_row_order_changes_nothing_on_a_lattice(quick):
    points = np.array(list(itertools.product(range(12), repeat=2)), dtype=float)
    order = np.random.default_rng(0).permutation(len(points))
    labels = core.balanced(points, clusters=7).labels
    assert core.balanced(points[order], clusters=7).labels.tolist() == labels[order].tolist()


def test_identical_rows_part_only_where_a_limit_forces_them(quick):
    sites = np.repeat(np.arange(5), 10)
    points = np.column_stack((sites**2, sites))
    assert same_partition(core.balanced(points).labels, sites)
    assert np.bincount(core.balanced(points, clusters=6).labels).tolist() == [9, 9, 8, 8, 8, 8]
    with pytest.warns(UserWarning, match="only 5 distinct"):
        assert same_partition(core.balanced(points, clusters=6, max_size=20).labels, sites)
    assert np.bincount(core.balanced(np.zeros((30, 2)), max_size=10).labels).tolist() == [10] * 3


@pytest.fixture
def hundred(quick):
    random = np.random.default_rng(0)
    return layer(random.random((100, 2)), people=random.integers(1, 100, 100), name=range(100))


@pytest.mark.parametrize(
    ("parameters", "count", "least", "most"),
    [
        ({}, 5, 20, 20),
        ({"CLUSTERS": 3}, 3, 33, 34),
        ({"MIN_SIZE": 8, "MAX_SIZE": 12}, 10, 8, 12),
        ({"CLUSTERS": 0, "MAX_SIZE": 30}, 4, 1, 30),
        ({"CLUSTERS": 0, "MIN_SIZE": 30}, 3, 30, 100),
        ({"MAX_SIZE": 2.5}, 50, 2, 2),
        ({"MAX_SIZE": 500}, 1, 100, 100),
    ],
)
def test_the_count_follows_from_the_limits(hundred, parameters, count, least, most):
    result = run("balanced", hundred, **parameters)
    held = column(result["CENTROIDS"], "SIZE")
    assert result["NUM_CLUSTERS"] == len(set(result.classes)) == count
    assert least <= min(held) <= max(held) <= most


def test_equal_sums_keep_the_tolerance(hundred):
    result = run("balanced", hundred, SIZE_FIELD="people", CLUSTERS=4, TOLERANCE=1)
    totals = np.bincount(result.classes, column(hundred, "people"))[1:]
    assert np.abs(totals / totals.mean() - 1).max() <= 0.01


def test_a_failed_packing_takes_another_class_when_the_count_is_free(quick):
    found = core.balanced(np.arange(20.0).reshape(10, 2), sizes=np.full(10, 4), max_size=10)
    assert np.bincount(found.labels).tolist() == [2] * 5


@pytest.mark.filterwarnings("ignore:The sizes only just fit")
def test_a_free_count_gives_way_rather_than_scatter_the_classes(quick):
    random = np.random.default_rng(0)
    points, sizes = random.random((400, 2)), random.uniform(20, 60, 400)
    most = sizes.sum() / 80 * 1.003
    tight = core.balanced(points, sizes=sizes, max_size=most, clusters=80)
    free = core.balanced(points, sizes=sizes, max_size=most)
    assert 80 < free.count <= 84
    assert np.bincount(free.labels, sizes).max() <= most
    assert free.criterion < tight.criterion / 1.4


def test_decimal_sizes_may_meet_a_limit_exactly(quick):
    found = core.balanced([[0], [1], [8], [9]], sizes=[0.1, 0.2] * 2, min_size=0.3, max_size=0.3)
    assert same_partition(found.labels, "aabb")


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"CLUSTERS": 5, "MAX_SIZE": 15}, "5 × 15 = 75.*100.*CLUSTERS to 7 or more.*to 20 or more"),
        ({"CLUSTERS": 5, "MIN_SIZE": 30}, "5 × 30 = 150.*CLUSTERS to 3 or fewer.*to 20 or less"),
        ({"MIN_SIZE": 40, "MAX_SIZE": 45}, "2 × 45 = 90.*3 × 40 = 120.*to 50.*to 33"),
        ({"MIN_SIZE": 101}, "total size is 100"),
        ({"MIN_SIZE": 9, "MAX_SIZE": 8}, "Swap them"),
        ({"MIN_SIZE": 8.2, "MAX_SIZE": 8.7}, "No whole number"),
        ({"CLUSTERS": 0}, "Set MIN_SIZE or MAX_SIZE"),
    ],
)
def test_impossible_limits_are_refused_with_their_arithmetic(hundred, parameters, message):
    with pytest.raises(QgsProcessingException, match=message):
        run("balanced", hundred, **parameters)


@pytest.mark.parametrize("limit", [{"MAX_SIZE": 50}, {"CLUSTERS": 2}])
def test_a_feature_too_large_for_any_class_is_named(limit):
    towns = layer([(0, 0), (1, 0), (2, 0)], name=["Ash", "Elm", "Oak"], people=[5, 90, 5])
    with pytest.raises(QgsProcessingException, match="name = Elm alone has"):
        run("balanced", towns, SIZE_FIELD="people", ID_FIELD="name", **limit)


def test_limits_hold_in_each_group_and_across_the_antimeridian(quick):
    places = [(179.9, -17), (-179.9, -17), (10, 50), (10.1, 50)] * 2
    towns = layer(places, "EPSG:4326", year=[1] * 4 + [2] * 4)
    result = run("balanced", towns, MAX_SIZE=2, GROUP_FIELD="year")
    assert same_partition(result.classes, "aabbccdd")
    assert np.abs(coordinates(result["CENTROIDS"])[:, 0]).max() == pytest.approx(180)


def test_a_solver_that_gives_up_breaks_no_limit(monkeypatch, quick):
    from geotaxonomy.core.clustering import transport

    monkeypatch.setattr(transport, "_cheapest_flow", lambda *arguments: None)
    points = awkward_points(np.random.default_rng(0), 60)
    assert np.bincount(core.balanced(points, clusters=4).labels).tolist() == [15] * 4
