"""Distances along roads, through Processing."""

import numpy as np
import pytest
import shapely
from plain_roads import random_town, road_table
from qgis.analysis import (
    QgsGraphAnalyzer,
    QgsGraphBuilder,
    QgsNetworkDistanceStrategy,
    QgsVectorLayerDirector,
)
from qgis.core import QgsPointXY, QgsProcessingException
from samples import reference
from support import column, coordinates, layer, opened, run

UTM = "EPSG:32631"
CORNER = np.array([500_000, 0])
TEMPORARY = "TEMPORARY_OUTPUT"


def roads(*lines, crs=UTM, **columns):
    return layer([shapely.LineString(np.add(line, CORNER)).wkt for line in lines], crs, **columns)


def places(*points, **columns):
    return layer(np.add(points, CORNER), UTM, **columns)


def trips(network, site, *points, **given):
    done = run("sites", places(*points), NETWORK=network, EXISTING=places(site), **given)
    return column(done["OUTPUT"], "CLASS_DIST"), done


def shapes(output):
    return [shapely.from_wkt(f.geometry().asWkt()) for f in opened(output).getFeatures()]


def partition(classes):
    return [None if found is None else classes.index(found) for found in classes]


@pytest.mark.parametrize(
    ("tool", "given"),
    [
        ("mst", {"CLUSTERS": 6}),
        ("mst", {"MAX_DISTANCE": 80, "MIN_SIZE": 3}),
        ("krab", {"CLUSTERS": 4}),
        ("hierarchical", {"CLUSTERS": 4}),
        ("hierarchical", {"CLUSTERS": 4, "LINKAGE": 2}),
        ("nearest", {}),
        ("density", {"MAX_DISTANCE": 70, "MIN_SIZE": 5}),
        ("density", {"MIN_SIZE": 8}),
        ("sites", {"CLUSTERS": 4}),
        ("sites", {"CLUSTERS": 4, "MAX_SIZE": 32}),
    ],
)
def test_classes_equal_those_from_the_full_table(tool, given, tmp_path):
    lines, points = random_town(len(str(given)), size=120)
    points = points[np.lexsort(points.T[::-1])]  # so that both runs take them in one order
    ids = [f"{number:03}" for number in range(len(points))]
    table = layer(ID=ids, **dict(zip(ids, road_table(lines, points).round(8), strict=True)))
    source = places(*points, id=ids)
    ours = run(tool, source, NETWORK=roads(*lines), REPORT=tmp_path / "report.html", **given)
    plain = run(tool, source, DISTANCES=table, ID_FIELD="id", **given)
    assert "metres along the roads" in ours.text
    if tool == "sites":  # the optimum need not be unique
        assert ours["CRITERION"] == pytest.approx(plain["CRITERION"])
    else:
        assert partition(ours.classes) == partition(plain.classes)
    backwards = run(tool, places(*points[::-1]), NETWORK=roads(*lines[::-1]), **given)
    assert sorted(zip(map(tuple, points), map(str, ours.classes), strict=True)) == sorted(
        zip(map(tuple, points[::-1]), map(str, backwards.classes), strict=True)
    )


@pytest.mark.parametrize("oneway", [False, True])
def test_distances_agree_with_qgis(oneway):
    network = opened(reference("jobs/roads.gpkg"))
    rng = np.random.default_rng(1)
    lines = [f.geometry() for f in network.getFeatures("kind = 'residential'")]
    chosen = [lines[at] for at in rng.choice(len(lines), 60, replace=False)]
    points = [line.interpolate(line.length() * 0.3).asPoint() for line in chosen]
    field = network.fields().indexOf("oneway") if oneway else -1
    both = QgsVectorLayerDirector.Direction.DirectionBoth
    director = QgsVectorLayerDirector(network, field, "yes", "-1", "no", both)
    director.addStrategy(QgsNetworkDistanceStrategy())
    builder = QgsGraphBuilder(network.crs(), True, 0, "WGS84")
    tied = director.makeGraph(builder, points)
    graph = builder.graph()
    nodes = [graph.findVertex(QgsPointXY(point)) for point in tied]
    expected = np.array(QgsGraphAnalyzer.dijkstra(graph, nodes[0], 0)[1])[nodes]
    done = run(
        "sites",
        layer([tuple(point) for point in points], "EPSG:4326"),
        EXISTING=layer([tuple(points[0])], "EPSG:4326"),
        NETWORK=network,
        ONEWAY_FIELD="oneway" if oneway else None,
    )
    reached = np.isfinite(expected)
    assert reached.sum() > 50
    found = np.array(column(done["OUTPUT"], "CLASS_DIST"), dtype=float)
    assert found[reached] == pytest.approx(expected[reached], rel=1e-4, abs=0.1)


