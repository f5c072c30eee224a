"""What a tool's spec is made of. Specs are plain data and import nothing heavy."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from ..progress import Progress
    from ..space.partition import Family, Partition, Task
    from ..table import Result

Values = Mapping[str, Any]

ParameterKind = Literal[
    "layer",  # a table.Source
    "field",  # a field name of the layer `parent`
    "fields",  # a list of them
    "weights",  # {field name: weight}
    "choice",  # one word of `options`
    "choices",  # a list of them
    "integer",
    "number",
    "distance",  # a number that the road turns from ground units into the space's own
    "flag",
    "text",
    "file",  # the path of a saved model
]


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: ParameterKind
    label: str
    help: str
    default: Any = None
    optional: bool = False
    advanced: bool = False
    minimum: float | None = None
    maximum: float | None = None
    above: float | None = None  # like minimum and maximum, but the bound itself is refused
    below: float | None = None
    options: Mapping[str, str] = field(default_factory=dict)  # word: label, in enum order
    parent: str = "INPUT"


@dataclass(frozen=True)
class Output:
    """`build` makes the output from the road's outcome. OUTPUT, the "features", has none."""

    name: str
    kind: Literal["features", "table", "html", "json"]
    label: str
    help: str
    build: Callable[..., Any] | None = None
    by_default: bool = False


@dataclass(frozen=True)
class Figure:
    """A result for models and scripts, such as NUM_CLUSTERS."""

    name: str
    kind: Literal["number", "text"]
    label: str


@dataclass(frozen=True)
class Method:
    """How a clustering tool plugs into the road."""

    cluster: Callable[[Task], Partition | Family]
    # How a saved model assigns new features: first sphere, nearest centre or nearest member.
    rule: Literal["sphere", "centre", "member"]
    # False where a size limit or adjacency may part identical rows.
    merges_duplicates: bool = True
    needs_location: bool = False


@dataclass(frozen=True)
class Tool:
    id: str
    name: str
    group: Literal["clustering", "understanding", "recognition"]
    help: str  # paragraphs of plain text; the first says when to use the tool
    tags: tuple[str, ...]
    parameters: tuple[Parameter, ...]
    outputs: tuple[Output, ...]
    figures: tuple[Figure, ...]
    # run(tool, checked values, names of the wanted outputs, progress)
    run: Callable[[Tool, Values, Collection[str], Progress], Result]
    method: Method | None = None
    check: Callable[[Values], None] | None = None  # for rules that span parameters


def deferred(path: str) -> Callable[..., Any]:
    """The function at "module.function" under core, imported when it is first called."""
    module, _, name = path.rpartition(".")

    def call(*arguments: Any) -> Any:
        return getattr(import_module(f"..{module}", __package__), name)(*arguments)

    return call
