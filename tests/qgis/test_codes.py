"""01 is not 1, even where type detection has made numbers of both; and no-data dates."""

import datetime as dt

import pandas as pd
import pytest
from qgis.core import QgsProject, QgsVectorLayer, QgsVectorLayerJoinInfo
from samples import same_partition
from support import column, layer, run

from geotaxonomy import frames


@pytest.fixture
def detected(tmp_path):
    """Makes a delimited text layer with the fields `code` and `value`."""

    def make(codes, values=None, name="table", options=""):
        rows = [f"{c},{v}" for c, v in zip(codes, values or range(len(codes)), strict=True)]
        path = tmp_path / f"{name}.csv"
        path.write_text("\n".join(["code,value", *rows]))
        address = f"{path.as_uri()}?type=csv&geomType=none{options}"
        made = QgsVectorLayer(address, name, "delimitedtext")
        assert made.fields()[0].isNumeric()
        return QgsProject.instance().addMapLayer(made)

    yield make
    QgsProject.instance().clear()


@pytest.mark.parametrize(("one", "other"), [("01", "1"), ("1.10", "1.1"), ("007", "07")])
def test_codes_stay_apart_in_every_role(detected, one, other):
    source = detected([one] * 3 + [other] * 3, [1, 2, 4, 11, 12, 14])
    by_category = run("kmeans", source, CLUSTERS=2, CATEGORY_FIELDS=["code"])
    assert same_partition(by_category.classes, "aaabbb")
    grouped = run("kmeans", source, CLUSTERS=1, FIELDS=["value"], GROUP_FIELD="code")
    assert sorted(column(grouped["CENTROIDS"], "code")) == sorted([one, other])
    assert run("evaluate", source, FIELDS=["value"], CLASS_FIELD="code")["NUM_CLUSTERS"] == 2


def test_ids_keep_their_zeros_under_a_filter(detected):
    source = detected(["01", "02", "03", "04"], options="&subset=value%20%3E%200")
    done = run("kmeans", source, CLUSTERS=1, FIELDS=["value"], ID_FIELD="code")
    assert column(done["CENTROIDS"], "TYPICAL_ID") == ["03"]


def test_plain_numbers_stay_numbers(detected):
    done = run("kmeans", detected([7, 8, 10]), CLUSTERS=1, FIELDS=["value"], ID_FIELD="code")
    assert column(done["CENTROIDS"], "TYPICAL_ID") == [8]


def test_joined_codes_keep_their_zeros(detected):
    source = QgsProject.instance().addMapLayer(layer(key=[0, 1, 2]))
    join = QgsVectorLayerJoinInfo()
    join.setJoinLayer(detected(["01", "02", "03"]))
    join.setJoinFieldName("value")
    join.setTargetFieldName("key")
    source.addJoin(join)
    done = run("kmeans", source, CLUSTERS=1, FIELDS=["key"], ID_FIELD="table_code")
    assert column(done["CENTROIDS"], "TYPICAL_ID") == ["02"]


@pytest.mark.parametrize("role", [{"CATEGORY_FIELDS": ["code"]}, {"GROUP_FIELD": "code"}])
def test_a_model_serves_both_the_file_and_a_copy_with_numbers(detected, role, tmp_path):
    values = [1, 2, 1, 2]
    both = [detected(["01", "01", "02", "02"], values), layer(code=[1, 1, 2, 2], value=values)]
    for learnt, other in (both, both[::-1]):
        model = tmp_path / "model.json"
        done = run("kmeans", learnt, CLUSTERS=2, FIELDS=["value"], MODEL=model, **role)
        applied = run("apply", other, MODEL=model)
        assert (applied.classes, applied.warnings) == (done.classes, "")


@pytest.mark.parametrize("ids", [[1, 2, 1, 3, 2, 3], ["01", "02", "01", "03", "02", "03"]])
def test_a_distance_table_names_features_either_way(detected, ids):
    distances = layer(InputID=ids[::2], TargetID=ids[1::2], Distance=[1, 9, 9])
    source = detected(["01", "02", "03"])
    done = run("mst", source, ID_FIELD="code", DISTANCES=distances, CLUSTERS=2)
    assert done.classes == [1, 1, 2]


DAYS = ["2019-03-01", "2019-03-05", "2023-07-01", "2023-07-09"]


@pytest.mark.parametrize(
    "code", ["9999-12-31", "0001-01-01", "1899-12-30", "1900-01-01", "1970-01-01", "2999-12-31"]
)
def test_a_no_data_date_is_missing(code):
    done = run("kmeans", layer(day=[*DAYS, code]), CLUSTERS=2, FIELDS=["day"])
    assert done.classes == [1, 1, 2, 2, None]
    assert f"{code} was taken to mean no data" in done.warnings
    frame = pd.DataFrame({"day": [dt.date.fromisoformat(day) for day in [*DAYS, code]]})
    with pytest.warns(UserWarning) as caught:
        assert frames.kmeans(frame, fields=["day"], clusters=2).output["CLASS_ID"].isna().sum() == 1
    assert "no data" in str(caught[0].message)


@pytest.mark.parametrize("code", ["9999-12-31 23:59:59", "0000-00-00", "1970-01-01T00:00+03:00"])
def test_other_spellings_of_no_date(code):
    assert run("kmeans", layer(day=[*DAYS, code]), CLUSTERS=2, FIELDS=["day"]).classes[4] is None


@pytest.mark.parametrize(
    "days",
    [
        ["1970-01-01", "1975-05-02", "1976-02-11"],
        ["1900-01-01", "1931-05-02", "1999-02-11"],
        ["1900-01-01", "1990-01-01", "2000-01-01"],
        ["1899-12-30 08:00", "1899-12-30 09:30", "1899-12-30 17:00"],
    ],
)
def test_a_date_that_fits_its_column_is_kept(days):
    assert None not in run("kmeans", layer(day=days), CLUSTERS=2, FIELDS=["day"]).classes
