"""Classes with size limits, through Processing."""

import numpy as np
import pytest
from qgis.core import QgsProcessingException
from samples import same_partition
from support import column, coordinates, layer, run


@pytest.fixture
def hundred(short_search):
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
    assert column(result["CENTROIDS"], "LOAD") == pytest.approx(totals)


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


def test_limits_hold_in_each_group_and_across_the_antimeridian(short_search):
    places = [(179.9, -17), (-179.9, -17), (10, 50), (10.1, 50)] * 2
    towns = layer(places, "EPSG:4326", year=[1] * 4 + [2] * 4)
    result = run("balanced", towns, MAX_SIZE=2, GROUP_FIELD="year")
    assert same_partition(result.classes, "aabbccdd")
    assert np.abs(coordinates(result["CENTROIDS"])[:, 0]).max() == pytest.approx(180)
