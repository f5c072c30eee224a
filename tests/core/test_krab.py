"""KRAB on arrays, against worked examples, brute force and labelled sets."""

import numpy as np
import pytest
import samples
from krab_cases import blobs, with_background
from samples import same_partition
from scipy.spatial.distance import cdist
from sklearn.datasets import make_circles
from slow_trees import SlowKrab

from geotaxonomy import core
from geotaxonomy.core.methods.krab import cut_search as krab_search
from geotaxonomy.core.methods.krab.krab import krab
from geotaxonomy.core.outputs.criteria import adjusted_rand
from geotaxonomy.core.progress import Progress
from geotaxonomy.core.space.measure import Matrix
from geotaxonomy.core.space.space import Space

FUNCTIONALS = ["robust", "classic"]


@pytest.mark.parametrize(("dense", "sparse"), [(10, 10), (20, 40), (40, 20), (100, 100)])
def test_longer_chains_are_cut_at_their_jump(dense, sparse):
    x = np.append(np.arange(dense), dense + 2 + 4 * np.arange(sparse))
    assert same_partition(core.krab(x[:, None], clusters=2).labels, x < dense)


@pytest.mark.parametrize("functional", FUNCTIONALS)
@pytest.mark.parametrize("seed", range(12))
def test_small_inputs_equal_brute_force(functional, seed):
    random = np.random.default_rng(seed)
    size, clusters, balance = 6 + seed, 2 + seed % 4, seed % 3 > 0
    points, weights = random.random((size, 2)), random.integers(1, 2 + 4 * (seed % 2), size)
    slow = SlowKrab(cdist(points, points), weights, functional == "robust", balance)
    best = slow.best(clusters)
    options = {"clusters": clusters, "functional": functional, "balance": balance}
    weighted = core.krab(points, weights=weights, **options)
    assert weighted.criterion == pytest.approx(slow.value(best), abs=1e-9)
    assert slow.value(slow.cuts_of(weighted.labels)) == pytest.approx(slow.value(best), abs=1e-9)
    copied = core.krab(points.repeat(weights, axis=0), **options)
    assert same_partition(copied.labels, weighted.labels.repeat(weights))


@pytest.mark.parametrize("functional", FUNCTIONALS)
def test_no_single_move_improves_a_larger_result(functional):
    points = blobs([30, 20, 15, 10], apart=4)[0]
    slow = SlowKrab(cdist(points, points), robust=functional == "robust")
    found = core.krab(points, clusters=6, functional=functional)
    cuts = set(slow.cuts_of(found.labels))
    assert found.criterion == pytest.approx(slow.value(cuts))
    moves = [cuts - {old} | {new} for old in cuts for new in set(range(74)) - cuts]
    assert max(map(slow.value, moves)) <= found.criterion + 1e-9


@pytest.mark.parametrize("functional", FUNCTIONALS)
def test_jump_cuts_every_edge_below_it(functional):
    points = blobs([40, 40])[0]
    slow = SlowKrab(cdist(points, points), robust=functional == "robust")
    cuts = np.flatnonzero(slow.b / slow.a < 0.45)
    found = core.krab(points, jump=0.45, functional=functional)
    assert len(cuts) > 2
    assert same_partition(found.labels, slow.labels(cuts))
    assert found.criterion == pytest.approx(slow.value(cuts))
    assert core.krab(points, jump=1e-6, functional=functional).count == 1


@pytest.mark.parametrize("robust", [True, False])
def test_candidates_lose_nothing_and_earlier_cuts_change_nothing(robust, monkeypatch):
    space, quiet = Space.of(blobs([700] * 7, apart=5)[0]), Progress()
    shared = krab(space, quiet, robust=robust, balance=True)
    found = {count: shared.cut(count, quiet) for count in (40, 3, 7, 12)}
    assert (
        krab(space, quiet, robust=robust, balance=True).cut(7, quiet).labels == found[7].labels
    ).all()
    monkeypatch.setattr(krab_search, "CANDIDATES", len(space))
    assert (
        krab(space, quiet, robust=robust, balance=True).cut(7, quiet).criterion
        == found[7].criterion
    )


