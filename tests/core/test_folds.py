"""The recognisers' folds: the accuracy that they claim is the one that they have on new places."""

import numpy as np
import pytest
from recognition_sets import overlapping, public_set
from survey_layouts import (
    LAYOUTS,
    OTHER_LAYOUTS,
    claimed_and_true,
    coin_tosses,
    few_parcels,
    lines,
    parcels,
)

from geotaxonomy import core
from geotaxonomy.core.errors import TaxonomyError
from geotaxonomy.core.learning.layout import sample_of_new
from geotaxonomy.core.learning.scoring import Scoring

NO_MAP = {"locations": None, "new_locations": None}
NOTHING_TO_PREDICT = {"new_points": None, "new_locations": None}
FIELDS_ALONE = NO_MAP | NOTHING_TO_PREDICT


def memoriser(points, targets, **keywords):
    """The quickest rule that a neighbour can vouch for."""
    return core.collective(points, targets, members=["neighbours"], **keywords)


def mean_figures(surveys, **keywords):
    figures = [
        claimed_and_true("collective", known, new, members=["neighbours"], **keywords)
        for known, new in surveys
    ]
    return np.mean(figures, axis=0)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_accuracy_and_confidence_hold_on_new_places(layout):
    claimed, confidence, true = mean_figures(map(LAYOUTS[layout], range(5)))
    assert claimed == pytest.approx(true, abs=0.06)
    assert confidence == pytest.approx(true, abs=0.08)


@pytest.mark.parametrize("withheld", [FIELDS_ALONE, NO_MAP, {"new_points": None}])
def test_parcels_are_found_from_whatever_is_given(withheld):
    claimed, _, true = mean_figures(
        (parcels(seed, each=8, noise=0.3) for seed in range(4)), **withheld
    )
    assert claimed == pytest.approx(true, abs=0.06)


@pytest.mark.parametrize("layout", OTHER_LAYOUTS)
def test_other_layouts_get_about_their_true_accuracy(layout):
    claimed, _, true = mean_figures(map(OTHER_LAYOUTS[layout], range(4)))
    assert claimed == pytest.approx(true, abs=0.12)  # four surveys of so few blocks vary this much


@pytest.mark.parametrize("layout", [few_parcels, lines])
@pytest.mark.parametrize("withheld", [FIELDS_ALONE, NOTHING_TO_PREDICT])
def test_few_parcels_and_lines_are_found_with_nothing_to_predict(layout, withheld):
    claimed, _, true = mean_figures(map(layout, range(4)), **withheld)
    assert true - 0.15 < claimed < true + 0.08


@pytest.mark.parametrize("withheld", [{}, NOTHING_TO_PREDICT, NO_MAP])
def test_one_parcel_a_class_gives_no_accuracy_and_little_confidence(withheld):
    for known, new in (few_parcels(seed, count=3) for seed in range(2)):
        claimed, confidence, _ = claimed_and_true("potential", known, new, **withheld)
        assert claimed is None
        assert 1 / 3 < confidence < 0.55


@pytest.mark.parametrize("shift", [0, 1e5])
def test_a_region_for_each_class_keeps_its_accuracy_if_the_new_features_are_alike(shift):
    points, labels = public_set("iris")
    places = 5000 * labels[:, None] + np.random.default_rng(0).normal(0, 300, (150, 2))
    new = {"new_points": points[1::2], "new_locations": places[1::2] + shift}
    assert memoriser(points[::2], labels[::2], locations=places[::2], **new).accuracy > 0.88


@pytest.mark.parametrize("spread", [0.4, 0.15])
def test_well_chosen_examples_of_distinct_classes_keep_their_accuracy(spread):
    for seed in range(3):
        random = np.random.default_rng(seed)
        classes = np.arange(360) % 3
        centres = 7 * np.eye(4)[classes]
        known = centres[:60] + random.normal(0, spread, (60, 4))
        new = centres[60:] + random.normal(size=(300, 4))
        fitted = memoriser(known, classes[:60], new_points=new)
        assert fitted.accuracy == pytest.approx(
            np.mean(fitted.predict(new) == classes[60:]), abs=0.03
        )


def test_kinds_that_mingle_on_the_map_are_not_taken_for_parcels():
    known, _ = few_parcels(0)
    places = np.random.default_rng(0).permutation(known.places)
    assert memoriser(known.points, known.targets, locations=places).accuracy > 0.95


@pytest.mark.parametrize("withheld", [{}, FIELDS_ALONE, NOTHING_TO_PREDICT])
def test_a_few_parcels_are_held_out_whole_for_numbers(withheld):
    known, new = few_parcels(0, count=6)
    numbers = np.random.default_rng(0).normal(size=6)[known.sites]
    given = {"locations": known.places, "new_points": new.points, "new_locations": new.places}
    assert (
        core.gmdh(known.points, numbers, task="number", **given | withheld).rmse
        > 0.9 * numbers.std()
    )


