"""Processing's own dialogs: what they show is what the run gets."""

import re

import pytest
from every_tool import TOOLS
from qgis.core import (
    Qgis,
    QgsApplication,
    QgsField,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProject,
)
from qgis.PyQt.QtCore import QDate, QMetaType
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QComboBox, QDoubleSpinBox, QLabel, QLineEdit
from samples import NINE_POINTS
from support import layer, run

from geotaxonomy.algorithms.dialogs.support import DialogSupport

pytestmark = pytest.mark.usefixtures("_empty_project")


@pytest.fixture(autouse=True)
def _no_main_window(monkeypatch):
    for module in ("gui.ParametersPanel", "gui.BatchPanel", "modeler.ModelerParametersDialog"):
        monkeypatch.setattr(f"processing.{module}.iface", None)


def added(made):
    return QgsProject.instance().addMapLayer(made)


def towns(crs="EPSG:27700"):
    dates = [QDate(2020, 1, 1)] * 9
    return added(layer(NINE_POINTS, crs, name="abcdefghi", people=range(1, 10), day=dates))


def algorithm(tool):
    return QgsApplication.processingRegistry().createAlgorithmById(f"taxonomy:{tool}")


def dialog(tool, **values):
    from processing.gui.AlgorithmDialog import AlgorithmDialog

    opened = AlgorithmDialog(algorithm(tool))
    opened.setParameters(values)
    return opened


def widget(opened, name):
    return opened.mainWidget().wrappers[name].wrappedWidget()


def shown(row):
    """The texts in a parameter's row."""
    texts = {QDoubleSpinBox: "text", QLineEdit: "text", QLabel: "text", QComboBox: "currentText"}
    parts = [row.layout().itemAt(place).widget() for place in range(row.layout().count())]
    return [
        getattr(part, read)()
        for part in parts
        for kind, read in texts.items()
        if isinstance(part, kind) and not part.isHidden()
    ]


def enter(row, number, unit):
    row.findChild(QDoubleSpinBox).setValue(number)
    row.findChild(QComboBox).setCurrentText(unit)


@pytest.mark.parametrize("tool", TOOLS)
def test_a_dialog_is_short_and_starts_with_the_defaults_of_a_script(tool):
    opened = dialog(tool, INPUT=towns())
    advanced = Qgis.ProcessingParameterFlag.Advanced
    inputs = [p for p in opened.algorithm().parameterDefinitions() if not p.isDestination()]
    basic = [p.name() for p in inputs if not p.flags() & advanced]
    assert basic[0] == "INPUT" and len(basic) <= 8
    if "WEIGHT_FIELD" in TOOLS[tool].defaults():
        assert {"WEIGHT_FIELD", "SIZE_FIELD"} & set(basic)
    wrappers = opened.mainWidget().wrappers
    for parameter in TOOLS[tool].parameters:
        if parameter.kind in ("number", "distance") or parameter.holds:
            assert wrappers[parameter.name].parameterValue() == parameter.default, parameter.name
    for box in opened.findChildren(QDoubleSpinBox):
        assert not re.search(r"\.\d*0$", box.text())
    if "REPORT" in wrappers:
        assert wrappers["REPORT"].parameterValue() == "TEMPORARY_OUTPUT"


def test_a_script_gets_no_report_and_no_outlines_unless_it_asks():
    assert not {"REPORT", "OUTLINES"} & set(run("territories", towns(), CLUSTERS=2).results)


@pytest.mark.parametrize(("unit", "metres"), [("kilometres", 1100), ("miles", 1770.2784)])
def test_a_length_leaves_the_dialog_in_metres_and_comes_back_so(unit, metres):
    opened = dialog("sites", INPUT=towns("EPSG:4326"))
    enter(widget(opened, "RADIUS"), 1.1, unit)
    values = opened.createProcessingParameters()
    command = opened.algorithm().asPythonCommand(values, opened.processingContext())
    assert f"'RADIUS':{metres}," in command
    opened.setParameters(values)  # as from the history
    assert shown(widget(opened, "RADIUS")) == [str(metres), "metres"]


