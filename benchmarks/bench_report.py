"""Labels, the report and outlines on large results, and `evaluate` beside scikit-learn."""

from dataclasses import dataclass, replace
from unittest import mock

import numpy as np
import scipy
import shapely
from harness import blobs, case, main, measure, row, uniform

from geotaxonomy.core.methods import all_tools
from geotaxonomy.core.outputs.outlines import outline_table
from geotaxonomy.core.progress import Progress
from geotaxonomy.core.run import evaluate
from geotaxonomy.core.run.cluster import class_report
from geotaxonomy.core.run.dispatch import run_tool
from geotaxonomy.core.spec.validation import checked
from geotaxonomy.core.table import Column, Table

MILLION = 1_000_000


@dataclass
class Layer:
    """A source in memory, so that reading is no part of the times."""

    table: Table
    name: str = "benchmark"
    crs: None = None

    @property
    def field_names(self):
        return list(self.table.columns)

    @property
    def geometry(self):
        return self.table.geometry

    def peek(self, table, rows, as_written=False):
        return {name: column.take(rows) for name, column in table.columns.items()}

    def read(self, fields, shapes, progress):
        return self.table


def layer(shapes, values=None, **classes):
    columns = {name: Column.of("integer", labels) for name, labels in classes.items()}
    if values is not None:
        columns |= {f"field{n}": Column.of("real", v) for n, v in enumerate(values.T.copy())}
    return Layer(Table(len(shapes), columns, shapes, "point" if shapes.ndim == 2 else "polygon"))


def run(tool, source, wanted=(), **given):
    fields = [name for name in source.field_names if name.startswith("field")]
    values = checked(tool, {"INPUT": source, "FIELDS": fields, **given})
    return run_tool(tool, values, wanted, Progress())


def outcome_of(tool_id, source, **given):
    """What the outputs are built from."""
    tool = all_tools()[tool_id]
    if tool.group == "clustering":
        method = replace(tool.method(), outputs={"CENTROIDS": lambda outcome: outcome})
        return run(replace(tool, method=lambda: method), source, ["CENTROIDS"], **given).outputs[
            "CENTROIDS"
        ]
    with mock.patch.object(evaluate, "centroid_table", lambda outcome: outcome):
        return run(tool, source, ["CENTROIDS"], **given).outputs["CENTROIDS"]


def nearest_of(points, count):
    return scipy.spatial.KDTree(points[:count]).query(points, workers=-1)[1]


def explain(name, outcome, outlines=True):
    # A copy each time, since an outcome keeps what it has computed.
    row(f"Labels, {name}", measure(lambda: replace(outcome).descriptions, patience=1))
    report = measure(lambda: class_report(outcome), patience=1)
    row(f"Report, {name}", report, notes=f"{len(report.result.encode()) / 1e6:.2f} MB")
    if outlines:
        row(f"Outlines, {name}", measure(lambda: outline_table(outcome), patience=1))


@case
def eight_fields():
    source = layer(uniform(MILLION, 2), blobs(MILLION, 8, 20))
    explain("1M points, 8 fields, 20 classes", outcome_of("kmeans", source, CLUSTERS=20))


@case
def many_classes():
    points = uniform(MILLION, 2)
    source = layer(points, zone=nearest_of(points, 5000))
    explain("1M points, 5,000 classes", outcome_of("evaluate", source, CLASS_FIELD="zone"))


@case
def many_classes_of_fields():
    values = blobs(100_000, 30, 20)
    source = layer(uniform(100_000, 2), values, zone=nearest_of(values[:, :3], 5000))
    outcome = outcome_of("evaluate", source, CLASS_FIELD="zone")
    explain("100,000 points, 30 fields, 5,000 classes", outcome, outlines=False)


@case
def spanning_tree():
    outcome = outcome_of("mst", layer(blobs(MILLION, 2, 20, 0.3)), CLUSTERS=20)
    explain("1M points, with their tree", outcome, outlines=False)


@case
def polygons():
    x, y = np.divmod(np.arange(100_000), 250)
    cells, centres = shapely.box(x, y, x + 1, y + 1), np.column_stack((x, y)) + uniform(100_000, 2)
    zones = scipy.spatial.KDTree(centres[::5003]).query(centres)[1]
    for name, classes in (
        ("compact", zones),
        ("scattered", (uniform(100_000, 1)[:, 0] * 5).astype(int)),
    ):
        outcome = outcome_of("evaluate", layer(cells, zone=classes), CLASS_FIELD="zone")
        ours = measure(lambda outcome=outcome: outline_table(outcome), patience=1)
        peer = measure(lambda of=classes: [shapely.union_all(cells[of == k]) for k in set(of)], 1)
        row(f"Outlines, 100,000 polygons in {name} classes", ours, "shapely.union_all", peer)
    report = measure(lambda: class_report(outcome), patience=1)
    row("Report, 100,000 polygons", report, notes=f"{len(report.result.encode()) / 1e6:.2f} MB")


def evaluation(size, count, with_peer=True):
    from sklearn import metrics

    values = blobs(size, 8, 20, spread=3)
    classes, truth = nearest_of(values, count), nearest_of(values, 10)
    source = layer(uniform(size, 2), values, zone=classes, truth=truth)
    given = {"CLASS_FIELD": "zone", "REFERENCE_FIELD": "truth", "SCALING": "none"}
    ours = measure(lambda: run(all_tools()["evaluate"], source, **given).values)
    name = f"Evaluate, {size:,} rows, 8 fields, {count:,} classes"
    if not with_peer:
        row(name, ours)
        return
    peer = measure(
        lambda: {
            "SILHOUETTE": metrics.silhouette_score(values, classes),
            "PSEUDO_F": metrics.calinski_harabasz_score(values, classes),
            "ADJUSTED_RAND": metrics.adjusted_rand_score(classes, truth),
        }
    )
    gaps = [f"{key} {abs(ours.result[key] - value):.1g}" for key, value in peer.result.items()]
    row(name, ours, "scikit-learn", peer, "differences: " + ", ".join(gaps))


@case
def evaluate_exact():
    evaluation(10_000, 20)


@case
def evaluate_sampled():
    evaluation(40_000, 20)
    evaluation(40_000, 500)


@case
def evaluate_million():
    evaluation(MILLION, 20, with_peer=False)


if __name__ == "__main__":
    main()
