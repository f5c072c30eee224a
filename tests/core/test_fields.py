"""Fields are read as people keep them."""

import datetime as dt
import math
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geotaxonomy.core.errors import TaxonomyError
from geotaxonomy.core.reading.fields import read_keys, read_variable
from geotaxonomy.core.reading.numbers import read_numbers
from geotaxonomy.core.reading.spelling import AmbiguousText
from geotaxonomy.core.table import Column

NAN = math.nan
quick = settings(max_examples=100, derandomize=True, deadline=None, database=None)


def read(texts, **keywords):
    texts = texts.split("|") if isinstance(texts, str) else texts
    return read_variable("f", Column.of("text", texts), "row {}".format, **keywords)


@pytest.mark.parametrize(
    ("texts", "numbers"),
    [
        (" 1 |2.5|-.5|+3.|1e3|007", [1, 2.5, -0.5, 3, 1000, 7]),
        ("1,5|1,200|1.200,25", [1.5, 1.2, 1200.25]),
        ("1,200|3.5", [1200, 3.5]),
        ("1,200|1,200,000", [1200, 1200000]),
        ("1.200|1.200.000", [1200, 1200000]),
        ("1,200|0,300", [1.2, 0.3]),
        ("1 200|1\xa0200,5|1\u202f200|1’200", [1200, 1200.5, 1200, 1200]),
        ("12,34,567|1,200", [1234567, 1200]),
        ("−3|(4.5)|6-|１２", [-3, -4.5, -6, 12]),
        ("5%|7,5 %|12", [5, 7.5, 12]),
        ("$1,200.50|-$3|$-4|($5)|6", [1200.5, -3, -4, -5, 6]),
        ("1.200,50 €|3 €", [1200.5, 3]),
        ("R$ 4,5|R$ 10", [4.5, 10]),
        ("12 руб.|1 300 руб.", [12, 1300]),
        ("3 km|4.5km|n/a", [3, 4.5, NAN]),
        ("30 m2|45 m2", [30, 45]),
        ("-3°C|21 °C", [-3, 21]),
        ("1|2 p|3 bp|4 (e)|5 [r]|6*|7E|8ᵖ|9 [note 2]", [1, 2, 3, 4, 5, 6, 7, 8, 9]),
        ("1 p|2 e|3 p", [1, 2, 3]),
        ("3 km|4 km p", [3, 4]),
        ("1|: c|:z|: bu|(X)|(D)|[x]|x|F|N|***|n.d.", [1] + [NAN] * 11),
        ("950|1.200|0.500", [950, 1.2, 0.5]),
        ("1||NA|n/a|-|–|..|:|NULL|NaN|-inf|1e999", [1] + [NAN] * 11),
        ("1|#DIV/0!|#N/A|#NAME?|#ЗНАЧ!|#ДЕЛ/0!|#####|Err:502", [1] + [NAN] * 7),
        ("1\0\0|2\n|\t3", [1, 2, 3]),
        ("TRUE|false| True|", [1, 0, 1, NAN]),
        ("ИСТИНА|ЛОЖЬ", [1, 0]),
    ],
)
def test_numbers_in_text(texts, numbers):
    variable = read(texts)
    assert variable.levels is None
    np.testing.assert_array_equal(variable.values, numbers)


@pytest.mark.parametrize(
    ("texts", "kind", "moments"),
    [
        ("2024-01-31|2024/2/1||2024-03", "date", "2024-01-31 2024-02-01 NaT 2024-03-01"),
        ("31/01/2024|1/2/2024", "date", "2024-01-31 2024-02-01"),
        ("1/31/2024|1/2/2024", "date", "2024-01-31 2024-01-02"),
        ("01.02.2024|03.04.1890", "date", "2024-02-01 1890-04-03"),
        ("31 Jan 2024|March 2nd, 2024|9 мая 2020 г.", "date", "2024-01-31 2024-03-02 2020-05-09"),
        ("2024-01-31T08:30:00.25|2024-01-31", "datetime", "2024-01-31T08:30:00.250 2024-01-31"),
        ("2024-01-31 01:00+03|2024-01-31T01:00-0330", "datetime", "2024-01-30T22 2024-01-31T04:30"),
        ("1/31/2024 12:05 AM|1/31/2024 1:05 PM", "datetime", "2024-01-31T00:05 2024-01-31T13:05"),
        ("8:30|23:59:01", "time", "1970-01-01T08:30 1970-01-01T23:59:01"),
    ],
)
def test_dates_in_text(texts, kind, moments):
    variable = read(texts)
    expected = np.array(moments.split(), dtype="datetime64[ms]")
    assert variable.kind == kind
    ticks = np.where(np.isnat(expected), NAN, expected.astype(float))
    np.testing.assert_array_equal(variable.values, ticks)


