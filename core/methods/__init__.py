"""One package a tool. Each has a `spec.py` that defines TOOL and imports nothing heavy."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from ..spec.tool import Tool


@cache
def all_tools() -> dict[str, Tool]:
    """Every tool, by its id."""
    packages = [module.name for module in iter_modules(__path__) if module.ispkg]
    tools = [import_module(f"{__name__}.{package}.spec").TOOL for package in packages]
    return {tool.id: tool for tool in tools}
