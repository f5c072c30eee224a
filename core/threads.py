"""Spreads independent pieces of array work over the cores. numpy frees the interpreter's lock."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from .progress import Progress

_MOST_THREADS = 8  # more would mostly wait for that lock

Piece = TypeVar("Piece")
Result = TypeVar("Result")


def in_threads(
    work: Callable[[Piece], Result], pieces: Sequence[Piece], progress: Progress
) -> list[Result]:
    """The result of `work` on each of the `pieces`, in their order."""
    progress(0)
    if len(pieces) < 2:
        return [work(piece) for piece in pieces]
    results = []
    threads = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS))
    try:
        for result in threads.map(work, pieces):
            results.append(result)
            progress(len(results) / len(pieces))
    finally:
        threads.shutdown(cancel_futures=True)  # a cancel drops the pieces not yet begun
    return results
