import pytest
from qgis.core import QgsProcessingException
from samples import GUERRY_FIELDS, groups, guerry
from support import column, layer, run


def test_guerry_matches_the_geoda_workbook():
    assert run("kmeans", guerry(), FIELDS=GUERRY_FIELDS)["EXPLAINED"] >= 0.497467


def test_starting_centres_decide_the_classes_and_may_be_in_another_crs():
    box = layer([(0, 0), (0, 1), (1.1, 0), (1.1, 1)], "EPSG:4326")
    assert groups(run("kmeans", box, CLUSTERS=2).classes) == "12 / 34"
    start = layer([(60_000, 0), (60_000, 110_000)], "EPSG:3857")
    assert groups(run("kmeans", box, START=start).classes) == "13 / 24"


def test_starting_centres_are_matched_by_field_name():
    table = layer(a=[0, 1, 10, 11, 20, 21], b=[5, 5, 6, 6, 7, 7])
    result = run("kmeans", table, FIELDS=["a", "b"], START=layer(b=[5, 6, 99], a=[0, 10, 99]))
    assert sorted(column(result["CENTROIDS"], "a")) == [0.5, 10.5, 20.5]
    with pytest.raises(QgsProcessingException, match="no field “b”"):
        run("kmeans", table, FIELDS=["a", "b"], START=layer(a=[0, 10]))


def test_centroids_serve_as_starting_centres_with_groups_and_clashing_names():
    table = layer(SIZE=[1, 2, 10, 11, 50, 51, 70, 72], zone=list("aaaabbbb"))
    settings = {"FIELDS": ["SIZE"], "GROUP_FIELD": "zone"}
    first = run("kmeans", table, CLUSTERS=2, **settings)
    assert run("kmeans", table, START=first["CENTROIDS"], **settings).classes == first.classes
