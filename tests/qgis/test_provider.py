"""What the Toolbox shows of each tool, and the rules that keep the plugin light."""

import ast
import sys
from pathlib import Path

import numpy as np
import pytest
from qgis.core import (
    NULL,
    QgsApplication,
    QgsProcessingException,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
    QgsProperty,
    QgsRenderContext,
)
from qgis.PyQt.QtSvg import QSvgRenderer
from samples import NINE_POINTS, ROOT
from support import Log, column, desktop_context, layer, run

from geotaxonomy.core.methods import all_tools


def algorithm(tool):
    return QgsApplication.processingRegistry().algorithmById(f"taxonomy:{tool}")


def imports(path):
    """The top-level names that a file imports, with "." for each step up of a relative import."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield "." * node.level + (node.module or "").split(".")[0]


def test_the_core_knows_neither_qgis_nor_pandas_and_the_tools_use_no_pyproj():
    allowed = {*sys.stdlib_module_names, "numpy", "scipy", "shapely", "matplotlib", "PIL"}
    for folder, more in (("core", set()), ("algorithms", {"qgis", "osgeo", "pyarrow"})):
        for path in (ROOT / folder).rglob("*.py"):
            names = set(imports(path))
            assert {name for name in names if name[0] != "."} <= (allowed | more), path
            assert not {"multiprocessing", "pickle"} & names, path
            if folder == "core":
                depth = len(path.relative_to(ROOT).parts)
                assert not [name for name in names if name.startswith("." * depth)], path


@pytest.mark.parametrize("tool", all_tools())
def test_each_tool_has_an_icon_and_help_for_everything(tool):
    found = algorithm(tool)
    assert Path(found.svgIconPath()).exists()
    assert QSvgRenderer(found.svgIconPath()).isValid()
    assert found.shortHelpString() and found.tags()
    assert all(p.help() and p.description() for p in found.parameterDefinitions())


def test_the_russian_names_are_search_tags():
    assert "ФОРЕЛЬ" in algorithm("forel").tags()
    assert "КРАБ" in algorithm("krab").tags()


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"RADIUS": float("nan")}, "RADIUS.*must be a number"),
        ({"RADIUS": 0}, "must be above 0"),
        ({"CLUSTERS": 2**31}, "must be at most"),
        ({"CLUSTERS": 2.5}, "whole number"),
        ({"LOCATION_SHARE": 2}, "must be at most 1"),
        ({"FIELDS": ["x"], "FIELD_WEIGHTS": ["x", -1]}, "must be at least 0"),
        ({"FIELDS": ["x"], "FIELD_WEIGHTS": ["x"]}, "each field once, with its weight"),
        ({"FIELDS": ["x"], "FIELD_WEIGHTS": ["y", 1]}, "not among the fields"),
        ({"FIELDS": ["z"]}, "no field “z”. Its fields are: x, 2020"),
    ],
)
def test_bad_values_are_named(parameters, message):
    with pytest.raises(QgsProcessingException, match=message):
        run("forel", layer(NINE_POINTS, **{"x": range(9), "2020": range(9)}), **parameters)


@pytest.mark.parametrize(
    "matrix", [["2020", 4], [["2020", "4"]], "2020,4", [NULL, NULL, "2020", "4,0"]]
)
def test_field_weights_arrive_in_many_forms(matrix):
    table = layer(**{"2020": [0, 2]})
    result = run("kmeans", table, FIELDS=["2020"], FIELD_WEIGHTS=matrix, SCALING=3, CLUSTERS=1)
    assert column(result["OUTPUT"], "CLASS_DIST") == [2, 2]


@pytest.mark.parametrize("suffix", [None, "gpkg", "shp"])
def test_each_batch_row_loads_with_the_same_colour_for_the_same_class(
    tmp_path, monkeypatch, suffix
):
    from processing.gui.AlgorithmExecutor import execute
    from processing.gui.Postprocessing import handleAlgorithmResults

    monkeypatch.setattr("processing.gui.Postprocessing.iface", None)  # as in a script
    project, source = QgsProject.instance(), layer(np.random.default_rng(0).random((600, 2)))
    tool, rows = algorithm("kmeans").create(), []
    for clusters in (3, 500):
        sinks = {
            name: QgsProcessingOutputLayerDefinition(
                str(tmp_path / f"{name}{clusters}.{suffix}") if suffix else "TEMPORARY_OUTPUT",
                project,
            )
            for name in ("OUTPUT", "CENTROIDS")
        }
        rows.append((clusters, desktop_context()))
        parameters = {"INPUT": source, "CLUSTERS": clusters, "FIELD_NAME": 'a "long" name', **sinks}
        assert execute(tool, parameters, rows[-1][1], Log())[0]
    for clusters, context in rows:
        handleAlgorithmResults(tool, context, Log())
        styles = [
            [
                (c.value(), c.symbol().color().name(), c.label())
                for c in loaded.renderer().categories()
            ]
            for loaded in project.mapLayers().values()
        ]
        assert sorted(map(len, styles)) == [clusters, clusters + 1]  # and "Unclassified"
        assert styles[0][:clusters] == styles[1][:clusters]
        assert len({colour for _, colour, _ in styles[0][:clusters]}) == clusters
        for loaded in project.mapLayers().values():
            assert loaded.renderer().classAttribute() in loaded.fields().names()
        project.clear()


def test_every_feature_is_drawn_whether_it_has_a_class_or_not(monkeypatch):
    import processing

    monkeypatch.setattr("processing.gui.Postprocessing.iface", None)
    source = layer(NINE_POINTS, x=[*NINE_POINTS[:8, 0].tolist(), None])
    outputs = dict.fromkeys(("OUTPUT", "CENTROIDS", "TREE", "OUTLINES"), "TEMPORARY_OUTPUT")
    processing.runAndLoadResults("taxonomy:mst", {"INPUT": source, "FIELDS": "x", **outputs})
    colours, context = {}, QgsRenderContext()
    for loaded in QgsProject.instance().mapLayers().values():
        renderer = loaded.renderer().clone()
        renderer.startRender(context, loaded.fields())
        drawn = [renderer.symbolForFeature(feature, context) for feature in loaded.getFeatures()]
        colours[loaded.name()] = len({symbol.color().name() for symbol in drawn})
        renderer.stopRender(context)
    QgsProject.instance().clear()
    title = "Groups split by gaps – input"
    assert (colours[title], colours[f"{title}: Class centroids"], len(colours)) == (6, 5, 4)


def test_parameters_may_be_expressions_and_a_broken_one_is_an_error():
    source = layer(NINE_POINTS, v=[0, 0, 0, 0, 0, 0, 0, 0, 1])
    fields, count = map(QgsProperty.fromExpression, ("array('v')", "1 + 1"))
    assert run("kmeans", source, FIELDS=fields, CLUSTERS=count).classes == [1] * 8 + [2]
    with pytest.raises(QgsProcessingException, match="The expression for"):
        run("kmeans", source, CLUSTERS=QgsProperty.fromExpression("1 +"))


def test_a_flag_given_as_text_is_read_or_refused():
    source = layer(NINE_POINTS, "EPSG:4326")
    assert "metres" in run("kmeans", source, OUTPUT="memory:", PLANAR="False").text
    assert "layer units" in run("kmeans", source, OUTPUT="memory:", PLANAR="1").text
    with pytest.raises(QgsProcessingException, match=r"PLANAR.*true or false"):
        run("kmeans", source, OUTPUT="memory:", PLANAR="no")
