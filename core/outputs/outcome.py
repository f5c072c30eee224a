"""Everything known about a run's classes, from which each output is built."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from ..arraytypes import Array, Floats, Ints
from ..progress import Progress
from ..reading.fields import Variable, read_keys
from ..space.dataset import Dataset
from ..space.embedding import Embedding, Readings
from ..space.kinds.kind import Units
from ..space.partition import NO_CLASS, Classless, Partition, relabelled
from ..space.scatter import sums_of_squares
from ..space.space import Space, class_argmin, class_means
from ..spec.tool import Tool, Values
from ..table import Column, Legend
from .labels import describe_classes
from .legend.classes import class_legend
from .legend.earlier import earlier_labels
from .legend.naming import Naming, naming_of

Found = TypeVar("Found", bound=Partition)

EVENT_TIME = "EVENT_TIME"  # the field that holds, as dates, what the layer has as text

_SAFE_TO_SUM = 1e150  # larger values might overflow in a weighted sum
_SETTLING_ERROR = 1e-14  # of the Earth's radius: putting a lone member on the surface moves it


@dataclass(frozen=True)
class Part:
    """One group's partition. Without a group field there is just one.

    `partition`, `rows` and `space` cover all the group's usable rows, with a class or without.
    `positions` and `labels` cover those with a class.
    """

    group: int  # a level of `dataset.groups`
    positions: Ints  # of its rows among the classified rows
    partition: Partition
    classes: Ints  # the layer's class for each of the partition's own
    rows: Ints  # of the layer
    space: Space

    @property
    def labels(self) -> Ints:
        """The partition's own class for each of `positions`."""
        labels = self.partition.labels
        return labels.compress(labels != NO_CLASS)

    @property
    def row_classes(self) -> Ints:
        """The layer's class for each of `rows`, or `NO_CLASS`."""
        return relabelled(self.partition.labels, self.classes)

    def found_as(self, kind: type[Found]) -> Found:
        """The partition, for the method that made it and so knows its subclass."""
        if not isinstance(self.partition, kind):
            raise TypeError(f"expected {kind.__name__}, not {type(self.partition).__name__}")
        return self.partition


