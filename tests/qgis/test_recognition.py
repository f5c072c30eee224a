"""The recognition tools in QGIS: layers, awkward lessons, reports and saved models."""

import html
import json
import re

import numpy as np
import pytest
from qgis.core import QgsApplication, QgsProcessingException
from qgis.PyQt.QtCore import QDate
from samples import INPUTS
from support import column, coordinates, layer, opened, run

TOOLS = ("potential", "simplification", "gmdh", "collective")
FIELDS = ["rain", "slope", "soil"]
every_tool = pytest.mark.parametrize("tool", TOOLS)


def plots(size=90, seed=0):
    """Columns of plots whose cover follows from their rain and soil."""
    random = np.random.default_rng(seed)
    wet, soil = np.arange(size) % 2, np.array(["clay", "sand", "sand"])[np.arange(size) % 3]
    return {
        "rain": (400 + 500 * wet + random.normal(0, 40, size)).round(1),
        "slope": random.uniform(0, 30, size).round(2),
        "soil": soil,
        "cover": np.where(wet, np.where(soil == "clay", "marsh", "<b>forest"), "steppe"),
    }


def recognise(tool, source, target="cover", fields=FIELDS, **parameters):
    return run(tool, source, TARGET_FIELD=target, FIELDS=fields, **parameters)


def words(path):
    text = re.sub(r"</(tr|p)>", "\n", path.read_text(encoding="utf-8").partition("<body>")[2])
    return html.unescape(re.sub(r"<[^>]+>", "", re.sub(r"</(td|div)>", " ", text)))


def as_python(formula):
    formula = formula.replace("\u202f", "").replace("√", "np.sqrt").replace("²", "**2")
    return formula.replace("·", "*").replace("−", "-").replace("≤", "<=")


@every_tool
def test_fills_in_the_unknown_features_with_every_output(tool, tmp_path):
    data = plots()
    truth, rain = data["cover"].tolist(), [*data["rain"].tolist()[:-1], None]
    source = layer(
        [(n, n % 7) for n in range(90)],
        **data | {"cover": truth[:60] + [None, " "] * 15, "rain": rain},
    )
    model, report = tmp_path / "model.json", tmp_path / "report.html"
    done = recognise(tool, source, MODEL=model, REPORT=report)
    assert done.classes == [*truth[:-1], None]
    assert (done["CLASS_FIELD"], done["UNCLASSIFIED"]) == ("PREDICTED", 1)
    assert done["ACCURACY"] > 0.95
    confidence = column(done["OUTPUT"], "CONFIDENCE")
    assert 0.6 < min(confidence[:-1]) <= max(confidence[:-1]) < 1
    assert column(done["CENTROIDS"], "PREDICTED") == ["<b>forest", "marsh", "steppe"]
    assert column(done["CENTROIDS"], "SIZE") == [29, 15, 45]
    assert "<b>forest" not in report.read_text(encoding="utf-8")
    assert re.search(r"Confusion matrix.*\n<b>forest 20 · · 20", words(report))
    assert "marsh 100.0% 100.0% 10 10 15" in words(report)
    applied = run("apply", source, MODEL=model)
    for name in opened(done["OUTPUT"]).fields().names():
        assert column(applied["OUTPUT"], name) == column(done["OUTPUT"], name)


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("name", TOOLS)
def test_kept_models_stay_readable(name, version):
    data = plots(30, seed=5)
    data["rain"][0] = -3000
    done = run("apply", layer(**data), MODEL=INPUTS / "models" / f"{name}-v{version}.json")
    assert done.classes[1:] == data["cover"].tolist()[1:]
    assert column(done["OUTPUT"], "UNUSUAL") == [True] + [False] * 29


def test_another_mix_of_classes_is_no_reason_to_rescale():
    wet = {name: values[1::2] for name, values in plots().items()}
    done = run("apply", layer(**wet), MODEL=INPUTS / "models" / "potential-v1.json")
    assert re.search("“rain” from .* another mix of classes", done.warnings)


@pytest.mark.parametrize(
    ("name", "key", "value"),
    [
        ("potential", "alpha", -1),
        ("potential", "classes", [7]),
        ("simplification", "clauses", []),
        ("gmdh", "networks", []),
        ("collective", "names", ["collective"]),
    ],
)
def test_a_damaged_rule_is_refused(name, key, value, tmp_path):
    model = json.loads((INPUTS / "models" / f"{name}-v1.json").read_text(encoding="utf-8"))
    del model["checksum"]
    model["rules"][0]["rule"][key] = value
    (tmp_path / "model.json").write_text(json.dumps(model))
    with pytest.raises(QgsProcessingException, match=f"damaged.*{key}"):
        run("apply", layer(**plots(6)), MODEL=tmp_path / "model.json")


