"""Reads a table of distances from sites to features, which need not be square or complete."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ....arraytypes import Floats, Ints
from ....errors import TaxonomyError
from ....progress import Progress
from ....run.prepare import Prepared
from ....space.dataset import Dataset
from ....space.kinds.tables.layouts import Ids, Pairs
from ....space.kinds.tables.ready_made import MOST_FEATURES
from ....space.space import LARGEST_VALUE
from ....text import tr
from ..site_list import Inputs
from .reading import id_texts

_SAME_PLACE = (
    0.01  # of a layer's extent; two sites with one ID that are farther apart are two sites
)


@dataclass(frozen=True)
class _Named:
    """Some rows of a layer, and their numbers among the table's IDs."""

    layer: Dataset
    rows: Ints
    numbers: Ints


def with_trips(
    inputs: Inputs, prepared: Prepared, read_pairs: Callable[[Ids], Pairs], progress: Progress
) -> Inputs:
    """The inputs with each site's distances. Where the table has none, the site does not reach."""
    lists = inputs.given if inputs.own is None else [*inputs.given, inputs.own]
    _require_room(sum(map(len, lists)), len(prepared.rows))
    layers = [(inputs.layers[int(sites.origins[0])], sites.rows) for sites in lists]
    ids, (features, *named) = _identified([(prepared.dataset, prepared.rows), *layers])
    for sites in named[: len(inputs.given)]:
        if sites.layer.feature_names.field is None:
            message = tr(
                "The distance table's IDs for “{layer}” are taken as row numbers from 1. If they "
                "come from a field, name it in SITE_ID_FIELD."
            )
            progress.warn(message.format(layer=sites.layer.source.name))
    if len(named) == 2:
        _require_one_site_for_each_id(named[0], named[1], ids)
    pairs = _checked(read_pairs(ids), ids)
    tables = [_trips(pairs, sites, features, ids, progress) for sites in named]
    lacking = sum(np.count_nonzero(np.isinf(table)) for table in tables)
    if lacking:
        message = tr(
            "Pairs without a distance, where the site cannot serve the feature: {count:,}."
        )
        progress.info(message.format(count=lacking))
    filled = [replace(sites, trips=table) for sites, table in zip(lists, tables, strict=True)]
    own = None if inputs.own is None else filled.pop()
    return replace(inputs, given=filled, own=own)


def _require_room(site_count: int, size: int) -> None:
    if site_count * size > MOST_FEATURES**2:
        message = tr(
            "A distance table can have up to {most:,} pairs, and {sites:,} sites and {count:,} "
            "features make more. Use fewer candidates, or leave the table out."
        )
        raise TaxonomyError(message.format(most=MOST_FEATURES**2, sites=site_count, count=size))


def _identified(layers: list[tuple[Dataset, Ints]]) -> tuple[Ids, list[_Named]]:
    read = [id_texts(layer, rows) for layer, rows in layers]
    all_texts = {text for texts, _ in read for text in texts}
    ids = Ids(list(all_texts), any(numeric for _, numeric in read))
    return ids, [
        _Named(layer, rows, np.array([ids.find(text) for text in texts]))
        for (layer, rows), (texts, _) in zip(layers, read, strict=True)
    ]


def _homonyms(first: _Named, second: _Named, ids: Ids) -> Ints:
    """The IDs that name one place in the first layer and another in the second.

    Without locations to go by, equal names are taken for one place, and equal numbers for two.
    """
    shared, of_first, of_second = np.intersect1d(first.numbers, second.numbers, return_indices=True)
    xy = first.layer.xy
    ground = second.layer.ground
    places = second.layer.readings.places
    if first.layer is second.layer or len(shared) == 0:
        return shared[:0]
    if xy is None or ground is None or places is None or np.isnan(places).all():
        return shared[[ids.texts[number].isdigit() for number in shared]]
    here = ground.places(xy[first.rows[of_first]], first.layer.source.crs)
    gaps = np.linalg.norm(here - places[second.rows[of_second]], axis=1)
    extent = np.linalg.norm(np.nanmax(places, axis=0) - np.nanmin(places, axis=0))
    return np.asarray(shared[gaps > _SAME_PLACE * extent])


