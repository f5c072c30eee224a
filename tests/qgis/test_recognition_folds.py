"""How the recognition tools measure accuracy on layers, and what they say of it."""

import html
import re

import numpy as np
import pytest
from qgis.core import QgsProcessingException
from support import column, layer, run, save
from survey_layouts import parcels

FIELDS = list("abcdef")
UTM = "EPSG:32633"
ORIGIN = (500_000, 5_000_000)
KNOWN, NEW = parcels(3, count=40, each=8)


def features(points, places, crs=UTM, **more):
    shapes = None if places is None else places + ORIGIN
    return layer(shapes, crs, **dict(zip(FIELDS, points.T, strict=True)), **more)


def known_layer(placed=True):
    places = KNOWN.places if placed else None
    return features(KNOWN.points, places, crop=KNOWN.targets, parcel=KNOWN.sites)


def memorise(source, **parameters):
    parameters = {"TARGET_FIELD": "crop", "FIELDS": FIELDS, "MEMBERS": [4], **parameters}
    return run("collective", source, **parameters)


def words(path):
    return html.unescape(re.sub(r"(<[^>]+>)+", " ", path.read_text(encoding="utf-8")))


@pytest.mark.parametrize("known_placed", [True, False])
@pytest.mark.parametrize("new_placed", [True, False])
def test_a_training_layer_of_parcels_is_held_out_in_blocks(known_placed, new_placed):
    source = features(NEW.points[::4], NEW.places[::4] if new_placed else None)
    done = memorise(source, TRAINING=known_layer(known_placed))
    true = np.mean(done.classes == NEW.targets[::4])
    assert done["ACCURACY"] == pytest.approx(true, abs=0.15)
    assert np.mean(column(done["OUTPUT"], "CONFIDENCE")) == pytest.approx(true, abs=0.15)
    assert "held out together" in done.text


def test_the_folds_follow_where_the_unknown_features_of_the_input_lie():
    def accuracy(points, places):
        crop = [*KNOWN.targets.tolist(), *[None] * len(points)]
        both = features(
            np.vstack((KNOWN.points, points)), np.vstack((KNOWN.places, places)), crop=crop
        )
        return memorise(both)["ACCURACY"]

    assert accuracy(NEW.points[::8], NEW.places[::8]) < 0.8
    wide, _ = parcels(0, count=40, each=40, noise=0.4)
    crop = [c if row % 2 else None for row, c in enumerate(wide.targets.tolist())]
    within = memorise(features(wide.points, wide.places, crop=crop))
    true = np.mean(np.array(within.classes)[::2] == wide.targets[::2])
    assert "random folds" in within.text
    assert within["ACCURACY"] == pytest.approx(true, abs=0.05)


@pytest.mark.parametrize("placed", [True, False])
def test_a_layer_that_is_its_own_training_layer_is_not_flattered(placed):
    source = known_layer(placed)
    assert memorise(source, TRAINING=source)["ACCURACY"] == memorise(source)["ACCURACY"] < 0.8


def test_the_block_field_holds_out_whole_parcels_even_on_random_folds():
    assert memorise(known_layer(), VALIDATION=1)["ACCURACY"] > 0.95
    done = memorise(known_layer(), VALIDATION=1, BLOCK_FIELD="parcel")
    assert done["ACCURACY"] < 0.8
    assert "share a value of “parcel” held out together, in 40 blocks" in done.text
    for name in ("BLOCK_FIELD", "TRAINING_BLOCK_FIELD"):
        given = {"TRAINING": known_layer(), "VALIDATION": 1, name: "parcel"}
        assert memorise(features(NEW.points[:20], None), **given)["ACCURACY"] == done["ACCURACY"]


