"""The nearest-neighbour and two-threshold methods, through Processing."""

import re

import numpy as np
import pytest
from plain_sequential import plain_two_threshold
from qgis.core import QgsProcessingException
from samples import same_partition
from support import column, coordinates, layer, run
from thresholds_cases import sample

from geotaxonomy.core.space.space import Space


def three_groups():
    truth = np.repeat([0, 1, 2], [30, 20, 10])
    noise = np.random.default_rng(0).normal(0, 1, (60, 2))
    return np.array([[0, 0], [100, 0], [50, 90]])[truth] + noise, truth


def logged_distance(result):
    return float(re.search(r"(?:chose|raised to) (\d+(?:\.\d+)?)", result.text)[1])


def test_nearest_joins_only_below_the_distance():
    pair = layer([(0, 0), (3, 4)])
    assert run("nearest", pair, MAX_DISTANCE=5)["NUM_CLUSTERS"] == 2
    assert run("nearest", pair, MAX_DISTANCE=5.001)["NUM_CLUSTERS"] == 1


def test_the_limit_raises_the_distance_no_more_than_it_must():
    points = layer(sample("uniform", 200)[0])
    limited = run("nearest", points, MAX_DISTANCE=0.5, CLUSTER_LIMIT=7)
    raised = logged_distance(limited)
    assert limited["NUM_CLUSTERS"] == 7
    assert "raised" in limited.warnings
    assert run("nearest", points, MAX_DISTANCE=raised).classes == limited.classes
    assert run("nearest", points, MAX_DISTANCE=raised * 0.99999)["NUM_CLUSTERS"] == 8
    assert run("nearest", points, CLUSTER_LIMIT=7).classes == limited.classes
    loose = run("nearest", points, MAX_DISTANCE=100, CLUSTER_LIMIT=7)
    assert loose["NUM_CLUSTERS"] == 1
    assert "raised" not in loose.warnings


@pytest.mark.parametrize(
    ("tool", "name"), [("nearest", "MAX_DISTANCE"), ("twothreshold", "JOIN_DISTANCE")]
)
def test_an_empty_distance_comes_from_the_data_and_is_logged(tool, name):
    points, truth = three_groups()
    result = run(tool, layer(points))
    assert same_partition(result.classes, truth)
    assert run(tool, layer(points), **{name: logged_distance(result)}).classes == result.classes


def test_restarts_keep_the_least_sum_of_squares():
    points, random = sample("uniform", 200)[0], np.random.default_rng(4)
    runs = [
        plain_two_threshold(Space.of(points), random.permutation(200), 2, 9, 4) for _ in range(6)
    ]
    labels, error = min(runs, key=lambda found: found[1])
    given = {"JOIN_DISTANCE": 9, "MERGE_DISTANCE": 4, "RESTARTS": 6, "SEED": 4}
    result = run("twothreshold", layer(points), START_CLUSTERS=2, **given)
    assert same_partition(result.classes, labels)
    assert result["CRITERION"] == pytest.approx(error)


def test_merging_must_be_below_joining():
    with pytest.raises(QgsProcessingException, match="must be below the joining"):
        run("twothreshold", layer([(0, 0), (1, 1)]), JOIN_DISTANCE=2, MERGE_DISTANCE=2)


@pytest.mark.parametrize(
    ("tool", "name"), [("nearest", "MAX_DISTANCE"), ("twothreshold", "JOIN_DISTANCE")]
)
def test_distances_are_metres_across_the_antimeridian(tool, name):
    towns = layer([(179.9, -17), (-179.9, -17), (10, 50)], "EPSG:4326")  # 21.3 km apart
    one_start = {"START_CLUSTERS": 1} if tool == "twothreshold" else {}
    result = run(tool, towns, **{name: 21_500}, **one_start)
    assert result.classes == [1, 1, 2]
    assert abs(coordinates(result["CENTROIDS"])[0, 0]) == pytest.approx(180)
    assert column(result["OUTPUT"], "CLASS_DIST")[0] == pytest.approx(10_650, rel=0.005)
    assert run(tool, towns, **{name: 21_100}, **one_start)["NUM_CLUSTERS"] == 3
