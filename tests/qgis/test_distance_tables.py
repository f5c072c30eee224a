"""Ready-made distances, from QGIS's own Distance matrix and from hand-made tables."""

import itertools

import numpy as np
import pytest
from qgis.core import QgsProcessingException
from samples import same_partition
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist
from support import column, desktop_context, layer, run, save

POINTS = np.random.default_rng(5).uniform(0, 1000, (14, 2))
IDS = {
    "integer": list(range(114, 100, -1)),
    "row-like": list(range(14, 0, -1)),
    "real": [number / 2 for number in range(14)],
    "codes": [f"{number:02}" for number in range(13)] + ["NA"],
    "names": [f"{letter}ville-sur-Mer" for letter in "ABCDEFGHIJKLÉЖ"],
}
LONG = {"FROM_FIELD": "a", "TO_FIELD": "b", "DISTANCE_FIELD": "minutes"}
TRIANGLE = [("x", "y", 1.0), ("x", "z", 8.0), ("y", "z", 5.0)]


def distance_matrix(source, layout, output="TEMPORARY_OUTPUT", nearest=0):
    import processing
    from processing.algs.qgis.PointDistance import PointDistance

    algorithm = PointDistance()
    algorithm.initAlgorithm()
    given = {"INPUT": source, "INPUT_FIELD": "key", "TARGET": source, "TARGET_FIELD": "key"}
    given |= {"MATRIX_TYPE": layout, "NEAREST_POINTS": nearest, "OUTPUT": str(output)}
    return processing.run(algorithm, given, context=desktop_context())["OUTPUT"]


def long_table(rows):
    first, second, minutes = zip(*rows, strict=True)
    return layer(a=first, b=second, minutes=minutes)


def cluster(rows, keys="xyz", tool="hierarchical", fields=None, **given):
    source = layer(key=keys, **(fields or {}))
    if tool == "hierarchical":
        given = {"CLUSTERS": 1, "LINKAGE": 2, "MERGES": "TEMPORARY_OUTPUT"} | given
    table = (
        {"DISTANCES": long_table(rows), **LONG} if isinstance(rows, list) else {"DISTANCES": rows}
    )
    return run(tool, source, **{"ID_FIELD": "key"} | table | given)


def heights(result):
    return column(result["MERGES"], "HEIGHT")


@pytest.mark.parametrize("ids", IDS)
@pytest.mark.parametrize("suffix", [None, "csv", "shp", "gpkg"])
@pytest.mark.parametrize("layout", [0, 1], ids=["linear", "standard"])
def test_what_distance_matrix_writes(layout, suffix, ids, tmp_path):
    output = tmp_path / f"distances.{suffix}" if suffix else "TEMPORARY_OUTPUT"
    source = layer(POINTS, "EPSG:32631", key=IDS[ids])
    table = distance_matrix(source, layout, output)
    result = cluster(table, IDS[ids], CLUSTERS=4)
    tree = linkage(POINTS, "complete")
    assert heights(result) == pytest.approx(tree[:, 2])
    assert same_partition(result.classes, fcluster(tree, 4, "maxclust"))
    assert (result["EXPLAINED"], result.warnings) == (None, "")


@pytest.mark.parametrize("layout", [0, 1])
def test_a_selection_uses_its_part_of_the_table(layout):
    table = distance_matrix(layer(POINTS, "EPSG:32631", key=IDS["row-like"]), layout)
    result = cluster(table, IDS["row-like"][3:9])
    assert heights(result) == pytest.approx(linkage(POINTS[3:9], "complete")[:, 2])


@pytest.mark.parametrize(
    ("layout", "nearest", "message"),
    [
        (2, 0, "summary"),
        (0, 3, "no distance between.*only the nearest"),
        (1, 3, "no distance betw"),
    ],
)
def test_its_layouts_that_lack_pairs(layout, nearest, message):
    source = layer(POINTS, "EPSG:32631", key=IDS["integer"])
    with pytest.raises(QgsProcessingException, match=message):
        cluster(distance_matrix(source, layout, nearest=nearest), IDS["integer"])


