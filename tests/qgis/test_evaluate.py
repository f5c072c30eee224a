"""The tool that evaluates existing classes."""

from pathlib import Path

import numpy as np
import pytest
from qgis.core import QgsProcessingException, QgsProject, QgsRenderContext
from qgis.PyQt.QtCore import QDate
from samples import GUERRY_FIELDS, battery, guerry
from sklearn import metrics
from support import column, layer, opened, run


def evaluate(source, **parameters):
    return run("evaluate", source, **{"CLASS_FIELD": "sort", "REPORT": None, **parameters})


@pytest.mark.parametrize(("metric", "name"), [(0, "euclidean"), (2, "manhattan")])
def test_guerry_agrees_with_scikit_learn(metric, name):
    parameters = {"FIELDS": GUERRY_FIELDS, "METRIC": metric}
    done = evaluate(guerry(), CLASS_FIELD="Region", REFERENCE_FIELD="MainCty", **parameters)
    points = np.column_stack([column(guerry(), field) for field in GUERRY_FIELDS])
    points = (points - points.mean(axis=0)) / points.std(axis=0, ddof=1)
    regions, cities = column(guerry(), "Region"), column(guerry(), "MainCty")
    assert [done["SILHOUETTE"], done["PSEUDO_F"], done["ADJUSTED_RAND"]] == pytest.approx(
        [
            metrics.silhouette_score(points, regions, metric=name),
            metrics.calinski_harabasz_score(points, regions),
            metrics.adjusted_rand_score(regions, cities),
        ],
        abs=1e-10,
    )


def test_locations_agree_with_scikit_learn():
    points, labels = battery("r15")
    done = evaluate(layer(points, kind="Point", zone=labels), CLASS_FIELD="zone")
    assert done["SILHOUETTE"] == pytest.approx(metrics.silhouette_score(points, labels))
    assert done["PSEUDO_F"] == pytest.approx(metrics.calinski_harabasz_score(points, labels))
    assert done["ADJUSTED_RAND"] is None


def test_scores_of_locations_are_the_same_in_degrees_and_metres():
    import processing

    lonlat = np.random.default_rng(0).random((60, 2)) + (14.5, 50)
    degrees = layer(lonlat, "EPSG:4326", sort=(lonlat[:, 0] > 15) * 1)
    parameters = {"INPUT": degrees, "TARGET_CRS": "EPSG:32633", "OUTPUT": "memory:"}
    metres = processing.run("native:reprojectlayer", parameters)["OUTPUT"]
    first, second = evaluate(degrees), evaluate(metres)
    for name in ("EXPLAINED", "SILHOUETTE", "PSEUDO_F", "WILKS_LAMBDA"):
        assert first[name] == pytest.approx(second[name], rel=1e-3)


def test_a_tools_own_classes_get_the_same_summary():
    found = run("kmeans", guerry(), FIELDS=GUERRY_FIELDS, WEIGHT_FIELD="Pop1831")
    done = evaluate(
        found["OUTPUT"], CLASS_FIELD="CLASS_ID", FIELDS=GUERRY_FIELDS, WEIGHT_FIELD="Pop1831"
    )
    assert done["EXPLAINED"] == pytest.approx(found["EXPLAINED"])
    for name in opened(found["CENTROIDS"]).fields().names():
        assert column(done["CENTROIDS"], name) == pytest.approx(column(found["CENTROIDS"], name))


def table(**columns):
    return layer(**{"value": [1.0, 2.0, 8.0, 9.0, 5.0], **columns})


@pytest.mark.parametrize(
    "values",
    [
        ("01", "1"),
        ("NA", "ZA"),
        (-1, 0),
        (0.5, 2.0),
        (False, True),
        (QDate(2020, 1, 1), QDate(2021, 1, 1)),
        ("\"a\" || 'b'", "<script>"),
    ],
)
def test_class_values_keep_their_type_in_the_layer_and_its_style(values, monkeypatch):
    import processing

    monkeypatch.setattr("processing.gui.Postprocessing.iface", None)
    first, second = values
    spots = [(0, 0), (1, 0), (8, 0), (9, 0), (5, 5)]
    name = "\"a\" || 'b'"
    source = layer(spots, **{name: [first, first, second, second, None]})
    parameters = {"INPUT": source, "CLASS_FIELD": name, "CENTROIDS": "memory:", "REPORT": None}
    results = processing.runAndLoadResults("taxonomy:evaluate", parameters)
    centroids = QgsProject.instance().mapLayer(results["CENTROIDS"])
    assert column(centroids, name) == [first, second]
    assert results["UNCLASSIFIED"] == 1
    renderer, context = centroids.renderer(), QgsRenderContext()
    renderer.startRender(context, centroids.fields())
    colours = {
        renderer.symbolForFeature(f, context).color().name() for f in centroids.getFeatures()
    }
    renderer.stopRender(context)
    QgsProject.instance().removeMapLayer(centroids)
    assert len(colours) == 2


def test_features_without_a_reference_are_left_out_of_the_agreement_only(tmp_path):
    source = table(sort=list("aabbb"), truth=["x", "x", "y", "y", " "])
    done = evaluate(source, FIELDS=["value"], REFERENCE_FIELD="truth", REPORT=tmp_path / "r.html")
    assert (done["ADJUSTED_RAND"], done["UNCLASSIFIED"]) == (1, 0)
    assert "1 features have no value in “truth”" in done.warnings
    assert "over the 4 features" in Path(done["REPORT"]).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("parameters", "shown"),
    [
        ({}, False),
        ({"INDEPENDENT": True}, True),
        ({"INDEPENDENT": True, "WEIGHT_FIELD": "w"}, False),
    ],
)
def test_a_p_value_needs_classes_made_without_the_data(tmp_path, parameters, shown):
    source = table(sort=list("aabbb"), w=[9, 9, 9, 9, 9])
    done = evaluate(source, FIELDS=["value"], REPORT=tmp_path / "r.html", **parameters)
    text = Path(done["REPORT"]).read_text(encoding="utf-8")
    assert "Hotelling" in text
    assert ("F(1, 3) = 13.4, p = 0.0354" in text) == shown  # as scipy.stats.f_oneway
    assert ("There is no p-value" in text) != shown


def test_one_class_has_no_scores():
    done = evaluate(table(sort=list("aaaaa")), FIELDS=["value"])
    assert (done["EXPLAINED"], done["SILHOUETTE"], done["PSEUDO_F"]) == (0, None, None)
    assert "only one class" in done.warnings


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"FIELDS": ["value", "sort"]}, "also among the fields"),
        ({"FIELDS": ["value"], "CLASS_FIELD": "absent"}, "no field “absent”"),
        ({"FIELDS": ["value"], "CLASS_FIELD": "blank"}, "5 with no value in “blank”"),
        ({"FIELDS": ["value"], "REFERENCE_FIELD": "blank"}, "another reference"),
        ({}, "has no geometry"),
    ],
)
def test_refusals(parameters, message):
    with pytest.raises(QgsProcessingException, match=message):
        evaluate(table(sort=list("aabbb"), blank=[None] * 5), **parameters)
