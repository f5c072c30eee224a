"""Layers as the core sees them: columns, shapes and a CRS. Adapters read and write these."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

import numpy as np

from .arraytypes import Array, Bools, Floats, Ints
from .progress import Progress

Kind = Literal["integer", "real", "boolean", "text", "date", "datetime", "time"]
GeometryKind = Literal["point", "line", "polygon"]

PERIOD_FIELDS = ("FIRST_DATE", "LAST_DATE")

DTYPES: dict[Kind, Any] = {
    "integer": np.int64,
    "real": np.float64,
    "boolean": np.bool_,
    "text": object,
    "date": "datetime64[D]",
    "datetime": "datetime64[ms]",  # in UTC where the value has a time zone
    "time": "timedelta64[ms]",  # since midnight
}


@dataclass(frozen=True)
class Written:
    """What is known of how a field was written in a text file."""

    decimal_comma: bool = False  # the layer is set so
    point_is_usual: bool = False  # commas part the file's columns, or the field's type is declared
    texts: Array | None = None  # where the numbers that were made of them may be wrong


@dataclass(frozen=True)
class Column:
    """One field. `values` has the dtype of its kind, and means nothing where `null` is set."""

    kind: Kind
    values: Array
    null: Bools
    written: Written | None = None
    # Where a text file's type detection made the values: fetches the text of each row.
    guessed_from: Callable[[], Array] | None = None

    @staticmethod
    def of(kind: Kind, values: Any, null: Bools | None = None) -> Column:
        array = np.asarray(values, dtype=DTYPES[kind])
        if null is None:
            null = np.isnan(array) if kind == "real" else np.zeros(len(array), dtype=bool)
        return Column(kind, array, null)

    def as_written(self) -> Column:
        """The file's text in place of numbers that were guessed from it."""
        if self.written is None or self.written.texts is None:
            return self
        return Column("text", self.written.texts, self.written.texts == "", self.written)

    def take(self, rows: Ints) -> Column:
        all_texts = self.guessed_from
        texts = None if all_texts is None else lambda: all_texts()[rows]
        return Column(self.kind, self.values[rows], self.null[rows], guessed_from=texts)

    def spread(self, rows: Ints, size: int) -> Column:
        """A column of `size` rows that has these values at `rows` and NULL elsewhere."""
        values, null = np.zeros(size, dtype=self.values.dtype), np.ones(size, dtype=bool)
        values[rows], null[rows] = self.values, self.null
        return Column(self.kind, values, null)

    def tolist(self) -> list[Any]:
        """Python values, with None for NULL."""
        values = self.values.astype(object)
        values[self.null] = None
        return list(values.tolist())


@dataclass(frozen=True)
class Table:
    """Columns of equal length, with or without geometry.

    `shapes` is an n x 2 array for single points (NaN where there is none), and otherwise an
    array of shapely geometries (None where there is none).
    """

    size: int
    columns: dict[str, Column]
    shapes: Array | None = None
    geometry: GeometryKind | None = None
    record: object = None  # the adapter's own note of which rows it read, for `Result`
    aliases: Mapping[str, str] = field(default_factory=dict)  # by name, for fields that have one


class Crs(Protocol):
    """A layer's CRS. Transforms take and give n x 2 arrays, with NaN where they fail."""

    @property
    def wkt(self) -> str: ...

    @property
    def metres_per_unit(self) -> float | None:
        """None for longitude and latitude."""

    @property
    def ellipsoid(self) -> tuple[float, float]:
        """Semi-axes in metres. Longitude and latitude are degrees on it, with no datum shift."""

    def to_lonlat(self, xy: Floats) -> Floats: ...

    def from_lonlat(self, lonlat: Floats) -> Floats: ...

    def to_crs(self, xy: Floats, wkt: str) -> Floats: ...

    def other(self, wkt: str) -> Crs:
        """The same adapter's description of another CRS."""


class Source(Protocol):
    """A layer that has not been read yet."""

    @property
    def name(self) -> str: ...

    @property
    def field_names(self) -> list[str]: ...

    @property
    def geometry(self) -> GeometryKind | None: ...

    @property
    def crs(self) -> Crs | None:
        """None if the layer has no CRS, or one that is not tied to a planet."""

    def read(self, fields: Sequence[str], shapes: bool, progress: Progress) -> Table: ...

    def with_any_shapes(self) -> Source:
        """The same layer, for a run that an invalid geometry need not stop."""

    def peek(self, table: Table, rows: Ints, as_written: bool = False) -> dict[str, Column]:
        """Every field of a few rows of a table that was read, without another full read.

        `as_written` asks for the text behind numbers whose type was guessed.
        """


@dataclass(frozen=True)
class Legend:
    """How to draw the classes: a value of `field`, a label and a colour for each.

    A predicted number has no `values`, but the `breaks` at the edges of its ranges.
    """

    field: str
    values: list[Any]
    labels: list[str]
    colours: list[str]
    breaks: list[float] | None = None
    classless: str | None = None  # the label of features that were left out on purpose, as noise is
    classless_field: str | None = None  # true for those, where others have no class either
    time_field: str | None = None  # of the features; their classes then have `PERIOD_FIELDS`
    named: frozenset[int] = frozenset()  # the positions of classes whose label is a proper name
    placed: bool = True  # false where the classes lie among each other, and so have no one place


@dataclass(frozen=True)
class Result:
    """What a run gives its adapter.

    `added` is appended to the input's features to make OUTPUT. `outputs` has the other outputs
    that were asked for, as tables or as a file's text. `values` has NUM_CLUSTERS and its kin.
    """

    added: dict[str, Column]
    outputs: dict[str, Table | str]
    values: dict[str, Any]
    legend: Legend | None = None
    record: object = None  # that of the table whose rows `added` is for
