"""Tables in PostGIS and SpatiaLite, as inputs and as outputs."""

import sqlite3
from contextlib import closing

import pytest
from locks import held_open, snapshot
from osgeo import gdal, ogr
from postgis_server import USER
from qgis.core import (
    QgsProcessingException,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProject,
    QgsVectorLayer,
    QgsVirtualLayerDefinition,
)
from samples import NINE_POINTS
from support import Log, column, desktop_context, layer, run, save

TOWNS = """
CREATE TABLE towns (id serial PRIMARY KEY, size float8, geom geometry(Point, 3857));
INSERT INTO towns (size, geom)
SELECT n, ST_Point(n % 3 * 1000 + n, n, 3857) FROM generate_series(1, 30) AS n;
"""
EARLIER = "CREATE TABLE classes AS SELECT 'earlier' AS note;"
NINE_CLASSES = [1, 1, 1, 2, 2, 1, 1, 1, 2]


pytestmark = pytest.mark.usefixtures("_empty_project")


@pytest.fixture
def nine():
    return layer(NINE_POINTS, "EPSG:32633", Name=list("abcdefghi"))


def tables(postgis):
    listing = (
        "SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename !~ 'spatial_ref'"
    )
    return sorted(name for (name,) in postgis.sql(listing))


def read(address, name):
    context = desktop_context()
    return column(QgsProcessingUtils.mapLayerFromString(address, context), name)


SPELLINGS = {
    "plain": lambda db, table: db.uri(table),
    "postgis": lambda db, table: f"postgis:{db.source(table)}",
    "no schema": lambda db, table: f'postgres://{db.connection} table="{table}" (geom)',
    "other host": lambda db, table: db.uri(table).replace(" port=5432", "/."),
    "gdal": lambda db, table: f"PG:{db.connection}|layername={table}",
    "gdal in ogr": lambda db, table: f"ogr:PG:{db.connection} tables=public.{table}",
}


@pytest.mark.parametrize("spelling", SPELLINGS.values(), ids=SPELLINGS)
def test_a_postgis_table_is_replaced_unless_it_is_the_input(postgis, spelling):
    postgis.sql(TOWNS + EARLIER)
    source = postgis.uri("towns")
    for clusters in (2, 3):
        result = run("kmeans", source, CLUSTERS=clusters, OUTPUT=spelling(postgis, "classes"))
    assert sorted(read(result["OUTPUT"], "CLASS_ID")) == [1] * 10 + [2] * 10 + [3] * 10
    with pytest.raises(QgsProcessingException, match=r"would replace an input, public\.towns"):
        run("kmeans", source, CENTROIDS=spelling(postgis, "towns"))
    with pytest.raises(QgsProcessingException, match="both be written"):
        run("kmeans", source, OUTPUT=postgis.uri("z"), CENTROIDS=spelling(postgis, "z"))
    assert tables(postgis) == ["classes", "towns"]
    assert postgis.sql("SELECT count(*) FROM towns") == [["30"]]


def virtual(provider, source):
    definition = QgsVirtualLayerDefinition()
    definition.addSource("t", source, provider, "UTF-8")
    definition.setQuery("select * from t")
    return QgsVectorLayer(definition.toString(), "virtual", "virtual")


def query(db):
    return f"""{db.connection} key='id' table="(select * from towns where id > 2)" (geom)"""


def filtered(db):
    address = db.source("copied") + " sql=id in (select id from towns)"
    return QgsVectorLayer(address, "", "postgres")


def vrt(db):
    source = f"<SrcDataSource>PG:{db.connection}</SrcDataSource>"
    xml = f'<OGRVRTDataSource><OGRVRTLayer name="towns">{source}</OGRVRTLayer></OGRVRTDataSource>'
    return QgsVectorLayer(xml, "", "ogr")


def nested_view(db):
    db.sql("CREATE VIEW inner_view AS TABLE towns; CREATE VIEW outer_view AS TABLE inner_view")
    return db.uri("outer_view")


def nested_function(db):
    db.sql(
        """CREATE FUNCTION inner_rows() RETURNS SETOF copied LANGUAGE plpgsql
            AS 'BEGIN RETURN QUERY TABLE towns; END';
        CREATE FUNCTION outer_rows() RETURNS SETOF copied LANGUAGE plpgsql
            AS 'BEGIN RETURN QUERY SELECT * FROM inner_rows(); END';
        CREATE VIEW computed AS SELECT * FROM outer_rows()"""
    )
    return db.uri("computed")


