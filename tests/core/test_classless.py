"""Rows that a method leaves without a class, through the whole pipeline."""

from dataclasses import replace

import numpy as np
import pytest

from geotaxonomy.core.methods import all_tools
from geotaxonomy.core.outputs.model.class_rules import NEAREST_MEMBER
from geotaxonomy.core.progress import Progress
from geotaxonomy.core.run.cluster import cluster_layer
from geotaxonomy.core.run.clusterer import Clusterer
from geotaxonomy.core.space.partition import NO_CLASS, NOISE, Classless, Partition
from geotaxonomy.core.spec.common import NUM_NOISE
from geotaxonomy.core.spec.validation import checked
from geotaxonomy.core.table import Column, Table

X = [0, 1, 50, 100, 101, 102, np.nan]
COLUMNS = {"x": Column.of("real", X), "side": Column.of("text", list("aabcccc"))}


class Points:
    name = "points"
    field_names = tuple(COLUMNS)
    geometry = "point"
    crs = None

    def read(self, fields, shapes, progress):
        return Table(len(X), COLUMNS, np.column_stack((X, X)), "point")

    def peek(self, table, rows, as_written=False):
        return {name: column.take(rows) for name, column in COLUMNS.items()}


def run_leaving_out(left_out, classless, **given):
    def cluster(task):
        x = task.space.points[:, 0]
        labels = np.full(len(x), NO_CLASS)
        kept = np.zeros(len(x), dtype=bool) if left_out == "all" else ~np.isin(x, left_out)
        labels[kept] = np.unique(x[kept] > 60, return_inverse=True)[1]
        return Partition(labels, columns={"X": x}, classless=classless)

    tool = all_tools()["kmeans"]
    tool = replace(tool, results=(*tool.results, NUM_NOISE))
    values = checked(tool, {"INPUT": Points(), **given})
    wanted = ["OUTPUT", "CENTROIDS", "OUTLINES", "REPORT"]
    return cluster_layer(tool, Clusterer(cluster, NEAREST_MEMBER), values, wanted, Progress())


@pytest.mark.parametrize("group", [None, "side"])
def test_noise_has_its_own_field_and_count(group):
    result = run_leaving_out([50], NOISE, GROUP_FIELD=group)
    assert result.added["CLASS_ID"].tolist() == [2, 2, None, 1, 1, 1, None]
    assert result.added["NOISE"].tolist() == [False, False, True, False, False, False, None]
    assert result.added["X"].tolist() == [0, 1, None, 100, 101, 102, None]
    assert (result.values["NUM_NOISE"], result.values["UNCLASSIFIED"]) == (1, 1)
    assert result.outputs["CENTROIDS"].columns["SIZE"].tolist() == [3, 2]


def test_other_rows_without_a_class_are_unclassified():
    result = run_leaving_out([50], Classless("Not served"))
    assert "NOISE" not in result.added
    assert result.values["UNCLASSIFIED"] == 2
    assert "not served" in result.outputs["REPORT"]


@pytest.mark.parametrize("given", [{}, {"GROUP_FIELD": "side"}, {"FIELDS": ["x", "side"]}])
def test_every_row_may_be_left_out(given):
    result = run_leaving_out("all", NOISE, **given)
    assert result.added["CLASS_ID"].tolist() == [None] * len(X)
    assert (result.values["NUM_CLUSTERS"], result.values["NUM_NOISE"]) == (0, 6)
    assert result.outputs["CENTROIDS"].size == result.outputs["OUTLINES"].size == 0
    assert "no classes" in result.outputs["REPORT"]
