"""The integer solver keeps standard output clean, as `qgis_process --json` needs."""

import subprocess
import sys

from checkout import ROOT

# Loads that are within a millionth of their limits. With these seeds HiGHS prints by default.
PACKINGS = """
import checkout
import numpy as np

checkout.load_package()
from geotaxonomy.core.integer_programme import best_choices

for seed in (589, 1141, 1249, 1603, 2140):
    rng = np.random.default_rng(seed)
    size = rng.integers(7, 13)
    count = rng.integers(2, 4)
    costs = rng.random((size, count))
    rng.integers(1, 4e6, size)
    sizes = rng.integers(1, 9, size) * (1 + rng.normal(size=size) * 1e-6)
    rng.lognormal(0, 3, size)
    site_of = costs.argmin(axis=1)
    site_of[rng.integers(size, size=3)] = rng.integers(count, size=3)
    rooms = np.bincount(site_of, sizes, count)
    rooms *= 1 + rng.normal(size=count) * rng.choice([1e-7, 1e-6])
    rooms += (rng.random(count) < 0.5) * sizes.mean()
    one_each = (np.kron(np.eye(size), np.ones(count)), 1, 1)
    loads = (np.kron(sizes / sizes.mean(), np.eye(count)), -np.inf, rooms / sizes.mean())
    scaled = costs * 1e6 / costs.min(axis=1).sum()
    best_choices(scaled.ravel(), [one_each, loads], node_limit=50, mip_rel_gap=0)
"""


def test_a_tight_packing_prints_nothing():
    # In a process of its own, as C keeps what it prints in a buffer until the end.
    command = [sys.executable, "-c", PACKINGS]
    done = subprocess.run(command, cwd=ROOT / "scripts", capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
