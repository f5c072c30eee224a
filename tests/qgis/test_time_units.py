"""Unscaled dates are compared in days, and unscaled times of day in hours."""

import pytest
from model_files_cases import saved
from qgis.PyQt.QtCore import QDate, QDateTime, Qt, QTime
from support import column, layer, run

UNSCALED = {"FIELDS": ["when"], "SCALING": 3}


def day(number):
    return QDate(2024, 1, number)


@pytest.mark.parametrize(
    ("moment", "unit"),
    [
        (day, "days"),
        (lambda number: QDateTime(day(number), QTime(8, 30), Qt.TimeSpec.UTC), "days"),
        (lambda number: QTime(number, 30), "hours"),
    ],
)
def test_distances_have_the_unit_that_the_log_names(moment, unit):
    source = layer(when=[moment(number) for number in (1, 2, 5, 6)])
    apart = run("mst", source, MAX_DISTANCE=2.9, **UNSCALED)
    assert apart.classes == [1, 1, 2, 2]
    assert f"“when” is not scaled, so its distances are in {unit}" in apart.text
    assert run("mst", source, MAX_DISTANCE=3, **UNSCALED).classes == [1, 1, 1, 1]
    assert "not scaled" not in run("mst", source, FIELDS=["when"], CLUSTERS=2).text


def test_a_model_in_milliseconds_gives_what_one_in_days_gives(tmp_path):
    in_days = tmp_path / "days.json"
    source = layer(when=[day(number) for number in (1, 2, 3, 11, 12)])
    run("forel", source, RADIUS=2, MODEL=in_days, **UNSCALED)
    later = layer(when=[day(number) for number in (2, 6, 13, 30)])
    for model in (saved("milliseconds"), in_days):
        result = run("apply", later, MODEL=model, OUTPUT="TEMPORARY_OUTPUT")
        assert result.classes == [1, 1, 2, 2]
        assert column(result["OUTPUT"], "UNUSUAL") == [False, True, False, True]
