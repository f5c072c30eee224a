"""The hierarchical tool and its table of merges, through Processing."""

import itertools

import numpy as np
import pytest
from qgis.core import QgsProcessingException
from samples import GUERRY_FIELDS, groups, guerry, same_partition
from scipy.cluster import hierarchy
from support import column, layer, opened, run

WARD, SINGLE, COMPLETE, AVERAGE, WEIGHTED, CENTROID, MEDIAN, FLEXIBLE = range(8)
FIVE_OBJECTS = [0.227, 0.250, 0.422, 0.897, 0.492, 0.387, 0.917, 0.356, 1.000, 0.773]
DEGREE = 111_319.5  # metres along the equator


def cluster(source, **given):
    return run("hierarchical", source, **{"MERGES": "TEMPORARY_OUTPUT", **given})


def heights(result):
    return column(result["MERGES"], "HEIGHT")


def rows(result, *names):
    return list(zip(*(column(result["MERGES"], name) for name in names), strict=True))


def five_objects(**given):
    first, second = zip(*itertools.combinations(range(1, 6), 2), strict=True)
    table = layer(InputID=first, TargetID=second, Distance=FIVE_OBJECTS)
    return cluster(layer(key=range(1, 6)), ID_FIELD="key", DISTANCES=table, **given)


@pytest.mark.parametrize(
    ("linkage", "expected"),
    [
        (FLEXIBLE, [0.227, 0.356, 0.445921875, 1.19859765625]),
        (SINGLE, [0.227, 0.250, 0.356, 0.773]),
        (COMPLETE, [0.227, 0.356, 0.492, 1.0]),
    ],
)
def test_five_objects(linkage, expected):
    result = five_objects(LINKAGE=linkage, CLUSTERS=2)
    assert heights(result) == pytest.approx(expected, abs=1e-12)
    assert groups(result.classes) == "1234 / 5"


def test_the_table_of_merges():
    result = five_objects(LINKAGE=FLEXIBLE, CLUSTERS=3)
    names = ["STEP", "LEFT_ID", "LEFT_STEP", "RIGHT_ID", "RIGHT_STEP", "SIZE", "CLASSES", "CUT"]
    assert rows(result, *names, "CLASS_ID") == [
        (1, 1, None, 2, None, 2, 4, False, result.classes[0]),
        (2, 3, None, 4, None, 2, 3, False, result.classes[2]),
        (3, None, 1, None, 2, 4, 2, True, None),
        (4, 5, None, None, 3, 5, 1, True, None),
    ]


def test_ward_on_ready_made_distances_says_what_it_assumes():
    result = five_objects(CLUSTERS=2)
    assert heights(result) == pytest.approx(hierarchy.linkage(FIVE_OBJECTS, "ward")[:, 2])
    assert "straight lines" in result.text


@pytest.mark.parametrize(
    ("linkage", "share"),
    [(WARD, 0.482044), (COMPLETE, 0.423101), (AVERAGE, 0.296838), (SINGLE, 0.214771)],
)
def test_guerry(linkage, share):
    result = cluster(guerry(), FIELDS=GUERRY_FIELDS, LINKAGE=linkage)
    assert round(result["EXPLAINED"], 6) == share


def test_merges_of_groups_with_duplicates_and_unusable_rows(tmp_path):
    source = layer(
        [(0, 0), (50, 0), None, (0, 0), (3, 0), (51, 0), (9, 9), (55, 0)],
        code=["01", "02", "03", "04", "05", "06", "07", "08"],
        size=["a", "b", "a", "a", "a", "b", "c", "b"],
    )
    given = {"ID_FIELD": "code", "GROUP_FIELD": "size", "MERGES": tmp_path / "merges.gpkg"}
    result = cluster(source, LINKAGE=COMPLETE, CLUSTERS=2, **given)
    found = rows(result, "size_2", "STEP", "RIGHT_STEP", "HEIGHT", "SIZE", "CLASSES", "CUT")
    assert found == [
        ("a", 1, None, 0, 2, 2, False),
        ("a", 2, 1, 3, 3, 1, True),
        ("b", 3, None, 1, 2, 2, False),
        ("b", 4, 3, 5, 3, 1, True),
    ]
    named = rows(result, "LEFT_ID", "RIGHT_ID")
    assert named == [("01", "04"), ("05", None), ("02", "06"), ("08", None)]


def test_one_feature_has_no_merges():
    result = cluster(layer([(1, 2)]), CLUSTERS=1)
    assert (result.classes, opened(result["MERGES"]).featureCount()) == ([1], 0)


@pytest.mark.parametrize("linkage", [CENTROID, MEDIAN])
def test_an_inversion_does_not_change_the_count(linkage):
    triangle = layer([(0, 0), (1, 0), (0.5, 0.9)])
    result = cluster(triangle, LINKAGE=linkage, CLUSTERS=2)
    assert heights(result) == pytest.approx([1, 0.9])
    assert groups(result.classes) == "12 / 3"
    assert cluster(triangle, LINKAGE=linkage, MAX_DISTANCE=0.95)["NUM_CLUSTERS"] == 3


@pytest.mark.parametrize(
    ("linkage", "degrees"),
    [
        (SINGLE, 80),
        (COMPLETE, 120),
        (AVERAGE, 100),
        (WEIGHTED, 100),
        (CENTROID, 100),
        (MEDIAN, 100),
    ],
)
def test_heights_are_metres_on_the_ground(linkage, degrees):
    source = layer([(160, 0), (-160, 0), (-80, 0)], "EPSG:4326")
    expected = [40 * DEGREE, degrees * DEGREE]
    assert heights(cluster(source, LINKAGE=linkage, CLUSTERS=1)) == pytest.approx(expected, 0.002)


@pytest.mark.parametrize("linkage", range(8))
def test_max_distance_agrees_with_the_heights_shown_on_the_globe(linkage):
    places = np.random.default_rng(1).uniform((-180, -70), (180, 70), (60, 2))
    source = layer(places, "EPSG:4326")
    shown = np.maximum.accumulate(heights(cluster(source, LINKAGE=linkage)))
    for height in (shown[-2], shown[-2] * 0.999999):
        result = cluster(source, LINKAGE=linkage, MAX_DISTANCE=float(height))
        assert result["NUM_CLUSTERS"] == 1 + np.count_nonzero(shown > height)


@pytest.mark.parametrize("linkage", range(8))
def test_choosing_the_count(linkage):
    truth = np.arange(120) % 4
    corners = np.array([(0, 0), (30, 0), (0, 30), (30, 30)])
    source = layer(corners[truth] + np.random.default_rng(2).normal(size=(120, 2)))
    assert same_partition(cluster(source, LINKAGE=linkage, CLUSTERS=0).classes, truth)


@pytest.mark.parametrize("linkage", [WARD, CENTROID, MEDIAN])
def test_linkages_of_means_refuse_other_metrics(linkage):
    with pytest.raises(QgsProcessingException, match=r"built on means.*such as average"):
        cluster(layer([(0, 0), (1, 1)]), LINKAGE=linkage, METRIC=2)


@pytest.mark.parametrize("beta", [1, -1.5])
def test_beta_out_of_range(beta):
    with pytest.raises(QgsProcessingException, match="BETA"):
        cluster(layer([(0, 0), (1, 1)]), LINKAGE=FLEXIBLE, BETA=beta)
