"""Hot spots through Processing: beside QGIS's own tools, in time, and their outlines."""

import numpy as np
import pytest
import shapely
from every_tool import around, assert_finds
from qgis.core import (
    QgsDateTimeRange,
    QgsDistanceArea,
    QgsExpression,
    QgsFeatureRequest,
    QgsProcessingException,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
    QgsVectorLayerTemporalContext,
)
from qgis.PyQt.QtCore import QDate, QDateTime, QTime
from samples import reference, same_partition
from support import column, desktop_context, layer, opened, run

UTM = "EPSG:32610"
DAYS = ["2024-03-01", "2024-03-03", "2024-03-05", "2024-06-01", "2024-06-02", "2024-06-04"]
BURSTS = {"MAX_DISTANCE": 50, "MIN_SIZE": 2, "TIME_FIELD": "day", "TIME_WINDOW": 2}


def native(algorithm, source, **parameters):
    import processing

    parameters |= {"INPUT": source, "OUTPUT": "memory:"}
    return processing.run(f"native:{algorithm}", parameters)["OUTPUT"]


@pytest.mark.parametrize("days", [None, 14, 0.5])
def test_the_robberies_get_the_classes_of_qgis(days):
    source = native("reprojectlayer", str(reference("jobs/robberies.gpkg")), TARGET_CRS=UTM)
    common = {"EPS": 200, "MIN_SIZE": 4}
    if days is None:
        timing = {}
        theirs = native("dbscanclustering", source, **common)
    else:
        timing = {"TIME_FIELD": "date", "TIME_WINDOW": days}
        window = {"DATETIME_FIELD": "date", "EPS2": days * 86_400_000}
        theirs = native("stdbscanclustering", source, **common, **window)
    theirs = column(theirs, "CLUSTER_ID")
    ours = run("density", source, MAX_DISTANCE=200, MIN_SIZE=4, **timing)
    assert column(ours["OUTPUT"], "NOISE") == [label is None for label in theirs]
    dense = np.array(column(ours["OUTPUT"], "MEMBERSHIP")) == 1
    assert same_partition(np.array(ours.classes)[dense], np.array(theirs)[dense])


def test_with_nothing_set_the_model_gives_the_same_classes(tmp_path):
    path = str(reference("jobs/robberies.gpkg"))
    for given in ({}, {"MAX_DISTANCE": 150}):
        result = run("density", path, MODEL=tmp_path / "model.json", **given)
        assert result["NUM_CLUSTERS"] > 3
        assert 0.1 < result["NUM_NOISE"] / 2761 < 0.6
        again = run("apply", path, MODEL=tmp_path / "model.json")
        assert (again.classes, again["NUM_NOISE"]) == (result.classes, result["NUM_NOISE"])


@pytest.mark.parametrize("given", [{"MIN_SIZE": 8}, {"MIN_SIZE": 4, "MAX_DISTANCE": 60}])
def test_a_table_of_distances_gives_the_same_classes(given):
    points, truth = around([(0, 0), (1000, 0), (0, 1500)], 50)
    points = np.vstack((points, [(9000, 9000)]))
    ids = [f"p{row}" for row in range(len(points))]
    gaps = {id: np.hypot(*(points - point).T) for id, point in zip(ids, points, strict=True)}
    table = layer(id=ids, **gaps)
    assert_finds(
        run("density", layer(id=ids), ID_FIELD="id", DISTANCES=table, **given), [*truth, None]
    )


def events(as_text):
    days = [*DAYS, "2024-09-09"]
    if not as_text:
        days = [QDate.fromString(day, "yyyy-MM-dd") for day in days]
    return layer([(500_000 + row % 2, 4e6) for row in range(8)], UTM, day=[*days, None])