@dataclass(frozen=True)
class Outcome:
    """Arrays over rows cover the classified `rows` only. Classes count from 0.

    A method that leaves rows out may leave no rows and no classes at all.
    """

    tool: Tool
    values: Values
    dataset: Dataset
    rows: Ints
    embedding: Embedding | None  # None where distances are not between points; see `units`
    space: Space
    labels: Ints
    count: int
    class_field: str
    class_ids: Column  # what `class_field` holds for each class
    progress: Progress  # its notes are the run's log
    parts: Sequence[Part]
    centres: Floats
    gaps: Floats  # from each row to its centre, in the space's own measure
    classless: Classless | None  # what the usable rows without a class are, if there may be any
    classless_rows: Ints
    describe: Callable[[Outcome], list[str]] = describe_classes
    units: Units | None = None  # in place of an embedding
    label_field: str | None = None  # where an earlier run may have left these classes' labels

    @property
    def located(self) -> bool:
        """Whether locations shaped the classes."""
        if self.units is not None:
            return self.units.located
        return self.embedding is not None and self.embedding.ground is not None

    @cached_property
    def readings(self) -> Readings:
        everything = self.dataset.readings
        return everything if len(self.rows) == everything.size else everything.take(self.rows)

    @cached_property
    def distances(self) -> Floats:
        """`gaps` as users read them."""
        return self.space.outward(self.gaps)

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.labels, minlength=self.count)

    @cached_property
    def weights(self) -> Floats:
        given = self.dataset.weights
        if given is None:
            return self.sizes.astype(float)
        return np.asarray(np.bincount(self.labels, given[self.rows], self.count), dtype=float)

    @cached_property
    def loads(self) -> dict[str, Floats]:
        """Each class's sum of the size field and of the second one, under their outputs' names."""
        given = {"LOAD": self.dataset.sizes, "LOAD_2": self.dataset.second_sizes}
        return {
            name: np.asarray(np.bincount(self.labels, sizes[self.rows], self.count), dtype=float)
            for name, sizes in given.items()
            if sizes is not None
        }

    @cached_property
    def radii(self) -> Floats:
        radii = np.zeros(self.count)
        np.maximum.at(radii, self.labels, self.distances)
        return radii

    @cached_property
    def mean_distances(self) -> Floats:
        return self.means_of(self.distances[:, None])[:, 0]

    @cached_property
    def variances(self) -> Floats:
        return self.means_of(self.gaps[:, None] ** 2)[:, 0]

    @cached_property
    def periods(self) -> Floats:
        """Each class's first and last time, count x 2; NaN without a time field."""
        periods = np.full((2, self.count), np.nan)
        if self.dataset.times is not None:
            times = self.dataset.times.values[self.rows]
            np.fmin.at(periods[0], self.labels, times)
            np.fmax.at(periods[1], self.labels, times)
        return periods.T

    @property
    def time_field(self) -> str | None:
        """The field of OUTPUT with each feature's time: the layer's own, unless that is text."""
        times = self.dataset.times
        if times is None:
            return None
        return EVENT_TIME if self.dataset.table.columns[times.name].kind == "text" else times.name

    @cached_property
    def typical_rows(self) -> Ints:
        """For each class, the layer's row that is nearest its centre."""

        def keys(tied: Ints) -> list[Array]:
            return [self.space.ranks(tied), *self.dataset.tie_breakers(self.rows[tied])]

        return self.rows[class_argmin(self.gaps, self.labels, self.count, keys)]

    @cached_property
    def euclidean_points(self) -> Floats | None:
        """The points in which sums of squares are taken, whatever the metric."""
        if self.embedding is None:
            return None
        if self.embedding.power == 2:
            return self.space.points
        return replace(self.embedding, power=2.0).points(self.readings)

    @cached_property
    def explained(self) -> float | None:
        """The between-class share of the total sum of squares."""
        points = self.euclidean_points
        if points is None or self.count == 0:
            return None
        between, within = sums_of_squares(points, self.labels, self.space.weights)
        return float(between / (between + within)) if self.count > 1 and between > 0 else 0.0

    @cached_property
    def mean_places(self) -> Floats | None:
        """Each class's mean in ground coordinates; NaN if no member has a location."""
        return None if self.readings.places is None else self.means_of(self.readings.places)

    @cached_property
    def field_means(self) -> dict[str, Floats]:
        """For each field, each class's mean in its own units, or its commonest level."""
        return {name: self._mean_or_mode(v) for name, v in self.readings.variables.items()}

    @cached_property
    def traits(self) -> list[str]:
        """A few words on what sets each class apart."""
        return self.describe(self) if self.count else []

    @cached_property
    def naming(self) -> Naming:
        earlier = []
        if self.label_field is not None:
            column = self.dataset.table.columns[self.label_field].take(self.rows)
            earlier = earlier_labels(column, self.labels, self.count)
        given = self.values.get("CLASS_NAMES", ())
        return naming_of(given, self.class_names, self.traits, earlier)

    @cached_property
    def descriptions(self) -> list[str]:
        """The user's name for each class, or else its traits."""
        return self.naming.descriptions(self.traits)

    @cached_property
    def class_names(self) -> list[str]:
        """`class_ids` as text."""
        keys = read_keys(self.class_ids)
        return [keys.texts[code] for code in keys.codes.tolist()]

    @cached_property
    def legend(self) -> Legend:
        """The labels and colours that the layers, the report and the saved model share."""
        legend = class_legend(self)
        if self.classless is None or len(self.classless_rows) == 0:
            return legend
        return with_classless(legend, self.classless, self.unusable > 0)

    def log_names(self) -> None:
        self.naming.log(self.class_names, self.traits, self.progress)

    @property
    def unusable(self) -> int:
        """How many rows were set aside before any class was made."""
        return self.dataset.table.size - len(self.rows) - len(self.classless_rows)

    def means_of(self, points: Floats) -> Floats:
        """Weighted class means of an array over the rows, leaving out rows with NaN."""
        weights = self.space.weights
        labels = self.labels
        known = ~np.isnan(points[:, 0])
        if not known.all():
            points, weights, labels = points[known], weights[known], labels[known]
        # Shares of the class's weight, so that values near 1e308 do not overflow in the sum.
        if len(points) and np.abs(points[:, 0]).max() > _SAFE_TO_SUM:
            weights = weights / np.bincount(labels, weights, self.count)[labels]
        return class_means(points, weights, labels, self.count)

    def _mean_or_mode(self, variable: Variable) -> Floats:
        if variable.levels is None:
            return self.means_of(variable.values[:, None])[:, 0]
        # A table of classes by levels, with the weight in each cell.
        known = ~np.isnan(variable.values)
        width = max(len(variable.levels), 1)
        cells = self.labels[known].astype(np.int64) * width + variable.values[known].astype(int)
        votes = np.bincount(cells, self.space.weights[known], self.count * width).reshape(-1, width)
        return np.where(votes.any(axis=1), votes.argmax(axis=1), np.nan)


