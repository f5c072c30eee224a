"""Saving a model and applying it."""

import json

import numpy as np
import processing
import pytest
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsPointXY,
    QgsProcessingException,
    QgsProject,
)
from qgis.PyQt.QtCore import QDate
from support import column, layer, run

PAIRS = [(0, 0), (1, 0), (0, 1), (1, 1), (20, 0), (21, 0), (20, 1)]


@pytest.fixture
def model(tmp_path):
    return tmp_path / "model.json"


def apply(source, model, **parameters):
    return run("apply", source, MODEL=model, OUTPUT="TEMPORARY_OUTPUT", **parameters)


def unusual(result):
    return column(result["OUTPUT"], "UNUSUAL")


def awkward(crs):
    """Ties, duplicates, gaps, marks, categories, groups and weights."""
    random = np.random.default_rng(1)

    def draw(*values):
        return [values[at] for at in random.integers(len(values), size=150)]

    lonlat = random.integers(-6, 6, (150, 2)) + np.array((180, 60))
    lonlat[:, 0] = (lonlat[:, 0] + 180) % 360 - 180
    return layer(
        [*lonlat[:-1], None],
        crs,
        a=draw(1.5, 2.0, 3.0, 7.0, 8.0, 8.5, None),
        b=draw(*range(6)),
        use=draw("Farm", " farm", "wood", "town", "n/a"),
        code=draw("01", "1", "NA"),
        zone=draw("north", "south", "01", None),
        people=draw(0, 1, 5, 40),
    )


FIELDS = {"FIELDS": ["a", "b", "use"], "CATEGORY_FIELDS": ["code"]}
SETTINGS = [
    {},
    {"PLANAR": True},
    {"GROUP_FIELD": "zone", "WEIGHT_FIELD": "people"},
    FIELDS,
    FIELDS | {"MISSING": 1, "SCALING": 2, "FIELD_WEIGHTS": ["a", 3], "GROUP_FIELD": "zone"},
    FIELDS | {"METRIC": 1, "LOCATION_SHARE": 0.4},
]


@pytest.mark.parametrize(
    ("tool", "settings"),
    [(tool, settings) for tool in ("kmeans", "forel", "krab") for settings in SETTINGS]
    + [("krab", FIELDS | {"METRIC": metric, "POWER": 3}) for metric in (2, 3, 4, 5)]
    + [("forel", {"RADIUS": 200_000}), ("forel", {"RADIUS": 2, "PLANAR": True})]
    + [(tool, FIELDS) for tool in ("mst", "hierarchical", "fuzzy")]
    + [("nearest", {"MAX_DISTANCE": 100_000})],
)
def test_a_model_gives_its_own_input_the_same_classes(tool, settings, model):
    source = awkward("EPSG:4326")
    first = run(tool, source, MODEL=model, RESTARTS=2, **settings)
    again = apply(source, model)
    assert again.classes == first.classes
    assert again["UNCLASSIFIED"] == first["UNCLASSIFIED"]
    assert unusual(again) == [None if value is None else False for value in first.classes]
    distances = [np.array(column(r["OUTPUT"], "CLASS_DIST"), dtype=float) for r in (first, again)]
    np.testing.assert_allclose(*distances, atol=1e-6)


@pytest.mark.parametrize("tool", ["kmeans", "forel", "krab"])
@pytest.mark.parametrize(
    ("saved", "applied"), [(4326, 2263), (32618, 3857), (3857, 4326), (2263, 32618)]
)
def test_another_crs(tool, saved, applied, model):
    def towns(code):
        systems = [QgsCoordinateReferenceSystem(f"EPSG:{number}") for number in (4326, code)]
        move = QgsCoordinateTransform(*systems, QgsProject.instance()).transform
        lonlat = np.random.default_rng(0).normal((-73.9, 40.7), 0.1, (40, 2))
        return layer([tuple(move(QgsPointXY(*point))) for point in lonlat], f"EPSG:{code}")

    first = run(tool, towns(saved), CLUSTERS=4, RESTARTS=2, MODEL=model)
    again = apply(towns(applied), model)
    assert again.classes == first.classes
    assert not any(unusual(again))


def test_a_crs_on_one_side_only(model):
    run("kmeans", layer(PAIRS, "EPSG:3857"), CLUSTERS=2, MODEL=model)
    with pytest.raises(QgsProcessingException, match="has no CRS"):
        apply(layer(PAIRS), model)
    first = run("kmeans", layer(PAIRS), CLUSTERS=2, MODEL=model)
    again = apply(layer(PAIRS, "EPSG:3857"), model)
    assert again.classes == first.classes
    assert "only one has a CRS" in again.warnings


def test_each_method_has_its_own_rule(model):
    # The probe is nearest to the long class's last member, but to the short class's centre.
    source = layer([(x, 0) for x in [*range(13), 20, 21]])
    probe = layer([(15, 0), (12.5, 0), (20.5, 40)])
    run("mst", source, CLUSTERS=2, MODEL=model)
    result = apply(probe, model)
    assert (result.classes, unusual(result)) == ([1, 1, 2], [True, False, True])
    run("kmeans", layer(PAIRS), CLUSTERS=2, MODEL=model)
    result = apply(layer([(1.05, 1.05), (10, 0), (11, 0)]), model)
    assert (result.classes, unusual(result)) == ([1, 1, 2], [False, True, True])


