"""No file is harmed."""

from pathlib import Path

import pytest
from osgeo import gdal
from qgis.core import QgsGeometry, QgsProcessingException, QgsVectorLayer, QgsVectorLayerUtils
from samples import NINE_POINTS
from support import Log, column, layer, opened, run, save


def tables(path):
    package = gdal.OpenEx(str(path), gdal.OF_VECTOR)
    names = {package.GetLayer(i).GetName() for i in range(package.GetLayerCount())}
    return sorted(names - {"layer_styles"})


@pytest.fixture
def nine():
    return layer(NINE_POINTS, "EPSG:32633", name=list("abcdefghi"))


@pytest.mark.parametrize("name", ["in.gpkg", "in.shp", "in.geojson"])
def test_an_output_never_replaces_the_input(nine, tmp_path, name):
    path = save(nine, tmp_path / name)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(QgsProcessingException, match="would replace an input"):
        run("kmeans", path, CLUSTERS=2, CENTROIDS=path)
    assert {file: file.read_bytes() for file in before} == before


@pytest.mark.parametrize("address", ["{}|layername=z", "ogr:dbname='{}' table=\"z\" (geom)"])
def test_a_new_table_goes_beside_the_input(nine, tmp_path, address):
    path = tmp_path / "data.gpkg"
    source = save(nine, path, "towns")
    for clusters in (2, 3):  # the second run replaces the first one's table
        result = run("kmeans", source, CLUSTERS=clusters, OUTPUT=address.format(path))
        assert result["OUTPUT"] == f"{path}|layername=z"
        assert len(set(result.classes)) == clusters
    assert tables(path) == ["towns", "z"]
    assert column(source, "name") == list("abcdefghi")


def test_a_plain_path_keeps_the_other_tables_and_both_outputs(nine, tmp_path):
    path = tmp_path / "out.gpkg"
    save(nine, path, "precious")
    result = run("kmeans", nine, CLUSTERS=2, OUTPUT=path, CENTROIDS=path)
    assert tables(path) == ["out", "out_centroids", "precious"]
    assert column(result["CENTROIDS"], "SIZE") == [6, 3]
    assert not list(tmp_path.glob(".geotaxonomy*"))


def test_two_outputs_share_a_new_geopackage(nine, tmp_path):
    path = tmp_path / "out.gpkg"
    result = run("kmeans", nine, CLUSTERS=2, OUTPUT=path, CENTROIDS=path)
    assert tables(path) == ["out", "out_centroids"]
    assert result.classes == [1, 1, 1, 2, 2, 1, 1, 1, 2]


def test_two_outputs_cannot_share_a_shapefile(nine, tmp_path):
    with pytest.raises(QgsProcessingException, match="both be written"):
        run("kmeans", nine, OUTPUT=tmp_path / "a.shp", CENTROIDS=tmp_path / "a.shp")


@pytest.mark.parametrize("fids", [[5, 9, 7], [5, 5, 7], [5, None, 7], ["a", "b", "c"]])
def test_fid_values_lose_no_row_and_are_kept(tmp_path, fids):
    source = layer([(0, 0), (1, 0), (9, 9)], geom=["x", "y", "z"], fid=fids, rate=[0.5, 1.5, 2.5])
    output = run("kmeans", source, CLUSTERS=2, OUTPUT=tmp_path / "out.gpkg")["OUTPUT"]
    rows = dict(zip(column(output, "geom"), column(output, "fid"), strict=True))
    assert rows == dict(zip("xyz", fids, strict=True))
    assert sorted(column(output, "rate")) == [0.5, 1.5, 2.5]
    if fids == [5, 9, 7]:
        assert [feature.id() for feature in opened(output).getFeatures()] == [5, 7, 9]


def test_a_tool_runs_on_its_own_output_to_a_shapefile(nine, tmp_path):
    first = run("kmeans", nine, CLUSTERS=2, OUTPUT=tmp_path / "a.shp")
    second = run("kmeans", first["OUTPUT"], CLUSTERS=3, OUTPUT=tmp_path / "b.shp")
    assert second["CLASS_FIELD"] == "CLASS_ID_2"
    assert column(second["OUTPUT"], "CLASS_ID") == first.classes
    assert set(second.classes) == {1, 2, 3}
    assert opened(second["OUTPUT"]).fields().names()[-1] == "CLASS_DI_2"


