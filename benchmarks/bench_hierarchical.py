"""Hierarchical clustering beside fastcluster, and its hard layouts beside the ordinary one."""

import fastcluster
import numpy as np
from harness import blobs, case, main, measure, row, uniform

from geotaxonomy import core
from geotaxonomy.core.geo.ellipsoid import WGS84, Ellipsoid


def ours(points, linkage="ward", weights=None):
    given = {"clusters": 20, "linkage": linkage, "weights": weights}
    return measure(lambda: core.hierarchical(points, **given).merges[:, 2])


def beside_peer(name, points, linkage="ward"):
    peer = fastcluster.linkage_vector if linkage == "ward" else fastcluster.linkage
    found, theirs = ours(points, linkage), measure(lambda: peer(points, linkage)[:, 2])
    notes = f"same heights: {np.allclose(found.result, theirs.result, rtol=1e-8, atol=0)}"
    row(f"{linkage.title()}, {name}", found, f"fastcluster.{peer.__name__}", theirs, notes)


def hard_layouts(size):
    side, steps, plain = int(size**0.5), np.arange(size)[:, None], uniform(size, 2)
    lattice = np.indices((side, side)).reshape(2, -1).T / side
    return {
        "lattice": lattice,
        "lattice in degrees": Ellipsoid(*WGS84).points(lattice * 20 + (0, 30)),
        "each point about 10 times": plain[
            np.random.default_rng(1).integers(size // 10, size=size)
        ],
        "on a line": plain[:, :1] * (1, 2),
        "evenly along a line": steps * (1.0, 2.0),
        "chain of growing gaps": steps**2 * (1.0, 2.0),
        "20 well-separated blobs": blobs(size, 2, 20, spread=0.001),
    }


def beside_ordinary(size, linkage, layouts):
    ordinary = ours(uniform(size, 2), linkage)
    for name, points in layouts.items():
        row(f"{linkage.title()}, {size:,}, {name}", ours(points, linkage), "uniform", ordinary)
    return ordinary


@case
def ward_2d():
    row("Ward, 1,000 x 2", ours(uniform(1000, 2)))
    beside_peer("100,000 x 2", blobs(100_000, 2, 20))


@case
def ward_8d():
    beside_peer("20,000 x 8, uniform", uniform(20_000, 8))
    beside_peer("20,000 x 8, blobs", blobs(20_000, 8, 20))


@case
def ward_million():
    row("Ward, 1M x 2", ours(uniform(1_000_000, 2)))


@case
def single_million():
    row("Single, 1M x 2", ours(uniform(1_000_000, 2), "single"))


@case
def ward_hard_cases():
    size, side = 100_000, 316
    east, north = np.indices((side, side)).reshape(2, -1) * 0.3 / side
    mercator = np.degrees(np.column_stack((east, np.arctan(np.sinh(north + 0.5)))))
    layouts = hard_layouts(size) | {"lattice in Web Mercator": Ellipsoid(*WGS84).points(mercator)}
    ordinary = beside_ordinary(size, "ward", layouts)
    weighted = ours(uniform(size, 2), weights=np.random.default_rng(1).lognormal(7, 2, size))
    row(f"Ward, {size:,}, log-normal weights", weighted, "uniform", ordinary)


@case
def complete_and_average():
    for linkage in ("complete", "average"):
        for dimensions in (2, 8):
            beside_peer(f"20,000 x {dimensions}", blobs(20_000, dimensions, 20), linkage)


@case
def average_hard_cases():
    beside_ordinary(5000, "average", hard_layouts(5000))


@case
def other_linkages():
    for linkage in ("weighted", "centroid", "median", "flexible"):
        row(f"{linkage.title()}, 20,000 x 2", ours(blobs(20_000, 2, 20), linkage))


if __name__ == "__main__":
    main()
