"""OUTLINES: dissolved polygons and hulls."""

import numpy as np
import pytest
import shapely
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsPointXY,
    QgsProcessingContext,
    QgsProject,
)
from samples import GUERRY_FIELDS, guerry
from support import column, layer, opened, run


def shapes_of(output):
    return np.array(
        [
            shapely.from_wkb(bytes(f.geometry().asWkb()) or None)
            for f in opened(output).getFeatures()
        ]
    )


def outlines(shapes, kinds, crs=None, **parameters):
    """Each kind's outline, checked to be valid and to hold the valid shapes of that kind."""
    source = layer(shapes, crs, kind=parameters.pop("kind", None), sort=list(kinds))
    done = run(
        "kmeans",
        source,
        FIELDS=["sort"],
        CLUSTERS=len(set(kinds)),
        OUTLINES="TEMPORARY_OUTPUT",
        context=QgsProcessingContext(),  # lets invalid geometries in
        **parameters,
    )
    found = dict(zip(column(done["OUTLINES"], "sort"), shapes_of(done["OUTLINES"]), strict=True))
    for shape, kind in zip(shapes_of(source), kinds, strict=True):
        if shapely.is_valid(shape):
            assert found[kind].is_valid
            assert found[kind].area > 0
            assert found[kind].buffer(1e-7 * found[kind].length).covers(shape)
    return found


def projected(lonlat, crs):
    systems = map(QgsCoordinateReferenceSystem, ("EPSG:4326", crs))
    transform = QgsCoordinateTransform(*systems, QgsProject.instance())
    return [tuple(transform.transform(QgsPointXY(*point))) for point in lonlat]


def test_polygons_dissolve_and_carry_the_class_columns():
    done = run("kmeans", guerry(), FIELDS=GUERRY_FIELDS, OUTLINES="TEMPORARY_OUTPUT")
    departments, classes = shapes_of(guerry()), np.array(done.classes)
    for number, outline in enumerate(shapes_of(done["OUTLINES"]), start=1):
        assert outline.equals(shapely.union_all(departments[classes == number]))
    for name in opened(done["CENTROIDS"]).fields().names():
        assert column(done["OUTLINES"], name) == column(done["CENTROIDS"], name)


def test_overlapping_repeated_nested_and_invalid_polygons():
    boxes = [(0, 0, 2, 2), (1, 1, 3, 3), (5, 0, 6, 1), (5, 0, 6, 1), (0, 5, 4, 9), (1, 6, 2, 7)]
    shapes = [shapely.box(*box).wkt for box in boxes]
    shapes += ["Polygon((10 0,12 2,12 0,10 2,10 0))", "Polygon((20 0,21 0,22 0,20 0))", None]
    found = outlines(shapes, "aabbccdef")
    assert [found[kind].area for kind in "abcd"] == [7, 1, 16, 2]
    assert found["d"].is_valid
    assert found["e"].covers(shapely.Point(21, 0))
    assert found["f"] is None


def test_a_class_larger_than_one_batch_becomes_one_polygon():
    cells = [shapely.box(x, y, x + 1, y + 1).wkt for x in range(70) for y in range(70)]
    found = outlines(cells, "a" * 4830 + "b" * 70)
    assert found["a"].equals(shapely.box(0, 0, 69, 70))
    assert len(found["a"].geoms) == 1


@pytest.mark.parametrize("crs", [None, "EPSG:4326", "EPSG:3857"])
def test_hulls_of_one_two_collinear_and_many_points(crs):
    points = [(0, 0), (5, 5), (6, 5), (0, 7), (1, 8), (2, 9), (8, 0), (9, 0), (9, 1), (8.9, 0.1)]
    found = outlines(points, "abbcccdddd", crs)
    assert found["d"].area == pytest.approx(0.5)
    assert all(found[kind].area < 0.5 for kind in "abc")


def test_the_hull_of_lines_holds_every_vertex():
    found = outlines(
        ["LineString(0 0,4 0,4 4)", "LineString(0 4,1 1)", "LineString(9 9,9 8)"], "aab"
    )
    assert found["a"].area == 16


@pytest.mark.parametrize(
    ("crs", "edge"),
    [("EPSG:4326", 180), ("EPSG:3857", 180), ("EPSG:8857", 180), ("EPSG:3832", -30)],
)
def test_hulls_part_at_the_edge_of_the_map(crs, edge):
    offsets = [(-1, -17), (1, -17), (-1, -19), (2, -19), (-0.1, 9), (0.1, 9), (0, 30)]
    offsets += [(170, 0), (-170, 0), (180, 20)]
    lonlat = [((edge + east + 180) % 360 - 180, north) for east, north in offsets]
    points = projected(lonlat, crs)
    found, world = outlines(points, "aaaabbcddd", crs), np.ptp(np.array(points)[:, 0])
    for kind in "abc":
        assert len(found[kind].geoms) == 2
        assert all(part.bounds[2] - part.bounds[0] < world / 50 for part in found[kind].geoms)
    assert len(found["d"].geoms) == 1
    if crs == "EPSG:4326":
        assert found["a"].area == pytest.approx(5)
        assert all(shapely.box(-180, -90, 180, 90).covers(shape) for shape in found.values())


def test_longitudes_from_0_to_360_stay_where_they_are():
    found = outlines(
        [(179, 0), (181, 0), (181, 2), (359, 0), (1, 0), (1, 2)], "aaabbb", "EPSG:4326"
    )
    assert found["a"].bounds == (179, 0, 181, 2)
    assert (len(found["b"].geoms), found["b"].area) == (2, pytest.approx(2))


@pytest.mark.parametrize(("crs", "side"), [("EPSG:4326", 1), ("EPSG:4326", -1), ("EPSG:3413", 1)])
def test_a_class_around_a_pole_holds_the_pole(crs, side):
    lonlat = [(0, 88), (120, 87), (-120, 88), (40, 90), (10, 70), (12, 70), (11, 71)]
    points = projected([(x, side * y) for x, y in lonlat], crs)
    found = outlines(points, "aaabccc", crs)
    assert found["a"].covers(shapely.Point(projected([(170, side * 89.9)], crs)[0]))
    assert not found["a"].intersects(found["c"])