@pytest.mark.parametrize("functional", FUNCTIONALS)
@pytest.mark.parametrize("clusters", [1, 300, 699, 700])
def test_any_count_is_met(functional, clusters):
    found = core.krab(blobs([700])[0], clusters=clusters, functional=functional)
    assert len(set(found.labels)) == clusters == found.edges.cut.sum() + 1


@pytest.mark.parametrize("robust", [True, False])
def test_objects_at_no_distance_are_one_site(robust):
    points, copies = blobs([15, 15, 15], apart=5)[0], np.arange(45) % 3 + 1
    repeated = points.repeat(copies, axis=0)
    table = krab(
        Space.of(repeated[:, :0], measure=Matrix(cdist(repeated, repeated))),
        Progress(),
        robust=robust,
        balance=True,
    )
    plain = krab(Space.of(points, copies * 1.0), Progress(), robust=robust, balance=True).cut(
        4, Progress()
    )
    assert same_partition(table.cut(4, Progress()).labels, plain.labels.repeat(copies))
    assert table.cut(4, Progress()).criterion == pytest.approx(plain.criterion)
    assert table.cut(60, Progress()).count == 60


def test_hamming_finds_two_kinds_of_row():
    random = np.random.default_rng(0)
    kinds = np.arange(120) % 2
    rows = np.where(
        random.random((120, 10)) < 0.15, random.integers(2, 5, (120, 10)), kinds[:, None]
    )
    assert same_partition(core.krab(rows, clusters=2, metric="hamming").labels, kinds)


@pytest.mark.parametrize("sizes", [[3, 3, 1], [100, 100, 1], [2000, 30, 30, 200]])
def test_clear_groups_are_found_whatever_their_sizes(sizes):
    points, labels = blobs(sizes, apart=40)
    assert same_partition(core.krab(points, clusters=len(sizes)).labels, labels)


def test_a_knot_of_near_copies_is_no_border():
    points, labels = blobs([300, 300], apart=8)
    points[:30] = points[0] + np.random.default_rng(1).normal(0, 1e-7, (30, 2))
    assert same_partition(core.krab(points, clusters=2).labels, labels)


def test_features_without_weight_still_get_a_class():
    points, labels = blobs([50, 50])
    assert same_partition(core.krab(points, weights=np.arange(100) % 2, clusters=2).labels, labels)


def test_agreement_with_the_labelled_sets():
    scores = []
    for points, labels in samples.battery().values():
        found = core.krab(points, clusters=labels.max()).labels
        scores.append(adjusted_rand(labels[labels > 0], found[labels > 0]))
    assert len(scores) == 24
    assert np.mean(scores) >= 0.915


def test_agreement_in_a_noisy_background():
    random = np.random.default_rng(0)
    scores = []
    for points, labels in 2 * list(samples.battery().values()):  # two draws of the noise
        found = core.krab(with_background(points, random), clusters=labels.max()).labels
        scores.append(adjusted_rand(labels[labels > 0], found[: len(labels)][labels > 0]))
    assert np.mean(scores) >= 0.89


@pytest.mark.parametrize("seed", range(5))
def test_a_background_does_not_bridge_two_rings(seed):
    points, labels = make_circles(800, noise=0.04, factor=0.5, random_state=seed)
    found = core.krab(with_background(points, np.random.default_rng(seed)), clusters=2).labels
    assert adjusted_rand(labels, found[:800]) > 0.95


def test_a_heavy_lone_feature_is_no_background():
    x = np.append(np.arange(60.0), 63)[:, None]
    weights = np.append(np.ones(60), 60)
    assert same_partition(core.krab(x, weights=weights, clusters=2).labels, x[:, 0] > 60)


def test_hundreds_of_cuts_without_balance_are_the_best_edges(monkeypatch):
    points = np.random.default_rng(0).standard_cauchy((1500, 2))
    monkeypatch.setattr(krab_search, "SWAP_WORK", 0)
    in_batches = core.krab(points, clusters=400, balance=False)
    monkeypatch.setattr(krab_search, "ONE_BY_ONE", 400)
    assert in_batches.criterion == pytest.approx(
        core.krab(points, clusters=400, balance=False).criterion
    )
