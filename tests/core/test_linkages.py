"""The eight linkages on arrays, against scipy, fastcluster and the textbook loop."""

import numpy as np
import pytest
from plain_linkage import plain_linkage
from samples import same_partition
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist, squareform

from geotaxonomy import core
from geotaxonomy.core.errors import TaxonomyError
from geotaxonomy.core.methods.hierarchical import ward
from geotaxonomy.core.methods.hierarchical.hierarchical import agglomerate
from geotaxonomy.core.methods.hierarchical.spec import PAIRWISE_LIMIT
from geotaxonomy.core.progress import Progress
from geotaxonomy.core.space.measure import Matrix
from geotaxonomy.core.space.space import Space

SCIPYS = ["ward", "single", "complete", "average", "weighted", "centroid", "median"]
LINKAGES = [*SCIPYS, "flexible"]


def merges(points, linkage="ward", **given):
    return core.hierarchical(points, clusters=1, linkage=linkage, **given).merges


def lattice(side, dimensions=2):
    return np.indices((side,) * dimensions).reshape(dimensions, -1).T * 1.0


def assert_same_tree(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-8, atol=1e-12)


def assert_each_merge_is_closest(found, distances, linkage, **given):
    assert_same_tree(found, plain_linkage(distances, linkage, follow=found, **given))


@pytest.fixture(params=["tree", "product"])
def either_search(request, monkeypatch):
    monkeypatch.setattr(ward, "tree_pays", lambda points: request.param == "tree")


@pytest.mark.parametrize("linkage", SCIPYS)
@pytest.mark.parametrize(
    "shape", [(2, 1), (3, 2), (200, 1), (700, 2), (500, 3), (600, 8), (90, 40)]
)
def test_same_tree_as_scipy(linkage, shape):
    points = np.random.default_rng(shape).normal(size=shape)
    assert_same_tree(merges(points, linkage), hierarchy.linkage(points, linkage))


@pytest.mark.parametrize("linkage", ["single", "complete", "average", "weighted"])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"metric": "manhattan"}, {"metric": "cityblock"}),
        ({"metric": "chebyshev"}, {"metric": "chebyshev"}),
        ({"metric": "minkowski", "power": 3}, {"metric": "minkowski", "p": 3}),
        ({"metric": "mahalanobis"}, {"metric": "mahalanobis"}),
    ],
)
def test_other_metrics(linkage, ours, theirs):
    points = np.random.default_rng(1).normal(size=(120, 3)) @ [[1, 2, 0], [0, 1, 0], [1, 0, 5]]
    expected = hierarchy.linkage(pdist(points, **theirs), linkage)
    assert_same_tree(merges(points, linkage, **ours), expected)


@pytest.mark.parametrize("beta", [-1, -0.25, 0, 0.5, 0.95])
def test_flexible_equals_the_textbook_loop(beta):
    points = np.random.default_rng(2).random((300, 2))
    expected = plain_linkage(cdist(points, points), "flexible", beta)
    assert_same_tree(merges(points, "flexible", beta=beta), expected)


