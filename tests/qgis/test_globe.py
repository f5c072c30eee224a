"""Shapes stand, meet and are drawn alike on every map of the world."""

from pathlib import Path

import numpy as np
import pytest
import shapely
from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransformContext,
    QgsProcessingContext,
)
from samples import same_partition
from shapely import box
from support import layer, opened, run

from geotaxonomy.algorithms.reading.crs import describe_crs
from geotaxonomy.core.geo.contiguity import Polygons
from geotaxonomy.core.geo.ellipsoid import Ellipsoid
from geotaxonomy.core.geo.locations import locations
from geotaxonomy.core.geo.sheet import lonlat_of
from geotaxonomy.core.progress import Progress

EARTH = Ellipsoid(6371.0, 6371.0)  # in kilometres
CUTS = {
    "EPSG:4326": 180,
    "EPSG:3857": 180,
    "ESRI:54009": 180,  # Mollweide
    "ESRI:54030": 180,  # Robinson
    "ESRI:54008": 180,  # sinusoidal
    "ESRI:54042": 180,  # Winkel tripel
    "EPSG:8857": 180,  # Equal Earth
    "EPSG:6933": 180,
    "EPSG:3832": -30,  # Mercator, centred on the Pacific
    "EPSG:8859": -30,  # Equal Earth, likewise
}
on_every_map = pytest.mark.parametrize("name", CUTS)


def crs_of(name):
    return describe_crs(QgsCoordinateReferenceSystem(name), QgsCoordinateTransformContext())


def drawn(shapes, name):
    """Shapes in degrees, reprojected vertex by vertex as QGIS does it."""
    return shapely.transform(np.array(shapes), crs_of(name).from_lonlat)


def beside_cut(name, west, south, east, north):
    """A box by its degrees east of the map's cut. It is torn if it lies across the cut."""

    def wrapped(lonlat):
        inside = np.clip(lonlat[:, 0], west + 1e-9, east - 1e-9) + CUTS[name]
        return np.column_stack(((inside + 180) % 360 - 180, lonlat[:, 1]))

    degrees = shapely.transform(shapely.segmentize(box(west, south, east, north), 0.7), wrapped)
    return drawn([degrees], name)[0]


def split(name, west, south, east, north):
    sides = [beside_cut(name, west, south, 0, north), beside_cut(name, 0, south, east, north)]
    return shapely.MultiPolygon(sides)


def places_of(shapes, name):
    crs = crs_of(name)
    return EARTH.points(lonlat_of(locations(np.array(shapes), crs), crs))


def sampled_centroid(shape):
    """The mean of a fine grid of points inside a shape in degrees, each weighted by its area."""
    west, south, east, north = shape.bounds
    steps = (np.arange(700) + 0.5) / 700
    lon, lat = np.meshgrid(west + steps * (east - west), south + steps * (north - south))
    inside = shapely.contains_xy(shape, lon, lat)
    points = EARTH.points(np.column_stack((lon[inside], lat[inside])))
    return EARTH.settle(np.average(points, axis=0, weights=np.cos(np.radians(lat[inside]))))


def polygons_of(shapes, name):
    return Polygons(np.array(shapes), places_of(shapes, name), crs_of(name), Progress())


def neighbours(shapes, name, snap=0.002):
    pairs = polygons_of(shapes, name).neighbours(True, snap, Progress())[0]
    return set(map(tuple, pairs.tolist()))


@pytest.fixture(scope="module")
def countries():
    """From the world map that comes with QGIS, with the centroid of each."""
    world = opened(
        Path(QgsApplication.pkgDataPath(), "resources/data/world_map.gpkg|layername=countries")
    )
    names = ("Russia", "United States of America", "Canada", "Greenland", "Antarctica")
    found = {
        feature["NAME"]: shapely.from_wkb(bytes(feature.geometry().asWkb())).simplify(0.05)
        for feature in world.getFeatures()
        if feature["NAME"] in names
    }
    return {name: (found[name], sampled_centroid(found[name])) for name in names}


@pytest.mark.parametrize(
    "name", [*CUTS, "EPSG:3413", "EPSG:3031", "EPSG:5070", "EPSG:4807", "ESRI:54052"]
)
def test_countries_stand_at_their_centroids_on_the_globe(countries, name):
    off_the_map = {"EPSG:3413", "EPSG:3857", "EPSG:3832"}
    for country, (shape, centroid) in countries.items():
        if country != "Antarctica" or name not in off_the_map:
            place = places_of(drawn([shapely.segmentize(shape, 1)], name), name)[0]
            assert np.linalg.norm(place - centroid) < 15, country


# An interrupted map, the longitude of one of its inner cuts, and a latitude that this reaches.
INNER_CUTS = [("ESRI:54052", -40, 60), ("ESRI:54052", -100, -30), ("ESRI:54052", 80, -3)]
INNER_CUTS += [("PROJ:+proj=igh_o +lon_0=-160 +datum=WGS84", 110, 50)]
at_inner_cuts = pytest.mark.parametrize(("name", "cut", "south"), INNER_CUTS)


@at_inner_cuts
@pytest.mark.parametrize("width", [0.2, 4])
def test_a_shape_across_an_inner_cut_stands_there(name, cut, south, width):
    shape = box(cut - width, south, cut + width / 2, south + width / 2)
    place = places_of(drawn([shape, box(0, 0, 1, 1)], name), name)[0]
    assert np.linalg.norm(place - sampled_centroid(shape)) < 1


