"""HDBSCAN beside the `hdbscan` package and scikit-learn's, and DBSCAN beside QGIS's own."""

import sys
import warnings

import layers
import numpy as np
from bench_layers import timed
from harness import blobs, case, checkout, main, measure, row, uniform

from geotaxonomy import core
from geotaxonomy.core.outputs.criteria import adjusted_rand

MILLION = 10**6


def summary(found):
    return f"{found.count} classes, {np.mean(found.labels < 0):.0%} noise"


@case
def hdbscan_on_a_million():
    import hdbscan

    points = blobs(MILLION, 2, 30)
    ours = measure(lambda: core.density(points, min_size=1000, min_neighbours=10))
    # That package does not count the point itself.
    peer = measure(lambda: hdbscan.HDBSCAN(1000, min_samples=9, core_dist_n_jobs=-1).fit(points))
    agreement = adjusted_rand(ours.result.labels + 1, peer.result.labels_ + 1)
    row("HDBSCAN, 1M x 2", ours, "hdbscan", peer, f"adjusted Rand index {agreement:.3f}")
    chosen = measure(lambda: core.density(points))
    row("HDBSCAN with nothing set, 1M x 2", chosen, notes=summary(chosen.result))


@case
def dbscan_to_geopackage():
    source = layers.points(MILLION)
    ours = timed("taxonomy:density", source, MAX_DISTANCE=150, MIN_SIZE=5)
    peer = timed("native:dbscanclustering", source, EPS=150, MIN_SIZE=5)
    counts = f"{ours.result['NUM_CLUSTERS']} classes; QGIS has {peer.result['NUM_CLUSTERS']}"
    row("DBSCAN, 1M, GeoPackage to GeoPackage", ours, "`native:dbscanclustering`", peer, counts)


@case
def crowded_dbscan():
    points = uniform(500_000, 2)
    radius = np.sqrt(10_000 / len(points) / np.pi)
    for size in (5, 1000):
        ours = measure(lambda size=size: core.density(points, max_distance=radius, min_size=size))
        name = f"DBSCAN, 500,000 with 10,000 neighbours each, MIN_SIZE {size}"
        row(name, ours, notes=summary(ours.result))


@case
def dbscan_in_time():
    points = blobs(MILLION, 2, 30)
    timing = {"times": 365 * uniform(MILLION, 1, seed=2)[:, 0], "time_window": 14}
    ours = measure(lambda: core.density(points, max_distance=0.05, min_size=5, **timing))
    row("DBSCAN with a time window, 1M x 2", ours, notes=summary(ours.result))


@case
def quality_with_nothing_set():
    """Scored on the points that have a class in the reference. Noise counts as one more class."""
    from sklearn.cluster import HDBSCAN

    sys.path.insert(0, str(checkout.ROOT / "tests" / "helpers"))
    from samples import REFERENCE_DATA, battery

    if not (REFERENCE_DATA / "battery").exists():
        return
    warnings.simplefilter("ignore")
    sets = battery().values()

    def mean_index(labels_of):
        pairs = [(labels_of(points)[truth > 0] + 1, truth[truth > 0]) for points, truth in sets]
        return np.mean([adjusted_rand(*pair) for pair in pairs])

    ours = measure(lambda: mean_index(lambda points: core.density(points).labels))
    peer = measure(lambda: mean_index(lambda points: HDBSCAN().fit(points).labels_))
    indices = f"mean adjusted Rand index {ours.result:.3f} against {peer.result:.3f}"
    row(f"HDBSCAN with nothing set, {len(sets)} public sets", ours, "scikit-learn", peer, indices)


if __name__ == "__main__":
    main()
