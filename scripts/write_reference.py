"""Writes docs/reference.md from the tools' specs."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import checkout

checkout.load_package()

from geotaxonomy.core.methods import all_tools  # noqa: E402
from geotaxonomy.core.spec.tool import JOB_NAMES, Output, Parameter, Tool  # noqa: E402

PAGE = checkout.ROOT / "docs" / "reference.md"
_INTRODUCTION = """\
# Tool reference

<!-- Written by scripts/write_reference.py from the tools' specs. Change those, not this page. -->

A tool's id is `taxonomy:<id>` in Processing, and its function name in [Python](python.md).
Processing takes a choice by its number and Python by its word. Python's keywords are the names
below in lower case."""
_TYPES = {
    "fields": "list of fields",
    "weights": "field and weight pairs",
    "names": "rows of class, name and colour",
    "distance": "number",
    "flag": "true or false",
    "features": "layer",
    "table": "layer",
    "html": "HTML file",
    "json": "JSON file",
}
_SHARED_BY = 5  # what so many tools have is described once


def reference() -> str:
    tools = sorted(all_tools().values(), key=lambda tool: (JOB_NAMES[tool.job], tool.name))
    uses = Counter(row for tool in tools for row in _rows(tool))
    shared = [row for row, count in uses.items() if count >= _SHARED_BY]
    contents = [(f"[`{tool.id}`](#{tool.id})", tool.name, JOB_NAMES[tool.job]) for tool in tools]
    blocks = [_INTRODUCTION, _table(("Id", "Name", "Group"), contents)]
    blocks += ["## Common parameters and outputs", _parameter_table(shared)]
    for tool in tools:
        own = [row for row in _rows(tool) if row not in shared]
        common = ", ".join(row[0] for row in _rows(tool) if row in shared)
        results = [(f"`{result.name}`", result.label) for result in tool.results]
        blocks += [f"## {tool.id}", f"**{tool.name}.** {tool.help}"]
        basic = ", ".join(f"`{name}`" for name in tool.basic)
        blocks += [f"The dialog shows {basic}; the rest is under *Advanced*. [More]({tool.page})."]
        blocks += [_parameter_table(own)] if own else []
        blocks += [f"[Common](#common-parameters-and-outputs): {common}."]
        blocks += [_table(("Result", "Meaning"), results)]
    return "\n\n".join(blocks) + "\n"


def _rows(tool: Tool) -> list[tuple[str, ...]]:
    return [*map(_parameter_row, tool.parameters), *map(_output_row, tool.outputs)]


def _parameter_row(parameter: Parameter) -> tuple[str, ...]:
    name = f"`{parameter.name}`"
    meaning = f"**{parameter.label}.** {parameter.help}"
    return name, meaning, _values(parameter), _default(parameter)


def _output_row(output: Output) -> tuple[str, ...]:
    default = "temporary" if output.by_default else "not written"
    if output.in_dialog and not output.by_default:
        default = "temporary in the dialog, otherwise not written"
    meaning = f"**{output.label}.** {output.help}"
    return f"`{output.name}`", meaning, f"output {_TYPES[output.kind]}", default


def _values(parameter: Parameter) -> str:
    if parameter.options:
        words = ", ".join(f"{number} `{word}`" for number, word in enumerate(parameter.options))
        return f"any of {words}" if parameter.kind == "choices" else words
    bounds = {
        "≥": parameter.minimum,
        ">": parameter.above,
        "≤": parameter.maximum,
        "<": parameter.below,
    }
    limits = [f"{s} {b:g}" for s, b in bounds.items() if b is not None and b < 2**31 - 1]
    return ", ".join([_TYPES.get(parameter.kind, parameter.kind), *limits])


def _default(parameter: Parameter) -> str:
    default: Any = parameter.default
    if default is None:
        return "empty" if parameter.optional else "required"
    if isinstance(default, str):
        return f"`{default}`"
    if parameter.kind == "choices":
        return ", ".join(f"`{word}`" for word in default)
    return str(default).lower().removesuffix(".0")


def _parameter_table(rows: Iterable[tuple[str, ...]]) -> str:
    return _table(("Name", "Meaning", "Values", "Default"), rows)


def _table(header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    lines = [header, ("---",) * len(header), *rows]
    return "\n".join(f"| {' | '.join(c.replace('|', '&#124;') for c in line)} |" for line in lines)


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
