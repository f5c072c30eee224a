"""Samples that represent every class and do not depend on the order of the rows."""

from __future__ import annotations

import numpy as np

from ..arraytypes import Floats, Ints
from ..space.distinct import sort_rows
from ..space.space import Space


def class_order(space: Space, labels: Ints) -> Ints:
    """The objects class by class, and within a class along one direction through the space."""
    order = sort_rows([space.ranks(), space.weights])[0]
    narrow = labels.astype(np.min_scalar_type(labels.max()))  # narrow keys sort by radix
    return order[np.argsort(narrow[order], kind="stable")]


def class_sample(
    order: Ints, labels: Ints, weights: Floats, size: int, least: int, seed: int = 0
) -> tuple[Ints, Floats]:
    """About `size` objects, class by class, and the weight that each stands for.

    They are taken at even steps of weight along `order`. Each class gives its share, but at least
    `least` objects or all it has. With `least` 0 a small class may give none.
    """
    # Systematic sampling within strata. Without a least number, all classes are one stratum.
    strata = labels[order] if least > 0 else np.zeros(len(order), dtype=np.int64)
    weights = weights[order]
    sizes = np.bincount(strata)
    masses = np.bincount(strata, weights)
    quotas = np.maximum(np.round(size * masses / masses.sum()), least)
    # Where in its first step each stratum starts; never so near an end that rounding would decide.
    offsets = np.random.default_rng(seed).uniform(0.01, 0.99, len(sizes))
    # Each class spans a whole number of steps, so one running total serves them all.
    steps = np.cumsum(weights * (quotas / masses)[strata])
    ends = np.floor(steps + offsets[strata])
    hits = np.diff(ends, prepend=0)
    taken_whole = (sizes <= quotas)[strata]
    stands_for = np.where(taken_whole, weights, hits * (masses / quotas)[strata])
    return order[stands_for > 0], stands_for[stands_for > 0]