def test_awkward_block_fields():
    def with_blocks(blocks):
        source = features(KNOWN.points, None, crop=KNOWN.targets, plot=blocks)
        return memorise(source, BLOCK_FIELD="plot")

    with pytest.raises(QgsProcessingException, match="in one block"):
        with_blocks(["a"] * 320)
    with pytest.raises(QgsProcessingException, match="has no field “farm”"):
        memorise(known_layer(), BLOCK_FIELD="farm")
    gaps = with_blocks([None] * 8 + KNOWN.sites.tolist()[8:])
    assert "8 known features have no value in “plot”" in gaps.warnings
    assert "on 2 folds" in with_blocks(KNOWN.sites % 2).text
    assert with_blocks([None] * 320)["ACCURACY"] < 0.8


def test_features_beyond_the_reach_of_any_fold_earn_a_warning():
    far = memorise(features(NEW.points[:50], NEW.places[:50] + 90_000), TRAINING=known_layer())
    assert re.search(r"typically \d+ km from the known ones", far.warnings)
    near = memorise(features(NEW.points[:50], NEW.places[:50]), TRAINING=known_layer())
    assert "from the known ones" not in near.warnings


@pytest.mark.parametrize("task", [0, 1])
def test_the_report_names_the_fields_that_matter(task, tmp_path):
    points = np.random.default_rng(0).normal(size=(200, 6))
    amount = 3 * points[:, 4] + points[:, 1]
    source = features(points, None, crop=amount if task else amount > 0)
    report = tmp_path / "report.html"
    run("gmdh", source, TARGET_FIELD="crop", FIELDS=FIELDS, TASK=task, REPORT=report)
    assert "95% interval" in words(report)
    lines = re.findall(r" ([a-f]) ([\d.]+)(?= )", words(report).partition("fields matter")[2])
    assert [name for name, _ in lines[:2]] == ["e", "b"]
    assert float(lines[2][1]) < 0.3 * float(lines[1][1])


@pytest.mark.parametrize("tool", ["potential", "simplification", "gmdh", "collective"])
def test_one_parcel_a_class_cannot_be_checked_but_is_learnt(tool, tmp_path):
    source = layer(a=[*range(10), *range(50, 60)], crop=["rye"] * 10 + ["oats"] * 10)
    given = {"TARGET_FIELD": "crop", "FIELDS": ["a"], "BLOCK_FIELD": "crop"}
    done = run(tool, source, **given, REPORT=tmp_path / "report.html")
    assert done.classes == column(source, "crop")
    assert done["ACCURACY"] is None
    assert max(column(done["OUTPUT"], "CONFIDENCE")) < 0.7
    report = words(tmp_path / "report.html")
    assert "accuracy could not be measured" in report
    assert "Add examples of each from other places" in report
    assert "Accuracy alone" not in report


