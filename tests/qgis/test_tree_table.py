"""The TREE output."""

import numpy as np
import pytest
import shapely
from qgis.core import QgsCoordinateReferenceSystem, QgsCoordinateTransform, QgsProject
from samples import NINE_POINTS
from support import column, layer, opened, run


def tree_of(source, tool="mst", **parameters):
    result = run(tool, source, **{"TREE": "TEMPORARY_OUTPUT", **parameters})
    tree = opened(result["TREE"])
    fields = {name: column(tree, name) for name in tree.fields().names()}
    shapes = [f.geometry().asWkt() or None for f in tree.getFeatures()]
    return result, fields, shapely.from_wkt(np.array(shapes, dtype=object))


def projected(lonlat, crs):
    systems = QgsCoordinateReferenceSystem("EPSG:4326"), QgsCoordinateReferenceSystem(crs)
    transform = QgsCoordinateTransform(*systems, QgsProject.instance())
    return [tuple(transform.transform(float(x), float(y))) for x, y in lonlat]


@pytest.mark.parametrize("tool", ["mst", "krab"])
@pytest.mark.parametrize("name", ["tree.gpkg", "tree.shp"])
def test_each_edge_joins_its_features_and_has_their_class(tool, name, tmp_path):
    places = [None, *NINE_POINTS, NINE_POINTS[0]]
    names = list("abcdefghijk")
    source = layer(places, name=names)
    result, edges, lines = tree_of(source, tool, CLUSTERS=3, ID_FIELD="name", TREE=tmp_path / name)
    assert len(lines) == 9
    assert sorted(edges["LENGTH"])[0] == 0  # the copy hangs on its twin
    assert sum(edges["CUT"]) == 2
    for at, line in enumerate(lines):
        start, end = names.index(edges["FROM_ID"][at]), names.index(edges["TO_ID"][at])
        assert (shapely.get_coordinates(line) == [places[start], places[end]]).all()
        assert edges["LENGTH"][at] == pytest.approx(line.length)
        assert edges["CUT"][at] == (result.classes[start] != result.classes[end])
        assert edges["CLASS_ID"][at] == (None if edges["CUT"][at] else result.classes[start])


def test_each_group_has_its_own_tree():
    regions = ["north", "south"] * 4 + ["alone"]
    source = layer(NINE_POINTS, region=regions)
    _, edges, _ = tree_of(source, CLUSTERS=2, GROUP_FIELD="region")
    assert (len(edges["CUT"]), sum(edges["CUT"])) == (6, 2)
    for start, end in zip(edges["FROM_ID"], edges["TO_ID"], strict=True):
        assert regions[start - 1] == regions[end - 1]


def test_a_table_gives_a_table():
    source = layer(value=[1.0, 2.0, 10.0])
    result, edges, _ = tree_of(source, FIELDS=["value"], SCALING=3, CLUSTERS=2)
    assert not result["TREE"].isSpatial()
    assert (edges["LENGTH"], edges["CUT"]) == ([1, 8], [False, True])


def test_an_edge_to_a_feature_without_a_place_has_no_line():
    source = layer([(0, 0), (1, 1), None], "EPSG:4326", value=[1.0, 2.0, 10.0])
    lines = tree_of(source, FIELDS=["value"], CLUSTERS=2)[2]
    assert [line is None for line in lines] == [False, True]


@pytest.mark.parametrize("tool", ["mst", "krab"])
def test_one_feature_gives_an_empty_tree(tool):
    assert len(tree_of(layer([(5, 5)], "EPSG:4326"), tool, CLUSTERS=1)[2]) == 0


def test_the_class_field_keeps_its_name():
    edges = tree_of(layer(NINE_POINTS), CLUSTERS=2, FIELD_NAME="CUT")[1]
    assert len(edges) == 5
    assert set(edges["CUT"]) == {1, 2, None}


@pytest.mark.parametrize(
    ("crs", "parts"), [("EPSG:4326", 2), ("EPSG:3857", 2), ("EPSG:8857", 2), ("EPSG:3832", 1)]
)
def test_an_edge_takes_the_short_way_across_the_antimeridian(crs, parts):
    places = projected([(179.9, -17), (-179.9, -17), (150, -30)], crs)
    _, edges, lines = tree_of(layer(places, crs), CLUSTERS=2)
    assert edges["LENGTH"][0] == pytest.approx(21_300, rel=0.005)
    assert shapely.get_num_geometries(lines).tolist() == [parts, 1]
    nearby = projected([(179.7, -17)], crs)[0]
    assert lines[0].length == pytest.approx(abs(places[0][0] - nearby[0]), rel=1e-3)
    drawn = shapely.get_coordinates(lines[0])[[0, -1]]
    np.testing.assert_allclose(sorted(drawn.tolist()), sorted(places[:2]))


def test_longitudes_up_to_360_break_at_greenwich():
    lines = tree_of(layer([(359, 0), (1, 0), (179, 0), (181, 0)], "EPSG:4326"), CLUSTERS=2)[2]
    assert sorted(shapely.length(lines)) == pytest.approx([2, 2, 178])


def test_planar_lines_stay_straight():
    source = layer([(179, 0), (-179, 0)], "EPSG:4326")
    assert tree_of(source, CLUSTERS=1, PLANAR=True)[2][0].length == 358
