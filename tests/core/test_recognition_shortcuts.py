"""What makes the recognisers quick: each shortcut against the long way round."""

import numpy as np
import pytest
from recognition_sets import fit_rule, overlapping, patchwork
from scipy.spatial.distance import cdist
from sklearn.metrics import mutual_info_score

from geotaxonomy import core
from geotaxonomy.core.errors import Cancelled, TaxonomyError
from geotaxonomy.core.learning.examples import Examples, winners
from geotaxonomy.core.methods.collective.competence import local_competence
from geotaxonomy.core.methods.collective.members import taking_part
from geotaxonomy.core.methods.collective.saved import read_neighbours
from geotaxonomy.core.methods.collective.spec import MEMBERS
from geotaxonomy.core.methods.potential.charges import Potentials
from geotaxonomy.core.methods.simplification import simplification
from geotaxonomy.core.methods.simplification.cuts import best_property
from geotaxonomy.core.outputs.model.sections import Section
from geotaxonomy.core.progress import Progress
from geotaxonomy.core.search.ordered_index import OrderedIndex
from geotaxonomy.core.search.point_index import PointIndex


@pytest.mark.parametrize("alpha", [0.5, 3000.0])
@pytest.mark.parametrize("faint", [1e-3, 1e-25])
def test_sources_out_of_reach_are_not_missed(alpha, faint):
    random = np.random.default_rng(0)
    sources, charges = random.random((700, 2)), random.random((700, 3))
    points = np.vstack((random.uniform(-0.2, 1.2, (3000, 2)), [[1e30, 0]]))
    expected = np.exp(-alpha * cdist(points, sources, "sqeuclidean")) @ charges
    found = Potentials(sources, "gaussian", alpha).sums(points, charges, faint)
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=faint * 1e-6)


@pytest.mark.parametrize("kernel", ["gaussian", "cauchy"])
def test_a_wide_potential_keeps_few_sources_and_its_classes(kernel):
    points, labels = overlapping(6000, 4, 3)
    points[:6], labels[:6] = points[:6] / 10 + 6, 3  # a rare class
    whole = fit_rule("potential", points[:2200], labels[:2200], KERNEL=kernel, ALPHA=0.2, PASSES=2)
    compact = whole.compacted(Progress())
    assert len(compact.sources) <= len(whole.sources) / 3
    before, after = whole.predict(points[2200:]), compact.predict(points[2200:])
    assert np.mean(winners(before) == winners(after)) > 0.99
    assert np.abs(before - after).mean() < 0.02
    assert winners(compact.predict(points[:6])).tolist() == [3] * 6


@pytest.mark.parametrize("given", [{"ALPHA": 5.0}, {"ALPHA": 0.2, "LEARNING": "sum"}])
def test_narrow_potentials_and_plain_sums_keep_every_source(given):
    rule = fit_rule("potential", *overlapping(2200, 4, 3), PASSES=1, **given)
    assert len(rule.compacted(Progress()).sources) == 2200


def test_answers_do_not_depend_on_the_rows_beside_them():
    points, labels = overlapping(20_000, 2, 3)
    recogniser = core.potential(points[:300], labels[:300], alpha=40).recogniser
    order = np.random.default_rng(0).permutation(len(points))[:9000]
    whole = recogniser.answer(len(points), points.__getitem__, Progress())
    some = recogniser.answer(len(order), points[order].__getitem__, Progress())
    np.testing.assert_array_equal(whole.predicted[order], some.predicted)
    np.testing.assert_array_equal(whole.confidence[order], some.confidence)


@pytest.mark.parametrize("count", [1, 9, 181])
@pytest.mark.parametrize("shape", ["plain", "lattice", "copies", "far off", "outliers"])
def test_a_table_of_distances_finds_what_the_tree_finds(shape, count):
    points = overlapping(1500, 12)[0]
    if shape == "lattice":
        points = points.round()
    elif shape == "copies":
        points[:700] = points[0]
    elif shape == "far off":
        points[::2] += 1e9
    elif shape == "outliers":
        points[::100] *= 1e140
    index = PointIndex(points[:1200])
    by_tree = index.at_ranks(points[600:], range(1, count + 1))[0]
    np.testing.assert_array_equal(index.nearest(points[600:], count), by_tree)


@pytest.mark.parametrize("count", [1, 41])
@pytest.mark.parametrize("shape", ["categories", "copies", "far off", "outlier"])
def test_of_equally_near_rows_the_first_are_found(shape, count):
    levels = np.random.default_rng(0).integers(15, size=(900, 3))
    points = np.eye(15)[levels].reshape(900, -1)
    if shape == "copies":
        points[:500] = points[0]
    elif shape == "far off":
        points[::2] += 2**20
    elif shape == "outlier":
        points[0] *= 1e9
    in_order = np.argsort(cdist(points[400:], points[:700]), axis=1, kind="stable")[:, :count]
    np.testing.assert_array_equal(OrderedIndex(points[:700]).nearest(points[400:], count), in_order)


