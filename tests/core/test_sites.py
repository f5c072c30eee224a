"""The least total distance: against trying everything, a linear programme and published optima."""

import geopandas
import numpy as np
import pytest
import scipy
from plain_sites import plain_least_total
from samples import reference
from scipy.spatial.distance import cdist
from siting_cases import capacitated_p_median, least_total, p_median, table_problem

from geotaxonomy import core, frames
from geotaxonomy.core.errors import TaxonomyError
from geotaxonomy.core.methods.sites.proof import proof_sentence
from geotaxonomy.core.methods.sites.straight_lines import StraightLines
from geotaxonomy.core.progress import Progress
from geotaxonomy.core.space.space import HAMMING, Space


@pytest.mark.parametrize("seed", range(40))
def test_small_tables_are_solved_and_proven(seed):
    rng = np.random.default_rng(seed)
    distances = rng.integers(0, 20, (11, 25)) if seed % 2 else rng.random((11, 25))
    distances = np.where(rng.random((11, 25)) < 0.1 * (seed % 3), np.inf, distances)
    weights = rng.integers(1, 9, 25).astype(float)
    count = int(rng.integers(1, 7))
    existing = int(rng.integers(count + 1)) // 2
    optimum = plain_least_total(distances, weights, count, existing)
    problem = table_problem(distances, weights, existing=existing)
    if np.isinf(optimum):
        with pytest.raises(TaxonomyError, match="distance to"):
            least_total(problem, count)
        return
    found = least_total(problem, count)
    assert found.bound == found.criterion == pytest.approx(optimum)
    assert len(set(found.sites)) == count
    assert set(found.sites) >= {*range(existing), *found.site_of}


@pytest.mark.parametrize("seed", range(30))
def test_small_tables_with_capacities_are_solved(seed):
    rng = np.random.default_rng(seed)
    distances = cdist(rng.random((6, 2)), rng.random((8, 2)))
    weights = rng.uniform(0.5, 3, 8)
    sizes = rng.integers(0, 9, 8) / (1 + seed % 2)
    capacities = sizes.sum() * rng.uniform(0.2, 0.55, 6)
    existing = seed % 4
    optimum = plain_least_total(distances, weights, 3, existing, sizes, capacities)
    problem = table_problem(distances, weights, sizes, capacities, existing)
    if np.isinf(optimum):
        with pytest.raises(TaxonomyError, match="capacit"):
            least_total(problem, 3)
        return
    found = least_total(problem, 3)
    assert found.criterion == pytest.approx(optimum)
    assert found.bound <= optimum * (1 + 1e-9)
    assert (np.bincount(found.site_of, sizes, 6) <= capacities).all()


@pytest.mark.parametrize("share", [1e-4, 0.01, 1])
@pytest.mark.parametrize("name", ["pmed2", "pmed6", "pmed15"])
def test_a_bound_never_passes_the_published_optimum(name, share):
    problem, count, optimum = p_median(reference(f"orlib/{name}.txt.gz"))
    found = least_total(problem, count, share)
    assert found.bound <= optimum <= found.criterion
    assert share < 1 or found.bound == found.criterion


@pytest.mark.parametrize("name", ["pmedcap1", "pmedcap13"])
def test_published_optima_with_capacities(name):
    problem, count, optimum = capacitated_p_median(reference(f"orlib/{name}.txt"))
    found = least_total(problem, count, 0.3)
    assert 0.95 * optimum <= found.bound <= optimum <= found.criterion <= 1.01 * optimum