@at_inner_cuts
@pytest.mark.parametrize("offset", [0, 0.5])
def test_a_grid_keeps_its_neighbours_across_an_inner_cut(name, cut, south, offset):
    wests = cut + offset + np.arange(-2, 2)
    cells = [box(x, y, x + 1, y + 1) for y in (south, south + 1) for x in wests]
    rounded = shapely.transform(drawn(cells, name), np.round)
    assert neighbours(rounded, name) == neighbours(cells, "EPSG:4326")


@at_inner_cuts
def test_a_tree_line_breaks_at_an_inner_cut(name, cut, south):
    ends = drawn(shapely.points([(cut - 2, south), (cut + 3, south)]), name)
    source = layer(shapely.to_wkt(ends).tolist(), name)
    tree = opened(run("mst", source, CLUSTERS=1, TREE="TEMPORARY_OUTPUT")["TREE"])
    line = shapely.from_wkt(next(tree.getFeatures()).geometry().asWkt())
    assert len(line.geoms) == 2
    assert shapely.distance(line, ends).max() < 1
    assert line.length < 5 * 112_000


@on_every_map
def test_a_shape_across_the_cut_stands_there_whether_split_or_torn(name):
    truth = sampled_centroid(box(CUTS[name] - 4, 40, CUTS[name] + 2, 50))
    places = places_of([split(name, -4, 40, 2, 50), beside_cut(name, -4, 40, 2, 50)], name)
    assert np.linalg.norm(places - truth, axis=1).max() < 2


def test_lines_points_holes_and_wide_boxes_stand_on_the_globe():
    holed = box(0, 0, 60, 70) - box(5, 5, 40, 30)
    shapes = [holed, box(-100, 0, 100, 10), box(-180, -90, 180, -70), box(-180, -90, 180, 90)]
    shapes += shapely.from_wkt(
        ["LineString(170 0,-160 0)", "MultiPoint(179 0,-177 0)", "MultiPoint(0 80,180 80)"]
    ).tolist()
    truth = [sampled_centroid(shape) for shape in shapes[:2]]
    truth += list(EARTH.points(np.array([[0, -90.0], [0, 0], [-175, 0], [-179, 0], [0, 90]])))
    assert np.linalg.norm(places_of(shapes, "EPSG:4326") - truth, axis=1).max() < 5


def test_a_layer_that_counts_to_360_keeps_its_numbers_and_meets_at_greenwich():
    shapes = [box(350, -5, 360, 5), box(0, -5, 10, 5), box(170, -5, 190, 5)]
    xy = locations(np.array(shapes), crs_of("EPSG:4326"))
    np.testing.assert_allclose(xy, [[355, 0], [5, 0], [180, 0]], atol=1e-6)
    assert neighbours(shapes, "EPSG:4326") == {(0, 1)}
    centred_on_meridians = [box(x - 5, 0, x + 5, 10) for x in range(0, 360, 10)]
    assert (0, 35) in neighbours(centred_on_meridians, "EPSG:4326")


@on_every_map
@pytest.mark.parametrize("south", [-17, 65])
def test_polygons_meet_across_the_cut(name, south):
    def cell(west, east, up=0):
        return beside_cut(name, west, south + up, east, south + up + 1)

    assert neighbours([cell(-1, 0), cell(100, 101), cell(0, 1), cell(0, 1, up=1)], name) == {
        (0, 2),
        (2, 3),
    }
    others = [cell(-2, -1), cell(1, 2), cell(100, 101)]
    for astride in (split(name, -1, south, 1, south + 1), cell(-1, 1)):
        assert neighbours([astride, *others], name) == {(0, 1), (0, 2)}


def test_a_polar_map_has_no_cut():
    sectors = [shapely.segmentize(box(x, -80, x + 90, -70), 1) for x in (-180, -90, 0, 90)]
    assert neighbours(drawn(sectors, "EPSG:3031"), "EPSG:3031") == {(0, 1), (1, 2), (2, 3), (0, 3)}


@on_every_map
def test_an_island_is_nearest_to_a_shore_on_the_ground(name):
    def nearest_to_last(*boxes):
        polygons = polygons_of([beside_cut(name, *sides) for sides in boxes], name)
        pairs, gaps = polygons.crossings(np.array([0, 0, 1]), Progress())
        return pairs[gaps.argmin(), 0]

    assert nearest_to_last((183, 70, 184, 71), (180, 72, 181, 73), (180, 70, 181, 71)) == 0
    assert nearest_to_last((1, 0, 2, 1), (-10, 0, -9, 1), (-2, 0, -1, 1)) == 0


@on_every_map
def test_a_split_country_is_classified_outlined_and_reported(name, tmp_path):
    shapes = [split(name, -3, 60, 3, 65), beside_cut(name, -3, 65, 3, 70)]
    shapes += [beside_cut(name, -6, 60, -3, 65), beside_cut(name, 3, 60, 6, 65)]
    shapes += [beside_cut(name, 170, 0, 175, 5)]
    # Files hold rounded coordinates, which can be just outside the map.
    texts = shapely.to_wkt(shapes, rounding_precision=8 if name == "EPSG:4326" else 0)
    source = layer(texts.tolist(), name, "MultiPolygon")
    for tool in ("kmeans", "regions"):
        done = run(
            tool,
            source,
            CLUSTERS=2,
            OUTLINES="TEMPORARY_OUTPUT",
            REPORT=tmp_path / "report.html" if tool == "regions" else None,
            context=QgsProcessingContext(),  # lets the torn polygon in
        )
        assert same_partition(done.classes, "aaaab")
        assert "Linked" not in done.text
        outline = next(opened(done["OUTLINES"]).getFeatures()).geometry()
        assert not shapely.from_wkt(outline.asWkt()).intersects(beside_cut(name, 90, 50, 270, 80))
