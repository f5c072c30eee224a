"""The methods on arrays, free of QGIS. Each is a function here, named by its tool's id.

>>> from geotaxonomy import core
>>> core.kmeans([[0, 0], [0, 1], [9, 9]], clusters=2).labels.tolist()
[0, 0, 1]
"""

from typing import Any


def __dir__() -> list[str]:
    from .methods import all_tools

    return [tool.id for tool in all_tools().values() if tool.example is not None]


def __getattr__(name: str) -> Any:
    # A function is made on its first use, so that loading the plugin does not import numpy.
    from importlib.util import find_spec

    if name.startswith("_") or find_spec(f"{__name__}.methods.{name}") is None:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .methods import all_tools
    from .run.on_arrays import array_function

    globals()[name] = array_function(all_tools()[name], __name__)
    return globals()[name]
