"""Awkward shapes of data at two sizes: how the time grows, and how long Cancel may have to wait.

A case calls `growth` once for each shape. `--only CASE` runs one case.
"""

import warnings
from functools import partial

import numpy as np
import shapely
from harness import blobs, case, growth, main, measure, row

from geotaxonomy import core

warnings.simplefilter("ignore", UserWarning)  # about the data, such as its separate pieces

TOWN_METRES = 500  # to a unit of `blobs`, so that a town is about 2 km across


def noise(size, fields=3):
    return np.random.default_rng(2).normal(size=(size, fields))


def two_roads(size):
    steps = np.arange(1.0, size // 2 + 1)[:, None]
    return np.vstack((steps * (1, 0), steps * (0.6, 0.8)))


def circle(size):
    angles = np.linspace(0, 2 * np.pi, size, endpoint=False)
    return np.column_stack((np.cos(angles), np.sin(angles))) * size


def survey_lines(size):
    along, line = np.divmod(np.arange(size), 4)
    return np.column_stack((along, line * 50)).astype(float)


@case
def regions_on_lines():
    for name, shape, size in (
        ("two roads that meet", two_roads, 4000),
        ("a circle", circle, 20_000),
        ("four survey lines", survey_lines, 4000),
    ):
        growth(f"regions, {name}", size, shape, core.regions)


@case
def regions_on_buffers():
    def buffers(size):
        places = blobs(size, 2, 20) * TOWN_METRES
        return places, shapely.buffer(shapely.points(places), 200)

    def run(layer):
        places, shapes = layer
        core.regions(noise(len(places)), places=places, shapes=shapes)

    growth("regions, overlapping 200 m buffers in towns", 3000, buffers, run)


@case
def zones_of_islands():
    import geopandas

    from geotaxonomy import frames

    def houses(size):
        x, y = blobs(size, 2, 20).T * 5000
        shapes = shapely.box(x, y, x + 10, y + 10)
        return geopandas.GeoDataFrame({"kind": np.arange(size) % 4}, geometry=shapes, crs=32633)

    growth("zones of houses", 2000, houses, lambda layer: frames.zones(layer, class_field="kind"))


def one_stack(size):
    points = blobs(size, 2, 20)
    points[size // 10 :] = points[0]
    return points


@case
def sites_for_a_stack():
    def run(points):
        core.sites(points, clusters=10, max_size=0.11 * len(points))

    growth("sites with capacities, nine in ten at one address", 5000, one_stack, run)


@case
def territories_of_a_stack():
    run = partial(core.territories, clusters=10)
    growth("territories, nine in ten at one address", 2000, one_stack, run)


@case
def regions_on_fields():
    def stacks(size):
        places = blobs(size // 100, 2, 20)
        return places[np.random.default_rng(3).integers(len(places), size=size)]

    growth(
        "regions on fields, about 100 rows at each location",
        20_000,
        stacks,
        lambda places: core.regions(noise(len(places)), places=places),
    )
    growth(
        "regions on fields, CLUSTERS=0",
        20_000,
        lambda size: blobs(size, 2, 20),
        lambda places: core.regions(noise(len(places)) + places[:, :1], places=places, clusters=0),
    )


def _with_many_classes(tool, clusters, size):
    run = getattr(core, tool)
    growth(
        f"{tool}, {clusters:,} classes",
        size,
        lambda size: blobs(size, 2, 20),
        lambda points: run(points, clusters=clusters),
    )


@case
def centres_with_many_classes():
    _with_many_classes("kmeans", 2000, 20_000)
    _with_many_classes("forel", 2000, 4000)


@case
def balanced_with_many_classes():
    _with_many_classes("balanced", 2000, 4000)


@case
def fuzzy_with_many_classes():
    _with_many_classes("fuzzy", 500, 5000)  # 2,000 classes of 200,000 rows would take minutes
    points = blobs(20_000, 2, 20)
    row("fuzzy, 2,000 classes, 20,000", measure(lambda: core.fuzzy(points, clusters=2000)))


def labelled(size, fields=8, classes=4):
    random = np.random.default_rng(4)
    labels = random.integers(classes, size=size)
    centres = random.normal(0, 2 / np.sqrt(fields), (classes, fields))
    return centres[labels] + noise(size, fields), labels


def learning(tool):
    def run(lesson):
        with warnings.catch_warnings(action="ignore"):  # that a sample is learnt from
            getattr(core, tool)(*lesson).predict(lesson[0])

    return run


@case
def collective_of_many_classes():
    growth("collective, 200 classes", 2000, partial(labelled, classes=200), learning("collective"))


@case
def collective_of_many_rows():
    """The other three recognisers are among its members."""
    growth("collective, all known", 10_000, labelled, learning("collective"))


@case
def collective_of_wide_rows():
    def wide_category(size):
        points, labels = labelled(size, 4)
        levels = (np.random.default_rng(5).integers(150, size=size) + 13 * labels) % 190
        return np.column_stack((points, np.eye(190)[levels])), labels

    run = learning("collective")
    growth("collective, 100 fields", 500, partial(labelled, fields=100), run)
    growth("collective, a category of 190 levels", 500, wide_category, run)


def beside_tree(name, size, make, run):
    """With many fields exact search is quadratic, and so the spanning tree is the yardstick."""
    with warnings.catch_warnings(action="ignore"):  # these data have no groups
        ours = growth(name, size, make, run)
        points = make(10 * size)
        tree = measure(lambda: core.mst(points, clusters=10), patience=0)
    row(f"{name}, {10 * size:,}", ours, "mst", tree)


@case
def nearest_on_many_fields():
    beside_tree(
        "nearest with CLUSTER_LIMIT, 30 fields",
        10_000,
        lambda size: noise(size, 30),
        lambda points: core.nearest(points, cluster_limit=10),
    )


@case
def twothreshold_on_many_fields():
    beside_tree("twothreshold, 30 fields", 20_000, lambda size: noise(size, 30), core.twothreshold)


@case
def ward_on_a_wide_category():
    def numbers_and_levels(size):
        levels = np.random.default_rng(3).integers(190, size=size)
        return np.hstack((noise(size, 4), np.eye(190)[levels]))

    beside_tree(
        "Ward, four numbers and a category of 190 levels",
        2000,
        numbers_and_levels,
        lambda points: core.hierarchical(points, linkage="ward", clusters=10),
    )


if __name__ == "__main__":
    main()
