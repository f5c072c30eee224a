"""The tool cuts and draws the spanning tree rightly."""

import pytest
import samples
from samples import NINE_POINTS, groups
from support import column, layer, run


def test_nine_points():
    result = run("mst", layer(NINE_POINTS), CLUSTERS=3, TREE="TEMPORARY_OUTPUT")
    assert groups(result.classes) == "123678 / 4 / 59"
    assert sum(column(result["TREE"], "LENGTH")) == pytest.approx(16.906114, abs=1e-6)
    assert sum(column(result["TREE"], "CUT")) == 2


def test_the_limit_is_in_metres_on_the_ground():
    towns = layer([(10, 60), (11, 60), (10, 61)], "EPSG:4326")
    assert groups(run("mst", towns, MAX_DISTANCE=57_000).classes) == "12 / 3"
    assert groups(run("mst", towns, MAX_DISTANCE=55_000).classes) == "1 / 2 / 3"


def test_guerry_matches_the_published_single_linkage():
    result = run("mst", samples.guerry(), FIELDS=samples.GUERRY_FIELDS, CLUSTERS=5)
    assert result["EXPLAINED"] == pytest.approx(0.214771, abs=5e-7)
