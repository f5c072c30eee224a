"""Runs any tool on layers. Both Processing and `frames` come in here."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import cast

from ..progress import Progress
from ..spec.tool import Tool, Values
from ..table import Result
from .cluster import cluster_layer
from .clusterer import Clusterer
from .learner import Learner
from .recognise import recognise_layer

# A tool that neither clusters nor learns has a function of this kind as its method.
Run = Callable[[Tool, Values, Collection[str], Progress], Result]


def run_tool(tool: Tool, values: Values, wanted: Collection[str], progress: Progress) -> Result:
    """`values` must have been checked. `wanted` has the names of the outputs to build."""
    method = tool.method()
    if isinstance(method, Clusterer):
        return cluster_layer(tool, method, values, wanted, progress)
    if isinstance(method, Learner):
        return recognise_layer(tool, method, values, wanted, progress)
    return cast(Run, method)(tool, values, wanted, progress)
