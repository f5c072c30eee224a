"""Files that another program has open."""

import errno
import os
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest import mock


def snapshot(folder):
    return {path: path.is_dir() or path.read_bytes() for path in folder.rglob("*")}


@contextmanager
def held_open(path):
    """On Windows the file is really open. Elsewhere moving it fails, as it would there."""
    if sys.platform == "win32":
        with path.open("rb"):
            yield
        return
    real = os.replace

    def replace(source, target):
        if path in (Path(source), Path(target)):
            raise PermissionError(errno.EACCES, "The file is being used by another process")
        real(source, target)

    with mock.patch("os.replace", replace):
        yield
