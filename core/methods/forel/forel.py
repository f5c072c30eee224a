"""FOREL: a sphere rolls to the mean of the objects inside it, and where it rests is a class."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arraytypes import Floats, Ints
from ...progress import Progress
from ...space.partition import Partition
from ...space.space import Space, squared_lengths
from .index import Pool, Sphere, Tree, tree_of

_MOST_STEPS = 10_000  # a sphere always comes to rest; this guards against rounding alone
# An object at exactly the radius belongs inside, however its distance is rounded.
_ON_THE_RIM = 1 + 1e-12


@dataclass(frozen=True, kw_only=True)
class Spheres(Partition):
    radius: float  # in the space's own measure
    radius_trials: Floats | None = None  # for the report: a radius and its class count a row


@dataclass(frozen=True)
class Run:
    partition: Spheres
    error: float  # F, the weighted sum of squared distances to the centres
    work: float  # roughly in microseconds, but counted, so that it is the same on any machine


def forel(
    space: Space,
    radius: float,
    fewest: bool,
    restarts: int | None,
    seed: int,
    progress: Progress,
    share: float = 1.0,
) -> Spheres:
    """The best of several passes: the one with the least F, or with the fewest classes."""
    rng, tree = np.random.default_rng(seed), tree_of(space.points)
    density = _density(tree, radius, rng) if fewest else None

    def shuffled() -> Floats:
        """A key for each object: spheres start on the lowest first, so in dense places if asked."""
        noise = rng.lognormal(0, 0.3, len(space))
        return noise if density is None else -density * noise

    def attempt(keys: Floats, part: Progress) -> Run:
        return one_pass(space, radius, np.argsort(keys, kind="stable"), part, tree)

    best_keys = shuffled()
    # Until one pass is done, the number of passes is not known.
    first = 1 / restarts if restarts else min(0.05 + len(space) / 200_000, 1)
    best = attempt(best_keys, progress.part(0, first))
    passes = restarts or min(int(budget(space, share) / best.work), 100)
    for done in range(1, passes):
        keys = shuffled()
        if 3 * done > passes and best.partition.count > 10:
            # Far parts of a map hardly affect each other, so it pays to keep the best run's
            # starts outside one strip. The objects are sorted, so a strip is a range of them.
            outside = (np.arange(len(space)) - rng.integers(len(space))) % len(space)
            keys = np.where(outside > len(space) // 6, best_keys, keys)
        run = attempt(keys, progress.part(first, 1).step(done - 1, passes - 1))
        if _rank(run, fewest) < _rank(best, fewest):
            best, best_keys = run, keys
    return best.partition


def one_pass(
    space: Space,
    radius: float,
    starts: Ints,
    progress: Progress,
    tree: Tree | None = None,
    most: int | None = None,
) -> Run:
    """Starts each sphere on the first object of `starts` that is still without a class.

    After `most` classes it gives up, and the objects that are left share one more.
    """
    radius *= _ON_THE_RIM
    pool = Pool(space, tree or tree_of(space.points), progress)
    labels, centres = np.empty(len(space), dtype=np.int64), list[Floats]()
    for start in pool.free_among(starts):
        if len(centres) == most:
            labels[pool.free] = most
            centres.append(space.points[start])
            break
        sphere = Sphere(pool, radius, space.points[start])
        for _ in range(_MOST_STEPS):
            if not sphere.move_to(space.settle(sphere.mean())):
                break
        members = sphere.members()
        labels[members] = len(centres)
        centres.append(sphere.centre)
        pool.remove(members)
    found = np.array(centres)
    error = float((squared_lengths(space.points - found.take(labels, 0)) * space.weights).sum())
    return Run(Spheres(labels, found, error, radius=radius), error, pool.work)


def budget(space: Space, share: float) -> float:
    """The work that a run may spend on restarts by default.

    Small layers must answer at once, and on large ones the passes differ too little to pay.
    """
    rows = len(space) / share
    return share * (70_000 if rows <= 1000 else min(70_000 + 0.1 * rows**2, 1.5e6, 3e10 / rows))


def _rank(run: Run, fewest: bool) -> tuple[float, float]:
    return (run.partition.count if fewest else 0, run.error)


def _density(tree: Tree, radius: float, rng: np.random.Generator) -> Floats:
    """How many objects lie within the radius of each. With large spheres, of a sample only."""
    points = tree.data
    probes = points[rng.integers(len(points), size=20)]
    typical = float(np.mean(tree.query_ball_point(probes, radius, return_length=True)))
    step = 1 + int(typical // 100) if len(points) * typical > 1e7 else 1
    sample = rng.permutation(len(points))[::step]
    counted = tree if step == 1 else tree_of(points[sample])
    density = np.full(len(points), 0.5)  # the others come last
    sample.sort()
    density[sample] = counted.query_ball_point(
        points[sample], radius, return_length=True, workers=-1
    )
    return density
