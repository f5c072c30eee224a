"""Distances along roads, beside QGIS's graph builder and Dijkstra."""

import math

import geopandas
import numpy as np
import shapely
from harness import DATA, case, main, measure, row

from geotaxonomy import frames

ROADS = DATA / "jobs/roads.gpkg"
SETBACK = 1.5e-4  # degrees from the street: about 15 m


def houses(roads, size, setback=SETBACK, seed=0):
    generator = np.random.default_rng(seed)
    streets = roads.geometry.to_numpy()[generator.integers(len(roads), size=size)]
    on_street = shapely.line_interpolate_point(streets, generator.random(size), normalized=True)
    xy = shapely.get_coordinates(on_street) + generator.normal(0, setback, (size, 2))
    return geopandas.GeoDataFrame(geometry=shapely.points(xy), crs=roads.crs)


def grid(segments):
    """About so many streets of 100 m, each a line of its own, with one in ten missing."""
    side = math.isqrt(int(segments / 1.8)) + 1
    generator = np.random.default_rng(0)
    corners = np.stack(np.meshgrid(*[np.arange(side) * 100.0] * 2), axis=-1)
    corners += generator.uniform(-20, 20, corners.shape) + (460_000, 4_000_000)
    across = np.stack((corners[:, :-1], corners[:, 1:]), axis=2).reshape(-1, 2, 2)
    up = np.stack((corners[:-1], corners[1:]), axis=2).reshape(-1, 2, 2)
    ends = np.vstack((across, up))
    lines = shapely.linestrings(ends[generator.random(len(ends)) < 0.9])
    return geopandas.GeoDataFrame(geometry=lines, crs="EPSG:32615")


def nearest_in_qgis(sites, features):
    from qgis import analysis
    from qgis.core import QgsPointXY, QgsVectorLayer

    roads = QgsVectorLayer(str(ROADS))
    both = analysis.QgsVectorLayerDirector.Direction.DirectionBoth
    director = analysis.QgsVectorLayerDirector(roads, -1, "", "", "", both)
    director.addStrategy(analysis.QgsNetworkDistanceStrategy())
    builder = analysis.QgsGraphBuilder(roads.crs(), True, 0, "WGS84")
    xy = shapely.get_coordinates([*sites.geometry, *features.geometry])
    tied = director.makeGraph(builder, [QgsPointXY(*point) for point in xy])
    graph = builder.graph()
    # A dictionary, as `findVertex` reads the whole graph for each point.
    vertices = {tuple(graph.vertex(at).point()): at for at in range(graph.vertexCount())}
    nodes = np.array([vertices[tuple(point)] for point in tied])
    costs = [
        np.array(analysis.QgsGraphAnalyzer.dijkstra(graph, node, 0)[1])[nodes[len(sites) :]]
        for node in nodes[: len(sites)].tolist()
    ]
    return np.argmin(costs, axis=0)


@case
def given_sites():
    from qgis.core import QgsApplication

    application = QgsApplication([], False)
    application.initQgis()
    roads = geopandas.read_file(ROADS)
    features = houses(roads, 20_000)
    sites = houses(roads, 50, seed=1)
    ours = measure(
        lambda: frames.sites(features, existing=sites, network=geopandas.read_file(ROADS))
    )
    peer = measure(lambda: nearest_in_qgis(sites, features))
    row("20,000 features to 50 given sites", ours, "QGIS: graph builder and Dijkstra", peer)


@case
def chosen_sites():
    roads = geopandas.read_file(ROADS)
    features = houses(roads, 5000)
    ours = measure(lambda: frames.sites(features, clusters=20, network=roads))
    row("20 sites for 5,000 features", ours, notes=f"total {ours.result.criterion:,.0f} m")


@case
def many_features():
    roads = geopandas.read_file(ROADS)
    features = houses(roads, 200_000)
    for name, work in {
        "mst, 20 classes": lambda: frames.mst(features, clusters=20, network=roads),
        "mst, 50 m": lambda: frames.mst(features, max_distance=50, network=roads),
        "density, 50 m": lambda: frames.density(features, max_distance=50, network=roads),
        "density, no distance": lambda: frames.density(features, network=roads),
    }.items():
        ours = measure(work)
        row(f"{name}, 200,000 features", ours, notes=f"{ours.result.num_clusters} classes")


@case
def large_networks():
    for segments in (62_500, 250_000, 1_000_000):
        roads = grid(segments)
        features = houses(roads, segments // 10, setback=15)
        ours = measure(lambda f=features, r=roads: frames.mst(f, max_distance=300, network=r))
        notes = f"{1e9 * ours.seconds / (segments * math.log2(segments)):.0f} ns per n log n"
        row(f"mst, {len(roads):,} segments and {len(features):,} features", ours, notes=notes)


if __name__ == "__main__":
    main()
