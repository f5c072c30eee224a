"""Distances along roads, as a kind of space."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from ....arraytypes import Array, Bools, Floats, Ints
from ....blocks import blocks
from ....errors import TaxonomyError
from ....geo.ground import Ground
from ....progress import Progress
from ....spec.tool import Values
from ....table import Crs
from ....text import tr
from ...dataset import Dataset
from ...measure import BLOCK_SIZE, NOBODY, Measure
from ...space import Space
from ..kind import Kind, Measured, Units
from .drawing import route_lines
from .joining import Access
from .medoids import remoteness
from .neighbours import nearest_features
from .reading import read_network
from .searches import block_of, paired_costs
from .stops import Stops
from .tree import road_tree

_MOST_NAMED = 5  # features in a warning
_VOTERS = 2000  # features, spread evenly, that say whether a small piece serves them better
_QUICK_JUNCTIONS = 2e7  # that searches visit in a few seconds

# These change only the speed.
_SEARCHES_A_PLACE = 10  # that cost as much as one more place in every junction's list
_MOST_LISTED = 2**25  # entries in those lists: 400 MB
_FIRST_WIDTH = 32
_WIDENING = 4


@dataclass(frozen=True)
class AlongRoads(Measure):
    """Between features that are all on one piece. Only `sites` may have one-way streets."""

    has_index: ClassVar[bool] = True

    stops: Stops
    access: Access  # for other layers to join the same roads
    ground: Ground
    crs: Crs | None  # of the input
    progress: Progress  # lets a long step be cancelled, and does not move

    def __len__(self) -> int:
        return len(self.stops)

    def departures(self) -> Stops:
        """The features' stops for setting out. Among one-way streets, those may be others."""
        stops = self.stops
        if stops.network.is_open.all():
            return stops
        own, faults = self.access.stops(stops.places, stops.xy, self.progress, to_leave=True)
        is_stuck = np.logical_or.reduce(list(faults.values()))
        rows = np.arange(len(stops), dtype=np.int64)
        return Stops.joined([own, stops]).take(np.where(is_stuck, len(stops) + rows, rows))

    @property
    def quick_rows(self) -> float:
        return _QUICK_JUNCTIONS / self.stops.network.junctions

    def block(self, first: Ints, second: Ints) -> Floats:
        return block_of(self.stops.take(first), self.stops.take(second), self.progress)

    def take(self, objects: Ints) -> AlongRoads:
        return replace(self, stops=self.stops.take(objects))

    def paired(self, first: Ints, second: Ints) -> Floats:
        # From `second`, which is where callers put the few centres.
        return paired_costs(self.stops, second, self.stops, first, self.progress)

    def nearest(
        self, objects: Ints, targets: Ints, width: int, limit: float, progress: Progress
    ) -> tuple[Ints, Floats]:
        are_few = min(len(objects), len(targets)) < _SEARCHES_A_PLACE * width
        if are_few or width * self.stops.network.junctions > _MOST_LISTED:
            return super().nearest(objects, targets, width, limit, progress)
        asking = self.stops.take(objects)
        return nearest_features(asking, self.stops.take(targets), width, limit, progress)

    def pairs_within(self, limit: float, progress: Progress) -> Iterator[tuple[Ints, Ints]]:
        everything = np.arange(len(self), dtype=np.int64)
        asking = everything
        width = _FIRST_WIDTH
        while len(asking):
            width = min(width, len(self))
            still_open = []
            for part in blocks(len(asking), BLOCK_SIZE // width):
                found = self.nearest(asking[part], everything, width, limit, self.progress)[0]
                rows, places = np.nonzero(found != NOBODY)
                yield asking[part][rows], found[rows, places]
                still_open.append(asking[part][(found[:, -1] != NOBODY) & (width < len(self))])
            asking = np.concatenate(still_open)
            width *= _WIDENING

    def chain_links(self, limit: float, progress: Progress) -> Iterator[tuple[Ints, Ints]]:
        ends, lengths = road_tree(self.stops, None, progress)
        yield ends[0, lengths < limit], ends[1, lengths < limit]

    def spanning_tree(self, floors: Floats | None, progress: Progress) -> tuple[Ints, Floats]:
        return road_tree(self.stops, floors, progress)

    def remoteness(self, classes: list[Ints], weights: Floats) -> Floats:
        return remoteness(self.stops, classes, weights, self.progress)

    def ranks(self, objects: Ints) -> Floats:
        return Space.of(self.stops.places[objects]).ranks()

    def links(self, first: Ints, second: Ints, progress: Progress) -> Array:
        return route_lines(self.stops, first, self.stops, second, self.ground, self.crs, progress)


def _measure(dataset: Dataset, rows: Ints, values: Values, progress: Progress) -> Measured:
    ground = dataset.ground
    if ground is None or dataset.xy is None or dataset.readings.places is None:
        raise TypeError("roads need locations")
    if values["FIELDS"] or values["CATEGORY_FIELDS"]:
        progress.warn(tr("The classes come from the roads alone. The fields describe them."))
    if values["METRIC"] != "euclidean" or values["LOCATION_SHARE"] or values["FIELD_WEIGHTS"]:
        progress.warn(tr("Roads take no distance measure, field weights or location share."))
    network = read_network(values, ground, progress.part(0, 0.5))
    places = dataset.readings.places[rows]
    xy = dataset.xy[rows]
    access = _best_access(Access(network, values["MAX_HOP"]), places, xy, progress.part(0.5, 0.6))
    stops, faults = access.stops(places, xy, progress.part(0.6, 1))
    kept = _on_the_network(dataset, rows, faults, progress)
    stops = stops.take(kept)
    measure = AlongRoads(stops, access, ground, dataset.source.crs, progress.part(1, 1))
    space = Space.measured(measure, dataset.weights_of(rows[kept]))
    return Measured(rows[kept], space, list(stops.places.T), _units(values, ground))


def _best_access(access: Access, places: Floats, xy: Floats, progress: Progress) -> Access:
    """To the main network, unless more of the features can join a small piece."""
    sample = np.lexsort(xy.T)[:: max(len(xy) // _VOTERS, 1)]
    main = access.for_most(places, progress)
    pause = progress.part(1, 1).muted()

    def stranded(choice: Access) -> int:
        faults = choice.stops(places[sample], xy[sample], pause)[1]
        return sum(int(np.count_nonzero(faulty)) for faulty in faults.values())

    commonest = access.even_on_a_scrap(places[sample], pause)
    if commonest.piece != main.piece and stranded(commonest) < stranded(main):
        return commonest
    return main


def _on_the_network(
    dataset: Dataset, rows: Ints, faults: dict[str, Bools], progress: Progress
) -> Ints:
    """The positions in `rows` of those without a fault. The log counts and names the others."""
    usable = np.ones(len(rows), dtype=bool)
    for cause, faulty in faults.items():
        if faulty.any():
            names = [dataset.feature_names(row) for row in rows[faulty][:_MOST_NAMED].tolist()]
            count = np.count_nonzero(faulty)
            listed = ", ".join(names) + (", …" if count > _MOST_NAMED else "")
            message = tr("Features left unclassified: {count} with {cause}: {features}.")
            progress.warn(message.format(count=count, cause=cause, features=listed))
            usable &= ~faulty
    if not usable.any():
        raise TaxonomyError(
            tr(
                "No feature is near the road network. Check that both layers have the right CRS "
                "and cover the same area, or raise MAX_HOP."
            )
        )
    return np.flatnonzero(usable)


def _units(values: Values, ground: Ground) -> Units:
    if values["SPEED_FIELD"]:
        text = tr("minutes along the roads")
        return Units(text, tr("travel times by road"), located=True, in_minutes=True)
    text = tr("metres along the roads") if ground.in_metres else tr("layer units along the roads")
    return Units(text, tr("distances by road"), in_metres=ground.in_metres, located=True)


ROADS = Kind(
    _measure,
    needs_location=True,
    why_no_model=tr(
        "Distances along roads give no saved model, as it would have to hold the whole network. "
        "Skip that output, and run the tool again when there are new features."
    ),
)