def foreign_table(db):
    db.sql(
        f"""CREATE EXTENSION postgres_fdw;
        CREATE SERVER here FOREIGN DATA WRAPPER postgres_fdw
            OPTIONS (host '{db.host}', dbname '{db.name}');
        CREATE USER MAPPING FOR CURRENT_USER SERVER here OPTIONS (user '{USER}');
        CREATE FOREIGN TABLE far (id int, geom geometry(Point, 3857))
            SERVER here OPTIONS (table_name 'towns')"""
    )
    return db.uri("far")


READERS = {
    "nested view": nested_view,
    "function": nested_function,
    "foreign table": foreign_table,
    "query": lambda db: QgsVectorLayer(query(db), "", "postgres"),
    "filter": filtered,
    "gdal": lambda db: QgsVectorLayer(f"PG:{db.connection}|layername=towns", "", "ogr"),
    "gdal tables": lambda db: QgsVectorLayer(f"PG:{db.connection} tables=towns", "", "ogr"),
    "virtual": lambda db: virtual("postgres", db.source("towns")),
    "vrt": vrt,
}


@pytest.mark.parametrize("reader", READERS.values(), ids=READERS)
def test_a_postgis_table_that_the_input_reads_from_is_refused(postgis, reader):
    postgis.sql(TOWNS + "CREATE TABLE copied AS TABLE towns; CREATE SCHEMA results")
    source = reader(postgis)
    if isinstance(source, QgsVectorLayer):
        QgsProject.instance().addMapLayer(source)
    with pytest.raises(QgsProcessingException, match="would replace an input"):
        run("kmeans", source, OUTPUT=postgis.uri("towns"))
    name = "centres" if reader is nested_function else "towns"  # its source names no schema
    run("kmeans", source, CENTROIDS=postgis.uri(name, schema="results"))
    assert postgis.sql(f"SELECT count(*) FROM results.{name}") == [["5"]]


@pytest.mark.parametrize("table", ["towns", "shown", "spatial_ref_sys"])
def test_a_view_or_what_it_rests_on_is_not_replaced(postgis, nine, table):
    postgis.sql(TOWNS + "CREATE VIEW shown AS TABLE towns")
    with pytest.raises(QgsProcessingException, match="depend on it"):
        run("kmeans", nine, OUTPUT=postgis.uri(table))


@pytest.mark.parametrize("at", [70, 96, 98])
def test_cancelling_a_postgis_write_leaves_the_earlier_table(postgis, nine, at):
    postgis.sql(EARLIER)
    log = Log()
    log.progressChanged.connect(lambda percent: percent >= at and log.cancel())
    log.progressChanged.connect(lambda _: len(tables(postgis)) > 1 and log.cancel())
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run("kmeans", nine, OUTPUT=postgis.uri("classes"), CENTROIDS=postgis.uri("z"), log=log)
    assert tables(postgis) == ["classes"]
    assert postgis.sql("TABLE classes") == [["earlier"]]


def test_rows_that_the_server_refuses_leave_the_earlier_table(postgis):
    postgis.sql(EARLIER)
    twice = layer(NINE_POINTS, "EPSG:32633", id=[1] * 9)
    with pytest.raises(QgsProcessingException, match="duplicate key"):
        run("kmeans", twice, OUTPUT=postgis.uri("classes"))
    assert tables(postgis) == ["classes"]
    assert postgis.sql("TABLE classes") == [["earlier"]]


def test_a_locked_file_leaves_the_earlier_postgis_table(postgis, nine, tmp_path):
    postgis.sql(EARLIER)
    save(nine, tmp_path / "a.shp")
    with held_open(tmp_path / "a.dbf"), pytest.raises(QgsProcessingException, match="another"):
        run("kmeans", nine, OUTPUT=postgis.uri("classes"), CENTROIDS=tmp_path / "a.shp")
    assert postgis.sql("TABLE classes") == [["earlier"]]


def test_a_refused_swap_leaves_the_earlier_files(postgis, nine, tmp_path):
    postgis.sql("CREATE TYPE classes AS ENUM ('takes the name')")
    save(nine, tmp_path / "a.shp")
    save(nine, tmp_path / "b.gpkg", "other")
    before = snapshot(tmp_path)
    files = {"CENTROIDS": tmp_path / "a.shp", "OUTLINES": tmp_path / "b.gpkg"}
    with pytest.raises(QgsProcessingException, match=r"did not accept.*already exists"):
        run("kmeans", nine, OUTPUT=postgis.uri("classes"), **files)
    assert snapshot(tmp_path) == before
    assert tables(postgis) == []


