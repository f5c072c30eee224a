"""A field is read in the light of its layer: no-data codes, marks, headers and totals."""

import numpy as np
import pytest

from geotaxonomy.core.errors import TaxonomyError
from geotaxonomy.core.progress import Progress
from geotaxonomy.core.space.dataset import read_dataset
from geotaxonomy.core.table import Column, Table, Written


class Sheet:
    """A table without geometry that counts its reads."""

    name = "sheet"
    geometry = crs = None

    def __init__(self, written=None, **columns):
        self.field_names = list(columns)
        self.columns = {name: as_column(cells, written) for name, cells in columns.items()}
        self.size = len(self.columns[self.field_names[0]].values)
        self.reads = 0

    def read(self, fields, shapes, progress):
        self.reads += 1
        return Table(self.size, {name: self.columns[name] for name in fields})

    def peek(self, table, rows, as_written=False):
        return {name: column.take(rows) for name, column in self.columns.items()}


def as_column(cells, written):
    if not isinstance(cells, str):
        return Column.of("real", cells)
    column = Column.of("text", cells.split("|"))
    return Column("text", column.values, column.null, written)


def read(sheet, field="value", **roles):
    """The field's values, and the log."""
    progress = Progress()
    dataset = read_dataset(sheet, {"FIELDS": [field], "CATEGORY_FIELDS": [], **roles}, progress)
    assert sheet.reads == 1
    log = "\n".join(note.text for note in progress.notes)
    return dataset.readings.variables[field].values, log


@pytest.mark.parametrize(
    "code",
    [-3.4028235e38, -3.40282e38, 3.4028234663852886e38, -1.7976931348623157e308, 9.96921e36]
    + [-9999, -99999, -999, -99, float(np.float32(-999.9)), -32768, -2147483648, -666666666]
    + [9999, 32767, 65535, 1e20],
)
@pytest.mark.parametrize("as_text", [False, True])
def test_a_no_data_code_is_missing_and_named(code, as_text):
    cells = [12.5, code, -3.0, 40.0, code]
    values, log = read(Sheet(value="|".join(map(repr, cells)) if as_text else cells))
    np.testing.assert_array_equal(values, [12.5, np.nan, -3, 40, np.nan])
    assert f"“value”, {code:.10g} was taken to mean no data" in log


def test_several_codes_in_one_column_of_large_values():
    values, _ = read(Sheet(value=[-9999, 120, 5e6, -8888, -3.4028235e38]))
    assert np.isnan(values).tolist() == [True, False, False, True, True]


def test_a_repeated_high_code_above_a_wide_range():
    values, _ = read(Sheet(value=[0, 1200, 2500, 9999, 9999]))
    assert np.isnan(values).tolist() == [False, False, False, True, True]


def test_letters_that_fill_a_column_are_not_withheld_figures():
    with pytest.raises(TaxonomyError, match="CATEGORY_FIELDS"):
        read(Sheet(value="N|S|1|S"))


def test_a_place_with_a_summarys_name_is_told_by_its_other_numbers():
    sheet = Sheet(name="Media|b|c|d|e", value=[10, 14, 6, 12, 9], other=[75, 40, 30, 50, 60])
    assert len(read(sheet, FIELDS=["value", "other"])[0]) == 5


def test_years_as_data_may_start_with_two_in_a_row():
    sheet = sheet_of("a,2019,2020/b,1850,1900/c,1700,1880", ["house", "value", "restored"])
    assert read(sheet)[0].tolist() == [2019, 1850, 1700]


def test_a_code_far_below_a_narrow_range_of_depths():
    assert np.isnan(read(Sheet(value=[-9999, -6000, -5900]))[0]).tolist() == [True, False, False]


@pytest.mark.parametrize(
    "cells",
    [[-9999, -9500, -7000], [-12000, -9999, 5], [1200, 4999, 9999], [0, 130, 255], [-99, -80, 3]]
    + [[1, 2, -10000], [1, 1, 9999], [1e308, -1e308, 0], [-999, -400, 200, 5000, 90000]]
    + [[-99, -99, -80, -75, -71], [0, 0, 65535, 65535], [1200, 4999, 9999, 9999]],
)
def test_a_value_that_fits_its_column_is_kept(cells):
    assert read(Sheet(value=cells))[0].tolist() == cells


