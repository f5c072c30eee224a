"""The best sites through Processing: layers of sites, distance tables, outputs and the report."""

import re

import numpy as np
import pyproj
import pytest
from every_tool import around
from qgis.core import QgsProcessingException
from scipy.spatial.distance import cdist
from support import column, coordinates, layer, opened, run

UTM = "EPSG:32633"
CORNER = np.array([500_000, 5_500_000])
NAMES = ["Ash", "Birch", "Cedar", "Elm", "Fir", "Oak"]
ROAD = np.array([[0, 0], [1, 0], [3, 0], [20, 0], [21, 0], [25, 0]]) * 1000.0 + CORNER
TEMPORARY = "TEMPORARY_OUTPUT"


def towns(**columns):
    return layer(ROAD, UTM, name=NAMES, **columns)


def at(*kilometres, crs=UTM, **columns):
    x, y = (np.array([[1000.0 * km, 0] for km in kilometres]) + CORNER).T
    moved = pyproj.Transformer.from_crs(UTM, crs, always_xy=True).transform(x, y)
    return layer(np.column_stack(moved), crs, **columns)


def by_label(result, field):
    sites = result["CENTROIDS"]
    return dict(zip(column(sites, "LABEL"), column(sites, field), strict=True))


def test_sites_stand_at_features_and_carry_their_names_and_fields():
    source = towns(people=[1, 1, 9, 1, 1, 1])
    result = run("sites", source, CLUSTERS=2, WEIGHT_FIELD="people", LINES=TEMPORARY)
    assert by_label(result, "SITE_ID") == {"Cedar": 3, "Fir": 5}
    assert by_label(result, "people") == {"Cedar": 9, "Fir": 1}
    assert coordinates(result["CENTROIDS"]).tolist() == ROAD[[2, 4]].tolist()
    assert (result["CRITERION"], result["BOUND"], result["COVERED"]) == (10_000, 10_000, 100)
    assert "This is the best possible." in result.text
    lines = list(opened(result["LINES"]).getFeatures())
    assert [line.geometry().length() for line in lines] == column(result["OUTPUT"], "CLASS_DIST")
    assert column(result["LINES"], "CLASS_ID") == result.classes


def test_existing_sites_stay_and_candidates_may_be_in_another_crs():
    result = run(
        "sites",
        towns(),
        CLUSTERS=2,
        EXISTING=at(5, crs="EPSG:4326", code=["old"]),
        CANDIDATES=at(1, 22, 40, crs="EPSG:3857", code=["a", "b", "c"], rent=[1.0, 2.0, 3.0]),
        SITE_ID_FIELD="code",
    )
    assert by_label(result, "IS_NEW") == {"old": False, "b": True}
    assert by_label(result, "rent") == {"old": None, "b": 2.0}
    assert result["CRITERION"] == pytest.approx(17_000)
    np.testing.assert_allclose(coordinates(result["CENTROIDS"])[:, 0], [505_000, 522_000])


def test_pupils_go_to_schools_with_their_own_capacities():
    schools = at(0, 21, 900, name=["West", "East", "Far"], places=["20", "45", None])
    given = {"EXISTING": schools, "CAPACITY_FIELD": "places", "SIZE_FIELD": "pupils"}
    source = towns(pupils=[10] * 6)
    with pytest.raises(QgsProcessingException, match=r"feature 3 has no capacity.*MAX_SIZE"):
        run("sites", source, **given)
    result = run("sites", source, MAX_SIZE=30, **given)
    assert result.classes == [2, 2, 1, 1, 1, 1]
    assert by_label(result, "LOAD") == {"East": 40, "West": 20, "Far": 0}
    assert by_label(result, "SPARE") == {"East": 5, "West": 0, "Far": 30}
    assert by_label(result, "CLASS_ID")["Far"] is None
    assert "serve nobody: 1" in result.warnings


def test_features_as_candidates_have_their_own_capacities():
    result = run("sites", towns(room=[6, 1, 1, 1, 1, 1]), CLUSTERS=1, CAPACITY_FIELD="room")
    assert column(result["CENTROIDS"], "LABEL") == ["Ash"]
    with pytest.raises(QgsProcessingException, match="capacity field “rooms”"):
        run("sites", towns(room=[6] * 6), CAPACITY_FIELD="rooms", MAX_SIZE=9)


def test_each_group_has_its_own_sites():
    source = towns(stage=["junior", "senior"] * 3)
    schools = at(0, 25, name=["A", "B"], stage=["senior", "junior"])
    result = run("sites", source, EXISTING=schools, GROUP_FIELD="stage")
    assert by_label(result, "stage") == {"junior: B": "junior", "senior: A": "senior"}
    assert column(result["OUTPUT"], "CLASS_DIST")[:2] == [25_000, 1000]
    with pytest.raises(QgsProcessingException, match=r"“junior”.*no existing site"):
        run("sites", source, EXISTING=at(0, stage=["senior"]), GROUP_FIELD="stage")