def test_lines_join_where_one_ends_on_another_but_not_at_a_bridge():
    network = roads(
        [(0, 0), (1000, 0)],
        [(500, -300), (500, 300)],  # crosses the first
        [(900, 0.02), (900, 300), (500, 300)],  # ends on it
    )
    found, done = trips(network, (0, 10), (510, -200), LINES=TEMPORARY)
    assert found == pytest.approx([10 + 900 + 300 + 400 + 500 + 10], abs=0.1)
    (line,) = shapes(done["LINES"])
    assert line.length == pytest.approx(found[0])
    assert line.coords[0] == pytest.approx(CORNER + [510, -200])


def test_a_network_in_another_crs_with_parts_copies_and_empty_rows():
    parts = "MultiLineString((3 0, 3.01 0), (3.01 0, 3.01 0.01), (3.01 0.01, 3.01 0.01))"
    network = layer([parts, None, parts], "EPSG:4326")
    assert trips(network, (0, 0), (1112.75, 1000))[0] == pytest.approx([2112.75], abs=1)


def test_scraps_are_passed_over_and_the_unreachable_named():
    network = roads(
        [(0, 0), (9000, 0)],
        [(100, 50), (200, 50)],  # a scrap beside it
        [(4000, 1500), (4100, 1500)],  # a scrap far from it
        [(6000, 200), (9000, 200)],  # another network
    )
    found, done = trips(network, (0, 0), (150, 55), (300, 0), (4000, 1490), (7000, 190), (0, 5000))
    assert found == pytest.approx([205, 300, None, None, None])
    assert done["UNCLASSIFIED"] == 3
    assert "2 with no route to or from the main road network: feature 3, feature 4" in done.warnings
    assert "1 with no road within 2000 (MAX_HOP): feature 5" in done.warnings
    assert trips(network, (0, 0), (0, 5000), MAX_HOP=6000)[0] == pytest.approx([5000])


def test_speeds_give_minutes_and_missing_ones_take_the_median():
    lines = [[(start, 0), (start + 1000, 0)] for start in range(0, 4000, 1000)]
    found, done = trips(roads(*lines, kmh=[60, 20, None, 0]), (0, 0), (4000, 0), SPEED_FIELD="kmh")
    assert found == pytest.approx([1 + 3 + 1.5 + 1.5], abs=1e-5)
    assert "2 of 4 roads have no speed" in done.warnings
    assert "7 min" in done.text


@pytest.mark.parametrize("no_figure", ["DE:urban", "50;30", "30 mph;40 mph", "unknown"])
def test_speeds_as_openstreetmap_writes_them(no_figure):
    lines = [[(start, 0), (start + 1000, 0)] for start in range(0, 5000, 1000)]
    network = roads(*lines, maxspeed=["60 km/h", "30 mph", "10 knots", no_figure, None])
    found, done = trips(network, (0, 0), (5000, 0), SPEED_FIELD="maxspeed")
    at_30_mph = 60 / 48.28032  # which is the median too
    assert found == pytest.approx([1 + 60 / 18.52 + 3 * at_30_mph], abs=1e-5)
    assert "2 of 5 roads have no speed" in done.warnings


@pytest.mark.parametrize(
    ("value", "trip"),
    [("yes", 380), (1, 380), (True, 380), ("FT", 380), ("F", 380), ("-1", 20), ("no", 20)],
)
def test_one_way_streets_count_from_the_site(value, trip):
    network = roads([(0, 0), (100, 0)], [(100, 0), (100, 100), (0, 100), (0, 0)], way=[value, None])
    assert trips(network, (60, 0), (40, 0), ONEWAY_FIELD="way")[0] == pytest.approx([trip])


def test_the_tree_follows_the_roads_and_centroids_stand_on_medoids():
    network = roads([(0, 0), (1000, 0), (1000, 50), (0, 50)])
    source = places((0, 0), (100, 0), (400, 0), (0, 50), (0, 50))
    done = run("mst", source, NETWORK=network, CLUSTERS=2, TREE=TEMPORARY, CENTROIDS=TEMPORARY)
    assert done.classes == [1, 1, 1, 2, 2]
    assert column(done["TREE"], "LENGTH") == pytest.approx([100, 300, 1650, 0])
    assert shapely.length(shapes(done["TREE"])) == pytest.approx([100, 300, 1650, 0])
    assert (coordinates(done["CENTROIDS"]) - CORNER).tolist() == [[100, 0], [0, 50]]


def test_roads_across_the_antimeridian():
    network = layer(["LineString(179.99 0, -179.99 0, -179.99 0.01)"], "EPSG:4326")
    source = layer([(179.99, 0), (-179.99, 0.01)], "EPSG:4326")
    done = run("mst", source, NETWORK=network, CLUSTERS=1, TREE=TEMPORARY)
    assert column(done["TREE"], "LENGTH") == pytest.approx([2226.4 + 1105.7], abs=1)
    assert shapes(done["TREE"])[0].length == pytest.approx(0.03)


