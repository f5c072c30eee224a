"""A read that ends early is an error, and a sound layer with a wrong feature count is not."""

import json
import os
import sqlite3
import struct
from contextlib import closing

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsVectorLayer,
    QgsVectorLayerJoinInfo,
)
from support import column, layer, opened, run, save

SIZE = 600
OVERFLOW = "abs(CASE WHEN n = 300 THEN -9223372036854775807 - 1 ELSE n END)"

pytestmark = pytest.mark.usefixtures("_empty_project")


def sites():
    xy = np.random.default_rng(0).random((SIZE, 2))
    return layer(xy, "EPSG:3857", n=range(SIZE), v=np.arange(SIZE) + 0.125)


def refused(source, tool="kmeans", **parameters):
    with pytest.raises(QgsProcessingException, match="could not be read in full"):
        run(tool, source, **parameters)


def cut(path):
    os.truncate(path, path.stat().st_size * 3 // 4)


def change(path, statements):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(statements)


@pytest.mark.usefixtures("_each_path")
@pytest.mark.parametrize("output", ["out.gpkg", "out.shp"])
@pytest.mark.parametrize(
    ("suffix", "part"),
    [("shp", "dbf"), ("shp", "shp"), ("tab", "dat")]
    + [(suffix, suffix) for suffix in ("fgb", "geojsonl", "gml")],
)
def test_a_file_that_is_cut_short(tmp_path, suffix, part, output):
    source = save(sites(), tmp_path / f"in.{suffix}")
    cut(tmp_path / f"in.{part}")
    refused(source, OUTPUT=tmp_path / output)
    assert not (tmp_path / output).exists()


@pytest.mark.usefixtures("_each_path")
def test_shapes_that_are_cut_short_and_only_carried(tmp_path):
    source = save(sites(), tmp_path / "in.shp")
    cut(tmp_path / "in.shp")
    training = layer(v=range(20), level=["a"] * 10 + ["b"] * 10)
    given = {"TRAINING": training, "FIELDS": ["v"], "TARGET_FIELD": "level", "CENTROIDS": None}
    refused(source, "potential", **given, OUTPUT=tmp_path / "out.gpkg")


def test_geojson_that_is_cut_short_after_it_was_opened(tmp_path):
    source = opened(save(sites(), tmp_path / "in.geojson"))
    cut(tmp_path / "in.geojson")
    refused(source)


@pytest.mark.usefixtures("_each_path")
def test_a_dbf_with_fewer_records_than_there_are_shapes(tmp_path):
    source = save(sites(), tmp_path / "in.shp")
    save(layer([(0, 0)] * 9, n=range(9), v=range(9)), tmp_path / "other.shp")
    (tmp_path / "other.dbf").replace(tmp_path / "in.dbf")
    refused(source)


@pytest.mark.usefixtures("_each_path")
def test_flatgeobuf_that_ends_between_two_features(tmp_path):
    path, whole = tmp_path / "in.fgb", save(sites(), tmp_path / "in.gpkg")
    gdal.VectorTranslate(str(path), whole, layerCreationOptions=["SPATIAL_INDEX=NO"])
    assert len(run("kmeans", path).classes) == SIZE
    content, end = path.read_bytes(), 8
    for _ in range(SIZE // 2):  # the header and each feature start with their length
        end += 4 + struct.unpack_from("<I", content, end)[0]
    (tmp_path / "half.fgb").write_bytes(content[:end])
    refused(tmp_path / "half.fgb")


@pytest.mark.usefixtures("_each_path")
@pytest.mark.parametrize("subset", ["", "|subset=n > 5"])
def test_a_zeroed_geopackage_page(tmp_path, subset):
    save(sites(), tmp_path / "in.gpkg")
    content = bytearray((tmp_path / "in.gpkg").read_bytes())
    page = content.index(struct.pack(">d", 300.125)) // 4096 * 4096
    content[page : page + 4096] = bytes(4096)
    (tmp_path / "damaged.gpkg").write_bytes(content)
    refused(f"{tmp_path / 'damaged.gpkg'}|layername=in{subset}", FIELDS=["v"])


@pytest.mark.usefixtures("_each_path")
@pytest.mark.parametrize("fields", [["w"], ["v"]], ids=["compared", "carried"])
def test_a_geopackage_view_that_fails(tmp_path, fields):
    path = save(sites(), tmp_path / "in.gpkg")
    change(
        path,
        f"""CREATE VIEW failing AS SELECT fid, v, {OVERFLOW} + 0 AS w FROM "in";
        INSERT INTO gpkg_contents (table_name, data_type) VALUES ('failing', 'attributes')""",
    )
    refused(f"{path}|layername=failing", FIELDS=fields, OUTPUT=tmp_path / "out.gpkg")


def test_a_spatialite_query_that_fails(tmp_path):
    path, whole = tmp_path / "in.sqlite", save(sites(), tmp_path / "sites.gpkg")
    gdal.VectorTranslate(str(path), whole, datasetCreationOptions=["SPATIALITE=YES"])
    query = f"(SELECT fid, geom, {OVERFLOW} AS w FROM sites)"
    refused(f"""spatialite://dbname='{path}' key='fid' table="{query}" (geom)""")


@pytest.mark.parametrize(
    "query",
    [
        "SELECT v, json(CASE WHEN n = 300 THEN 'x' ELSE 1 END) AS w FROM input",
        "SELECT v FROM input WHERE json(CASE WHEN n = 300 THEN 'x' ELSE 1 END)",
    ],
)
def test_a_virtual_layer_that_fails(query):
    QgsProject.instance().addMapLayer(sites())
    refused(QgsVectorLayer(f"?query={query}", "query", "virtual"), FIELDS=["v"])


@pytest.mark.parametrize("name", ["TRAINING", "START", "DISTANCES"])
def test_every_input_layer_must_be_whole(tmp_path, name):
    damaged = save(sites(), tmp_path / "in.shp")
    cut(tmp_path / "in.dbf")
    pairs = {"ID_FIELD": "n", "FROM_FIELD": "n", "TO_FIELD": "v", "DISTANCE_FIELD": "d"}
    if name == "DISTANCES":
        table = layer([(0, 0)] * SIZE, n=range(SIZE), v=range(SIZE), d=range(SIZE))
        damaged = save(table, tmp_path / "pairs.shp")
        cut(tmp_path / "pairs.dbf")
    tool, parameters = {
        "TRAINING": ("potential", {"FIELDS": ["v"], "TARGET_FIELD": "n"}),
        "START": ("kmeans", {}),
        "DISTANCES": ("mst", pairs),
    }[name]
    refused(sites(), tool, **parameters, **{name: damaged})


@pytest.mark.parametrize("cached", [True, False])
def test_a_joined_layer_must_be_whole(tmp_path, cached):
    path = save(sites(), tmp_path / "joined.shp")
    cut(tmp_path / "joined.dbf")
    join = QgsVectorLayerJoinInfo()
    join.setJoinLayer(QgsProject.instance().addMapLayer(opened(path)))
    join.setJoinFieldName("n")
    join.setTargetFieldName("n")
    join.setPrefix("joined_")
    join.setUsingMemoryCache(cached)
    source = QgsProject.instance().addMapLayer(sites())
    source.addJoin(join)
    refused(source, FIELDS=["joined_v"])


SITES = """
CREATE TABLE sites AS SELECT n AS id, ST_Point(n % 3 * 1e5 + n, n, 3857)::geometry(Point, 3857) geom
FROM generate_series(1, 9000) AS n;
ALTER TABLE sites ADD PRIMARY KEY (id);
"""


@pytest.mark.parametrize("fields", [["w"], []], ids=["compared", "carried"])
@pytest.mark.parametrize(
    "value",
    ["1.0 / (id - 7000)", "CASE WHEN id = 7000 THEN hang_up() ELSE 1 END"],
    ids=["division by zero", "dropped connection"],
)
def test_a_postgis_read_that_fails(postgis, value, fields):
    postgis.sql(
        f"""{SITES}
        CREATE FUNCTION hang_up() RETURNS int STABLE LANGUAGE plpgsql AS
        'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(1); RETURN 1; END';
        CREATE VIEW failing AS SELECT id, geom, ({value})::float8 AS w FROM sites;"""
    )
    refused(postgis.uri("failing"), FIELDS=fields)


def test_a_postgis_count_that_is_a_wrong_estimate(postgis):
    postgis.sql(
        f"""{SITES} ALTER TABLE sites SET (autovacuum_enabled = off);
        ANALYZE sites; DELETE FROM sites WHERE id > 300"""
    )
    source = QgsVectorLayer(f"estimatedmetadata=true {postgis.source('sites')}", "in", "postgres")
    assert source.featureCount() == 9000
    assert len(run("kmeans", source).classes) == 300


@pytest.mark.usefixtures("_each_path")
@pytest.mark.parametrize("row", [5, SIZE - 1])
def test_a_deleted_dbf_record_is_no_fault(tmp_path, row):
    source = save(sites(), tmp_path / "in.shp")
    content = bytearray((tmp_path / "in.dbf").read_bytes())
    header, record = struct.unpack_from("<HH", content, 8)
    content[header + row * record] = ord("*")
    (tmp_path / "in.dbf").write_bytes(content)
    output = run("kmeans", source, OUTPUT=tmp_path / "out.gpkg")["OUTPUT"]
    assert column(output, "n") == [n for n in range(SIZE) if n != row]


@pytest.mark.usefixtures("_each_path")
@pytest.mark.parametrize("count", [SIZE // 2, 2 * SIZE, "NULL"])
def test_a_stale_geopackage_count_is_no_fault(tmp_path, count):
    source = save(sites(), tmp_path / "in.gpkg")
    change(source, f"UPDATE gpkg_ogr_contents SET feature_count = {count}")
    output = run("kmeans", source, OUTPUT=tmp_path / "out.gpkg")["OUTPUT"]
    assert column(output, "n") == list(range(SIZE))


@pytest.mark.parametrize("suffix", ["gpkg", "shp", "fgb", "geojson"])
def test_a_selection_a_filter_and_a_limit_together(tmp_path, suffix):
    source = QgsProject.instance().addMapLayer(opened(save(sites(), tmp_path / f"in.{suffix}")))
    source.selectByExpression("n % 2 = 0")
    some = QgsProcessingFeatureSourceDefinition(source.id(), True, 20, filterExpression="n % 3 = 0")
    found = column(run("kmeans", some)["OUTPUT"], "n")
    assert len(found) == 20
    assert all(n % 6 == 0 for n in found)


@pytest.mark.parametrize("suffix", ["geojson", "geojsonl"])
@pytest.mark.parametrize("blank", [[], [None, None], ["", ""], None])
def test_a_geojson_point_without_coordinates_is_no_fault(tmp_path, blank, suffix):
    features = [
        {"type": "Feature", "properties": {}, "geometry": {"type": "Point", "coordinates": xy}}
        for xy in [*([n, n] for n in range(9)), blank]
    ]
    text = json.dumps({"type": "FeatureCollection", "features": features})
    if suffix == "geojsonl":
        text = "\n".join(map(json.dumps, features))
    (tmp_path / f"in.{suffix}").write_text(text)
    assert run("kmeans", tmp_path / f"in.{suffix}")["UNCLASSIFIED"] == 1


@pytest.mark.parametrize("query", ["SELECT v FROM input", "SELECT * FROM input WHERE n >= 0"])
def test_a_sound_virtual_layer_with_an_old_count(tmp_path, query):
    table = QgsProject.instance().addMapLayer(sites())
    source = QgsVectorLayer(f"?query={query}", "query", "virtual")
    assert source.featureCount() == SIZE
    table.dataProvider().deleteFeatures([1, 2])
    assert (
        len(run("kmeans", source, FIELDS=["v"], OUTPUT=tmp_path / "out.gpkg").classes) == SIZE - 2
    )
