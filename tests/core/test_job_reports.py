"""The reports of territories, hot spots and zones give the figures of their layers."""

import re

import geopandas
import numpy as np
import pytest
import shapely

from geotaxonomy import frames

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ORIGIN = np.array([500_000.0, 4_000_000.0])
LATTICE = np.indices((12, 12)).reshape(2, -1).T * 100.0


def points(xy, **columns):
    return geopandas.GeoDataFrame(columns, geometry=shapely.points(xy + ORIGIN), crs=32615)


def rows_under(heading, page):
    """The cells of the first table after the heading, as text."""
    body = page.split(f"<h2>{heading}</h2>")[1].split("<tbody>")[1].split("</tbody>")[0]
    rows = [re.findall("<td.*?>(.*?)</td>", row) for row in body.split("</tr>")[:-1]]
    return [[re.sub("<.*?>", "", cell) for cell in row] for row in rows]


@pytest.mark.parametrize("kind", ["points", "polygons", "across the date line"])
def test_the_zones_are_listed_as_their_layer_has_them(kind):
    soil = np.where(LATTICE[:, 0] < 400, "<clay>", "sand")
    field = points(LATTICE, soil=soil, crop=LATTICE[:, 0] + 7)
    if kind == "polygons":
        field.geometry = field.buffer(50, cap_style="square")
    if kind == "across the date line":
        lonlat = (LATTICE / 1e5 + [359.995, 190]) % 360 - 180
        field = field.set_geometry(geopandas.GeoSeries(shapely.points(lonlat), crs=4326))
    done = frames.zones(field, class_field="soil", fields=["crop"], report=True)
    rows = rows_under("The zones", done.report)
    assert [float(row[2]) for row in rows] == pytest.approx(done.zones.AREA_HA, rel=0.01)
    assert [float(row[5]) for row in rows] == pytest.approx(done.zones.crop, rel=0.01)
    assert "<img" in done.report
    assert "<clay>" not in done.report


def test_one_feature_makes_one_zone_and_one_territory():
    alone = points(LATTICE[:1], soil=["sand"])
    assert "one zone</h1>" in frames.zones(alone, class_field="soil", report=True).report
    assert "one territory</h1>" in frames.territories(alone, clusters=1, report=True).report


def test_territories_are_judged_by_their_loads_and_not_as_groups():
    places = points(LATTICE, side=np.where(LATTICE[:, 0] < 600, "west", "east"))
    places.loc[0, "geometry"] = None
    page = frames.territories(places, clusters=2, group_field="side", report=True).report
    assert "4 territories</h1>" in page
    assert "<b>1</b>left out" in page
    assert "Loads and limits" in page
    assert "ilhouette" not in page


def test_a_hot_spot_has_its_area_and_density_unless_it_is_one_address():
    events = points(np.vstack([LATTICE, np.full((20, 2), 9000.0)]))
    done = frames.density(events, max_distance=1500, min_size=5, outlines=True, report=True)
    spread, address = rows_under("What makes a class", done.report)
    outline = done.outlines.iloc[0]
    assert list(map(float, spread)) == pytest.approx([1, outline.AREA_HA, outline.DENSITY], 0.01)
    assert address[1] == "one place"
    assert "1.5 km" in done.report.split("<h2>Settings</h2>")[1]