def test_a_cover_needs_a_site_on_each_bank():
    network = roads([(0, 0), (1000, 0), (1000, 50), (0, 50)])
    source = places((0, 0), (100, 0), (0, 50), (100, 50))
    candidates = layer([(3.0005, 0), (3.0005, 0.00045), None, (4, 0)], "EPSG:4326")
    done = run("sites", source, NETWORK=network, RADIUS=200, CANDIDATES=candidates)
    assert partition(done.classes) == [0, 0, 2, 2]
    assert "Candidates left out: 1 with no road" in done.warnings
    assert run("sites", source, NETWORK=network, RADIUS=200)["NUM_CLUSTERS"] == 2


def test_bursts_in_time_along_roads():
    network = roads([(0, 0), (1000, 0), (1000, 50), (0, 50)])
    points = [(x, y) for y in (0, 50, 0) for x in range(0, 60, 2)]
    source = places(*points, day=["2024-03-01"] * 60 + ["2024-06-01"] * 30)
    given = {"MAX_DISTANCE": 80, "MIN_SIZE": 5, "TIME_FIELD": "day", "TIME_WINDOW": 3}
    done = run("density", source, NETWORK=network, **given)
    assert partition(done.classes) == [0] * 30 + [30] * 30 + [60] * 30


@pytest.mark.parametrize("tool", ["mst", "krab", "nearest", "hierarchical", "density", "sites"])
def test_one_feature_and_groups(tool):
    network = roads([(0, 0), (1000, 0)])
    assert run(tool, places((5, 5)), NETWORK=network)["UNCLASSIFIED"] == 0
    source = places(*[(x * x, 3) for x in range(30)], group=["a"] + ["b"] * 29)
    assert run(tool, source, NETWORK=network, GROUP_FIELD="group")["UNCLASSIFIED"] == 0


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"MODEL": TEMPORARY}, "no saved model"),
        ({"ANYWHERE": True}, "only with straight-line"),
        ({"ONEWAY_FIELD": "name"}, "“Elm Street”, which is no known direction"),
        ({"SPEED_FIELD": "name"}, "has no speeds"),
        ({"MAX_HOP": 1}, "No feature is near the road network"),
        ({"NETWORK": lambda: places((0, 0))}, "has no lines"),
        ({"NETWORK": lambda: layer([], UTM, "LineString")}, "no usable roads"),
        ({"DISTANCES": lambda: layer(ID=[1])}, "cannot be combined"),
        ({"EXISTING": lambda: places((0, 9000))}, "feature 1 has no road within"),
    ],
)
def test_refusals(given, message):
    given = {name: value() if callable(value) else value for name, value in given.items()}
    network = roads([(0, 0), (1000, 0)], name=["Elm Street"])
    with pytest.raises(QgsProcessingException, match=message):
        run("sites", places((5, 5), (50, 5)), **{"NETWORK": network, **given})


def test_features_on_a_small_island_use_its_roads():
    network = roads([(0, 0), (1000, 0)], [(0, 5000), (50_000, 5000)])
    homes = places((10, 5), (30, 5), (50, 5), (900, 5), (0, 5010))
    done = run("mst", homes, NETWORK=network, MAX_DISTANCE=100)
    assert done.classes == [1, 1, 1, 2, None]


def test_features_that_pass_over_a_scrap_are_counted():
    network = roads([(0, 0), (5000, 0)], [(100, 50), (120, 50)])
    found, done = trips(network, (0, 0), (110, 55))
    assert found == pytest.approx([165], rel=1e-3)
    assert "in a straight line instead: 1." in done.text


@pytest.mark.parametrize("latitude", [0, 60])
def test_a_long_segment_stays_on_the_ground(latitude):
    there = f"LINESTRING(0 {latitude}, 1 {latitude})"
    back = f"LINESTRING(1 {latitude}, 0 {latitude})"
    network = layer([there, back], "EPSG:4326", oneway=["yes", "yes"])
    homes = layer(np.array([(0.499, latitude), (0.501, latitude)]), "EPSG:4326")
    site = layer(np.array([(0.5, latitude)]), "EPSG:4326")
    done = run("sites", homes, NETWORK=network, EXISTING=site, ONEWAY_FIELD="oneway")
    metres = {0: 111.3, 60: 55.8}[latitude]
    assert column(done["OUTPUT"], "CLASS_DIST") == pytest.approx([metres] * 2, abs=0.2)


@pytest.mark.parametrize(
    "lines", [["179.98 0, 180 0", "-180 0, -179.98 0"], ["179.98 0, -179.98 0"]]
)
def test_a_road_crosses_the_antimeridian(lines):
    network = layer([f"LINESTRING({line})" for line in lines], "EPSG:4326")
    homes = layer(np.array([(179.99, 0), (-179.99, 0)]), "EPSG:4326")
    done = run("mst", homes, NETWORK=network, CLUSTERS=1, TREE=TEMPORARY)
    assert column(done["TREE"], "LENGTH") == pytest.approx([2226.4], abs=1)
