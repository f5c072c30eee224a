"""Sites within a radius, against trying every set of sites."""

import numpy as np
import pytest
from plain_covers import crossings, plain_fewest, plain_most, programmed, site_sets
from scipy.optimize import LinearConstraint, milp
from scipy.spatial.distance import cdist

from geotaxonomy import core
from geotaxonomy.core.effort import Effort
from geotaxonomy.core.errors import Cancelled, TaxonomyError
from geotaxonomy.core.geo.ellipsoid import WGS84, Ellipsoid
from geotaxonomy.core.methods.sites.cover.cover import best_cover
from geotaxonomy.core.methods.sites.cover.discs import best_places
from geotaxonomy.core.methods.sites.cover.goal import Goal
from geotaxonomy.core.methods.sites.cover.matrix.coverage import Coverage
from geotaxonomy.core.methods.sites.cover.matrix.proofs import seek_full_cover, seek_weight
from geotaxonomy.core.methods.sites.distance_table import DistanceTable
from geotaxonomy.core.methods.sites.problem import NOT_SERVED, Problem
from geotaxonomy.core.methods.sites.straight_lines import StraightLines, with_sites_at
from geotaxonomy.core.methods.sites.work import Work
from geotaxonomy.core.progress import Progress
from geotaxonomy.core.space.space import Space

BRIEF = Effort(share=0.03)


def solved(problem, goal, effort=BRIEF):
    """The solution, once it is seen to keep every rule."""
    found = best_cover(problem, goal, effort, Progress())
    if problem.anywhere:
        problem = with_sites_at(problem, found.placed)
    served = found.site_of != NOT_SERVED
    assert (problem.distances.paired(found.site_of, Progress())[served] <= goal.radius).all()
    assert set(found.site_of[served]) | set(np.flatnonzero(problem.existing)) <= set(found.sites)
    assert (np.diff(found.sites) > 0).all()
    if problem.capacities is not None:
        loads = np.bincount(found.site_of[served], problem.sizes[served], len(problem.existing))
        assert (loads <= problem.capacities).all()
    weight = problem.weights[served].sum()
    if goal.count is None:
        assert weight >= goal.share * problem.weights.sum() - 1e-9
        assert found.criterion == len(found.sites)
    else:
        assert (len(found.sites), found.criterion) == (goal.count, weight)
    return found


def random_problem(seed, capacities=False):
    """A table of whole distances with ties, in which every feature has a site within 3."""
    random = np.random.default_rng(seed)
    table = random.integers(1, 12, (11, 22)).astype(float)
    table[random.integers(11, size=22), np.arange(22)] = 3
    table[table == 11] = np.inf
    return Problem(
        DistanceTable(table),
        random.integers(1, 9, 22).astype(float),
        random.integers(1, 2 + 3 * (seed % 2), 22).astype(float),
        np.arange(11) < seed % 3,
        random.integers(2, 6, 11) * (1.0 + 2 * (seed % 2)) if capacities else None,
    )


def on_points(points, surface=None, **more):
    space = Space.of(points, surface=surface)
    size = len(points)
    return Problem(
        StraightLines(space, points), space.weights, np.ones(size), np.zeros(size, bool), **more
    )


@pytest.mark.parametrize("seed", range(25))
def test_small_covers_are_the_best_and_proven(seed):
    problem = random_problem(seed)
    plain = (problem.distances.table <= 3, problem.weights, problem.existing)
    for goal, best in (
        (Goal(3), plain_fewest(*plain, 1)),
        (Goal(3, share=0.8), plain_fewest(*plain, 0.8)),
        (Goal(3, count=3), plain_most(*plain, 3)),
        (Goal(3, count=9), plain_most(*plain, 9)),
    ):
        found = solved(problem, goal, Effort())
        assert (found.criterion, found.bound) == (best, best)


