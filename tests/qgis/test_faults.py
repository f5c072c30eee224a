"""When something goes wrong, QGIS survives, the error is clear and no file is harmed."""

import resource
import signal
import sqlite3
import time
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pytest
from locks import snapshot
from qgis.core import (
    Qgis,
    QgsApplication,
    QgsProcessingAlgRunnerTask,
    QgsProcessingException,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QCoreApplication
from support import Log, column, desktop_context, layer, opened, run, save

from geotaxonomy.algorithms.reading import bulk
from geotaxonomy.core.methods import all_tools

CLUSTERING = [tool.id for tool in all_tools().values() if tool.group == "clustering"]
BOW_TIE = "Polygon((0 0, 2 2, 2 0, 0 2, 0 0))"
SQUARES = [f"Polygon(({x} 0, {x} 1, {x}.5 1, {x}.5 0, {x} 0))" for x in range(8)]


def cloud(size):
    points = np.random.default_rng(0).random((size, 2))
    return layer(points, "EPSG:4326", note=["some text " * 10] * size)


@contextmanager
def room_for(size):
    """Files cannot grow past `size` bytes, as on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


class CancelsAt(Log):
    """Cancels at its nth progress update."""

    def __init__(self, update):
        super().__init__()
        self.seen = []
        self.progressChanged.connect(self.seen.append)
        self.progressChanged.connect(lambda _: len(self.seen) == update and self.cancel())


@pytest.mark.parametrize("tool", CLUSTERING)
def test_cancelling_at_any_stage_leaves_the_files_as_they_were(tool, tmp_path):
    source, finished = cloud(60), CancelsAt(0)
    outputs = {
        "OUTPUT": tmp_path / "a.gpkg",
        "CENTROIDS": tmp_path / "b.shp",
        "MODEL": tmp_path / "m.json",
    }
    run(tool, source, log=finished, **outputs)
    assert finished.seen == sorted(finished.seen)
    before = snapshot(tmp_path)
    cancellable = sum(percent < 98 for percent in finished.seen)
    for update in np.unique(np.linspace(1, cancellable, 5).astype(int)):
        with pytest.raises(QgsProcessingException, match="Cancelled"):
            run(tool, source, log=CancelsAt(update), **outputs)
        assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    ("name", "in_bulk"),
    [("out.gpkg", True), *((f"out.{s}", False) for s in ("gpkg", "shp", "csv", "geojson", "xlsx"))],
)
def test_a_full_disk(tmp_path, monkeypatch, capfd, name, in_bulk):
    monkeypatch.setattr(bulk, "FEWEST_FEATURES", 0 if in_bulk else 10**9)
    source, folder = opened(save(cloud(2000), tmp_path / "in.gpkg")), tmp_path / "out"
    folder.mkdir()
    run("kmeans", source, OUTPUT=folder / name, RESTARTS=1)
    before, needed = snapshot(folder), max(path.stat().st_size for path in folder.iterdir())
    for room in (needed // 2, needed - 5000):
        with (
            pytest.raises(QgsProcessingException, match=r"Could not write .*disk has room"),
            room_for(room),
        ):
            run("kmeans", source, OUTPUT=folder / name, RESTARTS=1)
        assert snapshot(folder) == before


def test_a_temporary_layer_with_no_room_on_the_disk_goes_into_memory(tmp_path, monkeypatch):
    monkeypatch.setattr("geotaxonomy.algorithms.writing.temporary.FEWEST_IN_A_FILE", 0)
    source = opened(save(cloud(6000), tmp_path / "in.gpkg"))
    in_file = run("kmeans", source, RESTARTS=1)["OUTPUT"]
    needed = Path(QgsVectorLayer.source(in_file)).stat().st_size
    for room in (1000, needed // 2, needed - 5000):  # for no table, some rows, most of the index
        with room_for(room):
            output = run("kmeans", source, RESTARTS=1)["OUTPUT"]
        assert (QgsVectorLayer.providerType(output), output.featureCount()) == ("memory", 6000)


def test_a_full_disk_while_a_table_is_replaced_among_others(tmp_path):
    path = tmp_path / "data.gpkg"
    save(cloud(4000), path, "large")
    save(cloud(3), path, "z")
    source = cloud(2000)
    with (
        pytest.raises(QgsProcessingException, match="Could not write"),
        room_for(path.stat().st_size),
    ):
        run("kmeans", source, OUTPUT=f"{path}|layername=z", RESTARTS=1)
    assert opened(f"{path}|layername=z").featureCount() == 3
    assert opened(f"{path}|layername=large").featureCount() == 4000


def test_a_read_only_output(tmp_path):
    path = tmp_path / "out.gpkg"
    save(cloud(3), path)
    path.chmod(0o444)
    before = snapshot(tmp_path)
    with pytest.raises(QgsProcessingException, match="is read-only"):
        run("kmeans", cloud(20), OUTPUT=path)
    assert snapshot(tmp_path) == before


def test_a_locked_output(tmp_path):
    path = tmp_path / "out.gpkg"
    save(cloud(3), path)
    before = snapshot(tmp_path)
    with closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(QgsProcessingException, match=r"locked.*no other program"):
            run("kmeans", cloud(20), OUTPUT=path, CENTROIDS=tmp_path / "centres.shp")
    assert snapshot(tmp_path) == before


def test_a_file_that_is_not_a_geopackage_is_left_alone(tmp_path):
    path = tmp_path / "notes.gpkg"
    path.write_text("These are somebody's notes. " * 10)
    with pytest.raises(QgsProcessingException, match="not a database"):
        run("kmeans", cloud(20), OUTPUT=path)
    assert path.read_text().startswith("These are")


def test_an_output_that_is_loaded_in_the_project_is_replaced(tmp_path):
    loaded = opened(run("kmeans", cloud(20), OUTPUT=tmp_path / "out.gpkg")["OUTPUT"])
    assert len(column(loaded, "CLASS_ID")) == 20
    assert len(run("kmeans", cloud(30), OUTPUT=tmp_path / "out.gpkg").classes) == 30


@pytest.mark.parametrize(("policy", "rows"), [("NoCheck", 9), ("SkipInvalid", 8)])
def test_an_invalid_geometry_is_used_or_skipped_as_the_user_chose(policy, rows):
    context = desktop_context()
    context.setInvalidGeometryCheck(getattr(Qgis.InvalidGeometryCheck, policy))
    result = run("kmeans", layer([*SQUARES[:4], BOW_TIE, *SQUARES[4:]]), context=context)
    assert len(result.classes) == rows
    assert None not in result.classes


def test_aborting_on_an_invalid_geometry_again_and_again_harms_nothing():
    source = layer([*SQUARES, BOW_TIE])
    for _ in range(10):
        with pytest.raises(QgsProcessingException, match="invalid geometry"):
            run("kmeans", source)
    assert run("kmeans", layer(SQUARES))["NUM_CLUSTERS"] == 5


def in_background(jobs):
    """Runs the jobs at once, as the dialog does, and gives each one's success and results."""
    ended, alive = {}, []
    for number, (tool, parameters) in enumerate(jobs):
        algorithm = QgsApplication.processingRegistry().createAlgorithmById(f"taxonomy:{tool}")
        alive.append((algorithm, desktop_context(), Log()))
        task = QgsProcessingAlgRunnerTask(algorithm, parameters, *alive[-1][1:])
        task.executed.connect(lambda ok, results, n=number: ended.update({n: (ok, results)}))
        QgsApplication.taskManager().addTask(task)
    deadline = time.monotonic() + 300
    while len(ended) < len(jobs) and time.monotonic() < deadline:
        QCoreApplication.processEvents()
        time.sleep(0.002)
    return [ended[number] for number in range(len(jobs))]


def test_thirty_background_runs_in_a_row(tmp_path):
    source, broken = cloud(40), layer([*SQUARES, BOW_TIE])
    for number in range(30):
        tool, fails = CLUSTERING[number % len(CLUSTERING)], number % 7 == 3
        parameters = {"INPUT": broken if fails else source, "OUTPUT": str(tmp_path / "out.gpkg")}
        ((ok, results),) = in_background([(tool, parameters)])
        assert ok != fails
        assert fails or len(set(column(results["OUTPUT"], "CLASS_ID"))) == results["NUM_CLUSTERS"]


def test_two_runs_at_once_into_one_geopackage(tmp_path):
    source, path = save(cloud(6000), tmp_path / "in.gpkg"), tmp_path / "both.gpkg"
    jobs = [
        (
            "kmeans",
            {
                "INPUT": source,
                "OUTPUT": f"{path}|layername={name}",
                "REPORT": str(tmp_path / f"{name}.html"),
            },
        )
        for name in "ab"
    ]
    assert [ok for ok, _ in in_background(jobs)] == [True, True]
    alone = run("kmeans", source).classes
    assert [column(f"{path}|layername={name}", "CLASS_ID") for name in "ab"] == [alone, alone]


def test_a_full_disk_under_the_second_geopackage_leaves_the_first(tmp_path):
    small, large = tmp_path / "small.gpkg", tmp_path / "large.gpkg"
    save(cloud(3), small, "other")
    save(cloud(4000), large, "other")
    before = snapshot(tmp_path)
    with (
        pytest.raises(QgsProcessingException, match=r"Could not write .*large\.gpkg"),
        room_for(large.stat().st_size),
    ):
        run("kmeans", cloud(20), OUTPUT=small, CENTROIDS=large)
    assert snapshot(tmp_path) == before
