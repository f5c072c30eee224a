"""The recognisers on arrays: their arithmetic against plain loops, and their accuracy."""

import numpy as np
import pytest
from recognition_sets import fit_rule, five_fold, ours, overlapping, patchwork, peer, public_set
from scipy.spatial.distance import cdist
from sklearn.datasets import make_friedman1
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from geotaxonomy import core
from geotaxonomy.core.errors import TaxonomyError
from geotaxonomy.core.learning.examples import winners
from geotaxonomy.core.learning.recogniser import TrainingSet, learn
from geotaxonomy.core.methods import all_tools
from geotaxonomy.core.methods.collective.spec import MEMBERS
from geotaxonomy.core.methods.gmdh.quadratics import Moments, solve, squared_errors
from geotaxonomy.core.methods.potential.charges import Potentials, train
from geotaxonomy.core.progress import Progress

TOOLS = ("potential", "simplification", "gmdh", "collective")
KERNELS = {"gaussian": lambda s: np.exp(-s), "cauchy": lambda s: 1 / (1 + s)}


def slow_training(potentials, wanted, damping, passes):
    charges = np.zeros_like(wanted)
    for _ in range(passes):
        history = []
        for row, y in enumerate(wanted):
            f, signs = potentials[row] @ charges, 2 * y - 1
            charges[row] += (y - f) / damping if damping else signs * (signs * f <= 1e-9)
            history.append(charges.copy())
        yield np.mean(history, axis=0)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("damping", [None, 0.8, 2.0])
