"""The rows that are written are the rows that were classified, on every path."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest
from qgis.core import (
    Qgis,
    QgsApplication,
    QgsField,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QMetaType
from support import Log, column, desktop_context, layer, opened, run, save

from geotaxonomy.algorithms.reading import bulk, keeping, reader

SIZE = 300
OUTPUTS = ["out.gpkg", "out.shp", None]
BOW_TIE = "Polygon((0 0, 1 1, 1 0, 0 1, 0 0))"

pytestmark = pytest.mark.usefixtures("_empty_project")


@pytest.fixture
def _too_large_to_keep(monkeypatch):
    """The layer is read a second time to be written, as a very large one is."""
    monkeypatch.setattr(keeping, "MOST_BYTES", 0)


class Meanwhile(Log):
    """Does something once the classes are found, before they are written."""

    def __init__(self, action):
        super().__init__()
        self.action = action

    def pushInfo(self, text):
        if text.endswith(" classes."):
            self.action()


def sites(size=SIZE, shape="Point({x} {y})", **more):
    """Three groups, which both `v` and the location tell apart."""
    group = np.random.default_rng(0).integers(3, size=size)
    shapes = [shape.format(x=1000 * at + row % 17, y=row % 101) for row, at in enumerate(group)]
    return layer(shapes, "EPSG:3857", v=group * 10.0, n=range(size), **more)


def is_right(output):
    pairs = set(zip(column(output, "v"), column(output, "CLASS_ID"), strict=True))
    return len(pairs) == len({number for _, number in pairs}) == 3


def change(path, statements):
    """As a program without GDAL would: the triggers that keep the index must go first."""
    with closing(sqlite3.connect(path)) as database:
        triggers = "SELECT name FROM sqlite_master WHERE type = 'trigger' AND name LIKE 'rtree%'"
        for (name,) in database.execute(triggers).fetchall():
            database.execute(f'DROP TRIGGER "{name}"')
        database.executescript(statements)


def to(folder, output):
    return {"OUTPUT": folder / output} if output else {}


@pytest.mark.usefixtures("_each_path", "_too_large_to_keep")
@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE t SET v = 20 - v",
        "UPDATE t SET v = NULL WHERE fid = 200",
        "UPDATE t SET geom = (SELECT geom FROM t WHERE fid = 1) WHERE fid = 200",
        "DELETE FROM t WHERE fid = 300",
        "INSERT INTO t (geom, v) SELECT geom, v FROM t LIMIT 1",
    ],
)
def test_a_table_that_is_edited_during_the_run(tmp_path, edit, output):
    shape = "LineString({x} {y}, {x}.5 {y})" if output == "out.gpkg" else "Point({x} {y})"
    source = save(sites(shape=shape), tmp_path / "t.gpkg")
    log = Meanwhile(lambda: change(source, edit))
    with pytest.raises(QgsProcessingException, match="changed while"):
        run("kmeans", source, FIELDS=["v"], log=log, **to(tmp_path, output))
    assert not list(tmp_path.glob("out.*"))


@pytest.mark.parametrize("output", OUTPUTS)
def test_features_that_were_kept_are_written_as_they_were_read(tmp_path, output):
    made = sites(3000)
    source = save(made, tmp_path / "t.gpkg")
    log = Meanwhile(lambda: change(source, "UPDATE t SET v = n; DELETE FROM t WHERE n % 2"))
    result = run("kmeans", source, FIELDS=["v"], CLUSTERS=3, log=log, **to(tmp_path, output))
    assert column(result["OUTPUT"], "v") == column(made, "v")
    assert is_right(result["OUTPUT"])


def test_features_that_outgrow_the_memory_for_them_are_read_again(tmp_path, monkeypatch):
    monkeypatch.setattr(keeping, "MOST_BYTES", 3_000_000)
    source = save(sites(3000, note=["x" * 1000] * 3000), tmp_path / "t.gpkg")
    assert is_right(run("kmeans", source, CLUSTERS=3)["OUTPUT"])
    log = Meanwhile(lambda: change(source, "DELETE FROM t WHERE n = 5"))
    with pytest.raises(QgsProcessingException, match="changed while"):
        run("kmeans", source, log=log)


@pytest.mark.parametrize("expression", ["rand(0, 2) * 10", "(epoch(now()) + n) % 3 * 10"])
def test_a_virtual_field_that_differs_on_each_read(expression):
    source = layer(n=range(SIZE))
    source.addExpressionField(expression, QgsField("v", QMetaType.Type.Double))
    assert is_right(run("kmeans", source, FIELDS=["v"], CLUSTERS=3)["OUTPUT"])


def test_a_filter_that_draws_a_sample():
    source = QgsProject.instance().addMapLayer(sites())
    some = QgsProcessingFeatureSourceDefinition(source.id(), filterExpression="rand(0, 1) = 1")
    assert is_right(run("kmeans", some, FIELDS=["v"], CLUSTERS=3)["OUTPUT"])


@pytest.mark.usefixtures("_each_path", "_too_large_to_keep")
@pytest.mark.parametrize("output", OUTPUTS)
def test_an_edit_to_a_field_that_is_only_carried_does_no_harm(tmp_path, output):
    source = save(sites(), tmp_path / "t.gpkg")
    log = Meanwhile(lambda: change(source, "UPDATE t SET n = 0"))
    assert is_right(run("kmeans", source, CLUSTERS=3, log=log, **to(tmp_path, output))["OUTPUT"])


def test_a_shapefile_that_is_rewritten_during_the_run(tmp_path, monkeypatch):
    monkeypatch.setattr(bulk, "FEWEST_FEATURES", 0)
    source, records = save(sites(), tmp_path / "t.shp"), tmp_path / "t.dbf"
    log = Meanwhile(lambda: records.write_bytes(records.read_bytes().replace(b" 10.0", b" 20.0")))
    with pytest.raises(QgsProcessingException, match="changed while"):
        run("kmeans", source, FIELDS=["v"], log=log, OUTPUT=tmp_path / "out.gpkg")


def test_a_postgis_view_keyed_by_row_number(postgis, monkeypatch):
    postgis.sql(
        """CREATE TABLE t AS SELECT n, (n % 3 * 10)::float8 AS v FROM generate_series(1, 90) AS n;
        CREATE VIEW numbered AS SELECT row_number() OVER () AS id, v FROM t"""
    )
    source = postgis.uri("numbered", geometry=None)
    log = Meanwhile(lambda: postgis.sql("UPDATE t SET n = n WHERE n = 1"))  # moves them last
    assert is_right(run("kmeans", source, FIELDS=["v"], CLUSTERS=3, log=log)["OUTPUT"])
    monkeypatch.setattr(keeping, "MOST_BYTES", 0)
    log = Meanwhile(lambda: postgis.sql("UPDATE t SET n = n WHERE n = 3"))
    with pytest.raises(QgsProcessingException, match="changed while"):
        run("kmeans", source, FIELDS=["v"], CLUSTERS=3, log=log)


@pytest.mark.usefixtures("_too_large_to_keep")
def test_rows_that_only_change_their_order_keep_their_classes(postgis):
    postgis.sql(
        """CREATE TABLE t (id int PRIMARY KEY, v float8);
        INSERT INTO t SELECT n, n % 3 * 10 FROM generate_series(1, 5000) AS n"""
    )
    log = Meanwhile(lambda: postgis.sql("UPDATE t SET v = v WHERE id % 7 = 1"))
    result = run("kmeans", postgis.uri("t", geometry=None), FIELDS=["v"], CLUSTERS=3, log=log)
    assert column(result["OUTPUT"], "id")[0] == 2
    assert is_right(result["OUTPUT"])


def test_a_virtual_layer_that_draws_a_sample():
    QgsProject.instance().addMapLayer(sites())
    query = "?query=select * from input order by random() limit 100"
    result = run("kmeans", QgsVectorLayer(query, "sample", "virtual"), FIELDS=["v"], CLUSTERS=3)
    assert len(result.classes) == 100
    assert is_right(result["OUTPUT"])


@pytest.mark.parametrize("output", [None, "out.gpkg"])
@pytest.mark.parametrize(
    ("shape", "kinds"),
    [
        ("", set()),
        (", CASE WHEN n < 9 THEN geometry ELSE ST_Buffer(geometry, 1) END g", {"Point", "Polygon"}),
        (", CASE WHEN n < 9 THEN geometry ELSE ST_Multi(geometry) END g", {"Point"}),
    ],
    ids=["none", "mixed", "single and multi"],
)
def test_a_virtual_layer_without_one_geometry_type(tmp_path, shape, kinds, output):
    QgsProject.instance().addMapLayer(sites())
    source = QgsVectorLayer(f"?query=SELECT v{shape} FROM input", "query", "virtual")
    written = run("kmeans", source, FIELDS=["v"], CLUSTERS=3, **to(tmp_path, output))["OUTPUT"]
    assert len(column(written, "v")) == SIZE
    assert is_right(written)
    shapes = [feature.geometry() for feature in opened(written).getFeatures()]
    assert {shape.type().name for shape in shapes if not shape.isNull()} == kinds


def test_mixed_shapes_that_the_output_cannot_hold_are_refused_with_a_remedy(tmp_path):
    path = tmp_path / "mixed.csv"
    path.write_text('WKT,v\n"POINT(0 0)",1\n"LINESTRING(5 0, 5 1)",2\n"POINT(9 9)",3\n')
    with pytest.raises(QgsProcessingException, match="Write it to a GeoPackage"):
        run("kmeans", path, OUTPUT=tmp_path / "out.shp")
    assert column(run("kmeans", path, OUTPUT=tmp_path / "out.gpkg")["OUTPUT"], "v") == list("123")


@pytest.mark.parametrize("output", ["out.gpkg", None])
@pytest.mark.parametrize("name", ["rowid", "_rowid_", "OID"])
def test_a_field_with_a_name_that_sqlite_has_for_the_key(tmp_path, name, output):
    shuffled = np.random.default_rng(1).permutation(6000) + 1
    source = save(sites(6000, **{name: shuffled}), tmp_path / "t.gpkg")
    with closing(sqlite3.connect(source)) as database:
        database.execute(f'CREATE INDEX shuffled ON t ("{name}")')
    result = run("kmeans", source, FIELDS=["v"], CLUSTERS=3, **to(tmp_path, output))
    assert is_right(result["OUTPUT"])


@pytest.mark.parametrize("shape", ["Point({x} {y})", "LineString({x} {y}, {x}.5 {y})"])
@pytest.mark.parametrize(
    "staleness",
    [
        "DELETE FROM rtree_t_geom WHERE id % 2",
        "UPDATE rtree_t_geom SET minx = minx + 500, maxx = maxx + 500 WHERE id = 77",
        "INSERT INTO rtree_t_geom VALUES (9999, 0, 1, 0, 1)",
        "UPDATE gpkg_contents SET max_x = 5",
    ],
)
def test_a_stale_index_or_extent_is_not_passed_on(tmp_path, staleness, shape):
    made = sites(6000, shape)
    source = save(made, tmp_path / "t.gpkg")
    change(source, staleness)
    output = run("kmeans", source, CLUSTERS=3, OUTPUT=tmp_path / "out.gpkg")["OUTPUT"]
    assert opened(output).extent() == made.extent()
    for left in (0, 1000, 2000):
        box = QgsRectangle(left - 1, -1, left + 100, 200)
        assert len(list(opened(output).getFeatures(box))) == len(list(made.getFeatures(box)))
    with closing(sqlite3.connect(tmp_path / "out.gpkg")) as database:
        assert database.execute("SELECT count(*) FROM rtree_out_geom").fetchone() == (6000,)


@pytest.mark.parametrize("missing", [0, 1])
@pytest.mark.parametrize("centroids", ["TEMPORARY_OUTPUT", None])
def test_a_recogniser_skips_an_invalid_shape_and_reads_once(monkeypatch, missing, centroids):
    squares = [f"Polygon(({x} 0, {x} 1, {x}.5 1, {x}.5 0, {x} 0))" for x in range(10)]
    source = layer([BOW_TIE, *squares], v=[9.0, *[0.0, 9.0] * 5])
    training = layer(v=[0.0, 0.1, 0.2, 9.0, 9.1, 9.2], level=["low"] * 3 + ["high"] * 3)
    training.setName("training")
    context, reads, read = desktop_context(), [], reader.LayerSource.read
    context.setInvalidGeometryCheck(Qgis.InvalidGeometryCheck.SkipInvalid)
    monkeypatch.setattr(
        reader.LayerSource, "read", lambda self, *how: reads.append(self.name) or read(self, *how)
    )
    given = {"FIELDS": ["v"], "TARGET_FIELD": "level", "MISSING": missing, "CENTROIDS": centroids}
    result = run("potential", source, TRAINING=training, context=context, **given)
    assert result.classes == ["low", "high"] * 5
    assert "invalid geometry" in result.warnings
    assert reads == ["training", "input"]


@pytest.mark.parametrize("moment", ["before reading", "before writing"])
@pytest.mark.parametrize("kind", ["memory", "gpkg", "shp", "csv", "virtual", "postgres"])
def test_the_input_may_be_removed_during_the_run(tmp_path, request, kind, moment):
    project, source = QgsProject.instance(), sites()
    if kind == "virtual":
        project.addMapLayer(source)
        source = QgsVectorLayer("?query=select * from input", "query", "virtual")
    elif kind == "csv":
        address = f"file://{save(source, tmp_path / 't.csv')}?geomType=none"
        source = QgsVectorLayer(address, "text", "delimitedtext")
    elif kind == "postgres":
        postgis = request.getfixturevalue("postgis")
        postgis.sql("CREATE TABLE t AS SELECT n id, n % 3 v FROM generate_series(1, 90) AS n")
        source = QgsVectorLayer(postgis.source("t", geometry=None), "table", "postgres")
    elif kind != "memory":
        source = opened(save(source, tmp_path / f"t.{kind}"))
    project.addMapLayer(source)
    parameters = {"INPUT": source.id(), "FIELDS": ["v"], "CLUSTERS": 3}
    parameters["OUTPUT"] = str(tmp_path / "out.gpkg")
    # The steps of a background task, between and during which the main thread is free.
    algorithm = QgsApplication.processingRegistry().createAlgorithmById("taxonomy:kmeans")
    context, log = desktop_context(), Meanwhile(project.removeAllMapLayers)
    assert algorithm.prepare(parameters, context, log)
    if moment == "before reading":
        project.removeAllMapLayers()
    results = algorithm.runPrepared(parameters, context, log)
    algorithm.postProcess(context, log)
    assert sip.isdeleted(source)
    assert is_right(results["OUTPUT"])


@pytest.mark.parametrize("output", ["out.gpkg", "out.shp"])
def test_a_shuffled_fid_field_keeps_each_class_with_its_row(tmp_path, output):
    source = sites(fid=np.random.default_rng(1).permutation(SIZE) + 1)
    assert is_right(run("kmeans", source, CLUSTERS=3, OUTPUT=tmp_path / output)["OUTPUT"])
