"""The model format: every version stays readable, and nothing else passes for a model."""

import pytest
from model_files_cases import saved
from qgis.core import QgsProcessingException
from support import column, layer, run


def apply(source, model):
    return run("apply", source, MODEL=model, OUTPUT="TEMPORARY_OUTPUT")


@pytest.mark.parametrize(
    ("name", "classes", "unusual"),
    [
        ("kmeans", [1, 2, 3, None], [False, False, False, True]),
        ("forel", [1, 2, 1, 2], [False, False, False, True]),
        ("krab", [1, 2, 1, 2], [False, False, False, True]),
    ],
)
def test_version_1_files_give_the_classes_they_always_gave(name, classes, unusual):
    source = layer(
        [(15.001, 50.001), (15.2, 50.001), (15.001, 50.0), (16, 50)],
        "EPSG:4326",
        income=[1010.0, 3020.0, 1120.0, 2000.0],
        use=["farm", "TOWN", "n/a", "farm"],
        zone=["north", "north", "south", "east"],
    )
    result = apply(source, saved(name))
    assert (result.classes, column(result["OUTPUT"], "UNUSUAL")) == (classes, unusual)


@pytest.mark.parametrize(
    ("name", "classes", "unusual"),
    [
        ("kmeans", [1, 2, 2, 3], [False, False, False, True]),
        ("forel", [3, 1, 4, 2], [False, False, False, True]),
        ("hierarchical", [2, 1, 3, 3], [False, False, False, True]),
    ],
)
def test_version_2_files_give_the_classes_they_always_gave(name, classes, unusual):
    """They are on a log scale, on ranks, and on the median and IQR."""
    source = layer(
        people=[50.0, 400, 3000, 2.5e6],
        age=[48.0, 33, 41, 40],
        use=["farm", "town", "town", "farm"],
    )
    result = apply(source, saved(name, 2))
    assert (result.classes, column(result["OUTPUT"], "UNUSUAL")) == (classes, unusual)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: "", "not a GeoTaxonomy model"),
        (lambda text: "[" * 100_000, "not a GeoTaxonomy model"),
        (lambda text: '{"type": "FeatureCollection"}', "not a GeoTaxonomy model"),
        (lambda text: text.replace('"version": 1', '"version": 3'), "newer.*Update"),
        (lambda text: text.replace('"radius": ', '"radius": 1'), "changed since it was saved"),
        (lambda text: text.replace('"labels": ["', '"labels": ["\\ud800'), "damaged"),
    ],
)
def test_a_bad_file_is_named_for_what_it_is(spoil, message, tmp_path):
    path = tmp_path / "model.json"
    path.write_text(spoil(saved("forel").read_text()))
    with pytest.raises(QgsProcessingException, match=message) as error:
        apply(layer([(15, 50)], "EPSG:4326"), path)
    assert "Traceback" not in str(error.value)