@pytest.mark.parametrize(
    ("settings", "unit"),
    [
        ({}, "metres"),
        ({"FIELDS": ["people"]}, "scaled units"),
        ({"CATEGORY_FIELDS": ["name"]}, "scaled units"),
        ({"FIELDS": ["people"], "LOCATION_SHARE": 0.5}, "scaled units"),
        ({"FIELDS": ["people"], "LOCATION_SHARE": 1}, "metres"),
        ({"METRIC": 1}, "scaled units"),
        ({"METRIC": 2}, "metres"),
        ({"PLANAR": True}, "layer units"),
        ({"INPUT": "no CRS"}, "layer units"),
        ({"INPUT": "selection without a CRS"}, "layer units"),
        ({"NETWORK": "roads", "FIELDS": ["people"]}, "metres"),
        ({"NETWORK": "roads", "SPEED_FIELD": "speed"}, "minutes"),
        ({"NETWORK": "roads", "PLANAR": True}, "layer units"),
        ({"DISTANCES": "table", "ID_FIELD": "name"}, "units of the"),
    ],
)
def test_the_unit_shown_is_the_one_that_the_run_uses(settings, unit):
    unplaced = towns(None)
    unplaced.selectAll()
    gaps = {name: [abs(row - at) for row in range(9)] for at, name in enumerate("abcdefghi")}
    layers = {
        "no CRS": unplaced,
        "selection without a CRS": QgsProcessingFeatureSourceDefinition(unplaced.id(), True),
        "roads": added(layer(["LineString(0 0, 20 20)"], "EPSG:27700", speed=[50])),
        "table": added(layer(name="abcdefghi", **gaps)),
    }
    opened = dialog("mst", INPUT=towns())
    row = widget(opened, "MAX_DISTANCE")
    enter(row, 2, "kilometres")
    for name, value in settings.items():
        opened.setParameters({name: layers.get(value, value) if isinstance(value, str) else value})
    values = opened.createProcessingParameters() | {"REPORT": None}
    assert values["MAX_DISTANCE"] == (2000 if unit == "metres" else 2)
    assert shown(row)[0] == "2" and unit in shown(row)[1]
    assert f"Distances are in {unit}" in run("mst", values.pop("INPUT"), **values).text.replace(
        "in the units", "in units"
    )


def test_each_batch_row_has_its_own_unit():
    from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog

    opened = BatchAlgorithmDialog(algorithm("forel"))
    table, context, source = opened.mainWidget(), opened.processingContext(), towns()
    table.addRow(2 - table.batchRowCount())
    rows = [
        {name: row[at] for name, at in table.parameter_to_column.items()} for row in table.wrappers
    ]
    for row in rows:
        row["INPUT"].setParameterValue(source.id(), context)
        enter(row["RADIUS"].wrappedWidget(), 2, "kilometres")
    rows[1]["FIELDS"].setParameterValue(["people"], context)
    assert [row["RADIUS"].parameterValue() for row in rows] == [2000, 2]


def test_the_modeller_keeps_a_steps_values_and_asks_for_no_report():
    from processing.modeler.ModelerParametersDialog import ModelerParametersDialog

    support, model = DialogSupport(), QgsProcessingModelAlgorithm()
    step = ModelerParametersDialog(algorithm("forel"), model).createAlgorithm()
    values = {"RADIUS": 4.25, "WEIGHT_FIELD": "people"}
    for name, value in values.items():
        fixed = QgsProcessingModelChildParameterSource.fromStaticValue(value)
        step.addParameterSources(name, [fixed])
    reopened = ModelerParametersDialog(algorithm("forel"), model, model.addChildAlgorithm(step))
    kept = {n: s[0].staticValue() for n, s in reopened.createAlgorithm().parameterSources().items()}
    support.remove()
    assert (kept["RADIUS"], kept["WEIGHT_FIELD"], kept.get("REPORT")) == (4.25, "people", None)
    assert run("forel", None, **kept | {"INPUT": towns()})["NUM_CLUSTERS"] == 2


