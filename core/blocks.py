"""Loops over many items a block at a time, to bound memory and to let a run be cancelled."""

from __future__ import annotations

from collections.abc import Iterator

from .progress import Progress


def blocks(size: int, length: int, progress: Progress | None = None) -> Iterator[slice]:
    """Slices that cover `size` items, each with `length` of them (at least 1) but for the last."""
    length = max(length, 1)
    for start in range(0, size, length):
        if progress is not None:
            progress(start / size)
        yield slice(start, min(start + length, size))
