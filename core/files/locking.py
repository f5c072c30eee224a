"""Lets one run at a time publish into a folder, across threads, processes and computers."""

from __future__ import annotations

import errno
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ..text import tr
from .paths import same_file

_LOCK_NAME = ".geotaxonomy-lock"
_PAUSE = 0.05  # seconds between two tries
_TRIES = 12_000  # ten minutes, enough for another run to copy a very large table


@contextmanager
def folders_locked(folders: Iterable[Path], while_waiting: Callable[[], None]) -> Iterator[None]:
    """The system releases the locks of a process that dies. `while_waiting` may raise."""
    distinct: list[Path] = []
    for folder in folders:
        if not any(same_file(folder / _LOCK_NAME, other / _LOCK_NAME) for other in distinct):
            distinct.append(folder)
    for _ in range(_TRIES):
        # Holding some locks while waiting for others could stall two runs for good.
        with ExitStack() as held:
            if all(_try_lock(folder / _LOCK_NAME, held) for folder in distinct):
                yield
                return
        while_waiting()
        time.sleep(_PAUSE)
    raise OSError(errno.EBUSY, tr("another run is writing there"), str(distinct[0]))


if sys.platform == "win32":
    import msvcrt

    def _try_lock(path: Path, held: ExitStack) -> bool:
        try:
            # O_TEMPORARY deletes the file when the last run closes it.
            descriptor = os.open(path, os.O_CREAT | os.O_RDWR | os.O_TEMPORARY)
            held.callback(os.close, descriptor)
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except OSError as error:
            if error.errno in (errno.EACCES, 0):  # locked or being deleted; Wine gives no number
                return False
            raise
        held.callback(msvcrt.locking, descriptor, msvcrt.LK_UNLCK, 1)
        return True

else:
    import fcntl

    def _try_lock(path: Path, held: ExitStack) -> bool:
        try:
            descriptor = os.open(path, os.O_CREAT | os.O_RDWR, 0o666)
        except PermissionError:  # another user's, which can be locked all the same
            descriptor = os.open(path, os.O_CREAT | os.O_RDONLY, 0o666)
        held.callback(os.close, descriptor)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # The last holder deletes the file, and a lock on a deleted file shuts nobody out.
            if not os.path.samestat(os.fstat(descriptor), path.stat()):
                return False
        except (BlockingIOError, FileNotFoundError):
            return False
        except OSError as error:
            if error.errno not in (errno.ENOLCK, errno.ENOTSUP, errno.ENOSYS):
                raise  # whereas a drive that has no locks at all can still be written to
        held.callback(_remove, path)
        return True

    def _remove(path: Path) -> None:
        with suppress(OSError):
            path.unlink()