@pytest.mark.parametrize("crowded", [False, True])
def test_allocation_equals_the_whole_linear_programme(crowded):
    """With a crowd, the spare places are far away, so prices must rise a long way."""
    rng = np.random.default_rng(1)
    pupils = rng.random((2500, 2)).round(2)
    schools = rng.random((12, 2))
    schools[:3] += 50 * crowded
    capacities = rng.multinomial(2600, np.full(12, 1 / 12))
    found = core.sites(pupils, existing=schools, existing_capacities=capacities)
    optimum = scipy.optimize.linprog(
        cdist(schools, pupils).ravel(),
        A_ub=scipy.sparse.kron(scipy.sparse.eye(12), np.ones((1, 2500))),
        b_ub=capacities,
        A_eq=scipy.sparse.kron(np.ones((1, 12)), scipy.sparse.eye(2500)),
        b_eq=np.ones(2500),
    ).fun
    assert found.bound == found.criterion == pytest.approx(optimum)
    assert (found.sizes() <= capacities[found.sites.rows]).all()
    np.testing.assert_array_equal(found.centres, schools[found.sites.rows])


@pytest.mark.parametrize("seed", range(3))
def test_thousands_at_a_few_addresses_are_shared_out_at_the_least_cost(seed):
    rng = np.random.default_rng(seed)
    addresses = rng.random((3, 2))
    pupils = np.array([5000, 2500, 1500])
    schools = rng.random((8, 2))
    capacities = rng.multinomial(9100, np.full(8, 1 / 8))
    points = np.repeat(addresses, pupils, axis=0)
    found = core.sites(points, existing=schools, existing_capacities=capacities)
    optimum = scipy.optimize.linprog(
        cdist(schools, addresses).ravel(),
        A_ub=np.kron(np.eye(8), np.ones(3)),
        b_ub=capacities,
        A_eq=np.kron(np.ones(8), np.eye(3)),
        b_eq=pupils,
    ).fun
    assert found.bound == found.criterion == pytest.approx(optimum)
    assert (found.sizes() <= capacities[found.sites.rows]).all()


@pytest.mark.parametrize("slack", [1.002, 1.05])
def test_features_of_unequal_size_fit_tight_capacities(slack):
    rng = np.random.default_rng(2)
    points = rng.normal(size=(3000, 2))
    sizes = rng.lognormal(2, 1, 3000)
    most = slack * sizes.sum() / 20
    found = core.sites(points, existing=points[:20], sizes=sizes, weights=sizes, max_size=most)
    assert found.sizes(sizes).max() <= most
    assert found.bound <= found.criterion <= 1.01 * found.bound


def test_identical_features_are_parted_only_by_a_capacity():
    points = [[0, 0]] * 6 + [[5, 0]] * 2
    assert core.sites(points, clusters=2).labels.tolist() == [0] * 6 + [1] * 2
    assert core.sites(points, clusters=2, max_size=4).sizes().tolist() == [4, 4]


@pytest.mark.parametrize(
    ("metric", "name"),
    [("manhattan", "cityblock"), ("chebyshev", "chebyshev"), ("hamming", "hamming")],
)
def test_medoids_in_other_metrics(metric, name):
    points = np.random.default_rng(3).integers(0, 4, (16, 4))
    distances = cdist(points, points, name) * (4 if metric == "hamming" else 1)
    found = core.sites(points, clusters=3, metric=metric)
    assert found.criterion == pytest.approx(plain_least_total(distances, 1, 3))
    np.testing.assert_array_equal(found.centres, points[found.sites.rows])


def test_a_site_anywhere_is_the_geometric_median():
    triangle = [[0, 0], [2, 0], [1, 3**0.5]]
    found = core.sites(triangle, clusters=1, anywhere=True)
    assert found.criterion == pytest.approx(2 * 3**0.5)
    assert found.bound is None
    heavy = core.sites(triangle, clusters=1, anywhere=True, weights=[1, 5, 1])
    assert heavy.centres.tolist() == [[2, 0]]


@pytest.mark.parametrize("max_size", [None, 12])
def test_sites_anywhere_beat_those_at_features_and_keep_the_existing(max_size):
    points = np.random.default_rng(4).random((40, 2))
    given = {"clusters": 4, "existing": [[0.1, 0.1]], "max_size": max_size}
    found = core.sites(points, anywhere=True, **given)
    assert found.criterion < core.sites(points, **given).criterion
    assert found.centres[~found.sites.is_new].tolist() == [[0.1, 0.1]]
    trips = np.linalg.norm(points - found.centres[found.labels], axis=1)
    assert found.criterion == pytest.approx(trips.sum())
    assert found.sizes().max() <= (max_size or 40)


