"""The methods, free of QGIS. Each clustering tool is a function here, named by its id.

core.kmeans(points, clusters=20).labels
core.hierarchical(points, clusters=20, linkage="ward")
"""

from importlib.util import find_spec
from typing import Any


def __getattr__(name: str) -> Any:
    # Resolved on first use, so that loading the plugin does not import numpy.
    if name.startswith("_") or find_spec(f"{__name__}.methods.{name}") is None:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .arrays import function_for

    return function_for(name)
