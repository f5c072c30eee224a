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
    edit,
)
from qgis.PyQt.QtCore import QDate, QEventLoop, QMetaType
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
    whole = output.name(), output.wkbType(), output.crs(), output.featureCount()
    return *whole, output.extent().toString(), output.isTemporary(), *fields, *rows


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
    assert (in_file.providerType(), in_memory.providerType()) == ("ogr", "memory")
    assert as_scripts_see(in_file) == as_scripts_see(in_memory)
    assert in_file.attributeAlias(1) == "Inhabitants"
    assert in_file.isTemporary()  # for which QGIS warns on closing, and offers Make Permanent


def test_what_a_file_would_change_stays_in_memory(tmp_path, source):
    with_gaps = save(towns(fid=range(2, 2 + 2 * SIZE, 2)), tmp_path / "gaps.gpkg")
    for other in (with_gaps, save(towns(), tmp_path / "in.shp"), towns()):
        before = our_files()
        output = run("kmeans", other)["OUTPUT"]
        assert output.providerType() == "memory"
        assert output.fields().names()[:-2] == opened(other).fields().names()
        assert [feature.id() for feature in output.getFeatures()] == list(range(1, SIZE + 1))
        assert our_files() <= before
    assert run("kmeans", source, OUTPUT="memory:")["OUTPUT"].providerType() == "memory"


def test_a_crs_set_on_the_input_carries_through(source):
    made = opened(source)
    made.setCrs(QgsCoordinateReferenceSystem("EPSG:32634"))
    assert run("kmeans", made)["OUTPUT"].crs().authid() == "EPSG:32634"


def test_it_stays_in_memory_where_qgis_would_not_warn_of_its_loss(source, monkeypatch):
    """As when Processing's temporary folder has been moved out of the system's."""
    QgsProcessingUtils.tempFolder()
    monkeypatch.setenv("TMPDIR", str(Path(source).parent))
    assert run("kmeans", source)["OUTPUT"].providerType() == "memory"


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


def test_it_is_loaded_named_and_styled_as_a_memory_layer_is(source, monkeypatch):
    monkeypatch.setattr("processing.gui.Postprocessing.iface", None)
    found = []
    for fewest in (0, 10**9):
        monkeypatch.setattr(temporary, "FEWEST_IN_A_FILE", fewest)
        parameters = {"INPUT": source, "OUTPUT": "TEMPORARY_OUTPUT"}
        results = processing.runAndLoadResults("taxonomy:kmeans", parameters)
        loaded = QgsProject.instance().mapLayer(results["OUTPUT"])
        found.append((loaded.providerType(), loaded.renderer().dump(), as_scripts_see(loaded)))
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
    assert (output.providerType(), output.thread()) == ("ogr", loop.thread())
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
    assert (first.providerType(), second.providerType()) == ("ogr", "ogr")
    assert column(last, "CLASS_ID") == column(first, "CLASS_ID")
    assert column(last, "CLASS_ID_2") == column(second, "CLASS_ID_2")


def test_its_file_is_deleted_once_no_layer_uses_it(source):
    kept, dropped, copied = (run("kmeans", source)["OUTPUT"] for _ in range(3))
    paths = [Path(output.source()) for output in (kept, dropped, copied)]
    assert column(dropped, "CLASS_ID") == column(kept, "CLASS_ID")
    duplicate = copied.clone()
    del dropped, copied
    gc.collect()
    run("kmeans", source)
    assert [path.parent.exists() for path in paths] == [True, False, True]
    assert column(duplicate, "CLASS_ID") == column(kept, "CLASS_ID")
    del duplicate
    run("kmeans", source)
    assert not paths[2].parent.exists()


def test_a_cancelled_run_leaves_no_file(source):
    class CancelsWhileWriting(Log):
        def isCanceled(self):
            return bool(our_files() - before)

    before = our_files()
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run("kmeans", source, log=CancelsWhileWriting())
    assert our_files() <= before


SCRIPT = """
import sys
from qgis.core import QgsApplication
application = QgsApplication([], False)
application.initQgis()
import checkout
checkout.start_qgis()
import processing
output = processing.run("taxonomy:kmeans", {"INPUT": sys.argv[1], "RESTARTS": 1})["OUTPUT"]
print(output.source())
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
    path = Path(done.stdout.strip())
    assert path.suffix == ".gpkg"
    assert not path.exists()
