"""The methods, free of QGIS. Each clustering tool is a function here, named by its id.

core.kmeans(points, clusters=20).labels
core.hierarchical(points, clusters=20, linkage="ward")
"""

from typing import Any


def __getattr__(name: str) -> Any:
    # Resolved on first use, so that loading the plugin does not import numpy.
    from importlib import import_module
    from importlib.util import find_spec

    if name.startswith("_") or find_spec(f"{__name__}.tools.{name}") is None:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module(".arrays", __name__).function_for(name)