@pytest.mark.parametrize("weights", ["a|b", "2024-01-31|2024-02-01", "8:30|9:30", "1|-1"])
def test_weights_are_numbers_from_zero_up(weights):
    with pytest.raises(TaxonomyError, match="must"):
        read(Sheet(value=[1, 2], weight=weights), WEIGHT_FIELD="weight")


@pytest.mark.parametrize(
    ("value", "other", "written", "expected"),
    [
        ("1.200|3.450", "1,5|2", None, [1200, 3450]),
        ("1.200|3.450", "1.200.000|2", None, [1200, 3450]),
        ("1,200|3,450", "1,5|2", None, [1.2, 3.45]),
        ("1.200|3.450", "1.5|2", None, [1.2, 3.45]),
        ("1,200|3,450", "1,001.5|2", None, [1200, 3450]),
        ("1,200|3,450", "1.5|2", Written(point_is_usual=True), [1200, 3450]),
        ("1.200|3.450", "a|b", Written(point_is_usual=True), [1.2, 3.45]),
        ("1.200|3.450", "1,5|2", Written(point_is_usual=True), [1200, 3450]),
        ("950|1.200", "1.5|2", Written(decimal_comma=True), [950, 1200]),
        ("1.25|1.200", "1,5|2", Written(decimal_comma=True), [1.25, 1.2]),
        ("1.200|3.450", "a|b", None, None),
        ("1.200|3.450", "1,5|see below", None, None),
        ("1,200|3,450", "1.5|2", None, None),
        ("950|1.200", "1.5|2", None, None),
        ("950|1.234", "a|b", Written(point_is_usual=True), None),
    ],
)
def test_the_column_decides_then_the_setting_then_other_columns(value, other, written, expected):
    sheet = Sheet(written, value=value, other=other)
    if expected is None:
        with pytest.raises(TaxonomyError, match="two ways"):
            read(sheet)
    else:
        assert read(sheet)[0].tolist() == expected


@pytest.mark.parametrize(
    ("names", "cells"),
    [
        ("a|b|c|d|Total", [1, 2, 3, 5, 11]),
        ("Всего по области|a|b|c|d", [11, 1, 2, 3, 5]),
        ("a|b|c|d|Total", [-9, 2, 3, 8, 4]),
        ("a|b|c|d|e|Total", [1, 2, -9999, 3, 5, 19]),
        ("a|b|North total|c|d|South total", [1, 2, 3, 4, 5, 9]),
        ("a|b|North|c|d|South|Grand total", [1, 2, 3, 4, 5, 9, 12]),
        ("a|b|c|d|Average", [1, 2, 7, 8, 4.5]),
    ],
)
def test_a_labelled_summary_row_stops_the_run(names, cells):
    with pytest.raises(TaxonomyError, match="row of totals"):
        read(Sheet(name=names, value=cells))


@pytest.mark.parametrize(
    ("names", "cells"),
    [
        ("a|b|c|d|Total Garage", [1, 2, 3, 5, 90]),
        ("a|b|c|d|Total", [1, 2, 7, 9, 1.5]),
        ("low|low|high|high|average", [1, 2, 7, 8, 4.5]),
        ("a|b|c|d|e", [1, 2, 3, 4, 10]),
    ],
)
def test_other_rows_are_features(names, cells):
    assert read(Sheet(name=names, value=cells))[0].tolist() == cells


def sheet_of(text, names=("Field1", "Field2", "Field3")):
    columns = zip(*(row.split(",") for row in text.split("/")), strict=True)
    return Sheet(**{name: "|".join(cells) for name, cells in zip(names, columns, strict=True)})


@pytest.mark.parametrize(
    ("top", "number"),
    [("Town,2019,2020", 1), ("Title,,/,,/,2020,2010", 3), ("Title,,/Town,1,2", 2)]
    + [("Title,,/Town,income,rate", 2)],
)
def test_a_header_among_the_rows_is_pointed_to(top, number):
    with pytest.raises(TaxonomyError, match=f"Feature {number} .* header row"):
        read(sheet_of(f"{top}/a,12,15/b,30,34/c,50,41"), "Field2")


def test_years_below_the_names_are_a_second_header_row():
    with pytest.raises(TaxonomyError, match=r"Feature 1 .* header row"):
        read(sheet_of(",2010,2020/a,12,15/b,30,34", ["town", "value", "later"]))


@pytest.mark.parametrize("text", ["a,12,15/b,30,34/c,50,41", "a,1990,2001/b,1985,1999/c,2003,2004"])
def test_a_table_may_have_no_header(text):
    assert len(read(sheet_of(text), "Field2")[0]) == 3