def test_training_in_blocks_equals_training_row_by_row(kernel, damping):
    points, labels = overlapping(450, 3, 3)
    points, wanted = points.round() + 5e6, np.eye(3)[labels]  # many duplicates, far from zero
    fast = train(Potentials(points, kernel, 0.7), points, wanted, damping, 3, Progress())
    table = KERNELS[kernel](0.7 * cdist(points, points, "sqeuclidean"))
    for found, expected in zip(fast, slow_training(table, wanted, damping, 3), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("kernel", KERNELS)
def test_plain_rule_sums_the_potentials_of_each_class(kernel):
    points, labels = overlapping(1500, 3, 3)
    known, new = points[:900].round(1), points[900:]
    rule = fit_rule("potential", known, labels[:900], KERNEL=kernel, LEARNING="sum", ALPHA=2.0)
    sums = KERNELS[kernel](2 * cdist(new, known, "sqeuclidean")) @ np.eye(3)[labels[:900]]
    np.testing.assert_allclose(rule.predict(new), sums / sums.sum(axis=1)[:, None], atol=1e-5)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("learning", ["sum", "errors", "residuals"])
def test_every_potential_rule_tunes_itself(kernel, learning):
    assert five_fold(ours("potential", KERNEL=kernel, LEARNING=learning), *public_set("wine")) > 94


def test_beyond_every_potential_the_nearest_example_decides():
    points = np.arange(40.0)[:, None]
    fitted = core.potential(points, np.where(points[:, 0] < 20, "west", "east"))
    assert fitted.predict([[-1e6], [1e6]]).tolist() == ["west", "east"]


def test_all_pairs_at_once_equal_least_squares_pair_by_pair():
    random = np.random.default_rng(0)
    inputs, target = random.normal(size=(4, 60)), random.normal(size=60)
    moments = Moments.of(inputs, target, *np.triu_indices(4, 1))
    found = solve(moments, *np.ones((3, 6), dtype=bool))
    for pair, (u, v) in enumerate(inputs[np.transpose(np.triu_indices(4, 1))]):
        terms = np.column_stack((u**0, u, v, u * v, u * u, v * v))
        expected, squares, *_ = np.linalg.lstsq(terms, target, rcond=None)
        np.testing.assert_allclose(found[pair], expected, atol=1e-8)
        assert squared_errors(moments, found)[pair] == pytest.approx(squares[0] / 60)


@pytest.mark.parametrize(
    ("tool", "model", "allowance"),
    [
        ("potential", SVC(), 1),
        ("simplification", DecisionTreeClassifier(random_state=0), 0),
        ("gmdh", LogisticRegression(max_iter=1000), 3),
    ],
)
def test_accuracy_beside_the_peer(tool, model, allowance):
    sets = [public_set(name) for name in ("iris", "wine", "breast_cancer")]
    gaps = [five_fold(ours(tool), *data) - five_fold(peer(model), *data) for data in sets]
    assert np.mean(gaps) >= -allowance


def test_collective_beats_every_member_where_regions_differ():
    (points, labels), (new, truth) = patchwork(1500), patchwork(3000, seed=1)
    rule = fit_rule("collective", points, labels)
    alone = [np.mean(winners(member.predict(new)) == truth) for member in rule.members]
    assert len(alone) == len(MEMBERS)
    assert np.mean(winners(rule.predict(new)) == truth) > max(alone) + 0.02
    assert len(set(rule.decide(new)[1])) > 1


def test_members_that_go_class_by_class_sit_out_among_many_small_classes():
    points, labels = overlapping(150, 3, 45)
    assert fit_rule("collective", points, labels).names == ["potential", "centre", "neighbours"]
    assert fit_rule("collective", points, labels, MEMBERS=["gmdh"]).names == ["gmdh"]


@pytest.mark.parametrize("decision", ["regions", "voting"])
def test_weights_of_a_collective_sum_to_one(decision):
    members = ["centre", "neighbours", "potential"]
    rule = fit_rule("collective", *patchwork(300), DECISION=decision, MEMBERS=members)
    np.testing.assert_allclose(rule.weights.sum(axis=1), 1)
    assert (rule.weights > 0).all() == (decision == "voting")


def test_simplification_finds_a_box_among_idle_fields_and_stray_labels():
    points = np.random.default_rng(0).random((1000, 6))
    labels = ((points[:, 1] > 0.4) & (points[:, 4] < 0.7)).astype(int)
    labels[:15] = 1 - labels[:15]
    tests = [t for c in fit_rule("simplification", points, labels).clauses for t in c.properties]
    bounds = sorted((test.axes.tolist(), round(test.bound, 1)) for test in tests)
    assert bounds == [([1], 0.4), ([4], 0.7)]


@pytest.mark.parametrize(
    ("shape", "most_tests"),
    [
        (lambda x, y: x + y > 1, 1),
        (lambda x, y: np.hypot(x - 0.5, y - 0.5) < 0.3, 3),
        (lambda x, y: (x > 0.5) ^ (y > 0.5), 8),
    ],
)
def test_simplification_draws_lines_discs_and_chessboards(shape, most_tests):
    points = np.random.default_rng(1).random((2600, 2))
    labels = shape(*points.T).astype(int)
    rule = fit_rule("simplification", points[:600], labels[:600])
    assert np.mean(winners(rule.predict(points[600:])) == labels[600:]) > 0.96
    assert sum(len(clause.properties) for clause in rule.clauses) <= most_tests + 1


def test_simplification_keeps_to_the_kinds_and_length_asked_for():
    rule = fit_rule("simplification", *overlapping(400), PROPERTIES=["threshold"], MAX_CLAUSES=2)
    assert 2 <= len(rule.clauses) <= 3
    assert {(t.size, t.centre) for c in rule.clauses for t in c.properties} == {(1, None)}


def test_gmdh_recovers_a_quadratic_and_stays_bounded():
    points = np.random.default_rng(0).uniform(-2, 2, (500, 10))
    u, v = points[:, 2], points[:, 7]
    numbers = 1 + 2 * u - v + 0.5 * u * v + 3 * u**2 - v**2
    fitted = core.gmdh(points[:200], numbers[:200], task="number")
    assert fitted.recogniser.rule.networks[0].pairs.tolist() == [[2, 7]]
    np.testing.assert_allclose(fitted.predict(points[200:]), numbers[200:], atol=1e-6)
    assert fitted.rmse < 1e-6
    assert np.abs(fitted.predict(points * 1e100)).max() < 2 * np.ptp(numbers)


def test_gmdh_beats_linear_regression_on_friedman():
    points, numbers = make_friedman1(2500, noise=1.0, random_state=0)
    training = points[:500], numbers[:500]
    gmdh, linear = (
        np.std(model.predict(points[500:]) - numbers[500:])
        for model in (core.gmdh(*training, task="number"), LinearRegression().fit(*training))
    )
    assert gmdh < 0.75 * linear


@pytest.mark.parametrize("tool", TOOLS)
def test_shuffled_targets_score_near_chance_even_with_copies(tool):
    random = np.random.default_rng(3)
    points, labels = random.normal(size=(160, 4)), np.arange(160) % 2
    fitted = getattr(core, tool)(np.tile(points, (2, 1)), np.tile(labels, 2))
    assert fitted.accuracy == pytest.approx(0.5, abs=0.12)


def test_scaling_never_sees_the_scored_rows():
    points, labels = overlapping(100, 2, 2)
    fitted_on = []

    def scale(rows):
        fitted_on.append(set(rows))
        return points.__getitem__

    training = TrainingSet(list(points.T), labels, 2, False, scale)
    values = {"SEED": 0, "SURVIVORS": 2, "MAX_LAYERS": 2}
    gmdh = all_tools()["gmdh"].method()
    trainer = gmdh.trainer(values)
    scoring = learn(trainer, gmdh.most_rows, training, points.__getitem__, 0, Progress()).scoring
    for scaled, fold in zip(fitted_on, scoring.folds, strict=True):
        assert set(fold.learnt) == scaled
        assert set(fold.held) == set(range(100)) - scaled
    assert sorted(row for fold in scoring.folds for row in fold.held) == list(range(100))


@pytest.mark.parametrize("tool", ["potential", "simplification", "gmdh"])
def test_confidence_is_the_chance_of_being_right(tool):
    points, labels = overlapping(5500, 3, 3)
    recogniser = getattr(core, tool)(points[:500], labels[:500]).recogniser
    answers = recogniser.answer(5000, points[500:].__getitem__, Progress())
    right, sure = answers.predicted == labels[500:], answers.confidence
    assert sure.mean() == pytest.approx(right.mean(), abs=0.06)
    assert right[sure >= np.median(sure)].mean() > right[sure <= np.median(sure)].mean()


def test_other_members_temper_the_confidence_of_the_one_that_decides():
    points = np.random.default_rng(0).random((2200, 2))
    labels, border = points[:, 0] > 0.5, np.abs(points[200:, 0] - 0.5)
    fitted = core.collective(points[:200], labels[:200], members=["simplification", "neighbours"])
    answers = fitted.recogniser.answer(2000, points[200:].__getitem__, Progress())
    assert set(answers.annotations["DECIDED_BY"]) == {"simplification"}
    assert answers.confidence[border < 0.01].mean() < answers.confidence[border > 0.2].min() - 0.01


def test_a_sample_of_many_known_rows_keeps_the_rare_class():
    points = np.random.default_rng(0).random((60_000, 2))
    labels = (points[:, 0] > 0.5).astype(int)
    points[:6], labels[:6] = points[:6] + 5, 2
    with pytest.warns(UserWarning, match="of the 60000 known"):
        fitted = core.simplification(points, labels)
    assert fitted.predict([[0.1, 0.5], [0.9, 0.5], [5.5, 5.5]]).tolist() == [0, 1, 2]


def test_arrays_are_checked():
    with pytest.raises(TaxonomyError, match="one value for each point"):
        core.potential([[0], [1]], [1])
    with pytest.raises(TaxonomyError, match="as many columns"):
        core.potential([[0], [1]], [1, 2]).predict([[0, 1]])