@pytest.mark.parametrize("seed", range(15))
def test_branching_proves_what_is_true_and_nothing_else(seed):
    random = np.random.default_rng(seed)
    covers = random.random((14, 40)) < 0.25
    covers[random.integers(14, size=40), np.arange(40)] = True
    coverage = Coverage.of(*np.nonzero(covers), covers.shape)
    weights = random.random(40) + 0.1 if seed % 2 else np.ones(40)
    none = np.zeros(14, bool)
    fewest = plain_fewest(covers, weights, none, 1)
    for count in (fewest - 1, fewest):
        verdict = seek_full_cover(coverage, count, np.full(40, 0.1), Work(1e8, Progress()))
        assert verdict.is_impossible == (count < fewest)
    assert len(verdict.sites) == fewest
    assert covers[verdict.sites].any(axis=0).all()
    most = plain_most(covers, weights, none, 4)
    for enough in (most + 1e-6, most - 1e-6):
        verdict = seek_weight(coverage, weights, 4, enough, weights / 2, Work(1e8, Progress()))
        assert verdict.is_impossible == (enough > most)
    assert weights[covers[verdict.sites].any(axis=0)].sum() == pytest.approx(most)


@pytest.mark.parametrize("seed", range(6))
def test_capacities_against_an_integer_programme(seed):
    problem = random_problem(seed, capacities=True)
    covers = problem.distances.table <= 4
    plain = (covers, problem.weights, problem.existing, problem.sizes, problem.capacities)
    for goal in (Goal(4), Goal(4, share=0.75), Goal(4, count=4)):
        best = programmed(*plain, count=goal.count, share=goal.share)
        if best is None:
            with pytest.raises(TaxonomyError, match=r"capacit"):
                solved(problem, goal)
            continue
        found = solved(problem, goal, Effort(share=0.1))
        if goal.count is None:
            assert found.bound <= best == found.criterion
        else:
            assert found.bound >= best >= found.criterion >= 0.97 * best


@pytest.mark.parametrize("seed", range(12))
def test_anywhere_is_as_good_as_every_crossing_of_two_circles(seed):
    random = np.random.default_rng(seed)
    points = random.random((30, 2)) * 8
    if seed % 2:  # a lattice, on which many circles meet in one point
        points = np.unique(np.round(points), axis=0)
    radius = 1.3
    covers = cdist(points, crossings(points, radius)) <= radius + 1e-9
    ones = np.ones(covers.shape[1])
    best = round(milp(ones, integrality=ones, constraints=LinearConstraint(covers, 1)).fun)
    found = solved(on_points(points, anywhere=True), Goal(radius), Effort())
    assert (found.criterion, found.bound) == (best, best)


@pytest.mark.parametrize("middle", [(180, 0), (10, 52), (0, 89)])
@pytest.mark.parametrize("degrees", [0.001, 1, 30])
def test_no_place_on_the_globe_covers_more_than_one_of_the_best(middle, degrees):
    random = np.random.default_rng(0)
    earth = Ellipsoid(*WGS84)
    metres = degrees * 111_000

    def scattered(count):
        return earth.settle(earth.points(np.array([middle])) + random.normal(0, metres, (count, 3)))

    points = scattered(25)
    places = np.vstack([points, best_places(points, metres * 0.7, earth, Progress())])
    best = cdist(places, points) <= metres * 0.7
    tried = cdist(scattered(5000), points) <= metres * 0.7
    assert (tried[:, None] <= best).all(axis=2).any(axis=1).all()


@pytest.mark.parametrize("width", [1, 2, 3])
def test_a_site_stands_between_two_points_that_it_just_reaches(width):
    points = np.zeros((2, width))
    points[1, 0] = 2
    found = solved(on_points(points, anywhere=True), Goal(1))
    assert found.placed == pytest.approx(points.mean(axis=0, keepdims=True))


def test_of_equal_covers_the_one_with_shorter_trips_is_taken():
    shortest = 0
    for seed in range(20):
        points = np.random.default_rng(seed).random((14, 2))
        table = cdist(points, points)
        found = solved(on_points(points), Goal(0.45))
        trips = [
            table[sites].min(axis=0) for sites in site_sets(np.zeros(14, bool), len(found.sites))
        ]
        least = min(each.sum() for each in trips if each.max() <= 0.45)
        shortest += table[found.sites].min(axis=0).sum() <= least + 1e-9
    assert shortest >= 16


