"""A typology made in one year and applied in another, and set beside a second one."""

import re

import numpy as np
import pytest
from model_files_cases import saved
from samples import reference
from support import column, filtered, layer, run

TEMPORARY = "TEMPORARY_OUTPUT"
CENSUS = ["homicide_rate", "population", "density", "unemployment", "divorce", "median_age"]
CENSUS += ["family_income", "poverty", "pct_black", "gini", "female_headed"]


def districts(prices=1.0, **more):
    rng = np.random.default_rng(0)
    income = rng.lognormal(10, 0.6, 200) * prices
    return layer(rng.random((200, 2)), income=income, age=rng.normal(40, 5, 200), **more)


def typology(tmp_path, **parameters):
    parameters = {"FIELDS": ["income", "age"], "CLUSTERS": 3, **parameters}
    return run("kmeans", districts(), OUTPUT=TEMPORARY, MODEL=tmp_path / "m.json", **parameters)


def apply(source, model, **parameters):
    return run("apply", source, MODEL=model, OUTPUT=TEMPORARY, **parameters)


@pytest.mark.parametrize("scaling", range(6))
def test_inflation_is_named_and_rescaling_cancels_it(scaling, tmp_path):
    first = typology(tmp_path, SCALING=scaling)
    same = apply(districts(), first["MODEL"])
    assert (same.classes, same.warnings, same["NUM_MOVED"]) == (first.classes, "", 0)
    assert column(same["OUTPUT"], "CLASS_LABEL") == column(first["OUTPUT"], "CLASS_LABEL")
    later = apply(districts(1.7), first["MODEL"])
    assert re.search(r"“income” from .* \(\+70%.*RESCALE", later.warnings)
    assert "“age”" not in later.warnings
    assert later.classes != first.classes
    evened = apply(districts(1.7), first["MODEL"], RESCALE=True)
    assert (evened.classes, evened.warnings) == (first.classes, "")


@pytest.mark.parametrize("scaling", [2, 4, 5])
def test_no_scaling_hides_an_absurd_value(scaling, tmp_path):
    model = typology(tmp_path, SCALING=scaling)["MODEL"]
    result = apply(layer(income=[22_000.0, 3.7e8, -1.3e6], age=[40.0] * 3), model)
    assert column(result["OUTPUT"], "UNUSUAL") == [False, True, True]


@pytest.mark.parametrize("field", ["CLASS_ID", "CLASS_LABEL"])
def test_the_table_of_changes(field, tmp_path):
    first = typology(tmp_path)
    later = districts(1.7, was=[None, *column(first["OUTPUT"], field)[1:]])
    report = tmp_path / "report.html"
    result = apply(later, first["MODEL"], EARLIER_FIELD="was", CHANGES=TEMPORARY, REPORT=report)
    pairs = list(zip(first.classes, result.classes, strict=True))[1:]
    found = {
        (int(f["EARLIER"]), int(f["LATER"])): f["SIZE"] for f in result["CHANGES"].getFeatures()
    }
    assert found == {pair: pairs.count(pair) for pair in pairs}
    assert result["NUM_CHANGED"] == sum(1 for a, b in pairs if a != b) > 0
    assert "Changes since “was”" in report.read_text(encoding="utf-8")


def test_a_constant_field_is_not_said_to_be_rescaled(tmp_path):
    source = layer(income=np.geomspace(1e5, 1e6, 30), age=[80.0] * 30)
    result = apply(source, typology(tmp_path)["MODEL"], RESCALE=True)
    assert "were rescaled: “income”" in result.text
    assert "move with them: “age”" in result.warnings


def test_changes_need_earlier_classes(tmp_path):
    model = typology(tmp_path)["MODEL"]
    empty = apply(districts(), model, CHANGES=TEMPORARY)
    assert empty["CHANGES"].featureCount() == 0
    assert "Choose the field with the earlier classes" in empty.warnings
    other = apply(districts(was=["urban"] * 200), model, EARLIER_FIELD="was")
    assert "no class of this model, such as “urban”" in other.warnings