def test_ids_that_a_shapefile_cuts_to_the_same_name(tmp_path):
    names = ["Saint-Denis-en-Val", "Saint-Denis-de-Pile", "Lyon"]
    table = distance_matrix(layer(POINTS[:3], "EPSG:32631", key=names), 1, tmp_path / "d.shp")
    with pytest.raises(QgsProcessingException, match="cuts names short"):
        cluster(table, names)


@pytest.mark.parametrize("tool", ["nearest", "mst", "krab", "hierarchical"])
def test_every_tool_gives_the_classes_that_the_points_give(tool):
    points = POINTS[np.argsort(POINTS[:, 0])]  # the ids' order is then the points' own
    source = layer(points, "EPSG:32631", key=IDS["codes"])
    given = {"PLANAR": True, "CLUSTER_LIMIT" if tool == "nearest" else "CLUSTERS": 4}
    result = run(tool, source, DISTANCES=distance_matrix(source, 0), ID_FIELD="key", **given)
    assert same_partition(result.classes, run(tool, source, **given).classes)
    for label, typical in enumerate(column(result["CENTROIDS"], "TYPICAL_ID"), start=1):
        inside = np.flatnonzero(np.array(result.classes) == label)
        totals = cdist(points, points[inside]).sum(axis=1)
        assert totals[IDS["codes"].index(typical)] == pytest.approx(totals[inside].min())


def test_one_way_counts_both_ways_and_two_ways_take_the_mean():
    result = cluster([*TRIANGLE, ("y", "x", 3.0), ("z", "x", None), ("x", "y", 1.0)])
    assert heights(result) == [2, 8]
    assert "“x” and “y”, with 1 there and 3 back" in result.warnings
    assert "one way only" in result.text


def test_text_is_read_as_numbers_by_the_whole_table(tmp_path):
    path = tmp_path / "times.csv"
    path.write_text("town;x;y;z\nz;1,200;2,5;-\n y ;0,5;0;n/a\nx;0;;\n", encoding="utf-8")
    assert heights(cluster(str(path))) == [0.5, 2.5]
    assert heights(cluster([("x", "y", " 7"), ("x", "z", "1 200,5"), ("y", "z", "9")])) == [
        7,
        1200.5,
    ]


def test_a_square_table_with_a_row_counter_and_a_name_column(tmp_path):
    columns = {"name": ["c", "b", "a"], "code": [3, 2, 1]}
    columns |= {"1": [8, 1, 0], "2": [5, 0, 1], "3": [0, 5, 8]}
    result = cluster(save(layer(**columns), tmp_path / "t.gpkg"), [1, 2, 3], CLUSTERS=2)
    assert (heights(result), result.classes) == ([1, 8], [1, 1, 2])