@pytest.mark.parametrize("as_text", [False, True])
def test_bursts_have_periods_and_a_timeline(as_text, tmp_path):
    result = run("density", events(as_text), REPORT=tmp_path / "report.html", **BURSTS)
    assert_finds(result, [1, 1, 1, 2, 2, 2, None, None])
    assert (result["NUM_NOISE"], result["UNCLASSIFIED"]) == (1, 1)
    periods = zip(
        *(column(result["CENTROIDS"], name) for name in ("FIRST_DATE", "LAST_DATE", "DURATION")),
        strict=True,
    )
    assert sorted(periods) == [
        (QDate(2024, 3, 1), QDate(2024, 3, 5), 4),
        (QDate(2024, 6, 1), QDate(2024, 6, 4), 3),
    ]
    assert "<h2>Timeline</h2>" in (tmp_path / "report.html").read_text(encoding="utf-8")


def shown_between(made, first, last):
    context = QgsVectorLayerTemporalContext()
    context.setLayer(made)
    ends = (QDateTime(QDate(2024, *day), QTime(0, 0)) for day in (first, last))
    frame = QgsDateTimeRange(*ends, True, False)  # as the controller makes them
    condition = made.temporalProperties().createFilterString(context, frame)
    return len(list(made.getFeatures(QgsFeatureRequest(QgsExpression(condition)))))


@pytest.mark.parametrize("suffix", ["gpkg", "shp"])
@pytest.mark.parametrize("as_text", [False, True])
def test_the_layers_follow_the_temporal_controller(as_text, suffix, tmp_path):
    context = desktop_context()
    outputs = {
        name: QgsProcessingOutputLayerDefinition(
            str(tmp_path / f"{name}.{suffix}"), QgsProject.instance()
        )
        for name in ("OUTPUT", "OUTLINES")
    }
    result = run("density", events(as_text), context=context, **BURSTS, **outputs)
    counts = {}
    for name in outputs:
        made = opened(result[name])
        styler = context.layerToLoadOnCompletionDetails(result[name]).postProcessor()
        styler.postProcessLayer(made, context, result.log)
        assert made.temporalProperties().isActive()
        frames = (((3, 1), (3, 2)), ((3, 5), (3, 6)), ((3, 6), (6, 1)))
        counts[name] = [shown_between(made, *frame) for frame in frames]
    # QGIS shows a feature without a date at all times.
    assert counts == {"OUTPUT": [2, 2, 1], "OUTLINES": [1, 1, 0]}


@pytest.mark.parametrize(
    ("change", "remedy"),
    [
        ({"TIME_WINDOW": None}, "Give TIME_WINDOW"),
        ({"TIME_FIELD": None}, "Choose TIME_FIELD"),
        ({"MAX_DISTANCE": None}, "Give MAX_DISTANCE"),
        ({"TIME_FIELD": "year"}, "must hold dates"),
        ({"MODEL": "TEMPORARY_OUTPUT"}, "no saved model"),
    ],
)
def test_a_time_window_that_cannot_work_is_refused(change, remedy):
    source = layer([(0, 0)] * 6, day=DAYS, year=[2024] * 6)
    with pytest.raises(QgsProcessingException, match=remedy):
        run("density", source, **BURSTS | change)


@pytest.mark.parametrize(
    ("crs", "middle", "scale", "size"),
    [
        (UTM, (500_000, 4e6), (1, 1), 800),
        (UTM, (500_000, 4e6), (1, 1), 12_000),
        ("EPSG:4326", (10, 60), (55_800, 111_412), 800),
        ("EPSG:4326", (180, 60), (55_800, 111_412), 800),
    ],
)
def test_outlines_follow_a_ring_and_have_its_area(crs, middle, scale, size):
    generator = np.random.default_rng(0)
    angles = generator.uniform(0, 2 * np.pi, size)
    radii = np.sqrt(generator.uniform(700**2, 1000**2, size))
    xy = middle + np.column_stack((np.cos(angles), np.sin(angles))) * radii[:, None] / scale
    if crs != UTM:
        xy[:, 0] = (xy[:, 0] + 180) % 360 - 180
    result = run("density", layer(xy.tolist(), crs), MAX_DISTANCE=200, OUTLINES="memory:")
    (feature,) = result["OUTLINES"].getFeatures()
    outline = shapely.from_wkb(bytes(feature.geometry().asWkb()))
    assert outline.is_valid
    assert shapely.intersects_xy(outline, *xy.T).all()
    assert not outline.intersects(shapely.Point(middle))
    # The outermost points lie somewhat inside the ring.
    assert 0.85 < feature["AREA_HA"] * 1e4 / (np.pi * (1000**2 - 700**2)) < 1
    ground = QgsDistanceArea()
    ground.setSourceCrs(result["OUTLINES"].crs(), QgsProject.instance().transformContext())
    ground.setEllipsoid("WGS84")
    assert feature["AREA_HA"] == pytest.approx(ground.measureArea(feature.geometry()) / 1e4, 1e-3)
    assert feature["DENSITY"] == pytest.approx(size / feature["AREA_HA"])


