"""Fuzzy c-means beside scikit-fuzzy, and the two threshold methods beside Ward."""

from functools import partial

import numpy as np
import skfuzzy
from harness import blobs, case, main, measure, row, uniform
from scipy.spatial.distance import cdist

from geotaxonomy import core

MILLION = 1_000_000


def fuzzy_objective(points, centres):
    return (1 / (1 / cdist(points, centres, "sqeuclidean")).sum(axis=1)).sum()


def fuzzy_beside_peer(name, points, clusters):
    ours = measure(lambda: core.fuzzy(points, clusters=clusters))
    # The tolerance and the cap of scikit-fuzzy's own examples.
    peer = measure(lambda: skfuzzy.cmeans(points.T, clusters, 2, 0.005, 1000, seed=0))
    ratio = ours.result.criterion / fuzzy_objective(points, peer.result[0])
    row(f"fuzzy, {name}", ours, "scikit-fuzzy", peer, f"objective {ratio:.6f} of its")


@case
def fuzzy_and_peer():
    fuzzy_beside_peer("100,000 x 2 blobs, 10 classes", blobs(100_000, 2, 10), 10)
    fuzzy_beside_peer("100,000 x 2 uniform, 10 classes", uniform(100_000, 2), 10)
    fuzzy_beside_peer("5,000 x 8 blobs, 25 classes", blobs(5000, 8, 25), 25)


@case
def fuzzy_million():
    points = blobs(MILLION, 2, 10)
    for clusters, fuzziness in ((10, 2), (10, 1.0001), (50, 2)):
        ours = measure(partial(core.fuzzy, points, clusters=clusters, fuzziness=fuzziness))
        row(f"fuzzy, 1M x 2, {clusters} classes, fuzziness {fuzziness}", ours)


def beside_ward(name, points, thresholds):
    ward = measure(lambda: core.hierarchical(points, clusters=20))
    for threshold in thresholds:
        for tool, keyword in (("nearest", "max_distance"), ("twothreshold", "join_distance")):
            ours = measure(partial(getattr(core, tool), points, **{keyword: threshold}), 0)
            notes = f"{ours.result.count:,} classes"
            row(f"{tool}, 1M x 2 {name}, distance {threshold}", ours, "Ward", ward, notes)


@case
def thresholds_uniform():
    beside_ward("uniform", uniform(MILLION, 2), (0.3, 0.03, 0.007))


@case
def thresholds_lattice():
    beside_ward("lattice", np.mgrid[:1000, :1000].reshape(2, -1).T * 1.0, (300, 10))


@case
def thresholds_duplicates():
    rows = np.random.default_rng(1).integers(50_000, size=MILLION)
    beside_ward("duplicates", uniform(50_000, 2)[rows], (0.3, 0.01))


@case
def thresholds_line():
    beside_ward("line", uniform(MILLION, 1) * [0.6, 0.8], (0.1, 0.0001))


@case
def thresholds_blobs():
    beside_ward("separated blobs", blobs(MILLION, 2, 20, spread=0.02), (0.5, 0.01))


@case
def small():
    for tool in ("nearest", "twothreshold", "fuzzy"):
        for name, points in (("2", uniform(1000, 2)), ("8", blobs(1000, 8, 5))):
            row(f"{tool}, 1,000 x {name}, defaults", measure(partial(getattr(core, tool), points)))


if __name__ == "__main__":
    main()