def test_a_coarsened_layer_is_covered_whole_and_its_bound_holds():
    # 9 discs, each of which one site at its middle covers, and no site two.
    random = np.random.default_rng(0)
    middles = np.indices((3, 3)).reshape(2, -1).T * 5.0
    spread = random.uniform(-0.5, 0.5, (6300, 2))
    problem = on_points(np.unique(np.vstack([middles, middles.repeat(700, 0) + spread]), axis=0))
    full = solved(problem, Goal(0.8))
    assert (full.criterion, full.bound) == (9, 9)
    four = solved(problem, Goal(0.8, count=4))
    assert four.bound >= four.criterion == 4 * 701


def test_demands_that_cannot_be_met_are_named():
    points = [[0, 0], [0, 1], [0, 2], [9, 9]]
    with pytest.raises(TaxonomyError, match=r"No site or candidate is within RADIUS.* 75%"):
        core.sites(points, radius=2, candidates=[[0, 0]])
    assert core.sites(points, radius=2, candidates=[[0, 0]], coverage=75).labels.tolist() == [
        0,
        0,
        0,
        -1,
    ]
    with pytest.raises(TaxonomyError, match=r"need 4, .* hold 3"):
        core.sites(points, radius=2, candidates=[[0, 0], [9, 9]], capacities=[2, 1])
    with pytest.raises(TaxonomyError, match=r"need is 3, .* hold 2"):
        core.sites(points, radius=2, candidates=[[0, 0], [9, 9]], capacities=[2, 5])
    with pytest.raises(TaxonomyError, match=r"is 7, but no site holds more than 5"):
        core.sites(points, radius=2, max_size=5, sizes=[1, 1, 7, 1])


@pytest.mark.parametrize("more", [{}, {"anywhere": True}, {"max_size": 9}, {"clusters": 4}])
def test_the_order_of_the_rows_changes_nothing(more):
    random = np.random.default_rng(1)
    points = random.random((40, 2))
    order = random.permutation(40)
    labels = core.sites(points, radius=0.25, **more).labels
    assert core.sites(points[order], radius=0.25, **more).labels.tolist() == labels[order].tolist()


def test_a_long_search_can_be_cancelled():
    def cancel_halfway(fraction):
        if fraction > 0.3:
            raise Cancelled

    lattice = np.indices((19, 19)).reshape(2, -1).T.astype(float)
    with pytest.raises(Cancelled):
        best_cover(on_points(lattice), Goal(1), BRIEF, Progress(cancel_halfway))


@pytest.mark.parametrize("apart", [1e-16, 1e-15, 1e-12, 1e-7])
def test_points_that_differ_by_rounding_hide_no_place(apart):
    for seed in range(5):
        random = np.random.default_rng(seed)
        angles = random.random() + np.arange(5) * 2 * np.pi / 5
        ring = np.tile(0.95 * np.column_stack([np.cos(angles), np.sin(angles)]), (3, 1))
        found = core.sites(ring + random.normal(0, apart, ring.shape), radius=1, anywhere=True)
        assert (found.criterion, found.bound) == (1, 1)


def test_a_radius_that_needs_a_site_for_each_of_very_many_features_is_refused():
    points = np.indices((400, 300)).reshape(2, -1).T
    with pytest.raises(TaxonomyError, match=r"about 120,000 sites.*Raise RADIUS"):
        core.sites(points, radius=0.5)
    with pytest.raises(TaxonomyError, match=r"about 6[01],000 sites"):
        core.sites(points, radius=0.5, coverage=50)


def test_weights_of_zero_do_not_raise_the_share_to_cover():
    weights = np.repeat([1.0, 0.0], [10, 50])
    found = core.sites(np.arange(60.0)[:, None], radius=0.1, coverage=90, weights=weights)
    assert (found.criterion, found.bound) == (9, 9)
