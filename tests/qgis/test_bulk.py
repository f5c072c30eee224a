"""The bulk path gives what the ordinary path gives, and stands aside when it could not."""

import sys

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsField,
    QgsGeometry,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsRectangle,
    QgsVectorLayer,
    QgsVectorLayerJoinInfo,
)
from qgis.PyQt.QtCore import QDate, QDateTime, QMetaType, Qt, QTime
from support import column, desktop_context, layer, opened, run, save

from geotaxonomy.algorithms.reading import bulk
from geotaxonomy.algorithms.values import shapes_from_qgis
from geotaxonomy.algorithms.writing import writer
from geotaxonomy.algorithms.writing.geopackage import clear_geometries

SIZE = 40
SHAPES = {
    "Point": "Point({x} {y})",
    "PointZM": "PointZM({x} {y} 5 6)",
    "LineString": "LineString({x} {y}, {x}.5 {y})",
    "Polygon": "Polygon(({x} {y}, {x}.5 {y}, {x} {y}.5, {x} {y}))",
    "MultiPolygonZ": "MultiPolygonZ((({x} {y} 1, {x}.5 {y} 1, {x} {y}.5 1, {x} {y} 1)))",
    "None": None,
}


def sample(kind="Point", **more):
    random = np.random.default_rng(0)
    shapes = SHAPES[kind] and [
        SHAPES[kind].format(x=x, y=y) for x, y in random.integers(60, size=(SIZE, 2))
    ]
    columns = {
        "whole": random.integers(-(2**40), 2**40, SIZE).tolist(),
        "real": random.random(SIZE).round(6).tolist(),
        "имя": random.choice(["Тверь", "Nîmes", "=1+1"], SIZE).tolist(),
        "flag": (random.random(SIZE) < 0.5).tolist(),
        "day": [QDate(2020, 1, 1).addDays(day) for day in range(SIZE)],
    }
    for row, values in enumerate([*columns.values(), shapes or [0] * SIZE], start=1):
        values[row] = None
    return layer(shapes, "EPSG:4326", kind, **more, **columns)


def contents(path):
    package = gdal.OpenEx(str(path), gdal.OF_VECTOR)
    table = package.GetLayer(0)
    fields = [(f.name, f.GetType(), f.GetSubType(), f.GetWidth()) for f in table.schema]
    rows = [
        (row.GetFID(), row.items(), row.geometry() and row.geometry().ExportToIsoWkt())
        for row in table
    ]
    crs = table.GetSpatialRef() and table.GetSpatialRef().GetAuthorityCode(None)
    if table.GetGeometryColumn():
        table.SetSpatialFilterRect(10, 10, 40, 40)
    indexed = table.TestCapability("FastSpatialFilter"), sorted(row.GetFID() for row in table)
    return table.GetName(), table.GetFIDColumn(), table.GetGeomType(), crs, indexed, *fields, *rows


@pytest.fixture
def both_ways(tmp_path, monkeypatch):
    """Runs a tool by each path, checks that the files agree, and says what went in bulk."""

    def compare(source, context=desktop_context, **parameters):
        used, written = set(), []
        for module, name in (
            (bulk.PlainFile, "read"),
            (writer, "fill_geopackage"),
            (writer, "copy_table"),
        ):
            original = getattr(module, name)

            def spy(*arguments, original=original, name=name):
                result = original(*arguments)
                used.add(arguments[0].stem if name == "fill_geopackage" else name)
                return result

            monkeypatch.setattr(module, name, spy)
        for fewest in (10**9, 0):
            monkeypatch.setattr(bulk, "FEWEST_FEATURES", fewest)
            folder = tmp_path / str(fewest)
            folder.mkdir()
            paths = {"OUTPUT": folder / "out.gpkg", "CENTROIDS": folder / "centres.gpkg"}
            run("kmeans", source, context=context(), CLUSTERS=3, **paths, **parameters)
            written.append([contents(path) for path in paths.values()])
            assert sorted(folder.iterdir()) == sorted(paths.values())
        for ordinary, in_bulk in zip(*written, strict=True):
            for expected, found in zip(ordinary, in_bulk, strict=True):
                assert found == expected
        return used

    yield compare
    QgsProject.instance().clear()