def test_a_stale_index_does_not_outlive_its_shapefile(nine, tmp_path):
    path = save(layer([(100, 100)], "EPSG:32633", name=["old"]), tmp_path / "a.shp")
    (tmp_path / "a.qix").touch()
    run("kmeans", nine, OUTPUT=path)
    assert not (tmp_path / "a.qix").exists()


@pytest.mark.parametrize("at", [0, 30, 75, 95])
def test_a_cancelled_run_raises_and_leaves_the_earlier_file(nine, tmp_path, at):
    path = tmp_path / "out.gpkg"
    save(nine, path)
    before = path.read_bytes()
    log = Log()
    log.progressChanged.connect(lambda percent: percent >= at and log.cancel())
    with pytest.raises(QgsProcessingException):
        run("kmeans", nine, OUTPUT=path, CENTROIDS=tmp_path / "c.shp", log=log)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == before


def through_virtual_layer(path):
    return QgsVectorLayer(f"?layer=ogr:{path}:t&query=select * from t", "virtual", "virtual")


def through_vrt(path):
    body = (
        f'<OGRVRTLayer name="{Path(path).stem}"><SrcDataSource>{path}</SrcDataSource></OGRVRTLayer>'
    )
    Path(path).with_suffix(".vrt").write_text(f"<OGRVRTDataSource>{body}</OGRVRTDataSource>")
    return str(Path(path).with_suffix(".vrt"))


def through_folder(path):
    return opened(f"{Path(path).parent}|layername={Path(path).stem}")


@pytest.mark.parametrize("indirectly", [through_virtual_layer, through_vrt, through_folder])
def test_an_output_never_replaces_an_indirect_input(nine, tmp_path, indirectly):
    path = save(nine, tmp_path / "towns.shp")
    with pytest.raises(QgsProcessingException, match="would replace an input"):
        run("kmeans", indirectly(path), CENTROIDS=path)
    assert opened(path).featureCount() == 9


def test_a_raster_or_a_workbook_of_several_sheets_is_not_replaced(nine, tmp_path):
    raster = gdal.GetDriverByName("GPKG").Create(str(tmp_path / "dem.gpkg"), 4, 4)
    raster.SetGeoTransform((0, 1, 0, 0, 0, -1))
    raster.Close()
    with pytest.raises(QgsProcessingException, match="would replace a raster"):
        run("kmeans", nine, OUTPUT=tmp_path / "dem.gpkg")
    for sheet in ("first", "second"):
        save(nine, tmp_path / "book.xlsx", sheet)
    with pytest.raises(QgsProcessingException, match="has other tables"):
        run("kmeans", nine, OUTPUT=tmp_path / "book.xlsx")


@pytest.mark.parametrize("name", ["out.gpkg", "out.fgb"])
def test_typical_id_is_a_row_of_the_output_in_its_own_class(tmp_path, name):
    source = layer(NINE_POINTS, fid=[4, 9, 2, 1, 8, 3, 7, 6, 5])
    result = run("kmeans", source, CLUSTERS=4, OUTPUT=tmp_path / name)
    typical = column(result["CENTROIDS"], "TYPICAL_ID")
    assert [result.classes[row - 1] for row in typical] == [1, 2, 3, 4]


def test_an_unsaved_feature_of_a_geopackage_carries_through(nine, tmp_path):
    source = opened(save(nine, tmp_path / "in.gpkg"))
    source.startEditing()
    place = QgsGeometry.fromWkt("Point(50 50)")
    source.addFeature(QgsVectorLayerUtils.createFeature(source, place, {1: "new"}))
    output = run("kmeans", source, ID_FIELD="fid", OUTPUT=tmp_path / "out.gpkg")["OUTPUT"]
    source.rollBack()
    assert sorted(column(output, "name")) == [*"abcdefghi", "new"]


@pytest.mark.parametrize("name", ["a.SHP", "a.dbf", "a.mif", "a.json", "a.gml", "a.gdb"])
def test_formats_that_choose_their_own_names(nine, tmp_path, name):
    result = run("kmeans", nine, CLUSTERS=2, FIELD_NAME="my class", OUTPUT=tmp_path / name)
    assert result["CLASS_FIELD"] in opened(result["OUTPUT"]).fields().names()
    assert result.classes == [1, 1, 1, 2, 2, 1, 1, 1, 2]


def test_a_plain_table_goes_to_a_shapefile_as_its_dbf(tmp_path):
    result = run("kmeans", layer(a=[1, 2, 9]), FIELDS="a", CLUSTERS=2, OUTPUT=tmp_path / "a.shp")
    assert result.classes == [1, 1, 2]
