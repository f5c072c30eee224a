"""What an output may replace in files, and that a run's outputs arrive together or not at all."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from locks import held_open, snapshot
from qgis.core import (
    QgsField,
    QgsProcessingException,
    QgsProject,
    QgsVectorLayer,
    QgsVectorLayerJoinInfo,
    QgsVirtualLayerDefinition,
)
from qgis.PyQt.QtCore import QMetaType
from samples import NINE_POINTS, ROOT
from support import column, layer, opened, run, save


@pytest.fixture
def nine():
    yield layer(NINE_POINTS, "EPSG:32633", name=list("abcdefghi"))
    QgsProject.instance().clear()


@pytest.fixture
def package(nine, tmp_path):
    path = tmp_path / "data.gpkg"
    for table in ("towns", "other"):
        save(nine, path, table)
    with closing(sqlite3.connect(path)) as database:
        database.executescript(
            """CREATE VIEW inner_view AS SELECT * FROM "Towns" WHERE fid > 2;
            CREATE VIEW outer_view AS SELECT * FROM inner_view;
            INSERT INTO gpkg_contents (table_name, data_type) VALUES ('outer_view', 'features');
            INSERT INTO gpkg_geometry_columns VALUES ('outer_view', 'geom', 'POINT', 32633, 0, 0)"""
        )
    return path


def view(path):
    return opened(f"{path}|layername=outer_view")


def query(path):
    return opened(f"{path}|subset=SELECT * FROM inner_view")


def filtered(path):
    return opened(f"{path}|layername=other|subset=fid IN (SELECT fid FROM towns)")


def nested_virtual(path):
    address, provider = f"{path}|layername=outer_view", "ogr"
    for _ in range(2):
        definition = QgsVirtualLayerDefinition()
        definition.addSource("t", address, provider, "UTF-8")
        address, provider = definition.toString(), "virtual"
    return QgsVectorLayer(address, "", provider)


def virtual_by_name(path):
    QgsProject.instance().addMapLayer(view(path)).setName("shown")
    return QgsVectorLayer("?query=select * from shown", "", "virtual")


def nested_vrt(path):
    name = path.name
    for file in ("inner.vrt", "outer.vrt"):
        source = f'<SrcDataSource relativeToVRT="1">{name}</SrcDataSource>'
        body = f'<OGRVRTLayer name="outer_view">{source}</OGRVRTLayer>'
        xml = f'<?xml version="1.0"?><OGRVRTDataSource>{body}</OGRVRTDataSource>'
        path.with_name(file).write_text(xml)
        name = file
    return opened(path.with_name(name))


def long_chain_of_joins(path):
    last = QgsProject.instance().addMapLayer(view(path))
    for _ in range(6):
        join = QgsVectorLayerJoinInfo()
        join.setJoinLayer(last)
        join.setJoinFieldName("name")
        join.setTargetFieldName("name")
        last = QgsProject.instance().addMapLayer(layer(NINE_POINTS, name=list("abcdefghi")))
        last.addJoin(join)
    return last


def virtual_field(path):
    QgsProject.instance().addMapLayer(view(path)).setName("shown")
    source = layer(NINE_POINTS)
    source.addExpressionField("aggregate('shown', 'count', 1)", QgsField("n", QMetaType.Type.Int))
    return source


READERS = [view, query, filtered, nested_virtual, virtual_by_name, nested_vrt]


@pytest.mark.parametrize("reader", [*READERS, long_chain_of_joins, virtual_field])
def test_a_table_that_the_input_reads_from_is_refused_and_another_is_not(package, reader):
    source = reader(package)
    QgsProject.instance().addMapLayer(source)
    with pytest.raises(QgsProcessingException, match="would replace an input"):
        run("kmeans", source, CENTROIDS=f"{package}|layername=towns")
    for _ in range(2):
        result = run("kmeans", source, CLUSTERS=2, CENTROIDS=f"{package}|layername=centres")
        assert column(result["CENTROIDS"], "CLASS_ID") == [1, 2]
    assert opened(f"{package}|layername=towns").featureCount() == 9


def test_another_tables_index_is_not_replaced(package, nine):
    with pytest.raises(QgsProcessingException, match="system table"):
        run("kmeans", nine, OUTPUT=f"{package}|layername=rtree_towns_geom")


@pytest.mark.parametrize(
    ("source", "output", "name"),
    [
        ("a.shp", "MODEL", "a.prj"),
        ("a.dbf", "CENTROIDS", "a.shp"),
        ("a.tab", "REPORT", "a.dat"),
        ("a.gdb", "CENTROIDS", "a.gdb"),
    ],
)
def test_no_part_of_an_input_is_replaced(nine, tmp_path, source, output, name):
    save(nine, tmp_path / source.replace(".dbf", ".shp"))
    before = snapshot(tmp_path)
    with pytest.raises(QgsProcessingException, match="would replace an input"):
        run("kmeans", tmp_path / source, FIELDS="name", **{output: tmp_path / name})
    assert snapshot(tmp_path) == before


def test_a_name_that_the_format_chooses_does_not_replace_the_input(nine, tmp_path):
    written = run("kmeans", nine, OUTPUT=tmp_path / "a.json")["OUTPUT"]
    with pytest.raises(QgsProcessingException, match="would replace an input"):
        run("kmeans", written, CENTROIDS=tmp_path / "a.json")


def test_a_table_named_like_an_index_stays(nine, tmp_path):
    survey = save(nine, tmp_path / "out.gpkg", "rtree_survey")
    run("kmeans", nine, OUTPUT=tmp_path / "out.gpkg")
    assert opened(survey).featureCount() == 9


@pytest.mark.parametrize("first", ["alone.gpkg", "data.gpkg", "new.csv"])
def test_a_locked_dbf_leaves_every_output_as_it_was(package, nine, tmp_path, first):
    for name in ("a.shp", "alone.gpkg"):
        save(nine, tmp_path / name)
    before = snapshot(tmp_path)
    with held_open(tmp_path / "a.dbf"), pytest.raises(QgsProcessingException) as failure:
        run("kmeans", nine, OUTPUT=tmp_path / first, CENTROIDS=tmp_path / "a.shp")
    assert snapshot(tmp_path) == before
    failure.match(r"a\.dbf")


def test_a_geopackage_that_is_being_read_leaves_another_as_it_was(package, nine, tmp_path):
    save(nine, tmp_path / "first.gpkg", "other")
    with closing(sqlite3.connect(package)) as reader:
        reader.executescript("BEGIN; SELECT * FROM towns")
        with pytest.raises(QgsProcessingException, match=r"data\.gpkg.*locked"):
            run("kmeans", nine, OUTPUT=tmp_path / "first.gpkg", CENTROIDS=package)
    assert not QgsVectorLayer(f"{tmp_path / 'first.gpkg'}|layername=first").isValid()


def test_a_loaded_geopackage_that_cannot_be_moved_is_written_into(nine, tmp_path):
    path = tmp_path / "out.gpkg"
    loaded = opened(save(layer([(0, 0)], "EPSG:32633", name=["earlier"]), path))
    assert column(loaded, "name") == ["earlier"]
    with held_open(path):
        result = run("kmeans", nine, CLUSTERS=2, OUTPUT=path)
    assert result.classes == [1, 1, 1, 2, 2, 1, 1, 1, 2]


@pytest.mark.parametrize("suffix", ["gpkg", "shp", "csv"])
def test_a_loaded_output_is_written_again_and_can_then_be_an_input(nine, tmp_path, suffix):
    path = tmp_path / f"out.{suffix}"
    for clusters in (2, 3):
        result = run("kmeans", nine, CLUSTERS=clusters, OUTPUT=path)
        loaded = QgsProject.instance().addMapLayer(opened(result["OUTPUT"]))
        assert run("kmeans", loaded, FIELDS="CLASS_ID")["NUM_CLUSTERS"] == clusters


WRITER = """
import os, sys
sys.path[:0] = ["scripts", "tests/helpers"]
import checkout
checkout.load_package()
from qgis.core import QgsApplication
application = QgsApplication([], False)
application.initQgis()
checkout.start_qgis()
from support import layer, run
for path in sys.stdin:
    run("kmeans", layer([(0, 0), (1, 1)]), OUTPUT=f"{path.strip()}|layername={sys.argv[1]}")
    print("written", flush=True)
os._exit(0)
"""


def test_two_processes_write_to_one_new_geopackage(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    command = [sys.executable, "-c", WRITER]
    with (
        subprocess.Popen([*command, "a"], cwd=ROOT, **pipes) as first,
        subprocess.Popen([*command, "b"], cwd=ROOT, **pipes) as second,
    ):
        for number in range(15):
            path = tmp_path / f"{number}.gpkg"
            for writer in (first, second):
                print(path, file=writer.stdin)
            assert first.stdout.readline() == second.stdout.readline() == "written\n"
            assert [opened(f"{path}|layername={t}").featureCount() for t in "ab"] == [2, 2]