@pytest.mark.parametrize(
    ("kind", "suffix"),
    [(kind, "gpkg") for kind in SHAPES]
    + [(kind, "shp") for kind in SHAPES if SHAPES[kind]]
    + [("Point", "fgb"), ("Polygon", "fgb")],
)
def test_both_paths_write_the_same_file(both_ways, tmp_path, kind, suffix):
    made = sample(kind)
    if suffix == "fgb":  # which holds neither NULL geometries nor plain dates
        made.dataProvider().deleteFeatures([7])
        made.dataProvider().deleteAttributes([4])
        made.updateFields()
    fields = made.fields().names()
    source = save(made, tmp_path / f"in.{suffix}")
    if suffix == "gpkg" and kind != "None":
        clear_geometries(source, [7])
    used = both_ways(source, FIELDS=fields, LOCATION_SHARE=0.5 * (kind != "None"), ID_FIELD="whole")
    assert used == {"read", "copy_table" if suffix == "gpkg" else "out", "centres"}
    # Read in bulk and written through QGIS: the two must agree on every value and shape.
    again = run("kmeans", source, FIELDS=fields, OUTPUT=tmp_path / "out.csv")
    assert len(again.classes) == made.featureCount()


@pytest.mark.parametrize("kind", ["Point", "PointZM", "Polygon"])
@pytest.mark.parametrize("with_pyarrow", [True, False])
def test_all_but_text_is_read_and_copied_without_pyarrow(
    both_ways, tmp_path, monkeypatch, kind, with_pyarrow
):
    source = save(sample(kind), tmp_path / "in.gpkg")
    clear_geometries(source, [7])
    if not with_pyarrow:
        monkeypatch.setitem(sys.modules, "pyarrow", None)
    used = both_ways(source, FIELDS=["whole", "real", "flag", "day"], LOCATION_SHARE=0.5)
    assert used - {"centres"} == {"read", "copy_table"}


@pytest.mark.parametrize("suffix", ["gpkg", "shp"])
def test_text_goes_through_qgis_without_pyarrow(both_ways, tmp_path, monkeypatch, suffix):
    source = save(sample(), tmp_path / f"in.{suffix}")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert both_ways(source, FIELDS=["real", "имя"]) == set()


@pytest.mark.usefixtures("_each_path")
def test_one_long_text_that_is_not_utf8(tmp_path):
    source = save(sample(), tmp_path / "in.gpkg", "t")
    with gdal.OpenEx(str(tmp_path / "in.gpkg"), gdal.OF_UPDATE) as package:
        package.ExecuteSQL(f"UPDATE t SET имя = CAST(x'{'ff' * 9000}' AS TEXT) WHERE fid = 9")
    with pytest.raises(QgsProcessingException, match="wrong encoding"):
        run("kmeans", source, FIELDS=["real", "имя"])