@every_tool
def test_row_order_changes_nothing(tool):
    random = np.random.default_rng(0)
    data = {"a": random.integers(6, size=80), "b": random.integers(4, size=80)}
    data["use"] = (data["a"] + random.integers(3, size=80)) // 3
    order = random.permutation(80)
    first, second = (
        recognise(tool, layer(**{n: v[rows] for n, v in data.items()}), "use", ["a", "b"])
        for rows in (np.arange(80), order)
    )
    assert first["ACCURACY"] == second["ACCURACY"]
    for name in ("PREDICTED", "CONFIDENCE"):
        assert np.array(column(first["OUTPUT"], name))[order].tolist() == column(
            second["OUTPUT"], name
        )


@pytest.mark.parametrize(
    "values",
    [(3, 10), (0.5, 2.0), (False, True), ("01", "1"), (QDate(2020, 1, 1), QDate(2021, 5, 2))],
)
def test_predicted_has_the_type_of_the_target(values):
    source = layer(
        a=[0, 1, 2, 10, 11, 12, 1, 11], use=[*np.repeat(np.array(values, object), 3), None, None]
    )
    done = recognise("simplification", source, "use", ["a"])
    assert done.classes[-2:] == list(values)
    assert {type(value) for value in done.classes} == {type(values[0])}


@every_tool
def test_training_layer_in_another_crs_across_the_antimeridian(tool, tmp_path):
    known = [(lon + n / 50, -17 + n % 3 / 50) for lon in (179.9, 170) for n in range(10)]
    known = [((lon + 180) % 360 - 180, lat) for lon, lat in known]
    training = layer(known, "EPSG:4326", isle=["east"] * 10 + ["west"] * 10)
    mercator = [(-20_030_000, -1_920_000), (18_930_000, -1_920_000), None]
    source = layer(mercator, "EPSG:3857", name=["a", "b", "c"])
    report = tmp_path / "report.html"
    done = run(tool, source, TRAINING=training, TARGET_FIELD="isle", ID_FIELD="name", REPORT=report)
    assert done.classes == ["east", "west", None]
    np.testing.assert_allclose(coordinates(done["CENTROIDS"]), mercator[:2], atol=1)
    assert column(done["CENTROIDS"], "TYPICAL_ID") == ["a", "b"]


def test_the_dialog_can_list_the_fields_of_the_training_layer():
    algorithm = QgsApplication.processingRegistry().algorithmById("taxonomy:potential")
    assert algorithm.parameterDefinition("TRAINING_FIELD").parentLayerParameterName() == "TRAINING"
    new = plots(12, seed=1)
    truth = new.pop("cover").tolist()
    given = {"TRAINING": layer(**plots()), "TRAINING_FIELD": "cover", "FIELDS": FIELDS}
    assert run("potential", layer(**new), **given).classes == truth


@every_tool
def test_awkward_lessons_end_with_a_result_or_a_clear_error(tool, tmp_path):
    def lesson(a, use):
        return recognise(tool, layer(a=a, use=use), "use", ["a"], MODEL=tmp_path / "model.json")

    with pytest.raises(QgsProcessingException, match="at least two classes"):
        lesson([1, 2, 3], ["x", "x", None])
    with pytest.raises(QgsProcessingException, match="do not differ in any field"):
        lesson([1, 1, 2], ["x", "y", None])
    pair = lesson([0, 10, 1, 9], ["x", "y", None, None])
    assert (pair.classes, pair["ACCURACY"]) == (["x", "y", "x", "y"], None)
    lone = lesson([*range(12), 40], ["x"] * 12 + ["y"])
    assert lone.classes == ["x"] * 12 + ["y"]
    assert "one example, too few to check them by: “y”" in lone.warnings
    torn = lesson([0] * 12 + [1] * 12, list("xxxy" * 3 + "yyyx" * 3))
    assert torn.classes == ["x"] * 12 + ["y"] * 12
    mixed = lesson([0, 0, 1, 1] * 6, ["x", "y"] * 12)
    assert mixed.classes[:2] == mixed.classes[:1] * 2
    assert "not clearly better" in mixed.warnings
    assert max(column(mixed["OUTPUT"], "CONFIDENCE")) < 0.6


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"TARGET_FIELD": None}, "Choose the field with the known classes"),
        ({"TARGET_FIELD": "crop"}, "has no field “crop”"),
        ({"TARGET_FIELD": "blank"}, "nothing to learn from"),
        ({"TARGET_FIELD": "slope"}, "too many for classes"),
        ({"TRAINING_FIELD": "cover"}, "needs a training layer"),
        ({"FIELDS": ["cover"]}, "cannot be predicted from itself"),
        ({"FIELDS": []}, "has no geometry"),
        ({"TASK": 1}, "does not hold numbers"),
    ],
)
def test_errors_name_the_cause(given, message):
    source = layer(**plots(), blank=[None] * 90)
    with pytest.raises(QgsProcessingException, match=message):
        run("gmdh", source, **{"TARGET_FIELD": "cover", "FIELDS": ["rain"], **given})


