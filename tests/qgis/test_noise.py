"""MIN_SIZE on the tools that have it, and noise in every output."""

import numpy as np
import pytest
from every_tool import around, assert_finds
from qgis.core import QgsProcessingException, QgsRenderContext
from support import column, layer, opened, run

from geotaxonomy.algorithms.writing.style import style_layer
from geotaxonomy.core.outputs.colours import UNCLASSIFIED_COLOUR
from geotaxonomy.core.table import Legend

STRAYS = [(-9000, 300), (15_000, -8000), (15_020, -8000)]
COUNTED = ["forel", "krab", "mst", "hierarchical"]
BY_DISTANCE = {
    "forel": {"RADIUS": 150},
    "krab": {"CLUSTERS": 3, "BALANCE": False},
    "mst": {"MAX_DISTANCE": 150},
    "hierarchical": {"MAX_DISTANCE": 150, "LINKAGE": 0},
    "nearest": {"MAX_DISTANCE": 150},
}


def villages(**columns):
    points, truth = around([(0, 0), (1000, 0), (0, 1500)], 50)
    return layer([*points.tolist(), *STRAYS], **columns), truth + [None] * len(STRAYS)


@pytest.mark.parametrize("tool", COUNTED)
def test_small_classes_do_not_count(tool):
    source, truth = villages()
    linkage = {"LINKAGE": 0} if tool == "hierarchical" else {}
    result = run(tool, source, CLUSTERS=3, MIN_SIZE=3, **linkage)
    if tool != "krab":  # which would rather hang strays on a class than cut them off
        assert_finds(result, truth)
    assert result["NUM_CLUSTERS"] == 3
    assert min(column(result["CENTROIDS"], "SIZE")) >= 3


@pytest.mark.parametrize("tool", ["mst", "hierarchical"])
def test_the_chosen_count_is_of_large_classes(tool):
    source, truth = villages()
    assert_finds(run(tool, source, CLUSTERS=0, MIN_SIZE=3), truth)


@pytest.mark.parametrize("tool", COUNTED)
def test_a_count_out_of_reach_is_reported(tool):
    result = run(tool, villages()[0], CLUSTERS=4, MIN_SIZE=12)
    assert result["NUM_CLUSTERS"] == 3
    assert "the nearest that the method found was 3" in result.warnings


@pytest.mark.parametrize("tool", [tool for tool in BY_DISTANCE if tool != "krab"])
def test_noise_in_every_output(tool, tmp_path):
    source, truth = villages(side=["a"] * 37 + ["b"] * 2)
    files = {"MODEL": tmp_path / "model.json", "REPORT": tmp_path / "report.html"}
    result = run(tool, source, MIN_SIZE=3, GROUP_FIELD="side", **BY_DISTANCE[tool], **files)
    assert_finds(result, truth)
    noise = [label is None for label in truth]
    assert column(result["OUTPUT"], "NOISE") == noise
    assert (result["NUM_NOISE"], result["UNCLASSIFIED"]) == (3, 0)
    assert "<b>3</b>noise" in files["REPORT"].read_text(encoding="utf-8")

    again = run("apply", source, MODEL=files["MODEL"])
    assert column(again["OUTPUT"], "CLASS_ID") == column(result["OUTPUT"], "CLASS_ID")
    assert column(again["OUTPUT"], "NOISE") == noise
    assert (again["NUM_NOISE"], again["UNCLASSIFIED"]) == (3, 0)
    new = run("apply", layer([(5, 5), (500, 700)], side=["a", "a"]), MODEL=files["MODEL"])
    assert column(new["OUTPUT"], "NOISE") == [False, True]

    judged = run("evaluate", result["OUTPUT"], CLASS_FIELD="CLASS_ID")
    assert (judged["NUM_CLUSTERS"], judged["NUM_NOISE"], judged["UNCLASSIFIED"]) == (3, 3, 0)


@pytest.mark.parametrize("tool", BY_DISTANCE)
def test_all_may_be_noise(tool, tmp_path):
    outputs = {"OUTLINES": "memory:", "REPORT": tmp_path / "report.html"}
    outputs["CENTROIDS"] = tmp_path / "centroids.gpkg"
    result = run(tool, villages()[0], MIN_SIZE=100, **BY_DISTANCE[tool], **outputs)
    assert (result["NUM_CLUSTERS"], result["NUM_NOISE"]) == (0, 39)
    assert opened(result["CENTROIDS"]).featureCount() == 0
    with pytest.raises(QgsProcessingException, match="Every usable feature is noise"):
        run("evaluate", result["OUTPUT"], CLASS_FIELD="CLASS_ID")


def test_sizes_are_sums_of_weights():
    source, _ = villages(people=[1] * 36 + [12, 0.1, 0.2])
    result = run("mst", source, MAX_DISTANCE=150, MIN_SIZE=12, WEIGHT_FIELD="people")
    assert column(result["OUTPUT"], "NOISE")[-3:] == [False, True, True]


def test_without_a_least_size_there_is_no_noise_field():
    result = run("mst", villages()[0], MAX_DISTANCE=150)
    assert "NOISE" not in result["OUTPUT"].fields().names()
    assert result["NUM_NOISE"] == 0


@pytest.mark.parametrize(("tool", "output"), [("mst", "TREE"), ("hierarchical", "MERGES")])
def test_links_within_noise_have_no_class_and_are_not_cut(tool, output):
    result = run(tool, villages()[0], MIN_SIZE=3, **BY_DISTANCE[tool], **{output: "memory:"})
    cut = np.array(column(result[output], "CUT"))
    classless = np.array([label is None for label in column(result[output], "CLASS_ID")])
    assert (len(cut), cut.sum(), (classless & ~cut).sum()) == (38, 4, 1)


def drawn(output, **columns):
    """The renderer that such a layer with noise gets, and the symbol of each feature."""
    shape = "LineString(0 0,1 1)" if output == "TREE" else (0, 0)
    made = layer([shape] * 3, CLASS_ID=[1, None, None], **columns)
    legend = Legend("CLASS_ID", [1], ["1"], ["#2b6cb0"], classless="Noise", classless_field="NOISE")
    style_layer(made, legend, output)
    renderer = made.renderer().clone()
    context = QgsRenderContext()
    renderer.startRender(context, made.fields())
    symbols = []
    for feature in made.getFeatures():
        context.expressionContext().setFeature(feature)
        symbols.append(renderer.symbolForFeature(feature, context).clone())
    renderer.stopRender(context)
    return renderer, symbols


def test_a_link_within_noise_is_not_drawn_as_cut():
    _, symbols = drawn("TREE", CUT=[False, False, True])
    assert [s.color().name() for s in symbols] == ["#2b6cb0", UNCLASSIFIED_COLOUR, "#1a1a1a"]


def test_noise_is_drawn_pale_and_beneath():
    renderer, symbols = drawn("OUTPUT", NOISE=[False, True, None])
    member, noise, unclassified = symbols
    assert noise.color().lightness() > unclassified.color().lightness()
    # Each hides QGIS's default marker of 2 mm, with which the input is drawn beneath.
    assert noise.size() == member.size() == unclassified.size() > 2.2
    assert renderer.usingSymbolLevels()
    assert noise.symbolLayer(0).renderingPass() < member.symbolLayer(0).renderingPass()