@pytest.mark.parametrize("linkage", LINKAGES)
def test_distances_that_are_no_metric(linkage):
    condensed = np.random.default_rng(3).random(300 * 299 // 2) ** 3
    matrix = squareform(condensed)
    space = Space.of(np.empty((300, 0)), measure=Matrix(matrix.copy()))
    found = agglomerate(space, linkage, -0.25, Progress()).linkage_matrix(space.counts)
    assert_same_tree(found, plain_linkage(matrix, linkage))
    assert linkage == "flexible" or np.allclose(found, hierarchy.linkage(condensed, linkage))
    assert np.array_equal(space.measure.table, matrix)


@pytest.mark.parametrize("linkage", LINKAGES)
def test_duplicates_and_whole_weights_are_copies(linkage):
    random = np.random.default_rng(4)
    points, copies = random.random((60, 2)), random.integers(1, 6, 60)
    rows = random.permutation(np.repeat(points, copies, axis=0))
    found = merges(rows, linkage)
    assert_each_merge_is_closest(found, cdist(rows, rows), linkage)
    assert_same_tree(merges(points, linkage, weights=copies)[:, 2], found[-59:, 2])
    if linkage in SCIPYS:
        assert_same_tree(found[:, 2], hierarchy.linkage(rows, linkage)[:, 2])


@pytest.mark.parametrize("beta", [-1, 0, 0.5])
def test_flexible_copies_for_any_beta(beta):
    rows = np.repeat(np.random.default_rng(5).random((20, 2)), np.arange(20) % 4 + 1, axis=0)
    found = merges(rows, "flexible", beta=beta)
    assert_each_merge_is_closest(found, cdist(rows, rows), "flexible", beta=beta)


@pytest.mark.parametrize("linkage", LINKAGES)
@pytest.mark.parametrize(
    "points",
    [lattice(13), lattice(12) @ [[1, 0], [0.5, 0.75**0.5]], lattice(3, 4), np.eye(40)],
    ids=["square", "hexagonal", "4-D", "simplex"],
)
def test_ties_join_a_closest_pair_whatever_the_row_order(linkage, points):
    found = core.hierarchical(points, clusters=7, linkage=linkage)
    assert_each_merge_is_closest(found.merges, cdist(points, points), linkage)
    order = np.random.default_rng(6).permutation(len(points))
    shuffled = core.hierarchical(points[order], clusters=7, linkage=linkage)
    assert np.array_equal(shuffled.labels, found.labels[order])
    assert found.count == 7


@pytest.mark.parametrize("linkage", ["complete", "average", "weighted", "flexible"])
def test_hamming(linkage):
    codes = np.random.default_rng(7).integers(3, size=(150, 5))
    found = merges(codes, linkage, metric="hamming")
    assert_each_merge_is_closest(found, cdist(codes, codes, "hamming") * 5, linkage)


def hard_points(name):
    random, steps = np.random.default_rng(8), np.arange(2500.0)
    waves = np.exp(lattice(50) @ [1, 1j] / 50)
    points = {
        "growing gaps": steps[:, None] ** 2,
        "doubling gaps": 2.0 ** steps[:300, None],
        "spiral": np.column_stack((steps * np.cos(steps / 100), steps * np.sin(steps / 100))),
        "stretched lattice": lattice(50) ** [1.5, 1.3],
        "curved lattice": np.column_stack((waves.real, waves.imag)),
        "far blobs": random.random((9, 4))[random.integers(9, size=2500)] * 1e5
        + random.normal(size=(2500, 4)),
        "heavy tails": random.standard_cauchy((2500, 2)),
    }[name]
    return points * (1 + 1e-7 * random.random(points.shape))  # no ties, and the same pattern


@pytest.mark.usefixtures("either_search")
@pytest.mark.parametrize(
    "name",
    [
        "growing gaps",
        "doubling gaps",
        "spiral",
        "stretched lattice",
        "curved lattice",
        "far blobs",
        "heavy tails",
    ],
)
def test_ward_on_hard_layouts(name):
    fastcluster = pytest.importorskip("fastcluster")  # its Windows wheel needs numpy 2
    points = hard_points(name)
    assert_same_tree(merges(points)[:, 2], fastcluster.linkage_vector(points, "ward")[:, 2])


def test_growing_gaps_do_not_take_a_round_for_each_pair():
    reports = []
    points = np.arange(20_000.0)[:, None] ** 2
    ward.ward(points, np.ones(len(points)), Progress(reports.append))
    assert len(set(reports)) < 300


@pytest.mark.usefixtures("either_search")
@pytest.mark.parametrize("seed", range(3))
def test_ward_with_weights_far_apart(seed):
    random = np.random.default_rng(seed)
    points = random.random((1500, 2))
    weights = [
        random.lognormal(0, 4, 1500),
        np.exp(points[:, 0] * 15),
        1 + (points[:, 0] > 0.2) * 1e6,
    ]
    space = Space.of(np.empty((1500, 0)), weights[seed], measure=Matrix(cdist(points, points)))
    by_formula = agglomerate(space, "ward", 0, Progress()).linkage_matrix(space.counts)
    assert_same_tree(merges(points, weights=weights[seed]), by_formula)


def test_ward_breaks_ties_alike_by_either_search(monkeypatch):
    points = np.random.default_rng(9).integers(7, size=(3000, 4))
    trees = []
    for pays in (True, False):
        monkeypatch.setattr(ward, "tree_pays", lambda points, pays=pays: pays)
        trees.append(merges(points))
    assert np.array_equal(*trees)


def test_ward_heights_add_up_to_the_sum_of_squares():
    random = np.random.default_rng(10)
    points, weights = random.normal(size=(40_000, 2)), random.integers(4, size=40_000)
    total = weights @ ((points - np.average(points, 0, weights)) ** 2).sum(axis=1)
    assert (merges(points, weights=weights)[:, 2] ** 2).sum() / 2 == pytest.approx(total)


@pytest.mark.parametrize("scale", [1e-130, 1e130])
def test_ward_at_extreme_scales(scale):
    points = np.random.default_rng(11).random((100, 2))
    assert_same_tree(merges(points * scale) / [1, 1, scale, 1], merges(points))


@pytest.mark.parametrize("linkage", SCIPYS)
def test_cuts_by_count_and_by_height(linkage):
    points = np.random.default_rng(12).random((150, 2))
    tree = hierarchy.linkage(points, linkage)
    by_step = np.column_stack((tree[:, :2], np.arange(149), tree[:, 3]))
    for clusters in (1, 2, 9, 77, 150):
        found = core.hierarchical(points, clusters=clusters, linkage=linkage)
        assert found.count == clusters
        assert same_partition(
            found.labels, hierarchy.fcluster(by_step, 149.5 - clusters, "distance")
        )
    for height in [1e-9, *tree[5::24, 2], 99]:
        found = core.hierarchical(points, max_distance=height, linkage=linkage)
        assert same_partition(found.labels, hierarchy.fcluster(tree, height, "distance"))


@pytest.mark.parametrize("linkage", LINKAGES)
def test_one_distinct_point(linkage):
    assert merges(np.ones((3, 2)), linkage)[:, 2:].tolist() == [[0, 2], [0, 3]]


@pytest.mark.parametrize("linkage", LINKAGES[2:])
def test_too_many_for_all_pairs(linkage):
    with pytest.raises(TaxonomyError, match=r"at most 30,000 distinct.*30,001.*Ward"):
        merges(np.arange(PAIRWISE_LIMIT + 1.0)[:, None], linkage)


def test_the_limit_counts_distinct_rows():
    rows = np.arange(PAIRWISE_LIMIT + 1.0)[:, None] % 10
    assert core.hierarchical(rows, clusters=3, linkage="average").count == 3


@pytest.mark.parametrize("linkage", LINKAGES)
def test_a_cancel_is_heard_midway(linkage):
    def cancel(fraction):
        if 0.3 < fraction < 1:
            raise InterruptedError

    space = Space.of(np.random.default_rng(13).random((2000, 2)))
    with pytest.raises(InterruptedError):
        agglomerate(space, linkage, -0.25, Progress(cancel))