def test_the_share_of_location_says_what_counts(tmp_path):
    opened = dialog("kmeans", INPUT=towns())
    row = widget(opened, "LOCATION_SHARE")
    assert shown(row) == ["Location only, as no fields are chosen"]
    opened.setParameters({"FIELDS": ["people"]})
    assert shown(row) == ["0", "location is not used"]
    by_road = dialog(
        "mst", INPUT=towns(), FIELDS=["people"], NETWORK=added(layer(["LineString(0 0, 9 9)"]))
    )
    assert shown(widget(by_road, "LOCATION_SHARE")) == [
        "Not used with roads or ready-made distances"
    ]
    run("forel", towns(), RADIUS=4, REPORT=tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text("utf-8")
    assert "Share of location" not in report and ">4 metres<" in report


def test_field_lists_offer_the_right_type_and_then_text():
    opened = dialog("density", INPUT=towns())
    for name, fields in (("WEIGHT_FIELD", ["people", "name"]), ("TIME_FIELD", ["day", "name"])):
        box = widget(opened, name)
        assert list(filter(None, map(box.itemText, range(box.count())))) == fields


def test_an_open_dialog_follows_a_new_field_and_the_removal_of_its_layer():
    source = towns()
    opened = dialog("sites", INPUT=source, WEIGHT_FIELD="people")
    source.addExpressionField("2 * people", QgsField("visits", QMetaType.Type.Int))
    box = widget(opened, "WEIGHT_FIELD")
    box.showPopup()
    box.hidePopup()
    assert (box.currentText(), box.findText("visits")) == ("people", 2)
    QgsProject.instance().removeMapLayer(source)
    assert opened.mainWidget().wrappers["WEIGHT_FIELD"].parameterValue() is None


def test_a_very_small_number_is_kept():
    opened = dialog("potential", INPUT=towns(), ALPHA=2.5e-9)
    assert opened.createProcessingParameters()["ALPHA"] == 2.5e-9


def test_a_worked_model_has_the_choice_of_units():
    assert algorithm("model_depots").parameterDefinition("radius").description() == "Longest trip"
    opened = dialog("model_depots", towns=towns())
    enter(widget(opened, "radius"), 100, "kilometres")
    assert opened.createProcessingParameters()["radius"] == 100_000
    opened.setParameters({"towns": towns(None)})
    assert shown(widget(opened, "radius")) == ["100", "layer units"]


@pytest.mark.parametrize(
    ("text", "metres"),
    [
        ("50 km", 50_000),
        ("1.5KM", 1500),
        ("2 miles", 3218.688),
        ("80 m", 80),
        ("1,5 km", 1500),
        ("0,125 km", 125),
        ("100 000 m", 100_000),
        ("100,000 m", 100_000),
        ("10 000", 3048),
    ],
)
def test_a_length_counts_as_people_type_it(text, metres):
    opened = dialog("sites", INPUT=towns())
    row = widget(opened, "RADIUS")
    row.findChild(QComboBox).setCurrentText("feet")
    box = row.findChild(QDoubleSpinBox)
    box.selectAll()
    QTest.keyClicks(box, text)
    box.interpretText()
    assert opened.createProcessingParameters()["RADIUS"] == pytest.approx(metres)


def test_a_unit_that_is_typed_in_the_modeller_is_saved_as_metres():
    from processing.modeler.ModelerParametersDialog import ModelerParametersDialog

    support, model = DialogSupport(), QgsProcessingModelAlgorithm()
    opened = ModelerParametersDialog(algorithm("forel"), model)
    (box,) = [b for b in opened.findChildren(QDoubleSpinBox) if "<b>Radius</b>" in b.toolTip()]
    box.selectAll()
    QTest.keyClicks(box, "50 km")
    (radius,) = opened.createAlgorithm().parameterSources()["RADIUS"]
    support.remove()
    assert radius.staticValue() == 50_000
