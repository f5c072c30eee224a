"""The tools' specs. Every module here that defines TOOL is a tool."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from .spec import Tool


@cache
def all_tools() -> dict[str, Tool]:
    modules = [import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__)]
    return {module.TOOL.id: module.TOOL for module in modules if hasattr(module, "TOOL")}