def test_ids_with_gaps_and_date_times_carry_through(both_ways, tmp_path):
    noon = QDate(2020, 6, 1), QTime(12, 0, 1, 250)
    times = [QDateTime(*noon, Qt.TimeSpec.UTC), None] * (SIZE // 2)
    source = save(sample(fid=range(5, 5 + 3 * SIZE, 3), seen=times), tmp_path / "in.gpkg")
    assert "copy_table" in both_ways(source)
    assert column(tmp_path / "0" / "out.gpkg", "fid") == list(range(5, 5 + 3 * SIZE, 3))


def test_a_copied_table_stays_sound_when_it_is_edited(both_ways, tmp_path):
    source = save(sample(**{'a "quoted" name': range(SIZE)}), tmp_path / "in.gpkg", 'it\'s "ours"')
    assert "copy_table" in both_ways(source)
    output = opened(tmp_path / "0" / "out.gpkg")
    added = QgsFeature(output.fields())
    added.setGeometry(QgsGeometry.fromWkt("Point(100 80)"))
    assert output.dataProvider().addFeature(added)
    output = opened(tmp_path / "0" / "out.gpkg")
    assert output.featureCount() == SIZE + 1
    assert len(list(output.getFeatures(QgsRectangle(99, 79, 101, 81)))) == 1


def test_both_paths_give_the_same_temporary_layer(tmp_path, monkeypatch):
    source, found = save(sample(fid=range(5, 5 + 3 * SIZE, 3)), tmp_path / "in.gpkg"), []
    for fewest in (10**9, 0):
        monkeypatch.setattr(bulk, "FEWEST_FEATURES", fewest)
        if fewest == 0:
            monkeypatch.delattr(writer, "extended_features")  # the ordinary path must not run
        output = run("kmeans", source)["OUTPUT"]
        rows = [(f.id(), f.attributes(), f.geometry().asWkt()) for f in output.getFeatures()]
        found.append((output.fields(), output.wkbType(), output.crs(), rows))
    assert found[0] == found[1]


def select(made):
    made.selectByIds(list(range(10, 30)))
    return QgsProcessingFeatureSourceDefinition(made.id(), True)


def limit(made):
    return QgsProcessingFeatureSourceDefinition(made.id(), False, 20)


def expression(made):
    return QgsProcessingFeatureSourceDefinition(made.id(), filterExpression='"real" > 0.5')


def subset(made):
    made.setSubsetString('"real" > 0.5')


def edit(made):
    made.startEditing()
    made.deleteFeature(20)


def virtual(made):
    made.addExpressionField('"real" * 2', QgsField("twice", QMetaType.Type.Double))


def join(made):
    other = QgsProject.instance().addMapLayer(layer(key=[1, 2], note=["a", "b"]))
    info = QgsVectorLayerJoinInfo()
    info.setJoinLayer(other)
    info.setJoinFieldName("key")
    info.setTargetFieldName("fid")
    made.addJoin(info)


@pytest.mark.parametrize("change", [select, limit, expression, subset, edit, virtual, join])
def test_what_qgis_adds_to_the_file_is_honoured(both_ways, tmp_path, change):
    made = QgsProject.instance().addMapLayer(opened(save(sample(), tmp_path / "in.gpkg")))
    assert both_ways(change(made) or made) == {"centres"}
    output = opened(tmp_path / "0" / "out.gpkg")
    assert output.featureCount() < SIZE or len(output.fields()) == 9
    made.rollBack()


def test_a_crs_set_on_the_layer_is_honoured(both_ways, tmp_path):
    made = opened(save(sample(), tmp_path / "in.gpkg"))
    made.setCrs(QgsCoordinateReferenceSystem("EPSG:32633"))
    assert "out" in both_ways(made)
    assert opened(tmp_path / "0" / "out.gpkg").crs().authid() == "EPSG:32633"


def test_an_encoding_set_on_the_layer_is_honoured(both_ways, tmp_path):
    made = QgsVectorLayer(save(sample(town=["Nîmes"] * SIZE), tmp_path / "in.shp"), "in", "ogr")
    made.setProviderEncoding("ISO-8859-1")
    assert "out" not in both_ways(made)
    assert column(tmp_path / "0" / "out.gpkg", "town")[0] == "NÃ®mes"


def test_the_invalid_geometry_policy_is_honoured(both_ways, tmp_path):
    squares = [f"Polygon(({x} 0, {x} 1, {x}.5 1, {x}.5 0, {x} 0))" for x in range(9)]
    source = save(layer([*squares, "Polygon((0 0, 1 1, 1 0, 0 1, 0 0))"]), tmp_path / "in.gpkg")

    def skipping():
        context = desktop_context()
        context.setInvalidGeometryCheck(Qgis.InvalidGeometryCheck.SkipInvalid)
        return context

    both_ways(source, skipping)
    assert opened(tmp_path / "0" / "out.gpkg").featureCount() == 9
    with pytest.raises(QgsProcessingException, match="invalid geometry"):
        run("kmeans", source)


@pytest.mark.parametrize(
    ("odd_ones", "expected"),
    [
        (["Point EMPTY", "Point(0 0)"], [(np.nan, np.nan), (0, 0)]),
        (["PointZ(3 4 5)", "PointM(6 7 8)"], [(3, 4), (6, 7)]),
        ([None, "PointZM(3 4 5 6)", "Point(6 7)"], [(np.nan, np.nan), (3, 4), (6, 7)]),
        ([None, "MultiPoint(0 0, 2 4)", "Point(6 7)"], [(np.nan, np.nan), (1, 2), (6, 7)]),
    ],
)
def test_points_of_several_types_in_one_block(odd_ones, expected):
    features = [QgsFeature() for _ in odd_ones]
    for feature, wkt in zip(features, odd_ones, strict=True):
        feature.setGeometry(QgsGeometry.fromWkt(wkt or ""))
    np.testing.assert_array_equal(shapes_from_qgis(features, single_points=True), expected)