@pytest.mark.parametrize("layout", ["long", "backwards", "wide"])
def test_a_table_from_sites_to_features(layout):
    minutes = np.array([[1, 2, 3, 9, 9, 9], [5, 5, 5, 5, 5, 5], [9, 9, np.nan, 3, 2, 1]])
    sites, features = np.nonzero(~np.isnan(minutes))
    ends = (sites + 1, features + 1) if layout == "long" else (features + 1, sites + 1)
    table = layer(InputID=ends[0], TargetID=ends[1], Distance=minutes[sites, features])
    if layout == "wide":
        cells = [[None if np.isnan(m) else m for m in values] for values in minutes.T.tolist()]
        table = layer(ID=[1, 2, 3], **{str(n + 1): values for n, values in enumerate(cells)})
    given = {"ID_FIELD": "id", "DISTANCES": table, "CANDIDATES": layer(id=[3, 2, 1])}
    source = layer(id=[1, 2, 3, 4, 5, 6])
    result = run("sites", source, CLUSTERS=2, **given)
    assert column(result["OUTPUT"], "CLASS_DIST") == [1, 2, 3, 3, 2, 1]
    assert column(result["CENTROIDS"], "SITE_ID") == [1, 3]
    assert column(result["CENTROIDS"], "RADIUS") == [3, 3]
    assert run("sites", source, CLUSTERS=1, **given)["CRITERION"] == 30


def test_a_feature_that_no_site_reaches_is_named():
    table = layer(InputID=["S"] * 5, TargetID=NAMES[:5], Distance=[1.0] * 5)
    with pytest.raises(QgsProcessingException, match="distance to the feature with name = Oak"):
        run("sites", towns(), ID_FIELD="name", EXISTING=at(0, name=["S"]), DISTANCES=table)


def test_a_square_table_gives_the_classes_of_the_map():
    table = layer(name=NAMES, **dict(zip(NAMES, cdist(ROAD, ROAD), strict=True)))
    given = {"ID_FIELD": "name", "DISTANCES": table, "CLUSTERS": 2}
    result = run("sites", towns(), **given)
    assert (column(result["CENTROIDS"], "SITE_ID"), result["BOUND"]) == (["Birch", "Fir"], 8000)
    kept = run("sites", towns(), EXISTING=at(25, name=["Oak"]), **given)
    assert by_label(kept, "IS_NEW") == {"Birch": True, "Oak": False}
    with pytest.raises(QgsProcessingException, match="“Oak” names one site"):
        run("sites", towns(), EXISTING=at(9, name=["Oak"]), **given)


def test_one_triangle_of_a_table_serves_sites_that_are_features():
    first, second = np.triu_indices(6, 1)
    trips = cdist(ROAD, ROAD)[first, second]
    table = layer(InputID=first + 1, TargetID=second + 1, Distance=trips)
    sites = at(1, 21, id=[2, 5])
    source = towns(id=[1, 2, 3, 4, 5, 6])
    result = run("sites", source, ID_FIELD="id", EXISTING=sites, DISTANCES=table)
    assert column(result["OUTPUT"], "CLASS_DIST") == [1000, 0, 2000, 1000, 0, 4000]


def test_a_site_anywhere_crosses_the_antimeridian():
    points, _ = around([(180, -17)], 0.5, size=40)
    points[:, 0] = (points[:, 0] + 180) % 360 - 180
    result = run("sites", layer(points, "EPSG:4326"), CLUSTERS=1, ANYWHERE=True, LINES=TEMPORARY)
    ((x, y),) = coordinates(result["CENTROIDS"])
    trips = pyproj.Geod(ellps="WGS84").inv(*points.T, [x] * 40, [y] * 40)[2]
    assert result["CRITERION"] == pytest.approx(sum(trips), rel=1e-4)
    assert (result["BOUND"], column(result["CENTROIDS"], "SITE_ID")) == (None, [None])
    assert max(line.geometry().length() for line in opened(result["LINES"]).getFeatures()) < 1


def test_the_saved_model_sends_new_features_to_the_nearest_site(tmp_path):
    run("sites", towns(), CLUSTERS=2, MODEL=tmp_path / "sites.json")
    applied = run("apply", at(10, 12, 0), MODEL=tmp_path / "sites.json")
    assert applied.classes == [1, 2, 1]
    assert column(applied["OUTPUT"], "CLASS_DIST") == [9000, 9000, 1000]


