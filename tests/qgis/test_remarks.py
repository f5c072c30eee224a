"""What a run says of its fields, and that it is quiet about sound ones."""

import numpy as np
import pytest
from class_count_cases import CORNERS, blobs
from support import column, layer, run

LOG, RANKS, ROBUST, UNSCALED = 4, 5, 2, 3


def cloud(seed=0, size=300):
    return dict(zip("abc", np.random.default_rng(seed).normal(size=(3, size)), strict=True))


def kmeans(fields, **parameters):
    return run("kmeans", layer(**fields), FIELDS=list(fields), **{"CLUSTERS": 4, **parameters})


@pytest.mark.parametrize("seed", range(4))
def test_sound_fields_get_no_warning(seed):
    rng = np.random.default_rng(seed + 100)
    size = 25 * 3**seed
    fields = cloud(seed, size)
    fields["related"] = fields["a"] + rng.normal(0, 0.7, size)
    fields["paid"] = rng.integers(1000, 90_000, size)
    fields["age"] = rng.integers(18, 90, size)
    fields["year"] = np.arange(size) % 60 + 1960
    fields["wealth"] = rng.permutation(size) + 1  # ranks
    assert kmeans(fields).warnings == ""


def test_extreme_rows_are_named_and_the_remedies_work():
    fields = cloud()
    fields["people"] = np.exp(fields.pop("c"))
    fields["people"][[7, 8]] = 300, 320
    warning = kmeans(fields).warnings
    assert "extreme values of “people”" in warning
    assert "2 of the 300" in warning
    for scaling in (LOG, RANKS, ROBUST):
        result = kmeans(fields, SCALING=scaling, OUTPUT="TEMPORARY_OUTPUT")
        assert result.warnings == ""
        assert np.bincount(result.classes)[1:].min() > 20


def test_one_deciding_field_is_named_unless_it_was_given_the_weight():
    fields = cloud()
    assert kmeans(fields, FIELD_WEIGHTS=["b", 100]).warnings == ""
    fields["b"] *= 1000
    warning = kmeans(fields, SCALING=UNSCALED).warnings
    assert "“b” decides" in warning
    assert "Z-score" in warning
    fields["b"] = np.sign(fields["b"])
    assert "“b” decides" in kmeans(fields, CLUSTERS=2).warnings


def test_repeated_fields_are_named_together():
    fields = cloud()
    fields["twice"] = 2 * fields["a"] + fields["b"] / 10
    fields["rest"] = 100 - fields["a"]
    assert "“a”, “twice”, “rest” nearly repeat" in kmeans(fields).warnings
    assert kmeans(fields, METRIC=1).warnings == ""


def test_one_shared_outlier_makes_no_repeat():
    fields = cloud()
    fields["a"][0] = fields["b"][0] = 1000
    assert "repeat" not in kmeans(fields).text


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("n", np.arange(100) + 1),
        ("county", 13_001 + 2 * np.arange(100) + 1000 * (np.arange(100) // 30)),
        ("ParcelID", np.random.default_rng(0).integers(10**8, size=100)),
        ("name", [f"place {at}" for at in range(100)]),
    ],
)
def test_an_id_is_named(name, values):
    assert f"“{name}” looks like an id" in kmeans({**cloud(size=100), name: values}).warnings


@pytest.mark.parametrize("tool", ["kmeans", "hierarchical", "mst"])
def test_a_chosen_count_owns_up_to_a_class_of_one_outlier(tool):
    points = blobs(CORNERS, 30)[0]
    assert "Outliers" not in run(tool, layer(points), CLUSTERS=0, MAX_CLUSTERS=8).warnings
    result = run(tool, layer([*points, (900, 900)]), CLUSTERS=0, MAX_CLUSTERS=8)
    assert "Outliers take up 1 of the 5 classes that were chosen: feature 121" in result.warnings


def test_labels_use_aliases_and_stand_beside_the_classes():
    source = layer([(0, 0), (1, 0), (2, 0), (3, 0)], inc_80=[1.0, 2.0, 9.0, None])
    source.setFieldAlias(0, "Income")
    result = run("kmeans", source, FIELDS=["inc_80"], CLUSTERS=2, OUTPUT="TEMPORARY_OUTPUT")
    labels = ["low Income", "low Income", "high Income", None]
    assert column(result["OUTPUT"], "CLASS_LABEL") == labels
    by_location = run("kmeans", source, CLUSTERS=2, OUTPUT="TEMPORARY_OUTPUT")
    assert "CLASS_LABEL" not in by_location["OUTPUT"].fields().names()


def test_long_labels_do_not_stop_a_shapefile(tmp_path):
    source = layer([(0, 0)] * 4, a=[1, 2, 8, 9], b=[1, 2, 8, 9], c=[1, 2, 8, 9])
    for at, letter in enumerate("一二三"):
        source.setFieldAlias(at, letter * 40)
    result = run("kmeans", source, FIELDS=list("abc"), CLUSTERS=2, OUTPUT=tmp_path / "out.shp")
    assert column(result["OUTPUT"], "CLASS_LABE")[0].startswith("low 一")
