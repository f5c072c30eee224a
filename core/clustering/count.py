"""Chooses the number of classes."""

from __future__ import annotations

from ..tools.spec import Method
from .partition import Family, Partition, Task


def choose_count(method: Method, family: Family, task: Task) -> Partition:
    raise NotImplementedError