def test_odd_geometry_does_not_stop_a_run_on_fields():
    squares = [f"Polygon(({x} 0,{x + 1} 0,{x + 1} 1,{x} 1,{x} 0))" for x in range(38)]
    shapes = [squares[0], None, *squares]
    known = layer(shapes, UTM, a=np.arange(40.0), crop=np.arange(40) // 20)
    for crs in (None, "EPSG:4326", "ESRI:104905"):  # none, degrees, and Mars
        done = memorise(layer(shapes, crs, a=np.arange(40.0) + 0.1), TRAINING=known, FIELDS=["a"])
        assert done.classes == column(known, "crop")


@pytest.mark.usefixtures("_each_path")
def test_an_invalid_geometry_stops_only_a_run_that_compares_location(tmp_path):
    squares = [f"Polygon(({x} 0,{x + 1} 0,{x + 1} 1,{x} 1,{x} 0))" for x in range(37)]
    invalid = ["Polygon((0 0,1 1,1 0,0 1,0 0))", "Polygon((0 0,1 1,0 0))", "Polygon((0 0,1 1,2 0))"]
    made = layer([*invalid, *squares], UTM, a=np.arange(40.0), crop=np.arange(40) // 20)
    known = save(made, tmp_path / "known.gpkg")
    given = {"TRAINING": known, "FIELDS": ["a"], "REPORT": tmp_path / "report.html"}
    assert memorise(known, **given).classes == column(made, "crop")
    with pytest.raises(QgsProcessingException, match="invalid geometry"):
        memorise(known, **given, LOCATION_SHARE=0.5)


def large_parcels(crops, each=30):
    """Parcels 800 m wide and 3 km apart, whose values say nothing of their crop."""
    random = np.random.default_rng(0)
    sites = np.arange(len(crops)).repeat(each)
    centres = 3000 * np.column_stack((sites % 3, sites // 3))
    places = centres + random.uniform(-400, 400, centres.shape)
    points = 2 * np.eye(6)[sites] + random.normal(0, 0.3, (len(sites), 6))
    return features(points, places, crop=np.array(crops)[sites])


@pytest.mark.parametrize("crops", ["abba", "aabb", "abccab"])
def test_a_few_large_parcels_are_held_out_whole(crops):
    done = memorise(large_parcels(list(crops)))
    assert f"in {len(crops)} blocks" in done.text
    assert done["ACCURACY"] < 0.6
    assert "one place" not in done.warnings


@pytest.mark.parametrize(
    ("crops", "named"), [("rye oats hops oats rye", "“hops”"), ("rye hops", "“hops”, “rye”")]
)
def test_a_class_with_one_parcel_is_named_and_leaves_no_accuracy(crops, named):
    done = memorise(large_parcels(crops.split()))
    assert done["ACCURACY"] is None
    assert f"from place to place: {named}." in done.warnings
    assert "Accuracy" not in done.text


def test_a_rare_class_with_one_parcel_counts_as_missed():
    crop = np.where(KNOWN.sites == 0, 3, KNOWN.targets)
    done = memorise(features(KNOWN.points, None, crop=crop, plot=KNOWN.sites), BLOCK_FIELD="plot")
    assert done["ACCURACY"] < 0.8
    assert "count as misses: “3”." in done.warnings


def test_numbers_far_from_all_the_known_features_have_no_rmse(tmp_path):
    known = features(KNOWN.points, None, crop=KNOWN.points[:, 0])
    given = {"TRAINING": known, "TARGET_FIELD": "crop", "FIELDS": FIELDS, "TASK": 1}
    done = run("gmdh", features(NEW.points[:50] + 9, None), **given, REPORT=tmp_path / "r.html")
    assert done["RMSE"] is None
    assert "Add known features from among them" in done.warnings


def test_one_very_common_class_does_not_make_parcels_of_clumps():
    crop = np.where(np.arange(320) % 16 == 0, "hops", "rye")
    done = memorise(features(KNOWN.points, KNOWN.places, crop=crop))
    assert int(re.search(r"in (\d+) blocks", done.text)[1]) > 12


def test_polygons_in_degrees_are_held_out_by_parcel():
    def triangles(survey, **more):
        corners = (survey.places / 100_000 + (179.95, 60) + (180, 0)) % (360, 360) - (180, 0)
        shapes = [
            f"Polygon(({x} {y},{x + 1e-5} {y},{x} {y + 1e-5},{x} {y}))" for x, y in corners.tolist()
        ]
        return layer(shapes, "EPSG:4326", **dict(zip(FIELDS, survey.points.T, strict=True)), **more)

    new = NEW.take(np.arange(0, 2000, 4))
    done = memorise(triangles(new), TRAINING=triangles(KNOWN, crop=KNOWN.targets))
    assert done["ACCURACY"] == pytest.approx(np.mean(done.classes == new.targets), abs=0.15)
    assert "close on the map" in done.text


def test_location_alone_from_one_parcel_a_class_has_no_accuracy_elsewhere():
    known = large_parcels(["rye", "oats", "hops"])
    source = features(NEW.points[:100], NEW.places[:100])
    assert memorise(source, TRAINING=known, FIELDS=[])["ACCURACY"] is None
