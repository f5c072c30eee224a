"""Text stays text, and a value that a format cannot hold is written as text or refused by name."""

import csv
import json

import openpyxl
import pytest
from qgis.core import QgsField, QgsProcessingException
from qgis.PyQt.QtCore import QByteArray, QMetaType
from support import column, layer, opened, run

GROUPS = ["=1+1", "-A1", "+A1", "@SUM(1)", "-5"]


def centroids(path):
    source = layer(group=GROUPS * 2, **{"=size": range(10)})
    run("kmeans", source, FIELDS=["=size"], GROUP_FIELD="group", CLUSTERS=2, CENTROIDS=path)
    return path


def test_no_cell_that_we_add_to_a_csv_is_a_formula(tmp_path):
    with centroids(tmp_path / "a.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert {row["group"] for row in rows} == {"'=1+1", "'-A1", "'+A1", "'@SUM(1)", "-5"}
    assert not [row for row in rows if row["LABEL"][0] in "=+-@"]
    assert "'=size" in rows[0]


def test_a_workbook_has_the_text_itself(tmp_path):
    sheet = openpyxl.load_workbook(centroids(tmp_path / "a.xlsx")).active
    cells = [cell for row in sheet for cell in row]
    assert "f" not in {cell.data_type for cell in cells}
    assert set(GROUPS) <= {cell.value for cell in cells}


def holding(kind, value, type_name=""):
    source = layer([(0, 0), (1, 1)], "EPSG:3857", n=[1, 2])
    source.dataProvider().addAttributes([QgsField("extra", kind, type_name)])
    source.updateFields()
    source.dataProvider().changeAttributeValues({1: {1: value}})
    return source


@pytest.mark.parametrize("name", ["a.shp", "a.geojson", "a.sqlite"])
def test_json_is_written_as_text(tmp_path, name):
    source = holding(QMetaType.Type.QVariantMap, {"a": [1, "é"]}, "JSON")
    cell, empty = column(run("kmeans", source, OUTPUT=tmp_path / name)["OUTPUT"], "extra")
    assert (json.loads(cell) if isinstance(cell, str) else cell) == {"a": [1, "é"]}
    assert empty is None


def test_a_blob_is_written_as_hexadecimal(tmp_path):
    source = holding(QMetaType.Type.QByteArray, QByteArray(b"\0\xff"))
    output = run("kmeans", source, OUTPUT=tmp_path / "a.shp")["OUTPUT"]
    assert column(output, "extra") == ["00FF", None]


def test_text_too_long_for_a_shapefile_is_refused(tmp_path):
    with pytest.raises(QgsProcessingException, match=r"“extra”.*254 bytes"):
        run("kmeans", holding(QMetaType.Type.QString, "я" * 200), OUTPUT=tmp_path / "a.shp")


def test_text_longer_than_its_field_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text("n,note\n1,far too long\n2,b\n")
    (tmp_path / "a.csvt").write_text("Integer,String(5)")
    with pytest.raises(QgsProcessingException, match=r"“note”.*5 characters"):
        run("kmeans", opened(tmp_path / "a.csv"), FIELDS="n", OUTPUT=tmp_path / "b.gpkg")