@pytest.mark.parametrize(("side", "spread"), [(3, 1.0), (26, 0.05)])
def test_a_large_layer_gets_a_site_in_each_clump(side, spread):
    """Few sites start from a coarse problem, and many from a draw."""
    rng = np.random.default_rng(5)
    clumps = 10.0 * np.mgrid[:side, :side].reshape(2, -1).T
    points = clumps[np.arange(4500) % len(clumps)] + rng.normal(0, spread, (4500, 2))
    found = core.sites(points, clusters=len(clumps))
    assert len(set(cdist(found.centres, clumps).argmin(axis=1))) == len(clumps)
    assert found.criterion == pytest.approx(cdist(points, found.centres).min(axis=1).sum())
    assert found.bound is None


def test_too_little_capacity_gets_the_arithmetic():
    points = np.arange(20.0).reshape(10, 2)
    with pytest.raises(
        TaxonomyError, match=r"2 sites hold at most 6, .* need 10, .* CLUSTERS to 4"
    ):
        core.sites(points, clusters=2, max_size=3)
    with pytest.raises(TaxonomyError, match=r"row 9: its size is 50, .* capacity is 30"):
        core.sites(points, clusters=5, max_size=30, sizes=[1] * 9 + [50])
    with pytest.raises(TaxonomyError, match="no way was found to fit"):
        core.sites(points[:3], clusters=2, max_size=3, sizes=[2, 2, 2])
    with pytest.raises(TaxonomyError, match="3 existing sites"):
        core.sites(points, clusters=2, existing=points[:3])


@pytest.mark.parametrize(
    ("criterion", "bound", "words"),
    [
        (100, 100, "This is the best possible."),
        (0, 0, "This is the best possible."),
        (101.11, 100, "At most 1.2% from the best possible."),
        (100.0001, 100, "At most 0.01% from"),
        (90, 100, "At most 10.0% from"),
        (100, None, "not proven"),
    ],
)
def test_the_sentence_never_claims_too_much(criterion, bound, words):
    assert words in proof_sentence(criterion, bound)


def test_the_order_of_candidates_and_features_changes_nothing():
    """On a grid, where many solutions tie."""
    grid = np.mgrid[:6, :6].reshape(2, -1).T
    order = np.random.default_rng(6).permutation(len(grid))
    first = core.sites(grid, clusters=4, candidates=grid + 0.5, max_size=10)
    second = core.sites(grid[order], clusters=4, candidates=grid[order] + 0.5, max_size=10)
    np.testing.assert_array_equal(first.labels[order], second.labels)
    np.testing.assert_array_equal(first.centres, second.centres)


def test_geodataframes_of_sites():
    places = geopandas.points_from_xy([0, 1, 2, 9], [0, 0, 0, 0])
    pupils = geopandas.GeoDataFrame(geometry=places)
    schools = geopandas.GeoDataFrame({"name": ["A", "B"], "room": [2, 2]}, geometry=places[[0, 3]])
    found = frames.sites(pupils, existing=schools, capacity_field="room", lines=True)
    assert found.lines.length.tolist() == [0, 1, 7, 0]
    assert (found.centroids.LABEL.tolist(), found.bound) == (["A", "B"], 8)


@pytest.mark.parametrize("count", [1, 2])
def test_the_nearest_sites_under_hamming(count):
    codes = np.random.default_rng(7).integers(0, 3, (60, 3)).astype(float)
    lines = StraightLines(Space.of(codes, power=HAMMING), codes[:12])
    sites, trips = lines.nearest(count, Progress())
    table = (codes[:, None] != codes[:12]).sum(axis=2)
    np.testing.assert_array_equal(sites, np.argsort(table, axis=1, kind="stable")[:, :count])
    np.testing.assert_allclose(trips, np.sort(table, axis=1)[:, :count])