def _require_one_site_for_each_id(existing: _Named, candidates: _Named, ids: Ids) -> None:
    """An existing site may be among the candidates too. But two sites may not share an ID."""
    homonyms = _homonyms(existing, candidates, ids)
    layers = (existing.layer, candidates.layer)
    is_only_a_guess = any(layer.xy is None for layer in layers) and all(
        layer.feature_names.field for layer in layers
    )
    if len(homonyms) and not is_only_a_guess:
        message = tr(
            "The ID “{id}” names one site in “{old}” and another in “{new}”, so the distance table "
            "cannot tell them apart. Give the two layers different IDs."
        )
        old, new = (layer.source.name for layer in layers)
        raise TaxonomyError(message.format(id=ids.texts[homonyms[0]], old=old, new=new))


def _trips(pairs: Pairs, sites: _Named, features: _Named, ids: Ids, progress: Progress) -> Floats:
    """A row for each site, and a column for each feature."""
    outward = _table(pairs, sites, features, ids)
    inward = _table(Pairs(pairs.second, pairs.first, pairs.distances), sites, features, ids)
    if len(_homonyms(sites, features, ids)):
        # From 1 to 2 and from 2 to 1 are then unrelated, and the whole table runs one way.
        runs_inward = np.isfinite(inward).sum() > np.isfinite(outward).sum()
        if runs_inward:
            progress.info(tr("The distance table runs from the features to the sites."))
        table = inward if runs_inward else outward
        _require_distances(table, sites, ids, progress)
        return table
    table = np.where(np.isinf(outward), inward, outward)
    _require_distances(table, sites, ids, progress)
    table[np.isinf(table) & (sites.numbers[:, None] == features.numbers)] = 0  # to itself
    return table


def _checked(pairs: Pairs, ids: Ids) -> Pairs:
    faulty = (pairs.distances < 0) | (pairs.distances > LARGEST_VALUE)
    if faulty.any():
        at = faulty.argmax()
        message = tr(
            "The distance from “{first}” to “{second}” is {value:g}, which cannot be a distance. "
            "If that stands for “no route”, leave it empty."
        )
        pair = ids.pair(pairs.first[at], pairs.second[at])
        raise TaxonomyError(message.format(value=pairs.distances[at], **pair))
    return pairs


def _table(pairs: Pairs, sites: _Named, features: _Named, ids: Ids) -> Floats:
    """The pairs that run from these sites to these features; infinite where there is none."""
    rows = np.full(len(ids), -1)
    rows[sites.numbers] = np.arange(len(sites.numbers))
    columns = np.full(len(ids), -1)
    columns[features.numbers] = np.arange(len(features.numbers))
    pairs = pairs.take(np.flatnonzero((rows[pairs.first] >= 0) & (columns[pairs.second] >= 0)))
    table = np.full((len(sites.numbers), len(features.numbers)), np.inf)
    cells = (rows[pairs.first], columns[pairs.second])
    table[cells] = pairs.distances + 0.0  # -0 becomes 0
    conflicting = table[cells] != pairs.distances
    if conflicting.any():
        at = conflicting.argmax()
        message = tr("The table has two distances between “{first}” and “{second}”. Keep one.")
        raise TaxonomyError(message.format(**ids.pair(pairs.first[at], pairs.second[at])))
    return table


def _require_distances(trips: Floats, sites: _Named, ids: Ids, progress: Progress) -> None:
    lacking = sites.numbers[np.isinf(trips).all(axis=1)]
    if len(lacking) == 0:
        return
    names = {"layer": sites.layer.source.name, "id": ids.texts[lacking.min()]}
    if len(lacking) == len(trips):
        message = tr(
            "The table has no distance from any possible site in “{layer}”, such as “{id}”. Check "
            "that ID_FIELD and SITE_ID_FIELD are those that it was made with. Without CANDIDATES, "
            "new sites stand at features, and need the distances between those."
        )
        raise TaxonomyError(message.format(**names))
    message = tr("The table has no distance from {count} sites in “{layer}”, such as “{id}”.")
    progress.warn(message.format(count=len(lacking), **names))