def test_forel_takes_the_first_sphere_and_else_the_nearest_centre(model):
    run("forel", layer([(0, 0), (0, 0), (3, 0)]), RADIUS=2, MODEL=model)
    first = json.loads(model.read_text())["rules"][0]["classes"][0] + 1
    result = apply(layer([(1, 0), (2, 0), (-2, 0), (-2.01, 0), (9, 0)]), model)
    assert result.classes == [first, first, 1, 1, 2]
    assert unusual(result) == [False, False, False, True, True]


@pytest.mark.parametrize("tool", ["kmeans", "krab"])
def test_ordinary_newcomers_are_seldom_unusual(tool, model):
    def sample(seed):
        return np.random.default_rng(seed).normal(size=(400, 2)) + np.tile([[0], [12]], (200, 1))

    run(tool, layer(sample(0)), CLUSTERS=2, MODEL=model)
    assert sum(unusual(apply(layer(sample(1)), model))) <= 8
    assert all(unusual(apply(layer(sample(1) + np.array((15, -15))), model)))


@pytest.mark.parametrize("tool", ["kmeans", "krab"])
def test_classes_without_extent_still_have_a_reach(tool, model):
    run(tool, layer([(0, 0), (0, 0), (10, 0)]), CLUSTERS=2, MODEL=model)
    assert unusual(apply(layer([(0, 1), (0, 6)]), model)) == [False, True]


def test_unseen_categories_and_groups(model):
    source = layer(x=[1, 2, 8, 9] * 2, use=["a", "a", "b", "b"] * 2, zone=[1] * 4 + [2] * 4)
    first = run("kmeans", source, FIELDS=["x", "use"], GROUP_FIELD="zone", CLUSTERS=2, MODEL=model)
    new = layer(x=["9", "9", "9", ""], use=["B ", "c", "b", "b"], zone=["2", "2", "3", "2"])
    result = apply(new, model)
    assert result.classes == [first.classes[-1]] * 2 + [None, None]
    assert unusual(result) == [False, True, True, None]
    assert result["UNCLASSIFIED"] == 2
    assert "“3”" in result.warnings
    assert unusual(apply(layer(x=[1], use=["a"], zone=[7]), model)) == [True]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"y": [1], "z": [1]}, "no field “x”"),
        ({"x": ["tall"]}, "“x”.*text"),
        ({"x": [QDate(2020, 1, 1)]}, "“x”.*date"),
        ({"x": [1.7e308]}, "too large"),
    ],
)
def test_a_layer_that_does_not_fit(columns, message, model):
    run("kmeans", layer(x=[0.1, 0.2, 0.9]), FIELDS=["x"], CLUSTERS=2, MODEL=model)
    with pytest.raises(QgsProcessingException, match=message):
        apply(layer(**columns), model)


def test_a_model_of_locations_needs_geometry(model):
    run("kmeans", layer(PAIRS), CLUSTERS=2, MODEL=model)
    with pytest.raises(QgsProcessingException, match="needs locations"):
        apply(layer(x=[1]), model)


def test_no_field_is_overwritten(model):
    run("kmeans", layer(PAIRS), CLUSTERS=2, MODEL=model)
    result = apply(layer(PAIRS[:1], CLASS_ID=["old"], UNUSUAL=["old"]), model)
    assert (result["CLASS_FIELD"], result.classes) == ("CLASS_ID_2", [1])
    assert column(result["OUTPUT"], "UNUSUAL") == ["old"]
    assert apply(layer(PAIRS), model, FIELD_NAME="TYPE")["CLASS_FIELD"] == "TYPE"


def test_the_output_loads_with_the_saved_labels_and_colours(model, monkeypatch):
    monkeypatch.setattr("processing.gui.Postprocessing.iface", None)
    name = "\"a\" || 'b' <script>"
    source = layer(PAIRS, **{name: [1, 1, 2, 2, 8, 9, 9]})
    run("kmeans", source, FIELDS=[name], CLUSTERS=2, MODEL=model)
    document = json.loads(model.read_text())
    document["classes"] |= {"labels": [name, "Север"], "colours": ["#102030", "#405060"]}
    model.write_text(json.dumps(document, indent=2, sort_keys=True), encoding="utf-8-sig")
    parameters = {"INPUT": source, "MODEL": str(model), "OUTPUT": "TEMPORARY_OUTPUT"}
    output = processing.runAndLoadResults("taxonomy:apply", parameters)["OUTPUT"]
    categories = QgsProject.instance().mapLayer(output).renderer().categories()
    drawn = [(c.value(), c.label(), c.symbol().color().name()) for c in categories[:2]]
    QgsProject.instance().removeMapLayer(output)
    assert drawn == [(1, name, "#102030"), (2, "Север", "#405060")]


def test_row_order_leaves_no_trace_in_the_members(model):
    points, members = np.random.default_rng(0).integers(0, 60, (1500, 2)), []
    for rows in (points, points[::-1]):
        first = run("mst", layer(rows), MODEL=model)
        assert apply(layer(rows), model).classes == first.classes
        members.append(json.loads(model.read_text())["rules"][0]["members"])
    assert members[0] == members[1]
    assert members[0]["shape"] == [len(np.unique(points, axis=0)), 2]
