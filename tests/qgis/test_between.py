"""Lines and polygons, measured between their edges or by both ends."""

import geopandas
import numpy as np
import pyproj
import pytest
import scipy
import shapely
from qgis.core import Qgis, QgsProcessingException
from support import column, desktop_context, layer, opened, run

from geotaxonomy import frames
from geotaxonomy.core.errors import TaxonomyError

UTM = "EPSG:32633"
CORNER = np.array([500_000, 5_500_000])
GEOD = pyproj.Geod(ellps="WGS84")
EDGES = 2
ENDS = 3


def in_utm(shapes):
    return shapely.transform(np.array(shapes, dtype=object), lambda xy: xy + CORNER)


def frame(shapes, crs=UTM, **columns):
    return geopandas.GeoDataFrame(columns, geometry=list(shapes), crs=crs)


def town(seed, size=120):
    """Houses, and long thin halls at any angle."""
    generator = np.random.default_rng(seed)
    starts = generator.uniform(0, 2000, (size, 2))
    reach = generator.choice([8, 150], (size, 1), p=[0.8, 0.2])
    axes = np.stack((starts, starts + reach * generator.normal(size=(size, 2))), axis=1)
    return in_utm(shapely.buffer(shapely.linestrings(axes), 5, cap_style="flat"))


def halls():
    """Two long halls end to end, 10 m apart, and a shed 60 m from the first one's middle."""
    boxes = [(0, 0, 400, 20), (410, 0, 810, 20), (195, 80, 205, 90)]
    return layer(
        [shape.wkt for shape in in_utm([shapely.box(*b) for b in boxes])], UTM, v=[1, 2, 9]
    )


def same_classes(first, second):
    first, second = np.asarray(first), np.asarray(second)
    return ((first[:, None] == first) == (second[:, None] == second)).all()


def classes(result):
    return result.output["CLASS_ID"].fillna(-1).to_numpy(dtype=int)


@pytest.mark.parametrize("crs", [UTM, "EPSG:4326", "EPSG:3857", "ESRI:54009"])
@pytest.mark.parametrize(
    ("tool", "more"),
    [("mst", {}), ("hierarchical", {"linkage": "single"}), ("density", {"min_size": 1})],
)
def test_groups_by_gap_are_the_connected_pieces(tool, more, crs):
    shapes = town(0)
    table = shapely.distance(shapes[:, None].copy(), shapes)
    assert np.abs(table - 70).min() > 0.05  # UTM's own scale decides nothing
    expected = scipy.sparse.csgraph.connected_components(table <= 70)[1]
    result = getattr(frames, tool)(frame(shapes).to_crs(crs), max_distance=70, **more)
    assert same_classes(classes(result), expected)


@pytest.mark.parametrize(
    ("tool", "more"),
    [
        ("krab", {"clusters": 4}),
        ("mst", {"clusters": 0}),
        ("hierarchical", {"linkage": "average", "clusters": 5}),
        ("density", {"max_distance": 200, "min_size": 4}),
    ],
)
def test_classes_equal_those_from_the_table_of_gaps(tool, more):
    shapes = town(1, 60)
    table = shapely.distance(shapes[:, None].copy(), shapes)
    first, second = np.triu_indices(60, 1)
    pairs = geopandas.pd.DataFrame({"a": first, "b": second, "gap": table[first, second]})
    features = frame(shapes, id=np.arange(60))
    columns = {"from_field": "a", "to_field": "b", "distance_field": "gap", "id_field": "id"}
    expected = getattr(frames, tool)(features, distances=pairs, **columns, **more)
    found = getattr(frames, tool)(features, between="edges", **more)
    assert same_classes(classes(found), classes(expected))


