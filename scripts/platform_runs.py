"""Runs every method on inputs that bring out differences between machines.

    python scripts/platform_runs.py FILE.npz [small]

saves the classes, which tests/core/test_platforms.py compares with those that it gets elsewhere.
"""

import sys
import warnings
from functools import partial
from pathlib import Path

import checkout
import geopandas
import numpy as np

LARGE = 300_000  # rows; a product of two row numbers then needs more than 32 bits
SMALL = 1500
SIDE = 1000  # of the square that holds each input

CLUSTERERS = {
    "balanced": {"clusters": 7},
    "density": {},
    "forel": {"radius": SIDE / 5},
    "fuzzy": {"clusters": 5},
    "hierarchical": {"clusters": 5},
    "kmeans": {"clusters": 5},
    "krab": {"clusters": 5},
    "mst": {"clusters": 5},
    "nearest": {"max_distance": SIDE / 10},
    "regions": {"clusters": 5},
    "sites": {"clusters": 5},
    "territories": {"clusters": 5},
    "twothreshold": {"join_distance": SIDE / 5},
}
QUICK_RECOGNISERS = ("gmdh", "simplification")
SLOW_RECOGNISERS = ("collective", "potential")  # a minute each on a large input


def clumps(rows):
    generator = np.random.default_rng(0)
    centres = generator.uniform(0, SIDE, (50, 2))
    return centres[generator.integers(50, size=rows)] + generator.uniform(-5, 5, (rows, 2))


def tied_integers(rows):
    """A lattice with some points missing and many repeated, so that most distances are tied."""
    steps = int(np.sqrt(rows / 2))
    cells = np.random.default_rng(0).integers(steps, size=(rows, 2))
    return cells * float(SIDE // steps)


def lattice():
    """Its symmetries make many different answers equally good."""
    steps = 14
    return np.indices((steps, steps)).reshape(2, -1).T * float(SIDE // steps)


SMALL_INPUTS = {
    "lattice": lattice,
    "few clumps": partial(clumps, SMALL),
    "few ties": partial(tied_integers, SMALL),
}
LARGE_INPUTS = {"clumps": partial(clumps, LARGE), "ties": partial(tied_integers, LARGE)}
ON_ARRAYS = [
    f"{method} on {name}"
    for method in (*CLUSTERERS, *QUICK_RECOGNISERS, *SLOW_RECOGNISERS)
    for name in SMALL_INPUTS
]
ON_THE_GLOBE = [f"{method} on degrees" for method in ("hierarchical", "krab", "mst", "regions")]
SMALL_RUNS = [*ON_ARRAYS, *ON_THE_GLOBE, "mst on whitened integers"]
LARGE_RUNS = [
    f"{method} on {name}" for method in (*CLUSTERERS, *QUICK_RECOGNISERS) for name in LARGE_INPUTS
]


def classes_of(run):
    checkout.load_package()
    from geotaxonomy import core, frames

    method, name = run.split(" on ")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # notes about the data
        if name == "degrees":
            east, north = np.indices((25, 25)).reshape(2, -1) * 0.1
            places = geopandas.points_from_xy(east + 10, north + 50, crs="EPSG:4326")
            found = getattr(frames, method)(geopandas.GeoDataFrame(geometry=places), clusters=7)
            return found.output["CLASS_ID"].to_numpy(int)
        if name == "whitened integers":
            points = np.random.default_rng(1).integers(4, size=(2500, 6))
            return getattr(core, method)(points, clusters=9, metric="mahalanobis").labels
        points = {**SMALL_INPUTS, **LARGE_INPUTS}[name]()
        if method in CLUSTERERS:
            return getattr(core, method)(points, **CLUSTERERS[method]).labels
        return recognised(getattr(core, method), points)


def recognised(recogniser, points):
    x, y = points.T
    targets = np.where(x + 2 * y > 1.5 * SIDE, 1, np.where(x > SIDE / 3, 2, 3))
    targets[::20] = 1  # some are wrong, as in real examples
    # Half a step of the lattice away, where the nearest examples are tied.
    return recogniser(points, targets).predict(points + 35.5)


if __name__ == "__main__":
    path = Path(sys.argv[1])
    runs = SMALL_RUNS if sys.argv[2:] == ["small"] else SMALL_RUNS + LARGE_RUNS
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savez_compressed(path, **{run: classes_of(run) for run in runs})