def with_classless(legend: Legend, classless: Classless, beside_unusable: bool) -> Legend:
    """The legend of a layer in which some rows were left without a class on purpose."""
    if not beside_unusable:
        return replace(legend, classless=classless.label)
    if classless.field is None:  # nothing in the layer tells the two kinds apart
        return legend
    return replace(legend, classless=classless.label, classless_field=classless.field)


def summarise(
    tool: Tool,
    values: Values,
    dataset: Dataset,
    rows: Ints,
    embedding: Embedding | None,
    space: Space,
    labels: Ints,
    class_field: str,
    progress: Progress,
    parts: Sequence[Part] = (),
    class_ids: Column | None = None,
    classless: Classless | None = None,
    describe: Callable[[Outcome], list[str]] = describe_classes,
    units: Units | None = None,
    label_field: str | None = None,
) -> Outcome:
    """The outcome for `labels`, in which no class may be empty. `rows` may have `NO_CLASS`."""
    count = int(labels.max()) + 1
    classless_rows = rows[labels == NO_CLASS]
    if len(classless_rows):
        classified = np.flatnonzero(labels != NO_CLASS)
        rows = rows[classified]
        labels = labels[classified]
        space = space.take(classified)
    centres: Floats = np.empty((count, space.points.shape[1]))
    has_own_gaps = bool(parts) and all(part.partition.gaps is not None for part in parts)
    if count == 0 or (space.measure is not None and has_own_gaps):
        gaps: Floats = np.empty(len(labels))
    elif space.measure is not None:
        gaps = space.paired(np.arange(len(space)), space.medoids(labels, count)[labels])
    else:
        centres = space.centres(labels, count)
        for part in parts:
            if part.partition.centres is not None:
                centres[part.classes] = part.partition.centres
        gaps = space.lengths(space.points - centres.take(labels, axis=0))
        if space.surface is not None:
            gaps[gaps < _SETTLING_ERROR * space.surface.major] = 0
    for part in parts:
        if part.partition.gaps is not None:
            gaps[part.positions] = part.partition.gaps[part.partition.labels != NO_CLASS]
    progress(0.1)
    return Outcome(
        tool,
        values,
        dataset,
        rows,
        embedding,
        space,
        labels,
        count,
        class_field,
        class_ids or Column.of("integer", np.arange(1, count + 1)),
        progress.part(0.1, 1),
        parts,
        centres,
        gaps,
        classless,
        classless_rows,
        describe,
        units,
        label_field,
    )
