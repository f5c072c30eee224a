"""Reads a table of distances from sites to features, which need not be square or complete."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ....arraytypes import Floats, Ints
from ....errors import TaxonomyError
from ....progress import Progress
from ....run.prepare import Prepared
from ....space.distance_layouts import Ids, Pairs
from ....space.ready_made import MOST_FEATURES
from ....space.space import LARGEST_VALUE
from ....text import tr
from ..site_list import EXISTING, INPUT, Inputs, SiteList
from .reading import id_texts

_SAME_PLACE = (
    0.01  # of a layer's extent; two sites with one ID that are farther apart are two sites
)


def with_trips(
    inputs: Inputs, features: Prepared, read_pairs: Callable[[Ids], Pairs], progress: Progress
) -> Inputs:
    """The inputs with each site's distances. Where the table has none, the site does not reach."""
    lists = inputs.given if inputs.own is None else [*inputs.given, inputs.own]
    site_count = sum(map(len, lists))
    if site_count * len(features.rows) > MOST_FEATURES**2:
        message = tr(
            "A distance table can have up to {most:,} pairs, and {sites:,} sites and {count:,} "
            "features make more. Use fewer candidates, or leave the table out."
        )
        raise TaxonomyError(
            message.format(most=MOST_FEATURES**2, sites=site_count, count=len(features.rows))
        )
    feature_texts, numeric = id_texts(features.dataset, features.rows)
    site_texts: list[str] = []
    for sites in lists:
        layer = inputs.layers[int(sites.origins[0])]
        texts, are_numbers = id_texts(layer, sites.rows)
        site_texts += texts
        numeric = numeric or are_numbers
        if layer.feature_names.field is None and sites is not inputs.own:
            message = tr(
                "The distance table's IDs for “{layer}” are taken as row numbers from 1. If they "
                "come from a field, name it in SITE_ID_FIELD."
            )
            progress.warn(message.format(layer=layer.source.name))
    ids = Ids(list({*feature_texts, *site_texts}), numeric)
    of_features = np.array([ids.find(text) for text in feature_texts])
    of_sites = np.array([ids.find(text) for text in site_texts])
    sites = SiteList.joined(lists)
    _require_one_place_for_each_id(sites, of_sites, inputs, ids)
    table = _table(_checked(read_pairs(ids), ids), of_sites, of_features, ids, progress)
    if inputs.own is not None:
        among_features = table[sites.origins == INPUT]
        # A pair of features that is given one way only counts both ways.
        among_features = np.where(np.isinf(among_features), among_features.T, among_features)
        np.fill_diagonal(among_features, np.inf)
        _require_distances(among_features, feature_texts, features.dataset.source.name, progress)
        np.fill_diagonal(among_features, 0)
        table[sites.origins == INPUT] = among_features
    tables = np.split(table, np.cumsum([len(sites) for sites in lists])[:-1])
    given = []
    for sites, trips in zip(inputs.given, tables, strict=False):
        layer = inputs.layers[int(sites.origins[0])]
        _require_distances(trips, id_texts(layer, sites.rows)[0], layer.source.name, progress)
        given.append(replace(sites, trips=trips))
    if np.isinf(table).any():
        message = tr(
            "Where the table has no distance, a site cannot serve a feature: {count:,} pairs."
        )
        progress.info(message.format(count=np.count_nonzero(np.isinf(table))))
    own = None if inputs.own is None else replace(inputs.own, trips=tables[-1])
    return replace(inputs, given=given, own=own)


def _require_one_place_for_each_id(sites: SiteList, ids_of: Ints, inputs: Inputs, ids: Ids) -> None:
    """An existing site may be among the candidates too. But two sites may not share an ID."""
    existing = np.flatnonzero(sites.origins == EXISTING)
    others = np.flatnonzero(sites.origins != EXISTING)
    shared, first, second = np.intersect1d(ids_of[existing], ids_of[others], return_indices=True)
    if len(shared) == 0:
        return
    old = inputs.layers[EXISTING]
    new = inputs.layers[int(sites.origins[others[0]])]
    differing = np.full(len(shared), old.feature_names.field is None)  # row numbers name no place
    if old.xy is not None and new.xy is not None and new.ground and new.readings.places is not None:
        here = new.ground.places(old.xy[sites.rows[existing[first]]], old.source.crs)
        gaps = np.linalg.norm(here - new.readings.places[sites.rows[others[second]]], axis=1)
        extent = np.nanmax(new.readings.places, axis=0) - np.nanmin(new.readings.places, axis=0)
        differing = gaps > _SAME_PLACE * np.linalg.norm(extent)
    if differing.any():
        message = tr(
            "The ID “{id}” names one site in “{old}” and another in “{new}”, so the distance table "
            "cannot tell them apart. Give the two layers different IDs."
        )
        text = ids.texts[shared[differing.argmax()]]
        raise TaxonomyError(message.format(id=text, old=old.source.name, new=new.source.name))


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


def _table(pairs: Pairs, of_sites: Ints, of_features: Ints, ids: Ids, progress: Progress) -> Floats:
    """A row for each site. The table is read the other way round if more of it then fits."""
    distinct_sites, row_of_site = np.unique(of_sites, return_inverse=True)
    rows = np.full(len(ids), -1)
    rows[distinct_sites] = np.arange(len(distinct_sites))
    columns = np.full(len(ids), -1)
    columns[of_features] = np.arange(len(of_features))
    outward = np.flatnonzero((rows[pairs.first] >= 0) & (columns[pairs.second] >= 0))
    inward = np.flatnonzero((rows[pairs.second] >= 0) & (columns[pairs.first] >= 0))
    if len(inward) > len(outward):
        progress.info(tr("The distance table runs from the features to the sites."))
        pairs = Pairs(pairs.second, pairs.first, pairs.distances).take(inward)
    else:
        pairs = pairs.take(outward)
    table = np.full((len(distinct_sites), len(of_features)), np.inf)
    cells = (rows[pairs.first], columns[pairs.second])
    table[cells] = pairs.distances + 0.0  # -0 becomes 0
    conflicting = table[cells] != pairs.distances
    if conflicting.any():
        at = conflicting.argmax()
        message = tr("The table has two distances between “{first}” and “{second}”. Keep one.")
        raise TaxonomyError(message.format(**ids.pair(pairs.first[at], pairs.second[at])))
    return np.asarray(table[row_of_site])


def _require_distances(trips: Floats, texts: list[str], whose: str, progress: Progress) -> None:
    lacking = np.flatnonzero(np.isinf(trips).all(axis=1))
    if len(lacking) == 0:
        return
    example = min(texts[site] for site in lacking)
    if len(lacking) == len(trips):
        message = tr(
            "The table has no distance from any possible site in “{layer}”, such as “{id}”. Check "
            "that ID_FIELD and SITE_ID_FIELD are those that it was made with. Without CANDIDATES, "
            "new sites stand at features, and need the distances between those."
        )
        raise TaxonomyError(message.format(layer=whose, id=example))
    message = tr("The table has no distance from {count} sites in “{layer}”, such as “{id}”.")
    progress.warn(message.format(count=len(lacking), layer=whose, id=example))
