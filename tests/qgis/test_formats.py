"""One table, however it is saved, gives the same classes or a message that names the cause."""

import csv

import numpy as np
import openpyxl
import pytest
from every_tool import assert_finds, classify, tools_with
from qgis.core import QgsField, QgsProcessingException, QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import QMetaType
from samples import INPUTS
from support import column, layer, opened, run, save

TRUTH = [0, 0, 0, 1, 1, 1]


@pytest.fixture(autouse=True)
def _close_layers():
    """QGIS keeps a failed run's traceback for good, and a file layer in it crashes the exit."""
    yield
    QgsProject.instance().clear()


def labelled(name):
    """A file of tests/inputs, with the right classes in a virtual field."""
    source = QgsProject.instance().addMapLayer(opened(INPUTS / name))
    source.addExpressionField(
        "if($id <= 3, 'low', 'high')", QgsField("truth", QMetaType.Type.QString)
    )
    return source


def means(result, field):
    is_site = "BOUND" in result.results  # which has its own value under the field's name
    return sorted(column(result["CENTROIDS"], f"{field}_MEAN" if is_site else field))


@tools_with(tables=True)
@pytest.mark.parametrize("name", ["clean.csv", "semicolons.csv", "missing.csv"])
def test_sound_files_give_the_clean_result(tool, name):
    result = classify(tool, labelled(name), 2, 1, FIELDS=["income", "rate"])
    assert_finds(result, TRUTH + [None, None] * (name == "missing.csv"))
    assert ("2 with no value in “income”" in result.warnings) == (name == "missing.csv")
    if "CENTROIDS" in result.results:
        assert means(result, "income")[0] == pytest.approx(1220.25)


@tools_with(tables=True)
@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("stray-text.csv", "“income”.*feature 7.*“about 900”"),
        ("ambiguous.csv", "“1,200” in field “income”.*two ways"),
        ("title-row.csv", "District survey, field_2, field_3.*title row"),
        ("total-row.csv", "feature 7 is the sum of all the others"),
    ],
)
def test_doubtful_files_name_the_cause(tool, name, message):
    with pytest.raises(QgsProcessingException, match=message):
        classify(tool, labelled(name), 2, 1, FIELDS=["income", "rate"])


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("units-row.csv", "feature 1 has “per cent”.*holds units"),
        ("export-notes.csv", "title row"),
        ("windows-1251.csv", "wrong encoding"),
    ],
)
def test_more_doubtful_files(name, message):
    with pytest.raises(QgsProcessingException, match=message):
        run("kmeans", INPUTS / name, CLUSTERS=2, FIELDS=["name", "rate", "income"])


def test_a_typed_up_sheet_reads_as_its_author_meant():
    fields = ["income", "rate", "opened", "coastal"]
    result = run("kmeans", INPUTS / "typed-up.csv", CLUSTERS=2, FIELDS=fields)
    assert_finds(result, [0, 0, 0, None, 1, 1, 1, None, None])
    assert means(result, "income")[0] == pytest.approx(1220.25)
    assert means(result, "coastal") == [0, 1]
    assert means(result, "opened")[0].toString("yyyy-MM-dd") == "2021-03-20"


def test_a_row_that_happens_to_be_the_sum_is_classified():
    source = layer(name=list("abcde"), value=[1, 2, 3, 4, 10])
    assert run("kmeans", source, CLUSTERS=2, FIELDS=["value"]).classes == [1, 1, 1, 1, 2]


def test_an_unlabelled_sum_and_a_lost_letter_are_warned_of():
    source = layer(kind_of=["for\ufffdt"] * 4 + ["pré"] * 4, value=[1, 2, 3, 4, 5, 6, 7, 28])
    warnings = run("kmeans", source, CLUSTERS=2, FIELDS=["kind_of", "value"]).warnings
    assert "feature 8 is the sum" in warnings
    assert "wrong encoding" in warnings


def delimited(path, options):
    source = QgsVectorLayer(f"{path.as_uri()}?type=csv&{options}", path.stem, "delimitedtext")
    assert source.isValid()
    return QgsProject.instance().addMapLayer(source)


def test_a_wrong_delimiter_is_named():
    source = delimited(INPUTS / "semicolons.csv", "delimiter=,&geomType=none")
    with pytest.raises(QgsProcessingException, match="choose the delimiter"):
        run("kmeans", source, FIELDS=["income"])


def test_the_right_encoding_cures_a_file():
    source = delimited(INPUTS / "windows-1251.csv", "encoding=windows-1251&geomType=none")
    result = run("kmeans", source, CLUSTERS=2, FIELDS=["name"])
    assert means(result, "name") == ["Казань", "Москва"]


STEPS = np.arange(12)
TABLE = {
    "имя": [f"{name} {step}" for name in ("Орёл", "Besançon") for step in STEPS],
    "доход": [*(1200.5 + 10.25 * STEPS).tolist(), *(8900.5 + 20.25 * STEPS).tolist()],
    "densité": [*(3 + STEPS / 8).tolist(), *(-40 - STEPS / 8).tolist()],
    "тип": ["город"] * 12 + ["forêt"] * 12,
    "truth": ["юг"] * 12 + ["été"] * 12,
}
PLACES = [(30 + 5 * group + step / 100, 50 + step % 3 / 100) for group in (0, 1) for step in STEPS]
ROWS = [list(TABLE), *zip(*TABLE.values(), strict=True)]


def write_csv(path, rows, encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


def with_decimal_commas(row):
    notation = str.maketrans(",.", "\xa0,")
    return [f"{cell:,}".translate(notation) if isinstance(cell, float) else cell for cell in row]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A way to open the table in each format."""
    folder = tmp_path_factory.mktemp("données и карты")
    plain = write_csv(folder / "районы.csv", ROWS, lineterminator="\n")
    rows = [*map(with_decimal_commas, ROWS), [], []]
    rows.insert(5, [])
    excel = write_csv(folder / "été.csv", rows, "utf-8-sig", delimiter=";", lineterminator="\r\n")
    book = openpyxl.Workbook()
    for row in [[f"{name.upper()} " if name != "truth" else name for name in TABLE], *ROWS[1:]]:
        book.active.append(row)
    book.save(folder / "районы.xlsx")
    points = layer(PLACES, "EPSG:4326", **TABLE)
    files = {kind: save(points, folder / f"районы.{kind}") for kind in ("shp", "geojson", "gpkg")}
    files |= {"csv": plain, "excel csv": excel, "xlsx": folder / "районы.xlsx"}
    return {kind: lambda path=path: path for kind, path in files.items()} | {
        "delimited": lambda: delimited(plain, "geomType=none"),
        "delimited excel": lambda: delimited(excel, "delimiter=;&geomType=none"),
    }


@pytest.mark.parametrize("tool", ["kmeans", "evaluate", "apply", "gmdh"])  # each way of reading
@pytest.mark.parametrize(
    "kind", ["csv", "excel csv", "delimited", "delimited excel", "xlsx", "shp", "geojson", "gpkg"]
)
def test_one_table_in_every_format(tool, kind, saved):
    result = classify(tool, saved[kind](), 2, 1, FIELDS=["доход", "densité", "тип"])
    assert_finds(result, TABLE["truth"])
    if "OUTPUT" in result.results:
        assert column(result["OUTPUT"], "truth") == TABLE["truth"]
    if "CENTROIDS" in result.results:
        assert means(result, "доход") == pytest.approx([1256.875, 9011.875])
        assert means(result, "тип") == ["forêt", "город"]
