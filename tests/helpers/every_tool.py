"""Runs any tool on a layer of clear groups, whose field `truth` says which group a row is in."""

import tempfile
from pathlib import Path

import numpy as np
import pytest
from samples import same_partition
from support import column, run

from geotaxonomy.core.methods import all_tools

TOOLS = all_tools()


def names(tool):
    """The names of a tool's parameters, outputs and results. Apply has those of its model."""
    spec = TOOLS[tool]
    own = {item.name for item in (*spec.parameters, *spec.outputs, *spec.results)}
    return own | {p.name for p in TOOLS["kmeans"].parameters} if tool == "apply" else own


def tools_with(*wanted, clustering=False, tables=False):
    """Runs a test for each tool that has these names, and with `tables`, needs no geometry."""
    chosen = [
        tool
        for tool, spec in TOOLS.items()
        if names(tool) >= set(wanted)
        and (spec.group == "clustering" or not clustering)
        and not (tables and "BOUNDARY" in names(tool))
        and not (tables and spec.group == "clustering" and spec.method().needs_location)
    ]
    return pytest.mark.parametrize("tool", chosen)


def has_mean_centres(result):
    """Whether the run has CENTROIDS that stand at the means of their classes, as sites do not."""
    return "CENTROIDS" in result.results and "BOUND" not in result.results


def settings(tool, count, reach):
    """What makes a tool find `count` groups that are less than `reach` wide and more apart."""
    has = {parameter.name for parameter in TOOLS[tool].parameters}
    if "MAX_SIZE" in has:
        return {"CLUSTERS": count, "MAX_SIZE": 10**6}  # a limit that does not bind
    if "MIN_NEIGHBOURS" in has:
        return {"MAX_DISTANCE": reach, "MIN_NEIGHBOURS": 0.001}  # nothing is noise
    choices = {
        "CLUSTERS": count,
        "JOIN_DISTANCE": reach,
        "MAX_DISTANCE": reach,
        "TARGET_FIELD": "truth",
        "CLASS_FIELD": "truth",
    }
    name = next(name for name in choices if name in has)
    return {name: choices[name]} | ({"RESTARTS": 3} if "RESTARTS" in has else {})


def classify(tool, source, count, reach, **parameters):
    """Runs a tool. Apply gets a k-means model of the same layer."""
    if tool != "apply":
        return run(tool, source, **settings(tool, count, reach) | parameters)
    own = {name: parameters.pop(name) for name in ("OUTPUT", "context") if name in parameters}
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "model.json"
        classify("kmeans", source, count, reach, MODEL=model, **parameters)
        return run(tool, source, MODEL=model, **own)


def class_field(result):
    return result.results.get("CLASS_FIELD") or "PREDICTED"


def classes(result):
    return column(result["OUTPUT"], class_field(result))


def assert_finds(result, truth):
    """The rows are grouped as `truth` says, and unclassified where it says None."""
    if "OUTPUT" in result.results:
        found = classes(result)
        assert [label is None for label in found] == [label is None for label in truth]
        assert same_partition(found, truth), found
    if "CENTROIDS" in result.results:
        sizes = [list(truth).count(label) for label in set(truth) - {None}]
        assert sorted(column(result["CENTROIDS"], "SIZE")) == sorted(sizes)


def around(centres, spread, size=12):
    """Points on a small spiral around each centre, and each point's group."""
    turns = np.arange(size)
    offsets = np.column_stack((np.cos(2.4 * turns), np.sin(2.4 * turns)))
    offsets *= spread * np.sqrt((turns[:, None] + 1) / size)
    offsets -= offsets.mean(axis=0)
    points = (np.asarray(centres, dtype=float)[:, None] + offsets).reshape(-1, 2)
    return points, np.repeat(np.arange(len(centres)), size).tolist()


def square(x, y, side=1):
    corners = [(x, y), (x + side, y), (x + side, y + side), (x, y + side), (x, y)]
    return "Polygon((" + ",".join(f"{x} {y}" for x, y in corners) + "))"
