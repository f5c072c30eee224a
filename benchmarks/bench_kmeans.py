"""K-means beside scikit-learn, and one FOREL pass beside the plain numpy loop."""

import sys

import numpy as np
from harness import blobs, case, checkout, main, measure, row, uniform
from sklearn.cluster import KMeans

from geotaxonomy import core


def against_scikit_learn(name, points, clusters):
    ours = measure(lambda: core.kmeans(points, clusters=clusters))
    peer = measure(lambda: KMeans(clusters, n_init=10, random_state=0).fit(points))
    error = f"error {ours.result.criterion / peer.result.inertia_ - 1:+.2%}"
    row(f"k-means, {name}, {clusters} classes", ours, "`KMeans(n_init=10)`", peer, error)


@case
def kmeans_blobs():
    against_scikit_learn("blobs, 1M x 2", blobs(10**6, 2, 20, seed=7), 20)
    against_scikit_learn("blobs, 200,000 x 8", blobs(200_000, 8, 100, seed=7), 100)
    against_scikit_learn("overlapping blobs, 200,000 x 8", blobs(200_000, 8, 100, 3, seed=7), 100)
    against_scikit_learn("blobs, 1,000 x 2", blobs(1000, 2, 5, seed=7), 5)


@case
def kmeans_without_groups():
    against_scikit_learn("uniform, 1M x 2", uniform(10**6, 2, seed=7), 20)
    against_scikit_learn("uniform, 200,000 x 8", uniform(200_000, 8, seed=7), 100)


@case
def kmeans_error_without_groups():
    for seed, (size, axes, clusters) in enumerate(
        ((8000, 20, 10), (20_000, 4, 30), (30_000, 6, 60), (60_000, 2, 50), (100_000, 3, 12))
    ):
        against_scikit_learn(f"uniform, {size:,} x {axes}", uniform(size, axes, seed), clusters)


@case
def chosen_count():
    points = blobs(1000, 2, 5, seed=7)
    for tool in ("kmeans", "fuzzy", "forel", "hierarchical", "krab", "mst"):
        ours = measure(lambda tool=tool: getattr(core, tool)(points, clusters=0))
        row(f"{tool}, CLUSTERS=0, 1,000 x 2", ours, notes=f"{ours.result.count} classes")


@case
def forel_pass():
    sys.path.insert(0, str(checkout.ROOT / "tests" / "reference"))
    from plain_forel import plain_forel

    for name, points, radius in (
        ("uniform", uniform(100_000, 2, seed=7), 0.0132),
        ("blobs", blobs(100_000, 2, 20, seed=7), 0.24),
    ):
        starts = np.random.default_rng(0).permutation(len(points))
        ours = measure(lambda p=points, r=radius: core.forel(p, radius=r, restarts=1))
        peer = measure(lambda p=points, r=radius, s=starts: plain_forel(p, r, s))
        counts = f"{ours.result.count} and {peer.result.max() + 1} classes"
        row(f"FOREL pass, {name}, 100,000 x 2", ours, "plain numpy loop", peer, counts)


if __name__ == "__main__":
    main()