def test_the_target_cannot_leak_in_as_a_field():
    done = recognise("simplification", layer(**plots()), fields=["slope", "cover"])
    assert "left out of the fields" in done.warnings
    assert done["ACCURACY"] < 0.6


def test_a_run_on_its_own_output_takes_free_names():
    first = recognise("collective", layer(**plots(30)), MEMBERS=[3, 4], DECISION=1)
    second = recognise("collective", first["OUTPUT"], MEMBERS=[3])
    assert second["CLASS_FIELD"] == "PREDICTED_2"
    assert set(column(second["OUTPUT"], "DECIDED_BY_2")) == {"centre"}


def test_the_printed_rule_is_the_rule_in_the_fields_own_units(tmp_path):
    random = np.random.default_rng(0)
    data = {"year": random.uniform(1990, 2020, 600), "depth": random.uniform(-0.02, 0, 600)}
    data |= {"price": random.uniform(0, 9e5, 600), "idle": random.random(600)}
    disc = np.hypot((data["year"] - 2005) / 30, (data["depth"] + 0.01) / 0.02) < 0.25
    use = np.where(disc, "disc", np.where(data["price"] + 4e7 * data["depth"] > 0, "up", "down"))
    report = tmp_path / "report.html"
    done = recognise("simplification", layer(**data, use=use), "use", list(data), REPORT=report)
    lines = re.findall(r"^\d+ (?:if (.*)|otherwise) +(\w+) \d+ \d+", words(report), re.MULTILINE)
    assert "√" in str(lines)
    assert "·" in str(lines)
    by_hand = [
        next(k for test, k in lines if eval(as_python(test or "True"), {"np": np}, values))
        for values in (
            dict(zip(data, row, strict=True)) for row in zip(*data.values(), strict=True)
        )
    ]
    assert np.mean(np.array(by_hand) == done.classes) > 0.99
    assert "Fields needed: year, depth, price\n" in words(report)


def test_rules_name_categories_and_dates(tmp_path):
    sown = [QDate(2024, 3, 1).addDays(n // 2) for n in range(40)]
    soil = ["clay", "sand"] * 20
    crop = ["rye" if s == "clay" else "oats" if n < 20 else "peas" for n, s in enumerate(soil)]
    source, report = layer(sown=sown, soil=soil, crop=crop), tmp_path / "report.html"
    recognise("simplification", source, "crop", ["sown", "soil"], PROPERTIES=[0], REPORT=report)
    assert re.search("soil is (not )?“(clay|sand)”", words(report))
    assert re.search("sown [>≤] 2024-03-10", words(report))


def test_gmdh_predicts_a_number_and_prints_the_polynomial(tmp_path):
    random = np.random.default_rng(0)
    data = {f"f{n}": random.uniform(1, 9, 120) for n in range(10)}
    crop = 5 + 2 * data["f2"] - 0.5 * data["f2"] * data["f7"] + 3 * data["f7"] ** 2
    source = layer(**data, crop=crop.tolist()[:100] + [None] * 20)
    model, report = tmp_path / "model.json", tmp_path / "report.html"
    done = recognise("gmdh", source, "crop", list(data), TASK=1, REPORT=report, MODEL=model)
    np.testing.assert_allclose(done.classes, crop, atol=1e-5)
    assert (done["ACCURACY"], done["RMSE"]) == (None, pytest.approx(0, abs=1e-5))
    assert "CONFIDENCE" not in opened(done["OUTPUT"]).fields().names()
    assert "z1 = 5 + 2·f2 − 0.5·f2·f7 + 3·f7²" in words(report)
    assert "Fields needed: f2, f7\n" in words(report)
    assert run("apply", source, MODEL=model).classes == done.classes


def test_printed_layers_of_polynomials_give_the_predictions(tmp_path):
    random = np.random.default_rng(0)
    data = {"east": random.uniform(500_000, 501_000, 300), "a": random.random(300)}
    data["b"] = random.normal(size=300)
    price = 900 * np.sin((data["east"] - 500_000) / 400) + 500 * data["a"] + 100 * data["b"]
    source, report = layer(**data, price=price.astype(int)), tmp_path / "report.html"
    model = tmp_path / "model.json"
    done = recognise("gmdh", source, "price", list(data), TASK=1, REPORT=report, MODEL=model)
    for name, formula in re.findall(r"(z\d+|price) = (.*)", words(report)):
        data[name] = eval(as_python(formula), {}, data)
    assert "z2" in data
    assert {type(value) for value in done.classes} == {int}
    np.testing.assert_allclose(data["price"], done.classes, atol=1)
    assert run("apply", source, MODEL=model).classes == done.classes
