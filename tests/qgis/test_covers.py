"""Sites within a radius through Processing, on real towns."""

import numpy as np
import pyproj
import pytest
from qgis.core import QgsProcessingException
from support import column, coordinates, layer, run
from towns import towns


def longest_trip(result):
    """By geodesics, from each town to the site of its class."""
    sites = result["CENTROIDS"]
    place_of = dict(zip(column(sites, "CLASS_ID"), coordinates(sites), strict=True))
    ends = np.array([place_of[number] for number in result.classes])
    return pyproj.Geod(ellps="WGS84").inv(*coordinates(result["OUTPUT"]).T, *ends.T)[2].max()


def test_us_towns_within_50_km_take_471_sites():
    result = run("sites", towns("US"), RADIUS=50_000)
    assert (result["CRITERION"], result["BOUND"], result["COVERED"]) == (471, 471, 100)
    assert "This is the best possible." in result.text
    assert longest_trip(result) <= 50_000.01


@pytest.mark.parametrize(("more", "count"), [({}, 14), ({"ANYWHERE": True}, 12)])
def test_polish_towns_within_100_km(more, count):
    result = run("sites", towns("PL"), RADIUS=100_000, WEIGHT_FIELD="population", **more)
    assert (result["CRITERION"], result["BOUND"]) == (count, count)
    assert longest_trip(result) <= 100_000.01


def test_nine_tenths_of_the_people_take_8_sites_and_the_rest_have_no_class():
    source = towns("PL")
    result = run("sites", source, RADIUS=100_000, COVERAGE=90, WEIGHT_FIELD="population")
    assert (result["CRITERION"], result["BOUND"]) == (8, 8)
    people = np.array(column(source, "population"))
    served = np.array([number is not None for number in result.classes])
    assert result["COVERED"] == pytest.approx(100 * people[served].sum() / people.sum())
    assert 90 <= result["COVERED"] < 100


def test_a_town_that_no_candidate_reaches_is_named():
    source = layer(
        np.array([[10.0, 50], [10.1, 50], [14, 50]]), "EPSG:4326", name=["A", "B", "Far"]
    )
    depots = layer(np.array([[10.0, 50]]), "EPSG:4326")
    with pytest.raises(QgsProcessingException, match=r"within RADIUS of .*Far"):
        run("sites", source, RADIUS=20_000, CANDIDATES=depots, ID_FIELD="name")