@pytest.mark.parametrize(
    ("texts", "culprit", "cause"),
    [
        ("950|1,200", "1,200", "two ways"),
        ("950|1.200", "1.200", "two ways"),
        ("950|1.234|15.321", "1.234", "two ways"),
        ("€1.200|€3.400", "€1.200", "two ways"),
        ("1.200|3.450|12.000", "1.200", "two ways"),
        ("1 p|2 p|3 p|4|5 q", "5 q", "holds numbers"),
        ("900|950|1.2 bn", "1.2 bn", "one unit"),
        ("30 s|40 s|2 d", "2 d", "one unit"),
        ("£1|£2|50p", "50p", "one unit"),
        ("31,500|2,500-|1,200,000", "2,500-", "holds numbers"),
        ("1.5|2.5|3,5", "3,5", "one notation"),
        ("1|2|about 900", "about 900", "CATEGORY_FIELDS"),
        ("1|2|5k", "5k", "one unit"),
        ("1200|1300|1200¹", "1200¹", "holds numbers"),
        ("1|1_000", "1_000", "holds numbers"),
        ("1|--5", "--5", "holds numbers"),
        ("3 km|4 km|500 m", "500 m", "one unit"),
        ("$3|$4|€5", "€5", "one unit"),
        ("7%|0.05", "0.05", "one unit"),
        ("01|02|2A", "2A", "CATEGORY_FIELDS"),
        ("km|1|2", "km", "holds units"),
        ("01/02/2024|03/04/2024", "01/02/2024", "year-month-day"),
        ("31/01/24|30/01/24", "31/01/24", "year-month-day"),
        ("2024-01-31|2023-02-29", "2023-02-29", "holds dates"),
        ("2024-01-31|soon", "soon", "holds dates"),
        ("30/1/2024|31/1/2024|1/31/2024", "1/31/2024", "holds dates"),
    ],
)
def test_doubt_stops_the_run_and_names_the_value(texts, culprit, cause):
    with pytest.raises(TaxonomyError, match=cause) as error:
        read(texts)
    assert f"“{culprit}”" in str(error.value)
    assert f"row {texts.split('|').index(culprit)}" in str(error.value)


@pytest.mark.parametrize(
    ("texts", "levels"),
    [
        ("Urban| urban |rural|n/a", ["rural", "Urban"]),
        ("Città|Citta\u0300|ЛЕС|лес", ["Città", "ЛЕС"]),
        ("Zone 1|Zone 2|R1", ["R1", "Zone 1", "Zone 2"]),
        ("18-24|25-34|65+", ["18-24", "25-34", "65+"]),
        ("1.1.2|2.1.1", ["1.1.2", "2.1.1"]),
        ("track|street|4 lane", ["4 lane", "street", "track"]),
        ("F|M|x|(c)", ["(c)", "F", "M", "x"]),
        ("None|true|false", ["false", "None", "true"]),
    ],
)
def test_other_text_is_a_category(texts, levels):
    assert read(texts).levels == levels


def test_keys_are_never_numbers_or_marks():
    assert read("01|1|NA", category=True).levels == ["01", "1", "NA"]
    assert read_keys(Column.of("text", ["NA", " NA", "", "01"])).codes.tolist() == [1, 1, -1, 0]


def test_names_are_too_many_for_a_category():
    with pytest.raises(TaxonomyError, match="300 different values"):
        read([f"town {number}" for number in range(300)])


@quick
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False)))
def test_floats_come_back_exactly(numbers):
    found, unreadable = read_numbers([repr(number) for number in numbers])
    assert found.tolist() == numbers
    assert not unreadable.any()


@quick
@given(
    st.lists(st.integers(-(10**9), 10**9), min_size=1),
    st.sampled_from([",.", ".,", " ,", " .", "\xa0,", "'."]),
    st.sampled_from([0, 1, 2, 3]),
    st.sampled_from(["{}", " {} ", "{} €", "{}%", "{} km"]),
)
def test_any_notation_is_read_rightly_or_refused(units, marks, decimals, template):
    numbers = [unit / 10**decimals for unit in units]
    notation = str.maketrans(",.", marks)
    texts = [template.format(f"{number:,.{decimals}f}".translate(notation)) for number in numbers]
    try:
        found, unreadable = read_numbers(texts)
    except AmbiguousText as doubt:
        assert re.search(r"(?<![\d.,])\d{1,3}[.,]\d{3}(?![\d.,])", texts[doubt.position])
        return
    assert not unreadable.any()
    assert found.tolist() == numbers


@quick
@given(st.lists(st.datetimes(dt.datetime(1000, 1, 1)), min_size=1))
def test_iso_dates_come_back_exactly(moments):
    found = read([moment.isoformat() for moment in moments]).values
    assert found.tolist() == np.array(moments, dtype="datetime64[ms]").astype(float).tolist()


@quick
@given(st.lists(st.text("0123456789 .,-+eE%$()/:kmT\0\xa0٣²", max_size=12) | st.text(), min_size=1))
def test_any_text_gives_the_same_in_any_order_or_a_clear_error(texts):
    def outcome(texts):
        try:
            return read(texts).values
        except TaxonomyError:
            return np.empty(0)

    np.testing.assert_array_equal(outcome(texts), outcome(texts[::-1])[::-1])
