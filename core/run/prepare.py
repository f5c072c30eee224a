"""The start of every run: reads a layer once, sets aside unusable rows, and builds the space."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ..arraytypes import Array, Floats, Ints
from ..outputs.typology.identifiers import warn_of_identifiers
from ..progress import Progress
from ..space.dataset import Dataset, needs, read_dataset, read_like, require_geometry, usable_rows
from ..space.embedding import Embedding, Readings
from ..space.kinds.choice import kind_of
from ..space.kinds.kind import Measured
from ..space.space import Space
from ..spec.tool import Values
from ..table import Source
from ..text import tr

_READING = 0.85  # the share of the preparation that reading the layer takes


@dataclass(frozen=True)
class Prepared:
    """A layer and its usable `rows`. The arrays that the properties give cover those rows."""

    dataset: Dataset
    rows: Ints
    embedding: Embedding | None  # how features become points
    measured: Measured | None = None  # what methods see, in another kind of space

    @property
    def unclassified(self) -> int:
        return self.dataset.table.size - len(self.rows)

    @property
    def weights(self) -> Floats | None:
        return self.dataset.weights_of(self.rows)

    @property
    def sizes(self) -> Floats | None:
        return None if self.dataset.sizes is None else self.dataset.sizes[self.rows]

    @cached_property
    def readings(self) -> Readings:
        """The values before scaling, with locations on the ground of the embedding."""
        readings = _on_ground_of(self.embedding, self.dataset)
        return readings.take(self.rows) if self.unclassified else readings

    @cached_property
    def space(self) -> Space:
        if self.measured is not None:
            return self.measured.space
        return self.scaling.space(self.readings, self.weights)

    @property
    def described_space(self) -> Space:
        """Where the classes' centres and scores are taken: among points, if there are any."""
        if self.measured is None or self.embedding is None:
            return self.space
        return self.embedding.space(self.readings, self.weights)

    @property
    def scaling(self) -> Embedding:
        """The embedding, in a run whose features are always points."""
        if self.embedding is None:
            raise TypeError("this kind of space has no embedding")
        return self.embedding

    @property
    def units(self) -> str:
        """What the methods' distances are measured in."""
        return self.scaling.units if self.measured is None else self.measured.units.text

    @property
    def keys(self) -> list[Array]:
        """Arrays that put the rows in an order of their own, and are equal for identical rows."""
        return list(self.space.points.T) if self.measured is None else list(self.measured.keys)


def prepare(
    source: Source,
    values: Values,
    progress: Progress,
    *,
    more_fields: Sequence[str] = (),
    needs_location: bool = False,
    for_maps: bool = True,
    leaves_distances: bool = False,
    choose_rows: Callable[[Dataset], Ints] | None = None,
) -> Prepared:
    """Reads `source` as `values` say, and scales it by its own rows.

    `more_fields` are read as they are. With `needs_location`, a row needs a location even when
    only fields are compared. With `for_maps`, locations are read in any case, if there are any.
    `choose_rows` takes the place of the usual choice of the usable rows. With `leaves_distances`,
    a distance table is left for the method to read.
    """
    reading = progress.part(0, _READING)
    kind = kind_of(values, leaves_distances)
    location, fields = needs(values) if kind is None else (kind.needs_location, False)
    location = location or needs_location
    if location:
        require_geometry(source)
    dataset = read_dataset(
        source, values, reading, more_fields=more_fields, shapes=location or for_maps
    )
    if choose_rows is None:
        rows = usable_rows(dataset.table.size, dataset.faults(location, fields), progress)
    else:
        rows = choose_rows(dataset)
    rest = progress.part(_READING, 1)
    if kind is not None:
        measured = kind.measure(dataset, rows, values, rest)
        progress.info(tr("Distances are in {units}.").format(units=measured.units.text))
        prepared = Prepared(dataset, measured.rows, None, measured)
        if not kind.described_by_locations:
            return prepared
        embedding = Embedding.fit(prepared.readings, dataset.ground, values, rest)
        return replace(prepared, embedding=embedding)
    unscaled = Prepared(dataset, rows, None)
    embedding = Embedding.fit(unscaled.readings, dataset.ground, values, rest)
    log_units(embedding, progress)
    warn_of_identifiers([unscaled.readings.variables[c.name] for c in embedding.codings], progress)
    return replace(unscaled, embedding=embedding)


def prepare_like(
    embedding: Embedding,
    source: Source,
    values: Values,
    progress: Progress,
    *,
    more_fields: Sequence[str] = (),
    for_maps: bool,
) -> Prepared:
    """Reads and scales `source` as the earlier rows were from which `embedding` was made."""
    reading = progress.part(0, _READING)
    dataset = _read_like(source, values, embedding, more_fields, for_maps, reading)
    placed = replace(dataset, readings=_on_ground_of(embedding, dataset))
    faults = placed.faults(
        location=embedding.ground is not None, fields=not embedding.fills_missing
    )
    return Prepared(dataset, usable_rows(dataset.table.size, faults, progress), embedding)


def log_units(embedding: Embedding, progress: Progress) -> None:
    progress.info(tr("Distances are in {units}.").format(units=embedding.units))


def _read_like(
    source: Source,
    values: Values,
    embedding: Embedding,
    more_fields: Sequence[str],
    for_maps: bool,
    progress: Progress,
) -> Dataset:
    """The fields as the embedding learnt them. For maps, the locations are the layer's own."""
    if not for_maps:
        return read_like(
            source, embedding, progress, values.get("GROUP_FIELD"), more_fields=more_fields
        )
    bare = {**values, "FIELDS": [], "CATEGORY_FIELDS": [], "FIELD_WEIGHTS": {}}
    compared = [coding.name for coding in embedding.codings]
    own = read_dataset(source, bare, progress.part(0, 0.8), more_fields=[*compared, *more_fields])
    like = read_like(source, embedding, progress.part(0.8, 1), table=own.table)
    return replace(own, readings=replace(like.readings, places=own.readings.places))


def _on_ground_of(embedding: Embedding | None, dataset: Dataset) -> Readings:
    ground = None if embedding is None else embedding.ground
    if ground is None or ground == dataset.ground or dataset.xy is None:
        return dataset.readings
    return replace(dataset.readings, places=ground.places(dataset.xy, dataset.source.crs))
