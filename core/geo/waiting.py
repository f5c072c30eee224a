"""Lets a run be cancelled during one long call of Qhull or GEOS."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TypeVar

from ..progress import Progress

Found = TypeVar("Found")

_PATIENCE = 0.25  # seconds between two chances to cancel


def waited_for(work: Callable[[], Found], progress: Progress) -> Found:
    """Such a call cannot be interrupted, so it gets a thread, which a cancelled run leaves behind.

    `work` may therefore use only arrays and shapes: no layer, no CRS and no `progress`. It may
    prepare or change only shapes that this run made, since the next run may start before it ends.
    """
    pool = ThreadPoolExecutor(1)
    result = pool.submit(work)
    pool.shutdown(wait=False)
    return waited_on(result, progress)


def waited_on(result: Future[Found], progress: Progress) -> Found:
    while wait([result], _PATIENCE).not_done:
        progress(0)
    return result.result()