def test_an_older_saved_vote_settles_ties_as_it_did():
    levels = np.random.default_rng(0).integers(15, size=(300, 2))
    known, new = np.split(np.eye(15)[levels].reshape(300, -1), [100])
    saved = {"points": known.tolist(), "classes": list(range(100)), "neighbours": 1}
    older = read_neighbours(Section(saved), 30, 100)
    newer = read_neighbours(Section(saved | {"ties_in_order": True}), 30, 100)
    by_tree = PointIndex(known).at_ranks(new, range(1, 2))[0][:, 0]
    np.testing.assert_array_equal(winners(older.predict(new)), by_tree)
    np.testing.assert_array_equal(winners(newer.predict(new)), cdist(new, known).argmin(axis=1))


def test_errors_and_cancelling_get_through_the_threads_that_predict():
    points, labels = overlapping(100_000, 2, 2)
    recogniser = core.gmdh(points[:60], labels[:60]).recogniser

    def failing(rows):
        if rows[0] > 0:
            raise MemoryError
        return points[rows]

    def cancel(fraction):
        if fraction > 0:
            raise Cancelled

    with pytest.raises(MemoryError):
        recogniser.answer(len(points), failing, Progress())
    with pytest.raises(Cancelled):
        recogniser.answer(len(points), points.__getitem__, Progress(cancel))


def test_only_a_vote_that_decides_nowhere_is_thinned():
    members = ["centre", "neighbours"]
    idle = fit_rule("collective", *overlapping(2500), MEMBERS=members)
    assert not idle.weights[:, 1].any()
    assert len(idle.members[1].points) == 1000
    deciding = fit_rule("collective", *patchwork(2500), MEMBERS=members)
    assert deciding.weights[:, 1].any()
    assert len(deciding.members[1].points) == 2500


def test_sharing_the_folds_does_not_flatter_a_collective():
    # The hardest case: a row and its neighbour vouch for each other, though classes are tossed.
    claimed = []
    for seed in range(20):
        random = np.random.default_rng(seed)
        points, labels = random.random((400, 2)), random.integers(2, size=400)
        claimed.append(core.collective(points, labels, members=["centre", "neighbours"]).accuracy)
    assert np.mean(claimed) == pytest.approx(0.5, abs=0.02)


def test_a_collective_on_one_scored_fold_is_judged_on_others():
    points, labels = patchwork(11_000)
    members = ["centre", "neighbours"]
    fitted = core.collective(points[:10_000], labels[:10_000], members=members)
    true = np.mean(fitted.predict(points[10_000:]) == labels[10_000:])
    assert fitted.recogniser.rule.neighbourhood > 0
    assert fitted.accuracy == pytest.approx(true, abs=0.025)


@pytest.mark.parametrize("seed", range(4))
def test_of_a_wide_category_the_best_level_is_cut(seed):
    random = np.random.default_rng(seed)
    levels = random.integers(60, size=900)
    points = np.column_stack((random.random(900), np.eye(60)[levels]))
    own = random.random(900) < np.where(np.isin(levels, [7, 30, 41]), 0.9, 0.2)
    test, _ = best_property(points, own, ["threshold"], 1.0)
    informations = [mutual_info_score(own, levels == level) for level in range(60)]
    assert test.axes.tolist() == [1 + np.argmax(informations)]
    assert (test.bound, test.above) == (0.5, True)


def test_hours_of_search_for_clauses_are_refused():
    rows = np.arange(20_000)
    examples = Examples(np.broadcast_to(0.0, (20_000, 600)), rows % 1000, 1000, rows)
    with pytest.raises(TaxonomyError, match="would take hours"):
        simplification.fit(examples, Progress(), kinds=["threshold"], max_clauses=None)
    assert taking_part(list(MEMBERS), examples, Progress()) == ["potential", "centre", "neighbours"]


def test_a_potential_tunes_itself_among_many_classes():
    random = np.random.default_rng(0)
    centres, labels = random.normal(0, 2, (80, 6)), np.arange(2800) % 80
    points = centres[labels] + random.normal(size=(2800, 6))
    rule = fit_rule("potential", points[:800], labels[:800])
    best_possible = np.mean(cdist(points[800:], centres).argmin(axis=1) == labels[800:])
    assert np.mean(winners(rule.predict(points[800:])) == labels[800:]) > best_possible - 0.1


def test_an_erratic_member_does_not_lead_for_want_of_a_clear_defeat():
    rows = np.arange(30)
    steady, erratic, best = rows < 16, rows >= 15, rows < 20
    right = np.column_stack((steady, erratic, best))
    size, competence = local_competence(np.zeros((30, 1)), rows, right, Progress())
    assert (size, winners(competence).tolist()) == (0, [2])
