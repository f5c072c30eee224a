"""OR-Library's p-median instances, and the solver on a bare table of distances."""

import numpy as np
import scipy

from geotaxonomy.core.effort import Effort
from geotaxonomy.core.methods.sites.distance_table import DistanceTable
from geotaxonomy.core.methods.sites.problem import Problem
from geotaxonomy.core.methods.sites.sites import Demand, solve
from geotaxonomy.core.progress import Progress


def table_problem(distances, weights=None, sizes=None, capacities=None, existing=0):
    site_count, size = distances.shape
    return Problem(
        DistanceTable(distances),
        np.ones(size) if weights is None else weights,
        np.ones(size) if sizes is None else sizes,
        np.arange(site_count) < existing,
        capacities,
    )


def least_total(problem, count, share=1.0):
    effort = Effort(share=share)
    return solve(problem, Demand(count, None), effort=effort, seed=0, name=str, progress=Progress())


def p_median(path):
    """The problem, the number of sites and the published optimum."""
    (size, _, count), *edges = np.loadtxt(path, dtype=int)
    lengths = np.zeros((size, size))
    for first, second, length in edges:  # of repeated edges the last counts
        lengths[first - 1, second - 1] = lengths[second - 1, first - 1] = length
    distances = scipy.sparse.csgraph.dijkstra(scipy.sparse.csr_matrix(lengths))
    optima = dict(map(str.split, (path.parent / "pmed-optima.txt").read_text().splitlines()))
    return table_problem(distances), int(count), float(optima[path.name.split(".")[0]])


def capacitated_p_median(path):
    _, optimum, size, count, capacity, *rest = map(float, path.read_text().split())
    _, x, y, sizes = np.reshape(rest, (-1, 4)).T
    distances = np.floor(np.hypot(x - x[:, None], y - y[:, None]))
    capacities = np.full(int(size), capacity)
    return table_problem(distances, sizes=sizes, capacities=capacities), int(count), optimum