def test_a_version_1_model_is_checked_and_rescaled(tmp_path):
    def source(prices):
        income = np.repeat([1010.0, 3020.0], [25, 15]) * prices
        return layer(income=income, use=["farm"] * 25 + ["town"] * 15, zone=["north"] * 40)

    same = apply(source(1), saved("kmeans"), REPORT=tmp_path / "report.html")
    assert same["NUM_MOVED"] == 0
    assert "× 3" in apply(source(3), saved("kmeans")).warnings
    assert (
        apply(source(3), saved("kmeans"), RESCALE=True).classes
        == same.classes
        == [1] * 25 + [2] * 15
    )


@pytest.mark.parametrize("scaling", [2, 4, 5])
def test_a_printed_rule_is_in_the_fields_own_units(scaling, tmp_path):
    people = np.geomspace(1, 1e5, 200)
    source = layer(people=people, place=["town" if n > 20_000 else "village" for n in people])
    report = tmp_path / "report.html"
    parameters = {"FIELDS": ["people"], "TARGET_FIELD": "place", "SCALING": scaling}
    run("simplification", source, REPORT=report, **parameters)
    bound = re.search(r"people (?:&gt;|≤) ([\d\u202f.]+)", report.read_text(encoding="utf-8"))[1]
    assert ((people > float(bound.replace("\u202f", ""))) == (people > 20_000)).all()


def test_a_printed_polynomial_names_the_logarithm(tmp_path):
    rng = np.random.default_rng(0)
    people = rng.lognormal(5, 1, 200)
    age = rng.normal(40, 5, 200)
    source = layer(people=people, age=age, price=3 * np.log(people) + 2 * age + 7)
    report = tmp_path / "report.html"
    run(
        "gmdh",
        source,
        FIELDS=["people", "age"],
        TARGET_FIELD="price",
        SCALING=4,
        TASK=1,
        REPORT=report,
    )
    factor = re.search(r"([\d.]+)·ln\(people\)", report.read_text(encoding="utf-8"))[1]
    assert float(factor) == pytest.approx(3, rel=0.01)


def test_two_classifications_side_by_side(tmp_path):
    source = layer(
        [(at, at % 2) for at in range(8)],
        x=[0.0, 1, 2, 3, 10, 11, 12, 13],
        ours=list("aaaabbbb"),
        theirs=[2, 2, 2, 1, 1, 1, 3, None],
    )
    report = tmp_path / "report.html"
    given = {"FIELDS": ["x"], "CLASS_FIELD": "ours", "REFERENCE_FIELD": "theirs"}
    assert run("evaluate", source, REPORT=report, **given)["AGREEMENT"] == pytest.approx(5 / 7)
    theirs = run("evaluate", source, FIELDS=["x"], CLASS_FIELD="theirs", REPORT=None)
    page = report.read_text(encoding="utf-8")
    for text in (f"{theirs['EXPLAINED']:.1%}", "Matched classes", "no match", "they disagree"):
        assert text in page


def test_the_south_in_1980_and_1990(tmp_path):
    earlier, later = (str(reference(f"jobs/south{year}.gpkg")) for year in (1980, 1990))
    first = run("kmeans", earlier, FIELDS=CENSUS, OUTPUT=TEMPORARY, MODEL=tmp_path / "m.json")
    labels = column(first["OUTPUT"], "CLASS_LABEL")
    rich = next(label for label in labels if label.startswith("high family_income"))
    assert "“family_income” from" in apply(later, first["MODEL"]).warnings
    evened = column(apply(later, first["MODEL"], RESCALE=True)["OUTPUT"], "CLASS_LABEL")
    assert evened.count(rich) == pytest.approx(labels.count(rich), rel=0.1)
    ids = np.random.default_rng(0).choice(np.arange(1, 1413), 706, replace=False)
    half = filtered(earlier, f"fid IN ({','.join(map(str, ids))})", tmp_path)
    assert apply(half, first["MODEL"]).warnings == ""
    robust = run("kmeans", earlier, FIELDS=CENSUS, SCALING=2, OUTPUT=TEMPORARY)
    assert robust.classes.count(1) < 1412 / 3
