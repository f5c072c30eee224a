"""FOREL, N. G. Zagoruiko's method of classes that fit in spheres of one radius.

One *pass* classifies every object:

1. Put a sphere on a *free* object, one that has no class yet.
2. Move it to the weighted mean of the free objects inside it, until that set stops changing.
3. The set is a class. Go back to step 1 with the objects that are left.

So every member is within the radius of its class centre. The classes depend on where the spheres
start, so `forel` makes several passes and keeps the best. Their error, F, is the weighted sum of
squared distances to the centres.

`index.py` makes step 2 fast, and `radius_search.py` finds the radius for a wanted class count.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...arraytypes import Bools, Floats, Ints
from ...effort import Budget, Effort
from ...kd_tree import KdTree
from ...progress import Progress
from ...space.partition import Partition
from ...space.scatter import squared_errors
from ...space.space import Space
from .index import FreeObjects, Sphere, sphere_tree

# The budget and the tuning below were set by trial. tests/qgis/test_forel.py guards the quality
# that they give, and `make bench` the speed.
BUDGET: Budget = {
    1000: 70_000,  # a step on purpose: layers up to this size must answer at once
    1001: 170_000,
    1500: 295_000,
    2000: 470_000,
    2500: 695_000,
    3000: 970_000,
    3800: 1_500_000,
    20_000: 1_500_000,
    30_000: 1_000_000,  # on large layers the passes differ too little to pay
    50_000: 600_000,
    100_000: 300_000,
    300_000: 100_000,
    1_000_000: 30_000,
}
_MOST_PASSES = 100
_START_NOISE = 0.3  # standard deviation of the logarithm of the factor that shuffles the starts
_STRIPS = 6  # a late pass reshuffles one of this many strips of the objects
_FEW_CLASSES = 10  # with no more than these, a strip is too narrow to hold whole classes

_DENSITY_PROBES = 20  # spheres that show how many objects a typical one holds
_MOST_DENSITY_PAIRS = 1e7  # objects x neighbours, above which density comes from a sample
_SAMPLED_NEIGHBOURS = 100  # that a typical sphere then holds
_UNSAMPLED_DENSITY = 0.5  # below any real count, so that objects outside the sample start last

_MOST_STEPS = 10_000  # a sphere always comes to rest; this guards against rounding alone
# An object at exactly the radius belongs inside, however its distance is rounded.
_ON_THE_RIM = 1 + 1e-12


@dataclass(frozen=True, kw_only=True)
class Spheres(Partition):
    radius: float  # in the space's own measure
    radius_trials: Floats | None = None  # for the report: a radius and its class count a row
    # Where small classes became noise: every sphere's centre in the order found, and which remain.
    all_centres: Floats | None = None
    kept: Bools | None = None

    def with_noise(self, kept: Bools) -> Spheres:
        return replace(super().with_noise(kept), all_centres=self.centres, kept=kept)


@dataclass(frozen=True)
class ForelPass:
    partition: Spheres
    error: float  # F
    ticks: float  # the work that it took


def forel(
    space: Space,
    *,
    radius: float,
    prefer_fewest: bool,
    effort: Effort,
    seed: int,
    progress: Progress,
) -> Spheres:
    """The best of several passes: the one with the least F, or with the fewest classes."""
    rng = np.random.default_rng(seed)
    tree = sphere_tree(space.points)
    density = _density(tree, radius, rng) if prefer_fewest else None

    def pass_from(start_keys: Floats, part: Progress) -> ForelPass:
        return one_pass(space, radius, np.argsort(start_keys, kind="stable"), part, tree)

    # The first pass shows what a pass costs, and so how many the budget allows.
    first_share = _first_pass_share(len(space), effort)
    best_keys = _start_keys(len(space), density, rng)
    best = pass_from(best_keys, progress.part(0, first_share))
    passes = effort.runs(BUDGET, layer_size(space, effort), best.ticks, most=_MOST_PASSES)

    for done in range(1, passes):
        keys = _start_keys(len(space), density, rng)
        # The first third of the passes explore. The others try to improve on the best.
        if done > passes / 3 and best.partition.count > _FEW_CLASSES:
            keys = _new_in_one_strip(best_keys, keys, rng)
        latest = pass_from(keys, progress.part(first_share, 1).step(done - 1, passes - 1))
        if _is_better(latest, best, prefer_fewest):
            best = latest
            best_keys = keys
    return best.partition


def one_pass(
    space: Space,
    radius: float,
    starts: Ints,
    progress: Progress,
    tree: KdTree | None = None,
    most_classes: int | None = None,
) -> ForelPass:
    """Starts each sphere on the first object of `starts` that is still free.

    After `most_classes` it gives up, and the objects that are left share one more class.
    """
    radius *= _ON_THE_RIM
    free = FreeObjects(space, tree or sphere_tree(space.points), progress)
    labels = np.empty(len(space), dtype=np.int64)
    centres: list[Floats] = []
    for start in free.in_order(starts):
        if len(centres) == most_classes:
            labels[free.mask] = most_classes
            centres.append(space.points[start])
            break
        sphere = Sphere(free, radius, space.points[start])
        for _ in range(_MOST_STEPS):
            # On the globe a mean lies underground, and `settle` lifts it to the surface.
            members_changed = sphere.move_to(space.settle(sphere.mean()))
            if not members_changed:
                break
        members = sphere.members()
        labels[members] = len(centres)
        centres.append(sphere.centre)
        free.remove(members)
    all_centres = np.array(centres)
    error = float(squared_errors(space, labels, all_centres).sum())
    return ForelPass(Spheres(labels, all_centres, error, radius=radius), error, free.ticks)


def layer_size(space: Space, effort: Effort) -> float:
    """The size at which to read `BUDGET`: a group takes its share of the whole layer's."""
    return len(space) / effort.share_of_layer