def test_the_report_says_what_another_count_would_change(tmp_path):
    run("sites", towns(), CLUSTERS=2, REPORT=tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    others = page.partition("One site more or fewer")[2]
    assert "This is the best possible." in page
    assert "10.3 km" in others  # 62 km from one site, over six towns
    assert "667 m" in others  # 4 km from three


@pytest.mark.parametrize(
    ("tool", "fields", "warned"),
    [("sites", [], False), ("sites", ["a", "b"], False), ("kmeans", [], False),
     ("balanced", [], False), ("kmeans", ["a", "b"], True), ("mst", [], True)],
)  # fmt: skip
def test_dividing_up_a_map_needs_no_groups(tool, fields, warned, tmp_path):
    points = np.random.default_rng(0).random((150, 2))
    source = layer(points, a=points[:, 0], b=points[:, 1])
    result = run(tool, source, FIELDS=fields, CLUSTERS=3, REPORT=tmp_path / "report.html")
    assert ("no real groups" in result.warnings) == warned


def test_k_means_says_that_its_starts_move():
    assert "starting centres move" in run("kmeans", towns(), START=at(0, 25)).text


def test_features_beyond_the_radius_are_not_served(tmp_path):
    files = {"REPORT": tmp_path / "report.html", "MODEL": tmp_path / "sites.json"}
    source = towns(people=[1, 1, 1, 9, 9, 0])
    given = {"RADIUS": 2000, "CLUSTERS": 1, "WEIGHT_FIELD": "people", "LINES": TEMPORARY}
    result = run("sites", source, **given, **files)
    assert result.classes == [None, None, None, 1, 1, None]
    assert (result["COVERED"], result["UNCLASSIFIED"]) == (pytest.approx(100 * 18 / 21), 4)
    assert column(result["LINES"], "FEATURE_ID") == [4, 5]
    assert "Cedar" in files["REPORT"].read_text("utf-8").partition("Who is not served")[2]
    applied = run("apply", source, MODEL=files["MODEL"])
    assert (applied.classes, applied["UNCLASSIFIED"]) == (result.classes, 4)
    assert "Not served: 4" in applied.text


def test_a_site_that_reaches_nobody_still_gives_every_output(tmp_path):
    outputs = {"LINES": TEMPORARY, "OUTLINES": TEMPORARY, "REPORT": tmp_path / "report.html"}
    result = run("sites", towns(), EXISTING=at(90), CLUSTERS=1, RADIUS=10, **outputs)
    assert (result["COVERED"], result.classes) == (0, [None] * 6)
    assert column(result["CENTROIDS"], "SIZE") == [0]


@pytest.mark.parametrize(
    "given",
    [
        {"CLUSTERS": 2, "ANYWHERE": True, "FIELDS": ["people"]},
        {"CLUSTERS": 2, "ANYWHERE": True, "FIELDS": ["people"], "LOCATION_SHARE": 0.5},
        {"CLUSTERS": 2, "FIELDS": ["people", "sort"], "METRIC": 5},
        {"CLUSTERS": 1, "GROUP_FIELD": "sort", "MAX_SIZE": 3, "SIZE_FIELD": "people"},
        {"RADIUS": 3000, "ANYWHERE": True, "MAX_SIZE": 5},
    ],
)
def test_every_output_of_other_kinds_of_run(given, tmp_path):
    source = towns(people=[0.1, 0.2, 0.3, 0.8, 0.9, 1.0], sort=list("aaabbb"))
    files = {"REPORT": tmp_path / "report.html", "MODEL": tmp_path / "sites.json"}
    result = run("sites", source, LINES=TEMPORARY, OUTLINES=TEMPORARY, **given, **files)
    assert result.classes == [1, 1, 1, 2, 2, 2]
    x = coordinates(result["CENTROIDS"])[:, 0]
    assert ROAD[0, 0] <= x[0] <= ROAD[2, 0] < ROAD[3, 0] <= x[1] <= ROAD[5, 0]
    assert run("apply", source, MODEL=files["MODEL"]).classes == result.classes


def test_the_sites_of_one_run_are_the_existing_ones_of_the_next():
    source = towns(people=[1.0, 2.0, 4.0, 20.0, 22.0, 29.0])
    first = run("sites", source, FIELDS=["people"], CLUSTERS=2)
    second = run("sites", source, FIELDS=["people"], CLUSTERS=3, EXISTING=first["CENTROIDS"])
    assert sorted(column(second["CENTROIDS"], "people")) == [2, 22, 29]
    assert sum(column(second["CENTROIDS"], "IS_NEW")) == 1


def test_groups_cannot_together_overfill_a_site():
    source = towns(year=list("ababab"))
    given = {"GROUP_FIELD": "year", "EXISTING": at(1, name=["West"])}
    with pytest.raises(QgsProcessingException, match="put 6 into “West”, which holds 4"):
        run("sites", source, MAX_SIZE=4, **given)
    assert column(run("sites", source, MAX_SIZE=6, **given)["CENTROIDS"], "LOAD") == [3, 3]


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"RADIUS": 2600}, "at the input's features, no solution has fewer sites than 3."),
        ({"RADIUS": 2600, "ANYWHERE": True}, "anywhere, no solution has fewer sites than 2."),
        ({"RADIUS": 2600, "CLUSTERS": 1}, "no solution serves more."),
        ({"CLUSTERS": 2}, "no solution has a shorter mean trip."),
    ],
)
def test_the_log_says_what_is_proven(given, words):
    assert words in run("sites", towns(), **given).text


@pytest.mark.parametrize("anywhere", [False, True])
def test_one_site_more_never_makes_the_trips_of_a_cover_longer(anywhere, tmp_path):
    for seed in range(3):
        source = layer(np.random.default_rng(seed).random((40, 2)) * 9000 + CORNER, UTM)
        run("sites", source, RADIUS=1500, ANYWHERE=anywhere, REPORT=tmp_path / "report.html")
        assert re.search(r"−[\d.]+% mean trip", (tmp_path / "report.html").read_text("utf-8"))