def test_simplification_does_not_learn_parcels_by_heart():
    gains = []
    for known, new in (parcels(seed, each=6) for seed in range(4)):
        by_parcel, by_row = (
            core.simplification(known.points, known.targets, validation=how)
            for how in ("matched", "random")
        )
        assert len(by_parcel.recogniser.rule.clauses) < len(by_row.recogniser.rule.clauses)
        right = [fitted.predict(new.points) == new.targets for fitted in (by_parcel, by_row)]
        gains.append(right[0].mean() - right[1].mean())
    assert np.mean(gains) > 0


def test_random_folds_flatter_and_given_blocks_do_not():
    known, _ = parcels(0)
    assert memoriser(known.points, known.targets, validation="random").accuracy > 0.95
    blocks = [f"parcel {site}" for site in known.sites]
    assert memoriser(known.points, known.targets, validation="random", blocks=blocks).accuracy < 0.8


def test_tuning_on_blocks_gives_a_better_rule():
    surveys = [parcels(seed, count=40, each=6) for seed in range(2)]
    matched, random = (
        np.mean([claimed_and_true("potential", *s, validation=how)[2] for s in surveys])
        for how in ("matched", "random")
    )
    assert matched > random + 0.03


@pytest.mark.parametrize(
    "repeats",
    [
        {},
        {"levels": 4},
        {"levels": 6, "each": 2},
        {"jitter": 1.0},
        {"jitter": 8.0},
        {"jitter": 0.5, "sites": 2500, "each": 2},
        {"sites": 25, "each": 40},
    ],
    ids=str,
)
def test_coin_tosses_score_near_chance_however_the_rows_repeat(repeats):
    scores = [memoriser(*coin_tosses(seed, **repeats)).accuracy for seed in range(2)]
    assert np.mean(scores) < 0.62


@pytest.mark.parametrize("levels", [3, 7])
def test_rows_that_are_equal_by_chance_may_vouch(levels):
    random = np.random.default_rng(0)
    cells = random.integers(levels, size=(1000, 2))
    classes = random.integers(2, size=(levels, levels))[cells[:, 0], cells[:, 1]]
    assert memoriser(cells, classes).accuracy > 0.98


def test_tight_classes_are_not_taken_for_parcels():
    random = np.random.default_rng(0)
    classes = np.arange(30).repeat(10)
    points = random.normal(size=(30, 2))[classes] + random.normal(0, 1e-3, (300, 2))
    assert memoriser(points, classes).accuracy == 1
    new = points + random.normal(0, 3e-4, points.shape)
    among = {"new_points": new, "new_locations": new}
    assert memoriser(points, classes, locations=points, **among).accuracy == 1


def test_scattered_rows_keep_their_random_folds():
    points, labels = overlapping(900, 4, 3)
    places = np.random.default_rng(0).random((900, 2))
    around = {"locations": places[:400], "new_points": points[400:], "new_locations": places[400:]}
    matched = memoriser(points[:400], labels[:400], **around)
    assert matched.accuracy == memoriser(points[:400], labels[:400], validation="random").accuracy


def test_the_order_of_neither_layer_matters():
    known, new = LAYOUTS["clumps"](0)
    first = claimed_and_true("collective", known, new, members=["neighbours"])
    for features in (known, new):
        order = np.random.default_rng(1).permutation(len(features.points))
        for name in ("places", "points", "targets"):
            setattr(features, name, getattr(features, name)[order])
    second = claimed_and_true("collective", known, new, members=["neighbours"])
    assert second == pytest.approx(first, abs=1e-12)


def test_numbers_are_validated_on_blocks_too():
    known, _ = parcels(0, count=20, each=15, noise=0.02)
    numbers = np.random.default_rng(0).normal(size=20)[known.sites]
    fitted = core.gmdh(known.points, numbers, task="number")
    assert fitted.rmse > 0.9 * numbers.std()
    assert fitted.interval[0] < fitted.rmse < fitted.interval[1]
    assert core.gmdh(known.points, numbers, task="number", validation="random").rmse < 0.6


@pytest.mark.parametrize("each", [1, 20])
def test_the_interval_covers_the_truth_whatever_the_size_of_a_block(each):
    random = np.random.default_rng(0)
    blocks = np.arange(40).repeat(each)
    covered = []
    for _ in range(400):
        right = random.random(len(blocks)) < random.beta(0.7, 0.3, 40)[blocks]
        low, high = Scoring(np.ones_like(right), right, blocks, []).interval
        covered.append(low < 0.7 < high)
    assert 0.92 < np.mean(covered) < 0.99


def test_known_rows_do_not_count_among_those_to_be_predicted():
    new = np.append(np.arange(30), 0)
    assert sorted(new[sample_of_new([new], [np.arange(20)])]) == [0, *range(20, 30)]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"blocks": [1, 2]}, "one value for each point"),
        ({"blocks": ["a"] * 40}, "in one block"),
        ({"locations": [[0, 0]]}, "one row for each point"),
        ({"new_points": [[0]]}, "as many columns"),
        ({"new_locations": [[0, 0]]}, "needs locations"),
    ],
)
def test_the_arrays_of_the_folds_are_checked(keywords, message):
    with pytest.raises(TaxonomyError, match=message):
        memoriser(*overlapping(40), **keywords)
