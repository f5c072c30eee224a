"""Runs of different lengths, laid end to end in one array."""

from __future__ import annotations

import numpy as np

from ....arraytypes import Array, Bools, Ints


def runs(sizes: Ints) -> tuple[Ints, Ints]:
    """For each entry of runs of these sizes: its run, and its place in that run."""
    run = np.repeat(np.arange(len(sizes), dtype=np.int64), sizes)
    starts = np.cumsum(sizes, dtype=np.int64) - sizes
    return run, np.arange(len(run), dtype=np.int64) - starts[run]


def starts_run(*keys: Array) -> Bools:
    """Which entries differ from the one before in any key. The first does."""
    starts = np.zeros(len(keys[0]), dtype=bool)
    starts[:1] = True
    for key in keys:
        starts[1:] |= key[1:] != key[:-1]
    return starts
