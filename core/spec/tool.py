"""What a tool's spec is made of. Specs are plain data and import nothing heavy."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from ..text import tr

Values = Mapping[str, Any]

ParameterKind = Literal[
    "layer",  # a table.Source
    "field",  # a field name of the layer `parent`
    "fields",  # a list of them
    "weights",  # {field name: weight}
    "names",  # a list of class_names.ClassName
    "choice",  # one word of `options`
    "choices",  # a list of them
    "integer",
    "number",
    "distance",  # a number that the pipeline turns from ground units into the space's own
    "flag",
    "text",
    "file",  # the path of a saved model
]

Job = Literal["divide", "groups", "types", "predict", "review"]
# The Toolbox's groups. It sorts by name, so they are worded to fall in this order.
JOB_NAMES: dict[Job, str] = {
    "divide": tr("Divide an area"),
    "groups": tr("Find groups on the map"),
    "types": tr("Find types"),
    "predict": tr("Predict from examples"),
    "review": tr("Review and reuse"),
}


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: ParameterKind
    label: str
    help: str
    default: Any = None
    optional: bool = False
    minimum: float | None = None
    maximum: float | None = None
    above: float | None = None  # like minimum and maximum, but the bound itself is refused
    below: float | None = None
    options: Mapping[str, str] = field(default_factory=dict)  # word: label, in enum order
    parent: str = "INPUT"
    of_lines: bool = False  # a layer of lines, among which one of no length is no fault
    of_polygons: bool = False  # a layer of polygons
    holds: Literal["amounts", "dates"] | None = None  # what a field is for
    # A length is in the run's unit of distance (see `units.py`), or along the ground in any run.
    length: Literal["compared", "ground"] | None = None
    suggested: str | None = None  # the field that a dialog starts with, if the layer has it


@dataclass(frozen=True)
class Output:
    """A layer or a file that a run can write. "features" is the input with the added fields."""

    name: str
    kind: Literal["features", "table", "html", "json"]
    label: str
    help: str
    by_default: bool = False
    in_dialog: bool = False  # a dialog asks for it by default, though a script does not


@dataclass(frozen=True)
class ScalarResult:
    """A number or a text that a run gives to models and scripts, such as NUM_CLUSTERS."""

    name: str
    kind: Literal["number", "text"]
    label: str


@dataclass(frozen=True)
class Tool:
    id: str
    name: str  # the job, and then the method in brackets
    job: Job
    page: str  # of the manual, as a link from docs/
    group: Literal["clustering", "understanding", "recognition"]  # what kind of run it is
    help: str  # paragraphs of plain text; the first says when to use the tool
    tags: tuple[str, ...]  # a search finds any part of one, so a plural serves for both
    basic: tuple[str, ...]  # what the job needs, in its order; the rest is under “Advanced”
    parameters: tuple[Parameter, ...]
    outputs: tuple[Output, ...]
    results: tuple[ScalarResult, ...]
    # Imports and gives what does the work: see `run.dispatch`. It is a function, so that QGIS can
    # list the tools at its start without importing numpy.
    method: Callable[[], object]
    check: Callable[[Values], None] | None = None  # for rules that span parameters
    example: str | None = None  # a doctest of the function in `core`, for tools that have one

    def built_outputs(self, wanted: Collection[str]) -> list[str]:
        """The wanted outputs that the core builds, in order. An adapter makes the "features"."""
        return [o.name for o in self.outputs if o.name in wanted and o.kind != "features"]

    def parameter(self, name: str) -> Parameter:
        return next(parameter for parameter in self.parameters if parameter.name == name)

    def in_dialog_order(self) -> list[Parameter]:
        by_name = {parameter.name: parameter for parameter in self.parameters}
        return [by_name.pop(name) for name in self.basic] + list(by_name.values())

    def defaults(self) -> dict[str, Any]:
        return {parameter.name: parameter.default for parameter in self.parameters}
