"""KRAB, through Processing."""

import numpy as np
import pytest
from krab_cases import blobs
from samples import NINE_POINTS, groups, same_partition
from scipy.spatial.distance import cdist
from support import layer, run

CHAIN = [(x, 0) for x in (0, 1, 2, 3, 6, 10, 14, 18)]


@pytest.mark.parametrize(
    ("clusters", "balance", "classes", "value"),
    [
        (2, True, "123678 / 459", 1.458697),
        (3, True, "12378 / 459 / 6", 0.740253),
        (4, True, "1678 / 23 / 4 / 59", 0.584149),
        (2, False, "123678 / 459", 1.576480),
        (3, False, "123678 / 4 / 59", 1.494074),
        (4, False, "12378 / 4 / 59 / 6", 1.430761),
    ],
)
def test_nine_points(clusters, balance, classes, value):
    result = run("krab", layer(NINE_POINTS), CLUSTERS=clusters, FUNCTIONAL=1, BALANCE=balance)
    assert groups(result.classes) == classes
    assert result["CRITERION"] == pytest.approx(value, abs=5e-7)


@pytest.mark.parametrize("functional", [0, 1])
@pytest.mark.parametrize(
    "asked", [{"CLUSTERS": 2}, {"CLUSTERS": 2, "BALANCE": False}, {"JUMP": 0.5}]
)
def test_the_chain_is_cut_at_its_density_jump(functional, asked):
    result = run("krab", layer(CHAIN), FUNCTIONAL=functional, **asked)
    assert groups(result.classes) == "1234 / 5678"


def test_ready_made_distances_give_the_classes_of_their_points():
    points = blobs([12, 12, 12], apart=4)[0]
    start, end = np.triu_indices(36, 1)
    table = layer(a=start, b=end, minutes=cdist(points, points)[start, end])
    source = layer(points, id=np.arange(36))
    ready = {"DISTANCES": table, "FROM_FIELD": "a", "TO_FIELD": "b", "DISTANCE_FIELD": "minutes"}
    for tool in ("krab", "mst"):
        by_table = run(tool, source, CLUSTERS=3, ID_FIELD="id", TREE="TEMPORARY_OUTPUT", **ready)
        assert same_partition(by_table.classes, run(tool, source, CLUSTERS=3).classes)
        assert by_table["TREE"].featureCount() == 35


@pytest.mark.parametrize("tool", ["krab", "mst"])
def test_the_count_of_clear_groups_is_chosen(tool):
    points, labels = blobs([80] * 6, apart=15)
    assert same_partition(run(tool, layer(points), CLUSTERS=0).classes, labels)
