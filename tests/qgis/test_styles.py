"""The styles saved in GeoPackages, and the names of loaded layers."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest
from locks import snapshot
from qgis.core import (
    QgsApplication,
    QgsExpression,
    QgsExpressionContext,
    QgsProcessingAlgRunnerTask,
    QgsProcessingException,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
    QgsProviderRegistry,
    QgsRenderContext,
)
from qgis.PyQt.QtCore import QDate, QEventLoop
from samples import NINE_POINTS
from support import Log, column, desktop_context, layer, opened, run, save


def nine(**columns):
    return layer(NINE_POINTS, "EPSG:32633", **columns)


def scattered(size):
    generator = np.random.default_rng(0)
    places = generator.uniform(0, 1e5, (size, 2))
    return layer(places, "EPSG:32633", income=generator.normal(size=size))


def drawn(address):
    """The symbol of each feature, as the file opens; None for one that is not drawn."""
    made = opened(address)
    renderer, context = made.renderer().clone(), QgsRenderContext()
    renderer.startRender(context, made.fields())
    symbols = []
    for feature in made.getFeatures():
        context.expressionContext().setFeature(feature)
        symbol = renderer.symbolForFeature(feature, context)
        symbols.append(symbol and symbol.clone())
    renderer.stopRender(context)
    return symbols


def colours(address):
    return [symbol and symbol.color().name() for symbol in drawn(address)]


def legend_labels(address):
    made = opened(address)  # which owns the renderer
    return [category.label() for category in made.renderer().categories()]


def map_labels(address):
    made = opened(address)
    assert made.labelsEnabled()
    expression = QgsExpression(made.labeling().settings().fieldName)
    context = QgsExpressionContext()
    texts = []
    for feature in made.getFeatures():
        context.setFeature(feature)
        texts.append(str(expression.evaluate(context)))
    return texts


def saved_styles(path):
    with closing(sqlite3.connect(path)) as database:
        query = "SELECT f_table_name, styleName, useAsDefault FROM layer_styles"
        return sorted(database.execute(query))


def test_a_geopackage_opens_styled_and_labelled(tmp_path):
    path = tmp_path / "out.gpkg"
    result = run("kmeans", nine(), CLUSTERS=3, OUTPUT=path, CENTROIDS=path, CLASS_NAMES=[2, "Hill"])
    by_class = colours(result["CENTROIDS"])
    assert len(set(by_class)) == 3
    assert colours(path) == [by_class[number - 1] for number in result.classes]
    assert map_labels(result["CENTROIDS"]) == ["1", "Hill", "3"]
    offered = QgsProviderRegistry.instance().querySublayers(str(path))
    assert [table.name() for table in offered] == ["out", "out_centroids"]


def test_classes_that_the_layer_had_go_by_their_own_values_on_the_map(tmp_path):
    source = nine(state=["Ohio"] * 5 + ["Texas"] * 4, town=list("abcdefghi"))
    path = tmp_path / "out.gpkg"
    run("evaluate", source, CLASS_FIELD="state", ID_FIELD="town", CENTROIDS=path)
    assert map_labels(path) == ["Ohio", "Texas"]


def test_a_style_is_saved_from_a_background_task(tmp_path):
    path, source, context, log = tmp_path / "out.gpkg", nine(), desktop_context(), Log()
    algorithm = QgsApplication.processingRegistry().algorithmById("taxonomy:kmeans")
    parameters = {"INPUT": source, "CLUSTERS": 3, "OUTPUT": str(path), "CENTROIDS": str(path)}
    task, loop = QgsProcessingAlgRunnerTask(algorithm, parameters, context, log), QEventLoop()
    task.executed.connect(loop.quit)
    QgsApplication.taskManager().addTask(task)
    loop.exec()
    assert len(set(colours(path))) == 3


@pytest.mark.parametrize("is_open", [False, True])
def test_a_rerun_replaces_its_style(tmp_path, is_open):
    path = tmp_path / "out.gpkg"
    run("kmeans", nine(), CLUSTERS=2, OUTPUT=path)
    held = opened(path) if is_open else None
    if held:
        held.startEditing()
    result = run("kmeans", nine(), CLUSTERS=4, OUTPUT=path)
    assert is_open or result["OUTPUT"] == str(path)
    assert saved_styles(path) == [("out", "GeoTaxonomy", 1)]
    assert len(set(colours(path))) == 4


@pytest.mark.filterwarnings("ignore:.*saveStyleToDatabase")  # its successor is not in 3.40
def test_the_styles_of_users_and_of_other_tables_stay(tmp_path):
    path = tmp_path / "out.gpkg"
    run("kmeans", nine(), CLUSTERS=2, OUTPUT=path)
    opened(path).saveStyleToDatabase("mine", "", True, "")
    run("kmeans", nine(), CLUSTERS=3, OUTPUT=path)
    assert saved_styles(path) == [("out", "GeoTaxonomy", 1), ("out", "mine", 0)]
    opened(save(nine(), path, "roads")).saveStyleToDatabase("theirs", "", True, "")
    result = run("kmeans", nine(), CLUSTERS=4, OUTPUT=path)
    assert saved_styles(path)[1:] == [("out", "mine", 0), ("roads", "theirs", 1)]
    assert len(set(colours(result["OUTPUT"]))) == 4


def test_a_table_without_shapes_leaves_no_style_in_front_of_it(tmp_path):
    path = tmp_path / "out.gpkg"
    run("kmeans", nine(), CLUSTERS=2, OUTPUT=path)
    held = opened(path)
    held.startEditing()
    run("kmeans", layer(x=[1, 2, 9]), FIELDS="x", CLUSTERS=2, OUTPUT=path)
    del held
    assert column(path, "CLASS_ID") == [1, 1, 2]


def test_a_failed_run_keeps_the_earlier_style(tmp_path):
    path = tmp_path / "out.gpkg"
    save(nine(), path, "roads")
    run("kmeans", nine(), CLUSTERS=2, OUTPUT=path)
    before = snapshot(tmp_path)
    log = Log()
    log.progressChanged.connect(lambda percent: percent > 95 and log.cancel())
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run("kmeans", nine(), CLUSTERS=3, OUTPUT=path, CENTROIDS=path, log=log)
    with pytest.raises(QgsProcessingException, match="system table"):
        run("kmeans", nine(), OUTPUT=f"{path}|layername=layer_styles")
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    "uses",
    [
        ["01", "1"],
        ["a<\"&'\n", "b\x01"],
        [True, False],
        [0.1, 1 / 3],
        [QDate(2020, 1, 1), QDate(2021, 1, 1)],
    ],
)
def test_classes_of_any_type_are_drawn_from_the_file(uses, tmp_path):
    source = nine(use=[uses[0]] * 5 + [uses[1]] * 4)
    result = run("zones", source, CLASS_FIELD="use", OUTPUT=tmp_path / "out.gpkg")
    assert set(colours(result["OUTPUT"])) == {"#2b6cb0", "#ed8a19"}


def test_very_many_classes_share_entries_and_keep_their_colours_in_apply(tmp_path):
    source, model = scattered(1500), tmp_path / "model.json"
    names = [7, "Mine", "black"]
    first = run(
        "forel", source, RADIUS=1500, CLASS_NAMES=names, OUTPUT=tmp_path / "a.gpkg", MODEL=model
    )
    assert first["NUM_CLUSTERS"] > 500
    labels = legend_labels(first["OUTPUT"])
    assert len(labels) < 30
    assert "7: Mine" in labels
    found = colours(first["OUTPUT"])
    assert "#b4b4b4" not in found
    assert [colour == "#000000" for colour in found] == [id == 7 for id in first.classes]
    assert colours(run("apply", source, MODEL=model, OUTPUT=tmp_path / "b.gpkg")["OUTPUT"]) == found


def test_the_centroids_of_a_typology_are_listed_but_not_drawn(tmp_path):
    path = tmp_path / "out.gpkg"
    run("kmeans", scattered(200), FIELDS="income", CLUSTERS=3, CENTROIDS=path)
    assert len(legend_labels(path)) == 3
    assert drawn(path) == [None] * 3


def test_existing_sites_have_their_own_shape_even_if_they_serve_nobody(tmp_path):
    path = tmp_path / "out.gpkg"
    existing = layer([NINE_POINTS[0], (9000, 9000)], "EPSG:32633", name=["Old", "Far"])
    run("sites", nine(name=list("abcdefghi")), CLUSTERS=4, EXISTING=existing, CENTROIDS=path)
    shapes = [symbol.symbolLayer(1).properties()["name"] for symbol in drawn(path)]
    assert shapes == ["diamond" if new else "square" for new in column(path, "IS_NEW")]
    assert shapes.count("square") == 2
    assert map_labels(path) == column(path, "LABEL")


@pytest.mark.usefixtures("_empty_project")
def test_loaded_layers_are_named_for_the_tool_and_the_input(monkeypatch):
    import processing

    monkeypatch.setattr("processing.gui.Postprocessing.iface", None)
    given = QgsProcessingOutputLayerDefinition("TEMPORARY_OUTPUT", QgsProject.instance())
    given.destinationName = "Mine"
    temporary = {"OUTPUT": "TEMPORARY_OUTPUT", "CENTROIDS": "memory:"}
    for outputs in (temporary, temporary, {"OUTPUT": given, "CENTROIDS": "memory:Depots"}):
        processing.runAndLoadResults("taxonomy:kmeans", {"INPUT": nine(), **outputs})
    assert {loaded.name() for loaded in QgsProject.instance().mapLayers().values()} == {
        "Typology – input",
        "Typology – input: Class centroids",
        "Typology 2 – input",
        "Typology 2 – input: Class centroids",
        "Mine",
        "Depots",
    }
