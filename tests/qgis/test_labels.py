"""The words that describe each class."""

import numpy as np
import pytest
from qgis.PyQt.QtCore import QDate
from support import column, layer, run


def labels(source, **parameters):
    done = run("evaluate", source, CLASS_FIELD="class", REPORT=None, **parameters)
    return column(done["CENTROIDS"], "LABEL")


def classed(classes, shapes=None, crs=None, **columns):
    return layer(shapes, crs, **{"class": classes}, **columns)


def test_the_strongest_traits_come_first_and_idle_fields_stay_out():
    source = classed(
        [1, 1, 2, 2, 3, 3],
        noise=[1, 2] * 3,
        **{"rural share": [10, 40, 40, 60, 60, 90], "income": [90, 91, 50, 51, 10, 11]},
    )
    assert labels(source, FIELDS=["noise", "rural share", "income"]) == [
        "high income, low rural share",
        "near average",
        "low income, high rural share",
    ]


def test_a_giant_class_is_average_beside_an_outlier():
    source = classed([1] * 99 + [2], value=[*np.linspace(0, 1, 99).tolist(), 50.0])
    assert labels(source, FIELDS=["value"]) == ["near average", "very high value"]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["wood"] * 3 + ["field", "field", "wood"], ["use wood", "use mostly field"]),
        ([True] * 3 + [False] * 3, ["use", "not use"]),
        (
            [QDate(year, 1, 1) for year in (1990, 1991, 1992, 2020, 2021, 2022)],
            ["early use", "late use"],
        ),
        ([1e308, 1.1e308, 1.2e308, -1e308, -1.1e308, -1.2e308], ["high use", "low use"]),
    ],
)
def test_each_kind_of_field_has_its_own_words(values, expected):
    assert labels(classed([1, 1, 1, 2, 2, 2], use=values), FIELDS=["use"]) == expected


def test_classes_with_the_same_words_get_figures():
    source = classed([1, 2, 3, 4], price=[1000.0, 1002.0, 5000.0, 5300.0])
    assert labels(source, FIELDS=["price"]) == [
        "low price (price ≈ 1000)",
        "low price (price ≈ 1002)",
        "high price (price ≈ 5000)",
        "high price (price ≈ 5300)",
    ]


@pytest.mark.parametrize(
    ("crs", "middle", "step"),
    [(None, (0, 0), 1), ("EPSG:32633", (5e5, 5e6), 1000), ("EPSG:4326", (180, -17), 1)],
)
def test_locations_get_compass_words(crs, middle, step):
    spots = np.array([(0, 0), (0, 1), (1, 1), (1, 0), (0, -1), (-1, -1), (-1, 0)]) * step + middle
    if crs == "EPSG:4326":
        spots[:, 0] = (spots[:, 0] + 180) % 360 - 180
    expected = ["centre", "north", "north-east", "east", "south", "south-west", "west"]
    assert labels(classed(range(7), spots, crs)) == expected


def test_a_ring_is_not_called_the_centre():
    angles = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    ring = np.column_stack((np.cos(angles), np.sin(angles)))
    source = classed([1] * 12 + [2] * 12, np.vstack((ring, 10 * ring)))
    assert labels(source) == ["centre", "widespread"]


def test_classes_with_one_centre_differ_in_radius():
    source = classed([1, 1, 2, 2], value=[-1.0, 1.0, -3.0, 3.0])
    expected = ["near average (radius 1)", "near average (radius 3)"]
    assert labels(source, FIELDS=["value"], SCALING=3) == expected


def test_a_worldwide_layer_gets_coordinates():
    source = classed([1, 2, 3], [(-100, 40), (20, 50), (140, -30)], "EPSG:4326")
    assert labels(source) == ["around 40°N 100°W", "around 50°N 20°E", "around 30°S 140°E"]


def test_groups_lead_the_label_and_have_their_own_compass():
    spots = [(0, 0), (10, 0), (100, 0), (100, 10), (500, 500)]
    done = run("kmeans", layer(spots, zone=list("aabbc")), CLUSTERS=2, GROUP_FIELD="zone")
    expected = ["a: east", "a: west", "b: north", "b: south", "c"]
    assert sorted(column(done["CENTROIDS"], "LABEL")) == expected


@pytest.mark.parametrize("fields", [[], ["a"], ["a", "b", "use"]])
def test_many_classes_all_differ_in_any_row_order(fields):
    random = np.random.default_rng(0)
    spots, values = random.uniform(0, 9, (900, 2)), random.normal(size=(2, 900))
    kinds, found = random.choice(list("xyz"), 900), []
    for rows in (np.arange(900), random.permutation(900)):
        columns = {"a": values[0, rows], "b": values[1, rows], "use": kinds[rows]}
        found.append(labels(classed(rows // 3, spots[rows], "EPSG:4326", **columns), FIELDS=fields))
    assert found[0] == found[1]
    assert len(set(found[0])) == 300
    assert max(map(len, found[0])) < 100
