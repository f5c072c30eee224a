"""What choosing the class count adds to a run, and how fast saved models are applied.

`bench_reuse.py quality` prints how often the count is right, and the no-groups check's errors.
"""

import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
from harness import blobs, case, main, measure, row

from geotaxonomy import core
from geotaxonomy.core.count.no_groups import has_groups
from geotaxonomy.core.methods import all_tools
from geotaxonomy.core.progress import Progress
from geotaxonomy.core.run.dispatch import run_tool
from geotaxonomy.core.space.space import Space
from geotaxonomy.core.spec.validation import checked
from geotaxonomy.core.table import Column, Table

MILLION = 1_000_000


class Columns:
    """A table in memory, so that reading and writing layers is no part of the time."""

    name, geometry, crs = "columns", None, None

    def __init__(self, points):
        self.columns = {f"x{at}": Column.of("real", x.copy()) for at, x in enumerate(points.T)}
        self.field_names, self.size = list(self.columns), len(points)

    def peek(self, table, rows, as_written=False):
        return {name: column.take(rows) for name, column in table.columns.items()}

    def read(self, fields, shapes, progress):
        return Table(self.size, {name: self.columns[name] for name in fields})


def run(tool_id, wanted=(), **given):
    tool = all_tools()[tool_id]
    return run_tool(tool, checked(tool, given), wanted, Progress())


def choosing(method, points):
    cluster = getattr(core, method)
    ours = measure(lambda: cluster(points, clusters=0))
    count = ours.result.count
    given = measure(lambda: cluster(points, clusters=count))
    name = f"{method} chooses its count, {len(points):,} x {points.shape[1]}"
    row(name, ours, "the count given", given, f"{count} classes of 12")


def applying(method, size, axes, **parameters):
    """The case's name, timing and notes, and for a peer the old points, classes and new points."""
    old, new = np.split(blobs(size + MILLION, axes, 20), [size])
    source = Columns(old)
    first = run(
        method, ["MODEL"], INPUT=source, FIELDS=source.field_names, SCALING="none", **parameters
    )
    text, fresh = first.outputs["MODEL"], Columns(new)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.json"
        path.write_text(text, encoding="utf-8")
        ours = measure(lambda: run("apply", INPUT=fresh, MODEL=str(path)))
    classes = first.added["CLASS_ID"].values
    name = f"apply {method} ({size:,} rows, {classes.max()} classes) to 1M x {axes}"
    return name, ours, f"model of {len(text) / 1e6:.2g} MB", (old, classes, new)


@case
def count_kmeans():
    choosing("kmeans", blobs(1000, 8, 12))
    choosing("kmeans", blobs(MILLION, 8, 12))


@case
def count_trees():
    for method in ("hierarchical", "krab"):
        choosing(method, blobs(200_000, 2, 12, spread=0.2))


@case
def no_groups():
    space = Space.of(np.random.default_rng(1).normal(size=(MILLION, 8)))
    row("no-groups check, 1M x 8", measure(lambda: has_groups(space, Progress())))


@case
def apply_centres():
    from sklearn.neighbors import NearestCentroid

    name, ours, notes, (old, classes, new) = applying("kmeans", 100_000, 8, CLUSTERS=20)
    peer = NearestCentroid().fit(old, classes)
    row(name, ours, "scikit-learn NearestCentroid", measure(lambda: peer.predict(new)), notes)


@case
def apply_spheres():
    name, ours, notes, _ = applying("forel", 100_000, 2, RADIUS=0.3, RESTARTS=1)
    row(name, ours, notes=notes)


@case
def apply_members():
    from sklearn.neighbors import KNeighborsClassifier

    name, ours, notes, (old, classes, new) = applying("mst", MILLION, 2, CLUSTERS=20)
    peer = KNeighborsClassifier(1, n_jobs=-1)
    theirs = measure(lambda: peer.fit(old, classes).predict(new))
    row(name, ours, "scikit-learn KNeighborsClassifier", theirs, notes)


def mixtures(number):
    """Gaussian groups of uneven size and spread, about 5 to 9 deviations apart."""
    generator = np.random.default_rng(2027)
    for _ in range(number):
        axes, count = generator.choice([2, 3, 5, 10]), int(generator.integers(2, 21))
        apart, centres = generator.uniform(5, 9), []
        box = apart * count ** (1 / axes) / 2
        while len(centres) < count:
            centre, box = generator.uniform(0, box, axes), box * 1.002
            if all(np.linalg.norm(centre - other) > apart for other in centres):
                centres.append(centre)
        labels = np.repeat(np.arange(count), generator.integers(20, 60, count))
        spreads = generator.uniform(0.7, 1.2, (count, axes))[labels]
        yield np.array(centres)[labels] + generator.normal(0, spreads), count


def quality():
    sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "helpers"))
    from samples import battery

    warnings.simplefilter("ignore", UserWarning)
    public = {name: (points, labels.max()) for name, (points, labels) in battery().items()}
    made = list(mixtures(40))
    for method in sys.argv[2:] or ("kmeans", "hierarchical", "krab"):

        def right(points, count, method=method):
            most = 30 if count < 30 else 60
            return getattr(core, method)(points, clusters=0, max_clusters=most).count == count

        found = [name for name, known in public.items() if right(*known)]
        print(f"{method}: {sum(right(*known) for known in made)} of {len(made)} mixtures;")
        print(f"  {len(found)} of {len(public)} public sets: {', '.join(found)}", flush=True)

    def warned(points):
        return has_groups(Space.of(np.unique(points, axis=0)), Progress()) is False

    print("No-groups warnings on public sets:", [n for n, (p, _) in public.items() if warned(p)])
    print(f"  on mixtures: {sum(warned(points) for points, _ in made)} of {len(made)}")
    generator = np.random.default_rng(2027)
    sizes = [(size, axes) for size in (30, 100, 300, 2000) for axes in (1, 2, 3, 8, 30)]
    for shape, repeats in (("normal", 5), ("uniform", 2), ("lognormal", 2)):
        draw = getattr(generator, shape)
        hits = [warned(draw(size=s) * generator.lognormal(size=s[1])) for s in sizes * repeats]
        print(f"  on {shape} clouds: {sum(hits)} of {len(hits)}", flush=True)


if __name__ == "__main__":
    quality() if sys.argv[1:2] == ["quality"] else main()
