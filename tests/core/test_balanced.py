"""Classes with size limits, on arrays."""

import itertools

import numpy as np
import pytest
from samples import same_partition
from scipy.optimize import linprog
from scipy.spatial.distance import cdist

from geotaxonomy import core
from geotaxonomy.core.count.size_limits import Limits
from geotaxonomy.core.errors import TaxonomyError
from geotaxonomy.core.methods.balanced.problem import Problem
from geotaxonomy.core.methods.balanced.transport import reassign
from geotaxonomy.core.space.space import Space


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
def test_counts_keep_their_limits(seed, short_search):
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
def test_sums_keep_their_limits_where_a_packing_was_planted(seed, short_search):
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
def test_small_packings_are_found_exactly_when_they_exist(seed, short_search):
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


def test_row_order_changes_nothing_on_a_lattice(short_search):
    points = np.array(list(itertools.product(range(12), repeat=2)), dtype=float)
    order = np.random.default_rng(0).permutation(len(points))
    labels = core.balanced(points, clusters=7).labels
    assert core.balanced(points[order], clusters=7).labels.tolist() == labels[order].tolist()


def test_identical_rows_part_only_where_a_limit_forces_them(short_search):
    sites = np.repeat(np.arange(5), 10)
    points = np.column_stack((sites**2, sites))
    assert same_partition(core.balanced(points).labels, sites)
    assert np.bincount(core.balanced(points, clusters=6).labels).tolist() == [9, 9, 8, 8, 8, 8]
    with pytest.warns(UserWarning, match="only 5 distinct"):
        assert same_partition(core.balanced(points, clusters=6, max_size=20).labels, sites)
    assert np.bincount(core.balanced(np.zeros((30, 2)), max_size=10).labels).tolist() == [10] * 3


def test_a_failed_packing_takes_another_class_when_the_count_is_free(short_search):
    found = core.balanced(np.arange(20.0).reshape(10, 2), sizes=np.full(10, 4), max_size=10)
    assert np.bincount(found.labels).tolist() == [2] * 5


@pytest.mark.filterwarnings("ignore:The sizes only just fit")
def test_a_free_count_gives_way_rather_than_scatter_the_classes(short_search):
    random = np.random.default_rng(0)
    points, sizes = random.random((400, 2)), random.uniform(20, 60, 400)
    most = sizes.sum() / 80 * 1.003
    tight = core.balanced(points, sizes=sizes, max_size=most, clusters=80)
    free = core.balanced(points, sizes=sizes, max_size=most)
    assert 80 < free.count <= 84
    assert np.bincount(free.labels, sizes).max() <= most
    assert free.criterion < tight.criterion / 1.4


def test_decimal_sizes_may_meet_a_limit_exactly(short_search):
    found = core.balanced([[0], [1], [8], [9]], sizes=[0.1, 0.2] * 2, min_size=0.3, max_size=0.3)
    assert same_partition(found.labels, "aabb")


def test_a_solver_that_gives_up_breaks_no_limit(monkeypatch, short_search):
    from geotaxonomy.core.methods.balanced import transport

    monkeypatch.setattr(transport, "_cheapest_flow", lambda *arguments: None)
    points = awkward_points(np.random.default_rng(0), 60)
    assert np.bincount(core.balanced(points, clusters=4).labels).tolist() == [15] * 4