def _first_pass_share(objects: int, effort: Effort) -> float:
    """A guess for the progress bar: a twentieth in a small layer, and all in a large one."""
    if effort.restarts is not None:
        return 1 / effort.restarts
    return min(0.05 + objects / 200_000, 1)


def _start_keys(objects: int, density: Floats | None, rng: np.random.Generator) -> Floats:
    """A random key for each object. Spheres start on the lowest first.

    With `density` those are in dense places, where one sphere takes many objects.
    """
    noise = rng.lognormal(0, _START_NOISE, objects)
    return noise if density is None else -density * noise


def _new_in_one_strip(best_keys: Floats, new_keys: Floats, rng: np.random.Generator) -> Floats:
    """The new keys in a random strip, and the best pass's elsewhere.

    Far parts of a map hardly affect each other, so one part can be improved while the rest stays.
    The objects are sorted, so a strip is a range of them. It may wrap round the end.
    """
    objects = len(best_keys)
    past_strip_start = (np.arange(objects) - rng.integers(objects)) % objects
    return np.where(past_strip_start <= objects // _STRIPS, new_keys, best_keys)


def _is_better(one: ForelPass, other: ForelPass, prefer_fewest: bool) -> bool:
    if prefer_fewest and one.partition.count != other.partition.count:
        return one.partition.count < other.partition.count
    return one.error < other.error


def _density(tree: KdTree, radius: float, rng: np.random.Generator) -> Floats:
    """How many objects lie within the radius of each. With large spheres, of a sample only."""
    points = tree.data
    probes = points[rng.integers(len(points), size=_DENSITY_PROBES)]
    neighbours = float(np.mean(tree.query_ball_point(probes, radius, return_length=True)))
    stride = 1
    if len(points) * neighbours > _MOST_DENSITY_PAIRS:
        stride += int(neighbours // _SAMPLED_NEIGHBOURS)
    sample = rng.permutation(len(points))[::stride]
    sample_tree = tree if stride == 1 else sphere_tree(points[sample])
    sample.sort()  # queries are quicker when each is near the last
    density = np.full(len(points), _UNSAMPLED_DENSITY)
    density[sample] = sample_tree.query_ball_point(
        points[sample], radius, return_length=True, workers=-1
    )
    return density
