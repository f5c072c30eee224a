"""How a clustering method plugs into the pipeline, and what the pipeline gives it."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

from ..arraytypes import Array, Ints
from ..count.family import Family
from ..count.size_limits import Sizes, amount
from ..count.suggestions import usual_radius, usual_size
from ..effort import Effort
from ..outputs.labels import describe_classes
from ..outputs.model.class_rules import SavedRule
from ..outputs.outcome import Outcome
from ..outputs.report.method_sections import MethodSection
from ..progress import Progress
from ..space.partition import Partition
from ..space.space import Space
from ..spec.common import NOISE_BELOW
from ..spec.sizes import MAX_SIZE, MIN_SIZE
from ..spec.tool import Values
from ..table import Column, Table
from ..text import tr
from .array_inputs import ArrayInputs
from .prepare import Prepared

Extra = TypeVar("Extra")  # what a method reads besides the space; None for most


@dataclass(frozen=True)
class Task(Generic[Extra]):
    """One group's objects. They are sorted, and distinct if the method merges duplicates."""

    space: Space
    values: Values  # the tool's parameters, with distances in the space's own measure
    progress: Progress
    extra: Extra  # for the whole layer
    rows: Ints  # each object's position among the layer's usable rows, and so in `extra`
    name_of_row: Callable[[int], str]
    group: str | None = None  # None unless there is a group field
    share: float = 1.0  # the group's share of the layer's usable rows
    reported: bool = False  # a report will be written, so work for its pictures is wanted
    by_location: bool = False  # nothing else is compared
    is_largest: bool = False  # of a layer's groups, so that it speaks for the layer
    units: str = ""  # of the distances, as messages name them

    @property
    def effort(self) -> Effort:
        return Effort.of_group(self.values.get("RESTARTS"), self.share)

    def name(self, position: int) -> str:
        """How messages name one of the objects."""
        return self.name_of_row(int(self.rows[position]))


@dataclass(frozen=True)
class Suggestion:
    """The parameter that has decided the number of classes, and a value that suits the data."""

    parameter: str
    value: float | None
    remark: str = ""  # on what the value is measured against
    is_size: bool = False  # rather than a distance

    @staticmethod
    def of_radius(task: Task[Any], parameter: str) -> Suggestion | None:
        """For a distance that says about how wide a class may be, if it is given."""
        if task.values[parameter] is None:
            return None
        return Suggestion(parameter, usual_radius(task.space))

    @staticmethod
    def of_limits(task: Task[Any], sizes: Sizes) -> Suggestion | None:
        """For size limits, if the number of classes follows from them."""
        given = [limit.name for limit in (MAX_SIZE, MIN_SIZE) if task.values[limit.name]]
        if task.values["CLUSTERS"] or not given:
            return None
        suggestion = Suggestion.of_size(given[0], sizes)
        # One limit cannot be moved far without the other.
        return suggestion if len(given) == 1 else replace(suggestion, value=None)

    @staticmethod
    def of_size(parameter: str, sizes: Sizes) -> Suggestion:
        remark = tr("The sizes add up to {total}.")
        if sizes.counted:
            remark = tr("Without a size field it counts features, of which there are {total}.")
        remark = remark.format(total=amount(math.fsum(sizes.values)))
        return Suggestion(parameter, usual_size(sizes.values), remark, is_size=True)


@dataclass(frozen=True)
class ExtraInputs(Generic[Extra]):
    """How a method reads what it needs besides the space, such as a second layer."""

    from_layer: Callable[[Prepared, Values, Progress], Extra]
    from_arrays: Callable[[ArrayInputs], Extra]
    keywords: Mapping[str, str]  # under which `core` takes those arrays, with their help
    # Arrays over the usable rows that tell apart, and so order, rows at one point of the space.
    sort_keys: Callable[[Extra], list[Array]] = lambda extra: []


@dataclass(frozen=True)
class Clusterer(Generic[Extra]):
    """All that the pipeline knows about a clustering method."""

    cluster: Callable[[Task[Extra]], Partition | Family]
    rule: SavedRule  # how a saved model classifies new features
    extra_inputs: ExtraInputs[Extra] | None = None
    merges_duplicates: bool = True  # false where a size limit or adjacency may part equal rows
    needs_location: bool = False  # even when only fields are compared
    divides_map: bool = False  # so outlines are tiles, and whether there are groups is no matter
    report: MethodSection | None = None
    outputs: Mapping[str, Callable[[Outcome], Table | str]] = field(default_factory=dict)
    checks_for_groups: bool = True  # whether the pipeline makes the no-groups check for a report
    # Refuses outputs that these values cannot give, before any work is done.
    check_outputs: Callable[[Values, Collection[str]], None] = lambda values, wanted: None
    # For OUTPUT, over the rows that have a class.
    more_columns: Callable[[Outcome], dict[str, Column]] = lambda outcome: {}
    more_results: Callable[[Outcome], dict[str, Any]] = lambda outcome: {}
    more_fields: Callable[[Values], list[str]] = lambda values: []  # of INPUT, read as they are
    describe: Callable[[Outcome], list[str]] = describe_classes  # a label for each class
    # Whether it reads DISTANCES among its extra inputs. Its space then only orders the rows.
    reads_distances: Callable[[Values], bool] = lambda values: False
    # Whether it links features that are within a distance, so that shapes go by their gaps.
    links_by_gap: Callable[[Values], bool] = lambda values: False
    # Asked only if the classes look like a slip. None says that their number was asked for.
    suggest: Callable[[Task[Extra], Partition], Suggestion | None] = lambda task, found: None
    least_sizes: tuple[str, ...] = (NOISE_BELOW.name,)  # what falls short of these is noise
