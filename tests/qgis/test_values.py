"""No-data codes, thousands marks, flags and title rows, through Processing and on data frames."""

import csv
import datetime as dt

import openpyxl
import pandas as pd
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904
from qgis.core import (
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsVectorLayer,
    QgsVectorLayerJoinInfo,
)
from samples import INPUTS
from support import column, layer, run

from geotaxonomy import frames

NAMES = ["Alder", "Birch", "Cedar", "Dogwood", "Elm", "Fir"]
THREE_GROUPS = [10.0, 11.0, 12.0, 50.0, 51.0, 52.0, 90.0, 91.0, 92.0]


@pytest.fixture(autouse=True)
def _close_layers():
    yield
    QgsProject.instance().clear()


def delimited(path, options=""):
    address = f"{path.as_uri()}?type=csv&geomType=none&{options}"
    return QgsProject.instance().addMapLayer(QgsVectorLayer(address, path.stem, "delimitedtext"))


def write(path, *lines):
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def means(source, field="income", **parameters):
    result = run("kmeans", source, CLUSTERS=2, FIELDS=[field], **parameters)
    return sorted(column(result["CENTROIDS"], field))


@pytest.mark.parametrize("code", [-3.4028235e38, -9999.0])
def test_no_data_rows_are_missing_when_learning_and_applying(code, tmp_path):
    model = tmp_path / "model.json"
    source = layer(height=THREE_GROUPS + [code] * 3)
    result = run("kmeans", source, CLUSTERS=3, FIELDS=["height"], MODEL=model)
    assert result.classes == [1, 1, 1, 2, 2, 2, 3, 3, 3, None, None, None]
    assert "no data" in result.warnings
    applied = run("apply", layer(height=[code, 51.0, 9999.0]), MODEL=model)
    assert applied.classes == [None, 2, None]


@pytest.mark.parametrize(("tool", "role"), [("kmeans", "WEIGHT_FIELD"), ("balanced", "SIZE_FIELD")])
def test_no_data_in_weights_and_sizes(tool, role):
    source = layer(height=THREE_GROUPS, people=[5, 6, 7, 5, 6, 7, 9, -9999, 65535])
    result = run(tool, source, CLUSTERS=2, FIELDS=["height"], **{role: "people"})
    assert [value is None for value in result.classes] == [False] * 7 + [True] * 2


def test_no_data_in_a_numeric_target_is_predicted():
    target = [2.0 * x for x in range(30)]
    target[10] = -9999.0
    frame = pd.DataFrame({"x": range(30), "y": target})
    with pytest.warns(UserWarning, match="no data"):
        result = frames.gmdh(frame, fields=["x"], target_field="y", task="number")
    assert result.output["PREDICTED"][10] == pytest.approx(20, abs=0.01)


def test_no_data_in_a_distance_table_leaves_the_other_direction():
    distances = layer(
        InputID=list("abac"), TargetID=list("baca"), Distance=[1, -9999, 99999, 99999]
    )
    distances.dataProvider().addFeatures(
        list(layer(InputID=["b"], TargetID=["c"], Distance=[99999]).getFeatures())
    )
    result = run("mst", layer(id=list("abc")), ID_FIELD="id", DISTANCES=distances, CLUSTERS=2)
    assert result.classes == [1, 1, 2]


UNDER_1000 = INPUTS / "points-under-1000.csv"
MEANT = pytest.approx([2860 / 3, 10370 / 3])


@pytest.mark.parametrize(
    "options", ["", "decimalPoint=,", "decimalPoint=%2C", "detectTypes=no", "field=income:double"]
)
def test_type_detection_loses_no_thousands(options):
    assert means(delimited(UNDER_1000, f"delimiter=;&{options}")) == MEANT


@pytest.mark.parametrize("options", ["", "|option:AUTODETECT_TYPE=YES"])
def test_nor_does_gdal(options):
    assert means(f"{UNDER_1000}{options}") == MEANT


def test_the_text_of_a_filtered_and_selected_layer_is_that_of_its_rows():
    source = delimited(UNDER_1000, "delimiter=;&decimalPoint=,")
    source.setSubsetString("name <> 'Alder'")
    source.selectByExpression("name in ('Cedar', 'Fir')")
    assert means(QgsProcessingFeatureSourceDefinition(source.id(), True)) == [1010, 3520]


def test_a_joined_file_loses_no_thousands():
    towns = layer(name=NAMES[::-1])
    join = QgsVectorLayerJoinInfo()
    join.setJoinLayer(delimited(UNDER_1000, "delimiter=;&decimalPoint=,"))
    join.setJoinFieldName("name")
    join.setTargetFieldName("name")
    join.setPrefix("census_")
    towns.addJoin(join)
    assert means(towns, "census_income") == MEANT


