"""Territories and the most regions, through Processing."""

import numpy as np
import pytest
import shapely
from every_tool import square
from qgis.core import QgsProcessingException
from samples import reference
from support import column, filtered, layer, opened, run


def south():
    return str(reference("jobs/south1990.gpkg"))


def assert_whole_and_even(result, source, count, tolerance):
    shapes = np.array([bytes(f.geometry().asWkb()) for f in opened(source).getFeatures()], object)
    shapes = shapely.from_wkb(shapes)
    classes = np.array(result.classes)
    loads = np.bincount(classes, column(source, "population"))[1:]
    assert loads == pytest.approx([loads.sum() / count] * count, rel=tolerance)
    assert column(result["OUTLINES"], "LOAD") == pytest.approx(loads)
    for label in range(1, count + 1):
        members = shapes[classes == label]
        reached = np.arange(len(members)) == 0
        touching = np.array([shapely.intersects(member, members) for member in members])
        for _ in members:
            reached = touching[reached].any(axis=0)
        assert reached.all()


@pytest.mark.parametrize(("subset", "count"), [("state = 'Georgia'", 8), ("", 20)])
def test_counties_within_two_percent(subset, count, tmp_path):
    counties = filtered(south(), subset, tmp_path)
    result = run(
        "territories",
        counties,
        CLUSTERS=count,
        SIZE_FIELD="population",
        TOLERANCE=2,
        OUTLINES="TEMPORARY_OUTPUT",
    )
    assert_whole_and_even(result, counties, count, 0.02)
    assert subset or result["EXPLAINED"] >= 0.953


def test_the_most_regions_of_a_million_people():
    result = run(
        "regions",
        south(),
        FIELDS=["homicide_rate", "unemployment", "divorce", "median_age"],
        SIZE_FIELD="population",
        MIN_SIZE=1e6,
        MOST_REGIONS=True,
    )
    assert result["NUM_CLUSTERS"] >= 76
    assert result["EXPLAINED"] >= 0.5
    assert min(column(result["CENTROIDS"], "LOAD")) >= 1e6


@pytest.fixture
def cells():
    corners = [(x, y) for x in range(8) for y in range(4)]
    return layer(
        [square(500_000 + 1000 * x, 1000 * y, 1000) for x, y in corners],
        "EPSG:32631",
        name=[f"{x}-{y}" for x, y in corners],
        visits=[1 + y for x, y in corners],
        sales=[9 - y for x, y in corners],
        side=["west" if x < 4 else "east" for x, y in corners],
    )


def test_bases_in_another_crs_are_named_in_the_outputs(cells):
    offices = layer([(3.06, 0.01), (3.005, 0.01)], "EPSG:4326", name=["east", "west"])
    for group in (None, "side"):
        result = run("territories", cells, EXISTING=offices, ID_FIELD="name", GROUP_FIELD=group)
        bases = column(result["CENTROIDS"], "BASE_ID")
        assert [bases[label - 1] for label in result.classes] == column(cells, "side")


def test_faulty_bases_are_named(cells):
    with pytest.raises(QgsProcessingException, match="bases, feature 2 has no usable location"):
        run("territories", cells, EXISTING=layer([(3.06, 0.01), None], "EPSG:4326"))
    with pytest.raises(QgsProcessingException, match=r"west.*no base here"):
        run("territories", cells, EXISTING=layer([(3.06, 0.01)], "EPSG:4326"), GROUP_FIELD="side")


def test_the_report_has_both_loads_and_the_compactness(cells, tmp_path):
    report = tmp_path / "report.html"
    result = run(
        "territories",
        cells,
        CLUSTERS=2,
        SIZE_FIELD="visits",
        SECOND_SIZE_FIELD="sales",
        REPORT=report,
    )
    assert column(result["CENTROIDS"], "LOAD") == [40, 40]
    assert column(result["CENTROIDS"], "LOAD_2") == [120, 120]
    page = report.read_text(encoding="utf-8")
    assert "<b>0.79</b>mean compactness" in page
    assert "sales: from 120 to 120" in page


def test_an_even_spread_is_no_fault(tmp_path):
    points = layer(np.random.default_rng(0).random((300, 2)))
    assert not run("territories", points, REPORT=tmp_path / "territories.html").warnings
