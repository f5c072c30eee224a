"""The best sites: published optima, spopt, and large layers.

The OR-Library cases need GEOTAXONOMY_DATA to name a folder with `orlib/` in it.
"""

import os
import runpy
import sys
from functools import partial
from pathlib import Path

import numpy as np
from harness import Timing, blobs, case, checkout, main, measure, row

from geotaxonomy import core, frames

sys.path.insert(0, str(checkout.ROOT / "tests" / "helpers"))

from siting_cases import capacitated_p_median, least_total, p_median


def once(work):
    return measure(work, patience=0)


def polish_towns():
    return runpy.run_path(str(checkout.ROOT / "docs" / "examples" / "sample_data.py"))["towns"]()


def against_optima(name, pattern, read):
    paths = sorted(Path(os.environ.get("GEOTAXONOMY_DATA", "."), "orlib").glob(pattern))
    if not paths:
        print(f"| {name} | | | | | | skipped: no data |")
        return
    runs = []
    optima = []
    for path in paths:
        problem, count, optimum = read(path)
        runs.append(once(partial(least_total, problem, count)))
        optima.append(optimum)
    totals = np.array([run.result.criterion for run in runs])
    bounds = np.array([run.result.bound for run in runs])
    notes = (
        f"mean gap {np.mean(totals / optima - 1):.3%}; {np.sum(totals == optima)} optimal, "
        f"{np.sum(totals == bounds)} proven; bounds {np.mean(1 - bounds / optima):.2%} below the "
        f"optima on average, and {np.sum(bounds > optima)} above"
    )
    slowest = Timing(max(run.seconds for run in runs), max(run.megabytes for run in runs), None)
    row(f"{name}, the slowest of {len(paths)}", slowest, notes=notes)


@case
def sites_orlib_medians():
    against_optima("OR-Library p-median", "pmed*.txt.gz", p_median)


@case
def sites_orlib_capacitated():
    against_optima("OR-Library capacitated p-median", "pmedcap*.txt", capacitated_p_median)


@case
def sites_poland():
    import pulp
    import pyproj
    from spopt.locate import PMedian

    towns = polish_towns()
    people = towns.population.to_numpy()
    ours = measure(lambda: frames.sites(towns, clusters=8, weight_field="population"))
    x, x_other = np.meshgrid(towns.geometry.x, towns.geometry.x)
    y, y_other = np.meshgrid(towns.geometry.y, towns.geometry.y)
    kilometres = pyproj.Geod(ellps="WGS84").inv(x, y, x_other, y_other)[2] / 1000

    def with_spopt():
        model = PMedian.from_cost_matrix(kilometres, people, p_facilities=8)
        return model.solve(pulp.PULP_CBC_CMD(msg=False)).problem.objective.value()

    peer = once(with_spopt)
    means = [ours.result.criterion / 1000 / people.sum(), peer.result / people.sum()]
    notes = "mean trips {:.2f} and {:.2f} km".format(*means)
    row(f"8 sites for {len(towns)} Polish towns", ours, "spopt `PMedian`", peer, notes)


def large(name, size, **keywords):
    points = blobs(size, 2, 30, seed=7)
    ours = once(lambda: core.sites(points, **keywords))
    row(f"{name}, {size:,} points", ours, notes=f"mean trip {ours.result.criterion / size:.4f}")


@case
def sites_100000():
    large("Least distance, 100 sites", 100_000, clusters=100)
    large("Least distance, 100 sites anywhere", 100_000, clusters=100, anywhere=True)
    large("Least distance, 100 sites of 1,100", 100_000, clusters=100, max_size=1100)


@case
def sites_million():
    large("Least distance, 100 sites", 1_000_000, clusters=100)


if __name__ == "__main__":
    main()