def test_one_of_the_linear_columns_may_be_replaced():
    table = layer(InputID="xxy", TargetID="yzz", Distance=[1, 2, 3], minutes=[30, 20, 10])
    assert heights(cluster(table, DISTANCE_FIELD="minutes")) == [10, 30]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (TRIANGLE[:2], "no distance between “y” and “z”"),
        ([*TRIANGLE[:2], ("y", "z", float("inf"))], "no distance between “y” and “z”"),
        (TRIANGLE[:1], "none at all for “z”"),
        ([("p", "q", 1.0)], "none at all for “x”"),
        ([*TRIANGLE, ("z", "y", -1.0)], "from “z” to “y” is -1"),
        ([*TRIANGLE, ("z", "y", 1e300)], "from “z” to “y”.*too large"),
        ([*TRIANGLE, ("y", "y", 1.0)], "“y” to itself is 1.*similarities"),
        ([*TRIANGLE, ("x", "z", 9.0)], "“x” to “z” is given twice, as 8 and as 9"),
        ([("x", "y", "1"), ("x", "z", "far"), ("y", "z", "2")], "“x” to “z” is “far”"),
        ([("x", "y", "1"), ("x", "z", "1,200"), ("y", "z", "2")], "“1,200” from “x” to “z”"),
    ],
)
def test_a_faulty_table_is_refused_with_the_pair(rows, message):
    with pytest.raises(QgsProcessingException, match=message):
        cluster(rows)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"keys": "xyy"}, "Several features have key = y"),
        ({"keys": ["x", None, "z"]}, "empty for feature 2"),
        ({"TO_FIELD": None}, "all three"),
        ({"TO_FIELD": "a"}, "three fields"),
        (dict.fromkeys(LONG), "No column .* named after"),
        ({"MODEL": "TEMPORARY_OUTPUT"}, "no saved model"),
    ],
)
def test_faulty_parameters(given, message):
    with pytest.raises(QgsProcessingException, match=message):
        cluster(TRIANGLE, **given)


def test_too_many_features_are_refused():
    with pytest.raises(QgsProcessingException, match="up to 25,000 features, and there are 25,001"):
        cluster([(0, 1, 1.0)], keys=list(range(25_001)))


def test_without_an_id_field_the_table_names_row_numbers():
    result = cluster([(1, 2, 9), (1, 3, 1), (2, 3, 9)], ID_FIELD=None, CLUSTERS=2)
    assert result.classes == [1, 2, 1]
    assert "row numbers" in result.warnings


def test_pairs_across_groups_are_not_needed():
    rows, fields = [*TRIANGLE, ("p", "q", 2.0)], {"island": "aaabb"}
    result = cluster(rows, "xyzpq", "nearest", fields, GROUP_FIELD="island", MAX_DISTANCE=3)
    assert same_partition(result.classes, "11233")
    with pytest.raises(QgsProcessingException, match="no distance between"):
        cluster(rows, "xyzpq")


def test_fields_only_describe_the_classes():
    result = cluster(TRIANGLE, fields={"income": [0.0, 100.0, None]}, FIELDS=["income"], CLUSTERS=2)
    assert result.classes == [1, 1, 2]
    assert column(result["CENTROIDS"], "income") == [50, None]
    assert "table alone" in result.warnings


@pytest.mark.parametrize(("from_y", "count"), [(8.0, 2), (7.0, 3)])
def test_features_are_identical_only_with_all_distances_equal(from_y, count):
    result = cluster([("x", "y", 0.0), ("x", "z", 8.0), ("y", "z", from_y)], CLUSTERS=3)
    assert result["NUM_CLUSTERS"] == count


@pytest.mark.parametrize("tool", ["nearest", "hierarchical"])
def test_row_order_changes_nothing_even_with_ties(tool):
    random, keys = np.random.default_rng(0), list("abcdefghijkl")
    rows = [(a, b, int(random.integers(1, 4))) for a, b in itertools.combinations(keys, 2)]
    given, found = {"MAX_DISTANCE": 2} if tool == "nearest" else {"CLUSTERS": 4}, []
    for _ in range(3):
        result = cluster(rows, keys, tool, **given)
        gaps = column(result["OUTPUT"], "CLASS_DIST")
        found.append(sorted(zip(keys, result.classes, gaps, strict=True)))
        random.shuffle(keys)
        random.shuffle(rows)
    assert found[0] == found[1] == found[2]


def test_a_report_needs_no_pairs_across_groups(tmp_path):
    rows, fields, page = [*TRIANGLE, ("p", "q", 2.0)], {"island": "aaabb"}, tmp_path / "r.html"
    cluster(rows, "xyzpq", "nearest", fields, GROUP_FIELD="island", MAX_DISTANCE=3, REPORT=page)
    assert "silhouette" in page.read_text(encoding="utf-8").lower()