def test_the_final_table_is_the_one_loaded(postgis, nine):
    context = desktop_context()
    wanted = QgsProcessingOutputLayerDefinition(postgis.uri("classes"), QgsProject.instance())
    result = run("kmeans", nine, OUTPUT=wanted, context=context)
    assert (
        list(context.layersToLoadOnCompletion())
        == [result["OUTPUT"]]
        == [wanted.sink.staticValue()]
    )


IN_SPATIALITE = [
    "spatialite://dbname='{path}' table=\"{table}\" (geom)",
    "spatialite:dbname='{path}' table=\"{table}\" (geom)",
    "ogr:dbname='{path}' table=\"{table}\" (geom)",
    "{path}|layername={table}",
]


@pytest.fixture
def spatialite(nine, tmp_path):
    path = tmp_path / "data.sqlite"
    source = save(nine, tmp_path / "nine.gpkg")
    options = ["-f", "SQLite", "-dsco", "SPATIALITE=YES", "-nln", "towns"]
    gdal.VectorTranslate(
        str(path), source, options=[*options, "-lco", "GEOMETRY_NAME=geom"]
    ).Close()
    return path


@pytest.mark.parametrize("address", IN_SPATIALITE)
def test_a_spatialite_table_is_replaced_unless_it_is_the_input(spatialite, address):
    towns, classes = (address.format(path=spatialite, table=name) for name in ("TOWNS", "Classes"))
    for reading in (IN_SPATIALITE[0], IN_SPATIALITE[-1]):
        source = reading.format(path=spatialite, table="towns")
        result = run("kmeans", source, CLUSTERS=2, OUTPUT=classes)
        assert read(result["OUTPUT"], "CLASS_ID") == NINE_CLASSES
        with pytest.raises(QgsProcessingException, match="would replace an input"):
            run("kmeans", source, CENTROIDS=towns)
        with pytest.raises(QgsProcessingException, match="both be written"):
            run("kmeans", source, OUTPUT=classes, CENTROIDS=classes)
        assert read(source, "name") == list("abcdefghi")
    with closing(sqlite3.connect(spatialite)) as database:
        assert database.execute("SELECT count(*) FROM idx_classes_geom").fetchone() == (9,)


def test_a_plain_table_is_replaced_in_spatialite_and_is_never_lost(spatialite):
    address = f"spatialite://dbname='{spatialite}' table=\"plain\""
    for values in ([1, 2, 9], [1, 8, 9, 9]):
        result = run("kmeans", layer(a=values), FIELDS="a", CLUSTERS=2, OUTPUT=address)
        assert read(result["OUTPUT"], "a") == values
    path = spatialite.rename(spatialite.with_name("towns.sqlite"))
    with pytest.raises(QgsProcessingException, match="has other tables"):
        run("kmeans", layer(NINE_POINTS), OUTPUT=path)


def test_a_failed_run_leaves_a_spatialite_file_as_it_was(spatialite, nine):
    shapes = spatialite.with_name("a.shp")
    save(nine, shapes)
    before = snapshot(spatialite.parent)
    towns = IN_SPATIALITE[0].format(path=spatialite, table="towns")
    with held_open(shapes), pytest.raises(QgsProcessingException, match=r"a\.shp"):
        run("kmeans", nine, OUTPUT=towns, CENTROIDS=shapes)
    assert snapshot(spatialite.parent) == before


@pytest.mark.parametrize("name", ["new.sqlite", "new.gdb", "new.xlsx"])
def test_tables_are_added_to_other_files_of_many_tables(nine, tmp_path, name):
    for table in ("first", "second", "second"):
        address = f"ogr:dbname='{tmp_path / name}' table=\"{table}\" (geom)"
        assert run("kmeans", nine, CLUSTERS=2, OUTPUT=address).classes == NINE_CLASSES
    assert column(f"{tmp_path / name}|layername=first", "CLASS_ID") == NINE_CLASSES


def test_a_large_geopackage_with_json_reaches_postgis_whole(postgis, tmp_path):
    points = layer([(n, n % 7) for n in range(5000)], "EPSG:3857", n=range(5000))
    source = save(points, tmp_path / "in.gpkg")
    package = gdal.OpenEx(source, gdal.OF_VECTOR | gdal.OF_UPDATE)
    field = ogr.FieldDefn("extra", ogr.OFTString)
    field.SetSubType(ogr.OFSTJSON)
    package.GetLayer(0).CreateField(field)
    package.ExecuteSQL("""UPDATE "in" SET extra = '{"a": 1}'""")
    package.Close()
    run("kmeans", source, RESTARTS=1, OUTPUT=postgis.uri("classes"))
    assert postgis.sql("SELECT count(*) FROM classes WHERE extra->>'a' = '1'") == [["5000"]]
