"""Whole runs through `processing.run`, from a GeoPackage, beside QGIS's own k-means."""

import sys
import tempfile
import time

import layers
import numpy as np
from harness import case, checkout, main, measure, row

NATIVE = "`native:kmeansclustering`"


def timed(algorithm, source, temporary=False, patience=5, **parameters):
    """Ours write OUTPUT and CENTROIDS. Each run has a new folder."""
    checkout.start_qgis()
    import processing

    names = ["OUTPUT"] if algorithm.startswith("native") else ["OUTPUT", "CENTROIDS"]
    with tempfile.TemporaryDirectory(dir=layers.FOLDER) as root:

        def work():
            folder = tempfile.mkdtemp(dir=root)
            outputs = {n: "TEMPORARY_OUTPUT" if temporary else f"{folder}/{n}.gpkg" for n in names}
            return processing.run(algorithm, {"INPUT": source, **outputs, **parameters})

        timing = measure(work, patience)
        if parameters.get("CLUSTERS") and not temporary and "FIELDS" not in parameters:
            timing.error = squared_error(timing.result)
    timing.result.pop("OUTPUT", None)
    return timing


def squared_error(results):
    """From the written file, in the same way for both tools."""
    from osgeo import ogr

    package = ogr.Open(results["OUTPUT"])
    field = results.get("CLASS_FIELD", "CLUSTER_ID")
    table = package.GetLayer(0).GetName()
    squares = " + ".join(
        f"SUM(({v}) * ({v})) - SUM({v}) * SUM({v}) / COUNT(*)" for v in ("x - 5e5", "y - 5e6")
    )
    points = f'SELECT ST_MinX(geom) x, ST_MinY(geom) y, {field} class FROM "{table}"'
    with package.ExecuteSQL(f"SELECT {squares} FROM ({points}) GROUP BY class") as sums:
        return sum(feature[0] for feature in sums)


def native(source, clusters=20, **options):
    return timed("native:kmeansclustering", source, CLUSTERS=clusters, **options)


def beside_native(clusters, remark=""):
    source = layers.points(10**6)
    ours, peer = timed("taxonomy:kmeans", source, CLUSTERS=clusters), native(source, clusters)
    error = f"error {ours.error / peer.error - 1:+.1%}"
    row(f"k-means, 1M, {clusters} classes{remark}", ours, NATIVE, peer, error)


@case
def kmeans_20_classes():
    beside_native(20)


@case
def kmeans_200_classes():
    beside_native(200)


@case
def kmeans_without_pyarrow():
    sys.modules["pyarrow"] = None  # which makes importing it fail
    beside_native(20, ", without pyarrow")


@case
def kmeans_against_one_class():
    """With one class QGIS's tool only reads and writes: its time on the easiest possible data."""
    source = layers.points(10**6)
    for name, temporary in (("to a GeoPackage", False), ("to temporary layers", True)):
        ours = timed("taxonomy:kmeans", source, temporary, patience=10, CLUSTERS=20)
        peer = native(source, 1, temporary=temporary, patience=10)
        row(f"k-means, 1M, 20 classes, {name}", ours, f"{NATIVE}, 1 class", peer)


@case
def kmeans_to_temporary_layer():
    source = layers.points(10**6)
    ours = timed("taxonomy:kmeans", source, temporary=True, CLUSTERS=20)
    row("k-means, 1M, 20 classes, temporary layers", ours, NATIVE, native(source, temporary=True))


@case
def kmeans_to_memory_layer():
    """The inputs whose temporary layer cannot stay in a file."""
    checkout.start_qgis()
    from qgis.core import QgsFeatureRequest, QgsVectorLayer

    size = 200_000
    text = f"{layers.converted(size, 'csv').as_uri()}?xField=X&yField=Y&crs={layers.CRS}"
    for name, source in (
        ("a memory layer", QgsVectorLayer(layers.points(size)).materialize(QgsFeatureRequest())),
        ("a shapefile", str(layers.converted(size, "shp"))),
        ("a CSV file", QgsVectorLayer(text, "points", "delimitedtext")),
    ):
        ours = timed("taxonomy:kmeans", source, temporary=True, CLUSTERS=20)
        peer = native(source, temporary=True)
        row(f"k-means, 200,000, 20 classes, {name} to temporary layers", ours, NATIVE, peer)


@case
def other_methods():
    source = layers.points(10**6)
    peer = native(source)
    for name, tool, parameters in (
        ("FOREL, 1M, radius 5 km", "forel", {"RADIUS": 5000}),
        ("FOREL, 1M, radius 1 km", "forel", {"RADIUS": 1000}),
        ("KRAB, 1M", "krab", {}),
        ("Spanning tree, 1M", "mst", {}),
        ("Ward, 1M", "hierarchical", {}),
    ):
        ours = timed(f"taxonomy:{tool}", source, **parameters)
        row(name, ours, f"{NATIVE}, 20 classes", peer, f"{ours.result['NUM_CLUSTERS']} classes")


@case
def other_inputs():
    twenty = [f"f{axis}" for axis in range(20)]
    for name, source, parameters in (
        ("towns of the world, in degrees", layers.world_towns(), {}),
        ("100,000 polygons", layers.polygons(100_000), {}),
        ("1M points on 5,000 sites", layers.duplicates(10**6), {}),
        ("200,000 rows of 20 fields", layers.many_fields(200_000), {"FIELDS": twenty}),
        ("1M rows of 3 text fields", layers.text_numbers(10**6), {"FIELDS": ["a", "b", "c"]}),
        ("100,000 points in 1,000 groups", layers.points(100_000), {"GROUP_FIELD": "zone"}),
        ("100,000 points, 5,000 classes", layers.points(100_000), {"CLUSTERS": 5000}),
        ("1M points, with the report", layers.points(10**6), {"REPORT": "TEMPORARY_OUTPUT"}),
    ):
        ours = timed("taxonomy:kmeans", source, patience=3, **{"CLUSTERS": 20, **parameters})
        if parameters:  # which QGIS's tool cannot do, or not within minutes
            row(f"k-means, {name}", ours)
        else:
            row(f"k-means, {name}", ours, NATIVE, native(source, patience=3))


@case
def ten_million():
    source = layers.points(10**7)
    for tool, parameters in (("kmeans", {}), ("forel", {"RADIUS": 5000})):
        ours = timed(f"taxonomy:{tool}", source, **parameters)
        row(f"`{tool}`, 10M", ours, notes=f"{ours.result['NUM_CLUSTERS']} classes")


@case
def start_up():
    from qgis.core import QgsApplication

    application = QgsApplication([], False)
    application.initQgis()
    import geotaxonomy

    started = time.perf_counter()
    plugin = geotaxonomy.classFactory(None)
    plugin.initProcessing()
    seconds = np.round(time.perf_counter() - started, 3)
    print(f"| Loading the plugin | {seconds} | | | | | |", flush=True)
    plugin.unload()


if __name__ == "__main__":
    main()