@pytest.mark.parametrize("tool", ["mst", "krab", "nearest", "hierarchical", "density"])
@pytest.mark.parametrize("between", ["edges", "ends"])
def test_the_order_of_the_rows_does_not_matter(tool, between):
    lines = shapely.boundary(town(2, 60))
    lines = shapely.linestrings(shapely.get_coordinates(lines).reshape(60, 5, 2)[:, :3])
    lines = np.append(lines, lines[:5])
    order = np.random.default_rng(0).permutation(len(lines))
    one = getattr(frames, tool)(frame(lines), between=between)
    other = getattr(frames, tool)(frame(lines[order]), between=between)
    assert (classes(one)[order] == classes(other)).all()


@pytest.mark.parametrize("tool", ["mst", "krab", "nearest", "hierarchical", "density"])
@pytest.mark.parametrize("between", [EDGES, ENDS])
def test_every_output_but_the_model_is_written(tool, between, tmp_path):
    starts = (
        np.random.default_rng(0).normal(0, 40, (40, 1, 2))
        + (np.arange(40) % 2 * 900)[:, None, None]
    )
    lines = in_utm(shapely.linestrings(starts + [(0, 0), (30, 5)]))
    source = layer([*(line.wkt for line in lines), None], UTM, part=np.arange(41) // 21)
    outputs = dict.fromkeys(["CENTROIDS", "OUTLINES"], "TEMPORARY_OUTPUT")
    report = tmp_path / "report.html"
    result = run(tool, source, BETWEEN=between, GROUP_FIELD="part", REPORT=report, **outputs)
    assert result["UNCLASSIFIED"] == 1
    assert opened(result["CENTROIDS"]).featureCount() == result["NUM_CLUSTERS"] > 1
    assert ("gaps between" if between == EDGES else "both ends") in report.read_text("utf-8")
    with pytest.raises(QgsProcessingException, match="saved model holds"):
        run(tool, source, BETWEEN=between, MODEL=tmp_path / "model.json")


def test_halls_are_as_near_as_their_walls_and_the_tree_spans_the_gap():
    result = run("mst", halls(), MAX_DISTANCE=20, TREE="TEMPORARY_OUTPUT")
    assert column(result["OUTPUT"], "CLASS_ID") == [1, 1, 2]
    assert column(result["TREE"], "LENGTH") == pytest.approx([10, 60])
    drawn = [feature.geometry().length() for feature in opened(result["TREE"]).getFeatures()]
    assert drawn == pytest.approx([10, 60])
    assert result["EXPLAINED"] is not None
    assert "between their nearest edges" in result.text


def test_released_scripts_keep_their_centroids(tmp_path):
    def found(**parameters):
        return column(run("mst", halls(), **parameters)["OUTPUT"], "CLASS_ID")

    assert found(MAX_DISTANCE=100, BETWEEN=1) == found(CLUSTERS=2) == [1, 2, 1]
    assert found(MAX_DISTANCE=100, METRIC=2) == [1, 2, 1]
    assert found(MAX_DISTANCE=1, FIELDS=["v"]) == [1, 1, 2]
    with pytest.raises(QgsProcessingException, match=r"saved model .*\(BETWEEN\) to centroids"):
        found(MAX_DISTANCE=100, MODEL=tmp_path / "model.json")
    assert not (tmp_path / "model.json").exists()
    assert found(MAX_DISTANCE=100, BETWEEN=1, MODEL=tmp_path / "model.json") == [1, 2, 1]
    applied = run("apply", halls(), MODEL=tmp_path / "model.json")
    assert column(applied["OUTPUT"], "CLASS_ID") == [1, 2, 1]


def test_what_cannot_be_measured_so_is_refused():
    features = frame(town(0, 5), v=np.arange(5))
    with pytest.raises(TaxonomyError, match="FIELDS"):
        frames.mst(features, between="edges", fields=["v"])
    with pytest.raises(TaxonomyError, match="METRIC"):
        frames.mst(features, between="edges", metric="manhattan")
    roads = frame(in_utm([shapely.LineString([(0, 0), (2000, 2000)])]))
    with pytest.raises(TaxonomyError, match="NETWORK"):
        frames.mst(features, between="edges", network=roads)
    many = frame(in_utm(shapely.box(np.arange(10_001), 0, np.arange(10_001) + 0.5, 1)))
    with pytest.raises(TaxonomyError, match="at most 10,000"):
        frames.hierarchical(many, between="edges", linkage="average")
    with pytest.raises(TaxonomyError, match="Only lines"):
        frames.mst(features, between="ends")
    points = frame(features.centroid)
    assert (classes(frames.mst(points, between="edges")) == classes(frames.mst(points))).all()


@pytest.mark.parametrize("tool", ["mst", "density"])
def test_many_lines_whose_boxes_all_overlap_are_refused(tool):
    starts = np.column_stack((np.arange(11_000), np.zeros(11_000)))
    lines = in_utm(shapely.linestrings(starts[:, None] + [(0, 0), (20_000, 20_000)]))
    with pytest.raises(TaxonomyError, match=r"bounding boxes overlap.*BETWEEN"):
        getattr(frames, tool)(frame(lines), max_distance=5)


def test_as_many_lines_that_cross_are_quick_and_so_are_grouped():
    ends = np.random.default_rng(0).uniform(0, 5000, (12_000, 2, 2))
    ends[:, 1, 0] += 5000
    assert (
        len(set(classes(frames.mst(frame(in_utm(shapely.linestrings(ends))), max_distance=50))))
        == 1
    )


def test_staggered_parallel_lines_form_their_bundles():
    generator = np.random.default_rng(0)
    bundle = np.arange(30) // 10
    starts = np.column_stack((generator.uniform(0, 900, 30), 10 * np.arange(30) + 60 * bundle))
    lines = in_utm(shapely.linestrings(starts[:, None] + [(0, 0), (1000, 0)]))
    assert same_classes(classes(frames.mst(frame(lines), max_distance=15)), bundle)
    assert same_classes(classes(frames.mst(frame(lines), clusters=3, between="edges")), bundle)


@pytest.mark.parametrize("crs", [UTM, "EPSG:4326"])
@pytest.mark.parametrize("tool", ["mst", "krab", "hierarchical"])
def test_crossing_and_opposite_flows_are_told_apart(tool, crs):
    flows = np.array([[(0, 0), (5000, 5000)], [(0, 5000), (5000, 0)], [(5000, 5000), (0, 0)]])
    flow = np.arange(45) % 3
    ends = flows[flow] + np.random.default_rng(0).normal(0, 100, (45, 2, 2))
    lines = frame(in_utm(shapely.linestrings(ends))).to_crs(crs)
    assert same_classes(classes(getattr(frames, tool)(lines, clusters=3, between="ends")), flow)


def tree_of(wkts, crs="EPSG:4326", between=EDGES):
    context = desktop_context()
    context.setInvalidGeometryCheck(Qgis.InvalidGeometryCheck.NoCheck)
    parameters = {"BETWEEN": between, "CLUSTERS": 1, "TREE": "TEMPORARY_OUTPUT"}
    tree = run("mst", layer(wkts, crs), context=context, **parameters)["TREE"]
    return column(tree, "LENGTH"), [f.geometry().length() for f in opened(tree).getFeatures()]


def test_far_flows_are_apart_along_the_ground():
    lengths, _ = tree_of(["LINESTRING(0 0, 1 0)", "LINESTRING(90 0, 91 0)"], between=ENDS)
    assert lengths == pytest.approx([GEOD.inv(0, 0, 90, 0)[2]], rel=0.005)


@pytest.mark.parametrize(
    ("first", "second", "nearest"),
    [
        ((179.9, 10, 179.99, 11), (-179.99, 10, -179, 11), (179.99, 11, -179.99, 11)),
        ((179, 10, 180, 11), (-180, 10, -179, 11), None),
        ((179, 10, -179, 11), (-178.9, 10, -178, 11), (-179, 11, -178.9, 11)),  # torn
        ((0, 50, 40, 60), (20, 60.01, 20.1, 61), (20, 60, 20, 60.01)),  # along a parallel
        ((0, 50, 40, 60), (20.05, 60, 20.1, 61), None),
        ((0, 50, 40, 60), (20, 55, 20.1, 55.1), None),
        ((-170, -80, 170, 80), (20, 5, 20.1, 5.1), None),
        ((0, 89, 1, 89.9), (179, 89, 180, 89.9), (1, 89.9, 179, 89.9)),
        ((0, 0, 1, 1), (100, 0, 101, 1), (1, 1, 100, 1)),
        ((-120, -30, 120, 30), (179, 0, 179.5, 1), (120, 0.5, 179, 1)),
    ],
)
def test_gaps_on_the_globe_are_geodesic(first, second, nearest):
    # Or a box that spans most of the map would be taken for a torn one.
    boxes = [shapely.box(*first), shapely.box(*second)]
    if first[2] - first[0] > 180:
        boxes[0] = boxes[0].segmentize(10)
    lengths, drawn = tree_of([box.wkt for box in boxes])
    assert lengths == pytest.approx([0 if nearest is None else GEOD.inv(*nearest)[2]], rel=0.005)
    assert drawn[0] < 200  # degrees: it does not run right across the map


@pytest.mark.parametrize("crs", [UTM, "EPSG:4326"])
def test_invalid_shapes_keep_all_their_parts(crs):
    shapes = [
        "POLYGON((0 0, 4000 4000, 4000 0, 0 4000, 0 0))",
        "POLYGON Z((-30 0 1, -20 0 2, -20 10 3, -30 0 1))",
        "POLYGON((4030 0, 4040 0, 4040 10, 4030 0))",
        "POLYGON((4080 0, 9000 0, 6000 0, 4080 0))",
    ]
    moved = frame(in_utm(shapely.force_2d(shapely.from_wkt(shapes)))).to_crs(crs).geometry.values
    wkts = shapely.to_wkt(shapely.force_3d(moved, 5), rounding_precision=-1)
    assert tree_of(list(wkts), crs)[0] == pytest.approx([20, 30, 40], rel=0.005)


@pytest.mark.filterwarnings("ignore:Features left unclassified")
def test_empty_parts_and_lines_of_no_length_are_measured():
    lines = [
        "MULTILINESTRING((0 0, 0 0), (0 0, 0.1 0.1))",
        "LINESTRING(0.1 0.1, 0.1 0.1)",
        "MULTILINESTRING(EMPTY, (0.1 0.1, 0.2 0.2))",
        "LINESTRING(0.3 0.3, 0.4 0.4)",
        "LINESTRING EMPTY",
    ]
    result = frames.mst(frame(shapely.from_wkt(lines), "EPSG:4326"), max_distance=10)
    assert classes(result).tolist() == [1, 1, 1, 2, -1]


def test_a_time_window_parts_shapes_that_touch():
    boxes = in_utm([shapely.box(100 * at, 0, 100 * at + 100, 10) for at in range(40)])
    days = np.datetime64("2024-01-01") + np.arange(40) // 20 * 30
    window = {"time_field": "day", "time_window": 7}
    result = frames.density(frame(boxes, day=days), max_distance=1500, min_size=2, **window)
    assert same_classes(classes(result), np.arange(40) // 20)


def test_along_roads_shapes_start_from_their_centroids():
    boxes = in_utm([shapely.box(0, -5, 400, 5), shapely.box(410, -5, 810, 5)])
    roads = frame(in_utm([shapely.LineString([(0, 0), (1000, 0)])]))
    result = frames.mst(frame(boxes), max_distance=20, network=roads, tree=True)
    assert result.tree["LENGTH"].tolist() == pytest.approx([410], rel=0.005)
