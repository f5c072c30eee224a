"""Users' own names and colours, and the names of main features."""

import json

import geopandas
import pandas as pd
import pytest
from qgis.core import NULL, QgsProcessingException
from support import column, layer, opened, run, save

from geotaxonomy import frames

NAMES = [2, "Rural poor", "dark green"]
INCOMES = [50, 51, 52, 53, 10, 11, 12, 90, 91]
CLASSES = [1, 1, 1, 1, 2, 2, 2, 3, 3]


def districts(**more):
    places = [(1000 * (row % 3), 1000 * (row // 3)) for row in range(9)]
    return layer(places, "EPSG:32633", income=INCOMES, **more)


def typology(**parameters):
    return run("kmeans", districts(), FIELDS="income", CLUSTERS=3, **parameters)


def legend(address):
    made = opened(address)  # which owns the renderer
    categories = made.renderer().categories()
    return {category.label(): category.symbol().color().name() for category in categories}


def test_a_name_and_colour_reach_every_output_and_the_next_year(tmp_path):
    package, model, report = (tmp_path / name for name in ("a.gpkg", "a.json", "a.html"))
    layers = dict.fromkeys(("OUTPUT", "CENTROIDS", "OUTLINES"), package)
    result = typology(CLASS_NAMES=NAMES, MODEL=model, REPORT=report, **layers)
    assert "Class 2 (low income) is named “Rural poor”" in result.text
    assert column(result["CENTROIDS"], "LABEL")[1] == "Rural poor"
    later_report = tmp_path / "b.html"
    later = run("apply", districts(), MODEL=model, OUTPUT=tmp_path / "b.gpkg", REPORT=later_report)
    for address in (*(result[name] for name in layers), later["OUTPUT"]):
        assert legend(address)["2: Rural poor"] == "#006400"
    for done in (result, later):
        assert column(done["OUTPUT"], "CLASS_LABEL")[3:5] == ["near average", "Rural poor"]
    for page in (report, later_report):
        text = page.read_text(encoding="utf-8")
        assert "Rural poor" in text
        assert "#006400" in text


def test_apply_renames_and_still_knows_the_earlier_labels(tmp_path):
    model = tmp_path / "a.json"
    first = typology(MODEL=model, OUTPUT="memory:")
    assert "named" not in json.loads(model.read_text(encoding="utf-8"))["classes"]
    later = run(
        "apply",
        first["OUTPUT"],
        MODEL=model,
        CLASS_NAMES=NAMES,
        EARLIER_FIELD="CLASS_LABEL",
        OUTPUT=tmp_path / "b.gpkg",
    )
    assert later["NUM_CHANGED"] == 0
    assert legend(later["OUTPUT"])["2: Rural poor"] == "#006400"


@pytest.mark.parametrize(
    ("tool", "parameters", "output"),
    [
        ("evaluate", {"CLASS_FIELD": "use", "FIELDS": "income"}, "CENTROIDS"),
        ("zones", {"CLASS_FIELD": "use"}, "ZONES"),
        ("zones", {"CLASS_FIELD": "use", "FIELDS": "income"}, "ZONES"),
        ("potential", {"TARGET_FIELD": "use", "FIELDS": "income"}, "CENTROIDS"),
    ],
)
def test_classes_of_a_field_can_be_named(tool, parameters, output, tmp_path):
    outputs = {output: tmp_path / "a.gpkg"}
    result = run(tool, districts(use=CLASSES), CLASS_NAMES=NAMES, **parameters, **outputs)
    assert legend(result[output])["2: Rural poor"] == "#006400"
    assert "Rural poor" in column(result[output], "LABEL")


@pytest.mark.parametrize(
    ("tool", "parameters"),
    [("kmeans", {"CLUSTERS": 3}), ("potential", {"TARGET_FIELD": "use", "FIELDS": "income"})],
)
def test_names_bring_a_label_field_where_there_was_none(tool, parameters, tmp_path):
    source, model = districts(use=CLASSES), tmp_path / "a.json"
    result = run(tool, source, CLASS_NAMES=NAMES, MODEL=model, OUTPUT="memory:", **parameters)
    labels = column(result["OUTPUT"], "CLASS_LABEL")
    assert [label == "Rural poor" for label in labels] == [id == 2 for id in result.classes]
    assert column(run("apply", source, MODEL=model)["OUTPUT"], "CLASS_LABEL") == labels


@pytest.mark.parametrize(
    "rows",
    [
        "2,Rural poor,#060",
        [2, "Rural poor"],
        [[2, "Rural poor"], [1, "", "red"]],
        ["Low income", "Rural poor", NULL, "", "", ""],
        ["2: low income", " Rural\npoor ", ""],
    ],
)
def test_the_table_may_be_given_in_many_ways(rows):
    result = typology(CLASS_NAMES=rows)
    assert column(result["CENTROIDS"], "LABEL")[:2] == ["near average", "Rural poor"]
    assert not result.warnings


@pytest.mark.parametrize("suffix", ["gpkg", "shp"])
@pytest.mark.parametrize("fields", [[], ["income"]])
@pytest.mark.parametrize(("tool", "output"), [("evaluate", "CENTROIDS"), ("zones", "ZONES")])
def test_names_carry_over_from_an_output(tool, output, fields, suffix, tmp_path):
    first = typology(CLASS_NAMES=NAMES, OUTPUT=tmp_path / f"a.{suffix}")
    result = run(
        tool,
        first["OUTPUT"],
        CLASS_FIELD="CLASS_ID",
        FIELDS=fields,
        CLASS_NAMES=[1, "Middle", "", "Rural poor", "", "red"],
        **{output: tmp_path / "b.gpkg"},
    )
    entries = legend(result[output])
    assert list(entries) == ["1: Middle", "2: Rural poor", "3: high income"]
    assert entries["2: Rural poor"] == "#ff0000"
    assert "Rural poor" in column(result[output], "LABEL")
    assert "no such class" not in result.warnings


@pytest.mark.parametrize("use", [[1, 1, 1, 2, 2, 2, 3, 3, 3], [1, 1, 4, 4, 2, 2, 2, 3, 3]])
def test_the_labels_of_other_classes_are_not_taken(use):
    source = districts(use=use, CLASS_LABEL=[f"type {number}" for number in CLASSES])
    labels = column(run("zones", source, CLASS_FIELD="use")["ZONES"], "LABEL")
    assert set(labels) == set(map(str, use))


def test_a_label_that_no_class_has_any_more_names_none():
    result = typology(CLASS_NAMES=["very low income", "Poorest", ""])
    assert "“very low income”, but there is no such class" in result.warnings
    assert "Poorest" not in column(result["CENTROIDS"], "LABEL")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([1, "a", 2, "b"], "“2” is no colour"),
        (["", "a", "red"], "needs a class"),
        ([2, "a", "", "low income", "b", ""], "two rows for class “2”"),
    ],
)
def test_a_faulty_table_is_refused(rows, message):
    with pytest.raises(QgsProcessingException, match=message):
        typology(CLASS_NAMES=rows)


def test_a_name_stays_text(tmp_path):
    name = '=<b>$\\a$ & "it\'s" [% 1 + 1 %] {x}'
    report = tmp_path / "a.html"
    outputs = {"OUTPUT": tmp_path / "a.csv", "CENTROIDS": tmp_path / "a.gpkg", "REPORT": report}
    result = typology(CLASS_NAMES=[2, name, ""], **outputs)
    assert column(result["OUTPUT"], "CLASS_LABEL")[4] == f"'{name}"
    label = list(legend(result["CENTROIDS"]))[1]
    assert "[%" not in label
    assert label.replace("\u2060", "") == f"2: {name}"
    assert "=<b>" not in report.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "names",
    [
        NAMES,
        [NAMES],
        {2: "Rural poor"},
        {2: ("Rural poor", "dark green")},
        pd.Series({2: "Rural poor"}),
        pd.DataFrame({"class": [2, 1], "name": ["Rural poor", None], "colour": [None, "red"]}),
    ],
)
def test_frames_take_the_names_too(names, tmp_path):
    frame = geopandas.read_file(save(districts(), tmp_path / "in.gpkg"))
    result = frames.kmeans(frame, fields=["income"], clusters=3, class_names=names)
    assert result.centroids["LABEL"].tolist()[:2] == ["near average", "Rural poor"]


def test_classes_by_location_go_by_their_main_feature():
    places = [(x, 0) for x in (0, 10, 20, 5000, 5010, 5020, 5030, 5040)]
    people = [9, 1, 1, 1, 1, 1, 1, 2]
    wards = [f"E0500{row}" for row in range(8)]
    towns = layer(
        places, "EPSG:32633", name=list("ABCDEFGH"), code=range(8), people=people, ward=wards
    )

    def labels(**parameters):
        return column(run("kmeans", towns, CLUSTERS=2, **parameters)["CENTROIDS"], "LABEL")

    assert labels(ID_FIELD="name") == ["F", "B"]
    assert labels(ID_FIELD="name", WEIGHT_FIELD="people") == ["H", "A"]
    assert labels(ID_FIELD="code") == labels(ID_FIELD="ward") == labels() == ["east", "west"]