def test_a_stack_and_a_street_get_outlines_with_an_area():
    street = [(500_000 + 10 * step, 4e6) for step in range(20)]
    source = layer([*street, *[(501_000, 4e6)] * 5], UTM)
    result = run("density", source, MAX_DISTANCE=20, OUTLINES="memory:")
    assert column(result["OUTLINES"], "AREA_HA") == pytest.approx([0.198, 0.0078], rel=0.03)


@pytest.mark.parametrize(
    "kind", ["LineString({0} 0, {1} 0.001)", "Polygon(({0} 0, {1} 0, {0} 0.001, {0} 0))"]
)
def test_lines_and_polygons_get_outlines_with_an_area(kind):
    shapes = [kind.format(x, x + 0.001) for x in (0, 0.002, 0.004, 1)]
    result = run("density", layer(shapes, "EPSG:4326"), MAX_DISTANCE=300, OUTLINES="memory:")
    squares = 4 if kind.startswith("Line") else 1.5  # of 0.001° a side
    assert column(result["OUTLINES"], "AREA_HA") == pytest.approx([squares * 1.231], rel=0.01)


@pytest.mark.parametrize("distance", [0.001, 0.5])
def test_fields_may_be_compared_and_all_be_noise(distance, tmp_path):
    points, _ = around([(0, 0), (1000, 0), (0, 1500)], 50)
    source = layer(points.tolist(), a=points[:, 0], b=points[:, 1])
    outputs = {"OUTLINES": "memory:", "REPORT": tmp_path / "report.html"}
    result = run("density", source, FIELDS=["a", "b"], MAX_DISTANCE=distance, **outputs)
    count = 3 if distance == 0.5 else 0
    assert result["NUM_CLUSTERS"] == result["OUTLINES"].featureCount() == count
    assert ("Every feature is noise" in result.warnings) == (count == 0)


def test_outlines_all_over_the_globe_hold_their_members():
    points, truth = around([(0, 0), (179.9, -40), (-100, 70), (60, -85)], 0.5)
    points[:, 0] = (points[:, 0] + 180) % 360 - 180
    source = layer(points.tolist(), "EPSG:4326")
    result = run("density", source, MAX_DISTANCE=100_000, OUTLINES="memory:")
    assert_finds(result, truth)
    for feature in result["OUTLINES"].getFeatures():
        outline = shapely.from_wkb(bytes(feature.geometry().asWkb()))
        members = points[np.array(result.classes) == feature["CLASS_ID"]]
        assert outline.area < 3  # square degrees
        assert shapely.intersects_xy(outline, *members.T).all()


def test_a_model_opens_where_a_dense_class_was_too_small(tmp_path):
    source = layer([(x, 0) for x in (0, 10, 20, 30, 40, 200, 210, 220)])
    given = {"MAX_DISTANCE": 11, "MIN_NEIGHBOURS": 3, "MIN_SIZE": 4}
    result = run("density", source, MODEL=tmp_path / "model.json", **given)
    assert result["NUM_NOISE"] == 3
    assert run("apply", source, MODEL=tmp_path / "model.json").classes == result.classes
