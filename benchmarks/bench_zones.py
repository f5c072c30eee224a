"""Zones from points and polygons, beside shapely's Voronoi cells dissolved by class."""

from functools import partial

import geopandas
import numpy as np
import shapely
from harness import DATA, case, main, measure, row

from geotaxonomy import frames
from geotaxonomy.core.geo.pairs import pieces_of

CRS = "EPSG:32615"
CORNER = (500_000, 4_000_000)
PEER = "shapely: Voronoi and dissolve"


def field(size, noise, side=3000):
    """Points in a square of `side` metres, in four classes of a smooth surface plus noise."""
    generator = np.random.default_rng(0)
    xy = generator.uniform(0, side, (size, 2))
    return geopandas.GeoDataFrame(classes(xy, noise), geometry=shapely.points(xy + CORNER), crs=CRS)


def classes(xy, noise):
    x, y = xy.T / 200
    value = (
        np.sin(x + np.cos(y)) + np.cos(1.3 * y) + np.random.default_rng(1).normal(0, noise, len(x))
    )
    return {"value": value, "kind": np.digitize(value, [-1, 0, 1])}


def cells_of(points):
    whole = shapely.multipoints(points.geometry.values)
    return shapely.get_parts(shapely.voronoi_polygons(whole, ordered=True))


def dissolved(shapes, kinds):
    return [shapely.coverage_union_all(shapes[kinds == kind]) for kind in np.unique(kinds)]


def time_zones(name, layer, hectares, peer_name="", peer=None):
    ours = measure(
        lambda: frames.zones(layer, class_field="kind", fields=["value"], min_area=hectares)
    )
    row(name, ours, peer_name, peer and measure(peer), f"{ours.result.num_zones} zones")


@case
def points_100k():
    layer = field(100_000, 0.4)
    kinds = layer.kind.to_numpy()
    time_zones(
        "100,000 points, 0.5 ha", layer, 0.5, PEER, lambda: dissolved(cells_of(layer), kinds)
    )


@case
def points_1m_half_hectare():
    time_zones("1M points in degrees, 0.5 ha", field(10**6, 0.4).to_crs("EPSG:4326"), 0.5)


@case
def points_1m_no_minimum():
    time_zones("1M points in clean classes, no minimum", field(10**6, 0), 0)


@case
def points_1m_small_minimum():
    time_zones("1M points, 0.02 ha (22 points)", field(10**6, 0.4), 0.02)


@case
def polygons_100k():
    xy = np.indices((316, 316)).reshape(2, -1).T * 10.0
    shapes = shapely.box(*(xy + CORNER).T, *(xy + CORNER + 10).T)
    layer = geopandas.GeoDataFrame(classes(xy, 0.4), geometry=shapes, crs=CRS)
    time_zones("100,000 polygons, 0.5 ha", layer, 0.5)


def by_longest_border(cells, labels, least):
    """What Eliminate does: the smallest patch joins the neighbour with the longest border."""
    first, second = shapely.STRtree(cells).query(cells, "intersects")
    lengths = shapely.length(shapely.intersection(cells[first], cells[second]))
    labels = labels.copy()
    while True:
        patches = pieces_of(
            np.column_stack((first, second))[labels[first] == labels[second]], len(cells)
        )
        areas = np.bincount(patches, shapely.area(cells))
        smallest = patches == areas.argmin()
        if areas.min() >= least:
            return labels
        borders = np.bincount(patches[second], lengths * (smallest[first] & ~smallest[second]))
        labels[smallest] = labels[patches == borders.argmax()][0]


@case
def corn():
    points = geopandas.read_file(DATA / "jobs/corn.gpkg").to_crs(CRS)
    every = ["yield_bu", "moist", "elev"]
    for fields, count in ((every, 4), (every[::2], 4), (every[:1], 4), (every[:1], 3)):
        found = frames.kmeans(points, fields=fields, clusters=count).output
        ours = measure(
            partial(frames.zones, found, class_field="CLASS_ID", fields=fields, min_area=0.5)
        )
        cells = shapely.intersection(cells_of(points), ours.result.zones.union_all())
        found["plain"] = by_longest_border(cells, found.CLASS_ID.to_numpy(int), 5000)
        plain = frames.evaluate(found, class_field="plain", fields=fields, report=False).explained
        notes = (
            f"{ours.result.num_zones} zones explain {ours.result.explained:.3f}; "
            f"by the longest border {plain:.3f}"
        )
        row(f"Corn on {', '.join(fields)}, {count} classes, 0.5 ha", ours, notes=notes)


if __name__ == "__main__":
    main()
