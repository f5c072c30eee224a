"""Turns a tool into an ordinary Python function, with its name, signature and help."""

from __future__ import annotations

import inspect
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from .tool import Parameter, Tool

Returned = TypeVar("Returned")

_WIDTH = 84  # characters in a line of help


@dataclass(frozen=True)
class Keyword:
    name: str
    default: Any
    help: str

    @staticmethod
    def of(parameter: Parameter) -> Keyword:
        help = f"{parameter.label}. {parameter.help}"
        if parameter.options:
            help += f" Options: {', '.join(map(repr, parameter.options))}."
        return Keyword(parameter.name.lower(), parameter.default, help)


def tool_function(
    tool: Tool,
    module: str,
    run: Callable[[dict[str, Any]], Returned],
    *,
    required: Mapping[str, str],
    keywords: Sequence[Keyword],
    returns: str,
    example: str | None = None,
) -> Callable[..., Returned]:
    """A function that gives `run` all its arguments by name. `required` has its first, with help.

    Once `module` holds it under the tool's id, it can be pickled like any other function.
    """
    argument = inspect.Parameter
    signature = inspect.Signature(
        [argument(name, argument.POSITIONAL_OR_KEYWORD) for name in required]
        + [argument(k.name, argument.KEYWORD_ONLY, default=k.default) for k in keywords]
    )

    def function(*positional: Any, **named: Any) -> Returned:
        for name in named:
            if name not in signature.parameters:
                known = ", ".join(keyword.name for keyword in keywords)
                raise TypeError(f"{tool.id}() has no keyword {name!r}; it has {known}")
        bound = signature.bind(*positional, **named)
        bound.apply_defaults()
        return run(dict(bound.arguments))

    helps = {**required, **{keyword.name: keyword.help for keyword in keywords}}
    function.__doc__ = _docstring(tool, helps, returns, example)
    function.__name__ = function.__qualname__ = tool.id
    function.__module__ = module
    function.__signature__ = signature  # type: ignore[attr-defined]
    return function


def _docstring(tool: Tool, helps: Mapping[str, str], returns: str, example: str | None) -> str:
    paragraphs = [f"{tool.name}.", *tool.help.split("\n\n")]
    blocks = [textwrap.fill(paragraph, _WIDTH) for paragraph in paragraphs]
    entries = [
        f"{name}\n{textwrap.indent(textwrap.fill(help, _WIDTH - 4), '    ')}"
        for name, help in helps.items()
    ]
    blocks.append("\n".join(["Parameters", "----------", *entries]))
    blocks.append(f"Returns\n-------\n{textwrap.fill(returns, _WIDTH)}")
    if example is not None:
        lines = textwrap.dedent(example).strip()
        blocks.append(f"Examples\n--------\n>>> from geotaxonomy import core\n{lines}")
    return "\n\n".join(blocks) + "\n"
