"""A large temporary layer stays in a file, and passes for the memory layer that a small one is."""

import gc
import subprocess
import sys
from pathlib import Path

import checkout
import numpy as np
import processing
import pytest
from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsField,
    QgsGeometry,
    QgsProcessingAlgRunnerTask,
    QgsProcessingException,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProcessingUtils,
    QgsProject,
    QgsVectorLayer,
    QgsVectorLayerCache,
    edit,
)
from qgis.gui import QgsAttributeTableModel
from qgis.PyQt.QtCore import QCoreApplication, QDate, QEvent, QEventLoop, QMetaType
from support import Log, column, desktop_context, layer, opened, run, save

from geotaxonomy.algorithms.reading import bulk
from geotaxonomy.algorithms.writing import temporary

SIZE = 60
_Source = QgsProcessingModelChildParameterSource


@pytest.fixture(autouse=True)
def _all_are_large(monkeypatch):
    monkeypatch.setattr(bulk, "FEWEST_FEATURES", 0)
    monkeypatch.setattr(temporary, "FEWEST_IN_A_FILE", 0)


def towns(shape="Point({} {})", crs="EPSG:32633", **more):
    random = np.random.default_rng(0)
    shapes = shape and [shape.format(*xy) for xy in random.integers(1, 1000, size=(SIZE, 2))]
    return layer(
        shapes,
        crs,
        **more,
        people=[None, *range(1, SIZE)],
        rate=random.random(SIZE),
        name=["Nîmes", None] * (SIZE // 2),
        founded=[QDate(1900, 1, 1).addDays(day) for day in range(SIZE)],
        coastal=[True, False] * (SIZE // 2),
    )


@pytest.fixture
def source(tmp_path):
    return save(towns(), tmp_path / "in.gpkg")


def as_scripts_see(output):
    fields = [(f.name(), f.type(), f.length(), f.precision(), f.alias()) for f in output.fields()]
    rows = [(f.id(), f.attributes(), f.geometry().asWkt()) for f in output.getFeatures()]
    # For a temporary layer QGIS warns on closing, and offers Make Permanent.
    whole = output.name(), output.wkbType(), output.crs(), output.featureCount()
    return *whole, output.extent().toString(), output.isTemporary(), *fields, *rows


def provider(output):
    """As QGIS itself finds it. A script's own question would move the layer into memory."""
    return QgsVectorLayer.providerType(output)


def file_of(output):
    return Path(QgsVectorLayer.source(output))


def our_files():
    return set(Path(QgsProcessingUtils.tempFolder()).glob("*/OUTPUT.gpkg"))


@pytest.mark.parametrize(
    ("shape", "crs"),
    [
        ("Point({} {})", "EPSG:32633"),
        ("Point({} {})", None),
        ("PointZ({} {} 5)", "PROJ:+proj=tmerc +lon_0=13.3 +ellps=GRS80"),
        ("MultiPolygon(((0 0, {} 0, 0 {}, 0 0)))", "EPSG:3857"),
        (None, None),
    ],
)
def test_it_is_the_layer_that_memory_would_hold(tmp_path, monkeypatch, shape, crs):
    made = opened(save(towns(shape, crs), tmp_path / "in.gpkg"))
    made.setFieldAlias(1, "Inhabitants")
    in_file = run("kmeans", made, FIELDS=["rate"])["OUTPUT"]
    monkeypatch.setattr(bulk, "FEWEST_FEATURES", 10**9)
    in_memory = run("kmeans", made, FIELDS=["rate"])["OUTPUT"]
    gc.collect()  # the contexts
    assert (provider(in_file), provider(in_memory)) == ("ogr", "memory")
    assert as_scripts_see(in_file) == as_scripts_see(in_memory)
    assert in_file.clone().crs() == in_memory.crs()
    assert in_file.providerType() == "memory"  # now that a script has asked
    assert as_scripts_see(in_file) == as_scripts_see(in_memory)
    assert in_file.attributeAlias(1) == "Inhabitants"


def test_what_a_file_would_change_stays_in_memory(tmp_path, source):
    with_gaps = save(towns(fid=range(2, 2 + 2 * SIZE, 2)), tmp_path / "gaps.gpkg")
    for other in (with_gaps, save(towns(), tmp_path / "in.shp"), towns()):
        before = our_files()
        output = run("kmeans", other)["OUTPUT"]
        assert provider(output) == "memory"
        assert output.fields().names()[:-2] == opened(other).fields().names()
        assert [feature.id() for feature in output.getFeatures()] == list(range(1, SIZE + 1))
        assert our_files() <= before
    assert provider(run("kmeans", source, OUTPUT="memory:")["OUTPUT"]) == "memory"


def test_a_crs_set_on_the_input_carries_through(source):
    made = opened(source)
    made.setCrs(QgsCoordinateReferenceSystem("EPSG:32634"))
    assert run("kmeans", made)["OUTPUT"].crs().authid() == "EPSG:32634"


def test_it_stays_in_memory_where_qgis_would_not_warn_of_its_loss(source, monkeypatch):
    """As when Processing's temporary folder has been moved out of the system's."""
    QgsProcessingUtils.tempFolder()
    monkeypatch.setenv("TMPDIR", str(Path(source).parent))
    assert provider(run("kmeans", source)["OUTPUT"]) == "memory"


def test_it_can_be_edited_and_the_input_stays_as_it_was(source):
    before = Path(source).read_bytes()
    output = run("kmeans", source)["OUTPUT"]
    with edit(output):
        assert output.addAttribute(QgsField("note", QMetaType.Type.QString))
        assert output.changeAttributeValue(2, output.fields().indexOf("note"), "seen")
        assert output.deleteAttribute(output.fields().indexOf("rate"))
        assert output.deleteFeature(1)
        added = QgsFeature(output.fields())
        added.setGeometry(QgsGeometry.fromWkt("Point(5000 5000)"))
        assert output.addFeature(added)
    assert column(output, "note") == ["seen"] + [None] * (SIZE - 1)
    assert output.extent().xMaximum() == 5000
    assert Path(source).read_bytes() == before


def copies_features(output):
    return output.dataProvider().addFeatures(list(output.getFeatures())[:3])[0]


def copies_a_feature_while_editing(output):
    held = output.dataProvider
    with edit(output):
        output.addFeature(output.getFeature(1))
    return held().featureCount()


def empties_a_clone(output):
    duplicate = output.clone()
    return duplicate.dataProvider().truncate()


def filters(output):
    return output.setSubsetString("name ILIKE 'n%' AND $x > 500 OR people / 2 = 1")


def deletes_fid(output):
    with edit(output):
        return output.deleteAttribute(0)


def renumbers_while_reading(output):
    for feature in output.getFeatures():
        output.dataProvider().changeAttributeValues({feature.id(): {0: feature.id() // 2}})


def selects_and_then_edits(output):
    output.selectByIds([2, 5])
    output.addExpressionField("people * 2", QgsField("twice", QMetaType.Type.LongLong))
    with edit(output):
        return output.deleteSelectedFeatures()


def merges_with_a_clone(output):
    parameters = {"LAYERS": [output, output.clone()], "OUTPUT": "TEMPORARY_OUTPUT"}
    return column(processing.run("native:mergevectorlayers", parameters)["OUTPUT"], "fid")


@pytest.mark.parametrize(
    "script",
    [
        copies_features,
        copies_a_feature_while_editing,
        empties_a_clone,
        filters,
        deletes_fid,
        renumbers_while_reading,
        selects_and_then_edits,
        merges_with_a_clone,
    ],
)
def test_a_script_does_to_it_what_it_does_to_a_memory_layer(source, script):
    in_file = run("kmeans", source, RESTARTS=1)["OUTPUT"]
    in_memory = run("kmeans", source, RESTARTS=1, OUTPUT="memory:Classified")["OUTPUT"]
    assert provider(in_file) == "ogr"
    assert script(in_file) == script(in_memory)
    assert as_scripts_see(in_file) == as_scripts_see(in_memory)


def test_our_next_tool_reads_it_from_its_file(source):
    first = run("kmeans", source)["OUTPUT"]
    second = run("kmeans", first)["OUTPUT"]
    assert (provider(first), provider(second)) == ("ogr", "ogr")


@pytest.mark.parametrize("saved", [False, True])
def test_edits_made_in_the_desktop_keep_their_feature_ids(source, saved):
    output = run("kmeans", source)["OUTPUT"]
    QgsVectorLayer.startEditing(output)  # as QGIS itself calls it
    output.deleteFeature(1)
    if saved:
        assert output.commitChanges()
    assert output.providerType() == "ogr"
    assert [feature.id() for feature in output.getFeatures()] == list(range(2, SIZE + 1))


def test_a_filtered_layers_duplicate_has_all_the_features_and_the_filter(source):
    output = run("kmeans", source)["OUTPUT"]
    QgsVectorLayer.setSubsetString(output, '"fid" <= 10')
    duplicate = output.clone()
    assert (provider(duplicate), duplicate.featureCount()) == ("memory", 10)
    duplicate.setSubsetString("")
    assert duplicate.featureCount() == SIZE


def test_in_a_project_it_keeps_its_style_as_it_moves_into_memory(source, monkeypatch, tmp_path):
    """As when a plugin that saves memory layers looks at it."""
    monkeypatch.setattr("processing.gui.Postprocessing.iface", None)
    parameters = {"INPUT": source, "OUTPUT": "TEMPORARY_OUTPUT"}
    layer_id = processing.runAndLoadResults("taxonomy:kmeans", parameters)["OUTPUT"]
    gc.collect()
    loaded = QgsProject.instance().mapLayer(layer_id)
    before = loaded.id(), loaded.renderer().dump(), as_scripts_see(loaded)
    assert provider(loaded) == "ogr"
    assert loaded.dataProvider().name() == "memory"
    assert (loaded.id(), loaded.renderer().dump(), as_scripts_see(loaded)) == before
    assert QgsProject.instance().write(str(tmp_path / "p.qgs"))
    assert QgsProject.instance().read(str(tmp_path / "p.qgs"))
    assert QgsProject.instance().mapLayer(layer_id).isValid()
    QgsProject.instance().clear()


def test_once_made_permanent_it_stays_in_the_users_file(source, tmp_path):
    output = run("kmeans", source)["OUTPUT"]
    permanent = save(output, tmp_path / "kept.gpkg")
    output.setDataSource(permanent, output.name(), "ogr")
    assert output.clone().source() == output.source() == permanent


def test_an_open_attribute_table_keeps_its_rows_as_it_moves_into_memory(source):
    output = run("kmeans", source)["OUTPUT"]
    cache = QgsVectorLayerCache(output, SIZE)
    table = QgsAttributeTableModel(cache)
    table.loadLayer()
    assert output.providerType() == "memory"
    assert table.rowCount() == SIZE


def test_it_is_loaded_named_and_styled_as_a_memory_layer_is(source, monkeypatch):
    monkeypatch.setattr("processing.gui.Postprocessing.iface", None)
    found = []
    for fewest in (0, 10**9):
        monkeypatch.setattr(temporary, "FEWEST_IN_A_FILE", fewest)
        parameters = {"INPUT": source, "OUTPUT": "TEMPORARY_OUTPUT"}
        results = processing.runAndLoadResults("taxonomy:kmeans", parameters)
        loaded = QgsProject.instance().mapLayer(results["OUTPUT"])
        found.append((provider(loaded), loaded.renderer().dump(), as_scripts_see(loaded)))
        QgsProject.instance().clear()
    assert [each[0] for each in found] == ["ogr", "memory"]
    assert found[0][1:] == found[1][1:]


def test_a_run_in_the_background_hands_it_to_the_main_thread(source):
    context, log, loop, found = desktop_context(), Log(), QEventLoop(), {}
    algorithm = QgsApplication.processingRegistry().algorithmById("taxonomy:kmeans")
    task = QgsProcessingAlgRunnerTask(algorithm, {"INPUT": source}, context, log)
    task.executed.connect(lambda _, results: (found.update(results), loop.quit()))
    QgsApplication.taskManager().addTask(task)
    loop.exec()
    output = context.takeResultLayer(found["OUTPUT"])
    assert (provider(output), output.thread()) == ("ogr", loop.thread())
    assert output.providerType() == "memory"
    assert len(column(output, "CLASS_ID")) == SIZE


def test_a_model_feeds_it_to_later_steps(source):
    model, given = QgsProcessingModelAlgorithm(), _Source.fromStaticValue(source)
    for name, algorithm in (
        ("a", "taxonomy:kmeans"),
        ("b", "taxonomy:mst"),
        ("c", "native:buffer"),
    ):
        step = QgsProcessingModelChildAlgorithm(algorithm)
        step.setChildId(name)
        step.addParameterSources("INPUT", [given])
        output = QgsProcessingModelOutput(name)
        output.setChildId(name)
        output.setChildOutputName("OUTPUT")
        step.setModelOutputs({name: output})
        model.addChildAlgorithm(step)
        given = _Source.fromChildOutput(name, "OUTPUT")
    model.updateDestinationParameters()
    names = [output.name() for output in model.destinationParameterDefinitions()]
    results = processing.run(model, dict.fromkeys(names, "TEMPORARY_OUTPUT"))
    first, second, last = (results[name] for name in names)
    assert (provider(first), provider(second)) == ("ogr", "ogr")
    assert first.providerType() == "memory"
    assert column(last, "CLASS_ID") == column(first, "CLASS_ID")
    assert column(last, "CLASS_ID_2") == column(second, "CLASS_ID_2")


def test_its_file_is_deleted_once_no_layer_uses_it(source):
    kept, dropped, moved, shared = (run("kmeans", source)["OUTPUT"] for _ in range(4))
    paths = [file_of(output) for output in (kept, dropped, moved, shared)]
    assert column(dropped, "CLASS_ID") == column(kept, "CLASS_ID")
    duplicate = dropped.clone()
    moved.dataProvider()
    reopened = opened(paths[3])  # as by a saved project
    del dropped, shared
    gc.collect()
    run("kmeans", source)
    assert [path.parent.exists() for path in paths] == [True, False, False, True]
    for other in (duplicate, moved, reopened):
        assert column(other, "CLASS_ID") == column(kept, "CLASS_ID")
    del reopened, other
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    run("kmeans", source)
    assert not paths[3].parent.exists()


def test_a_cancelled_run_leaves_no_file(source):
    class CancelsWhileWriting(Log):
        def isCanceled(self):
            return bool(our_files() - before)

    before = our_files()
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run("kmeans", source, log=CancelsWhileWriting())
    assert our_files() <= before


SCRIPT = """
import gc, sys
from qgis.core import QgsApplication, QgsProject, QgsVectorLayer
application = QgsApplication([], False)
application.initQgis()
import checkout
checkout.start_qgis()
import processing
output = processing.run("taxonomy:kmeans", {"INPUT": sys.argv[1], "RESTARTS": 1})["OUTPUT"]
print(QgsVectorLayer.source(output))
# Here, and not under pytest, which holds on to the project's layers.
parameters = {"INPUT": sys.argv[1], "RESTARTS": 1, "OUTPUT": "TEMPORARY_OUTPUT"}
layer_id = processing.runAndLoadResults("taxonomy:kmeans", parameters)["OUTPUT"]
gc.collect()
print(QgsProject.instance().mapLayer(layer_id).providerType())
application.exitQgis()
"""


def test_a_script_that_holds_it_to_the_end_exits_cleanly_and_leaves_no_file(tmp_path):
    import geopandas

    xy = np.random.default_rng(0).integers(10, size=(2, 100_000))
    frame = geopandas.GeoDataFrame(geometry=geopandas.points_from_xy(*xy), crs="EPSG:32633")
    frame.to_file(tmp_path / "in.gpkg")
    command = [sys.executable, "-c", SCRIPT, str(tmp_path / "in.gpkg")]
    folder = Path(checkout.__file__).parent
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    address, in_the_project = done.stdout.splitlines()
    assert in_the_project == "memory"
    path = Path(address)
    assert path.suffix == ".gpkg"
    assert not path.exists()