def test_the_decimal_comma_setting_settles_a_lone_column(tmp_path):
    path = write(tmp_path / "a.csv", "name;доход & a:b", "a;1.200", "b;3.400")
    for source in (path, delimited(path, "delimiter=;")):
        with pytest.raises(QgsProcessingException, match=r"“1.200”.*two ways"):
            means(source, "доход & a:b")
    assert means(delimited(path, "delimiter=;&decimalPoint=,"), "доход & a:b") == [1200, 3400]


def test_three_decimals_in_a_file_parted_by_commas(tmp_path):
    path = write(tmp_path / "a.csv", "name,income", "a,1.200", "b,3.400")
    assert means(path) == means(delimited(path)) == [1.2, 3.4]


def test_a_saved_model_meets_thousands(tmp_path):
    model = tmp_path / "model.json"
    run("kmeans", layer(income=[1200, 1250, 3400]), CLUSTERS=2, FIELDS=["income"], MODEL=model)
    path = write(tmp_path / "a.csv", "income;rate", "1.200;1,5", "3.400;7,5")
    for source in (path, delimited(path, "delimiter=;")):
        assert run("apply", source, MODEL=model).classes == [1, 2]


@pytest.mark.parametrize("opened", [str, delimited])
def test_other_columns_and_flags(opened):
    assert means(opened(INPUTS / "settled-elsewhere.csv")) == pytest.approx([1220, 10370 / 3])
    result = run("kmeans", opened(INPUTS / "flags.csv"), CLUSTERS=2, FIELDS=["income", "rate"])
    assert result.classes == [1, 1, 1, 2, 2, 2, None, None]


def test_frames_read_text_alike_and_refuse_what_pandas_lost():
    def incomes(**options):
        frame = pd.read_csv(UNDER_1000, sep=";", **options)
        return sorted(frames.kmeans(frame, clusters=2, fields=["income"]).centroids["income"])

    assert incomes(dtype=str) == MEANT
    with pytest.raises(frames.TaxonomyError, match=r"“income” has 1.01.*thousands='.'"):
        incomes()
    assert incomes(decimal=",", thousands=".") == MEANT


def test_lines_that_qgis_runs_together_are_refused(tmp_path):
    path = tmp_path / "a.csv"
    path.write_bytes(b"name,income,kind\r\na,1,x\r\nb,2,x\nc,8,y\nd,9,y\n")
    assert means(path) == [1.5, 8.5]
    with pytest.raises(QgsProcessingException, match="mixed line endings"):
        means(delimited(path))


def test_a_column_that_was_not_chosen_may_hold_anything():
    frame = pd.DataFrame({"rate": [1.5, 2.5, 3.5, 9.5], "photo": [b"\xff"] * 4})
    assert frames.kmeans(frame, clusters=2, fields=["rate"]).num_clusters == 2


def workbook(path, rows, epoch=None):
    book = openpyxl.Workbook()
    book.epoch = epoch or book.epoch
    for row in rows:
        book.active.append(row)
    book.save(path)
    return path


def test_years_and_a_total_are_not_data(tmp_path):
    path = INPUTS / "title-years-total.csv"
    cells = csv.reader(path.read_text(encoding="utf-8").splitlines())
    rows = [[int(cell) if cell.isdigit() else cell or None for cell in row] for row in cells]
    book = workbook(tmp_path / "a.xlsx", rows)
    for source, field in ((book, "Field2"), (path, "field_2"), (delimited(path), "field_2")):
        with pytest.raises(QgsProcessingException, match=r"District, 2019, 2020.*header row"):
            means(source, field)
    with pytest.raises(frames.TaxonomyError, match="header row"):
        frames.kmeans(pd.read_excel(book), fields=["Unnamed: 1"])
    mended = workbook(tmp_path / "b.xlsx", rows[2:])
    with pytest.raises(QgsProcessingException, match="feature 1 is the sum"):
        means(f"{mended}|option:HEADERS=FORCE", "2019")


def test_a_workbook_that_counts_from_1904(tmp_path):
    days = [dt.date(2024, 1, 31), dt.date(2025, 6, 1)]
    rows = [["name", "opened"], *zip("ab", days, strict=True)]
    path = workbook(tmp_path / "a.xlsx", rows, CALENDAR_MAC_1904)
    assert [day.toPyDate() for day in means(path, "opened")] == days
