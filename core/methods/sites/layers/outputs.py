"""The sites' names, the CENTROIDS layer of the sites themselves, and the LINES to them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import shapely

from ....arraytypes import Floats, Ints
from ....count.size_limits import ROUNDING, amount
from ....errors import TaxonomyError
from ....names import folded, free_names
from ....outputs.centroids import SUMMARY_FIELDS, class_columns, mean_column
from ....outputs.edge_lines import edge_lines
from ....outputs.labels import describe_classes
from ....outputs.outcome import Outcome
from ....outputs.wording import shorten
from ....reading.fields import read_keys
from ....space.dataset import Dataset
from ....space.kinds.roads.along_roads import AlongRoads
from ....space.kinds.roads.drawing import route_lines
from ....table import Column, Table
from ....text import tr
from ..site_list import ANYWHERE, CANDIDATES, EXISTING, INPUT, SiteList
from ..siting import Siting

_NAME_FIELD = "name"  # its text labels a site whose ID is a number
_LONGEST_NAME = 60  # characters


@dataclass(frozen=True)
class OpenSites:
    """The sites of all groups: that of each class in order, and then those that serve nobody."""

    sites: SiteList
    groups: Ints  # levels of the group field
    layers: dict[int, Dataset]

    @staticmethod
    def of(outcome: Outcome) -> OpenSites:
        sitings = [part.found_as(Siting) for part in outcome.parts]
        lists = [siting.sites for siting in sitings] + [siting.idle for siting in sitings]
        groups = np.repeat([part.group for part in outcome.parts] * 2, list(map(len, lists)))
        classes = np.concatenate([part.classes for part in outcome.parts])
        order = np.append(np.argsort(classes, kind="stable"), np.arange(len(classes), len(groups)))
        return OpenSites(SiteList.joined(lists).take(order), groups[order], sitings[0].layers)

    def by_layer(self) -> Iterator[tuple[Dataset, Ints, Ints]]:
        """Each layer that has open sites, their positions here, and their rows in it."""
        for origin, layer in self.layers.items():
            at = np.flatnonzero(self.sites.origins == origin)
            if len(at):
                yield layer, at, self.sites.rows[at]

    def ids(self) -> Column:
        pieces = [(at, layer.ids.take(rows)) for layer, at, rows in self.by_layer()]
        return _merged(pieces, len(self.sites))

    def own_fields(self) -> dict[str, Column]:
        """Every field of the layers that the sites come from; NULL for a site from another."""
        spellings: dict[str, str] = {}
        pieces: dict[str, list[tuple[Ints, Column]]] = {}
        for layer, at, rows in self.by_layer():
            for name, column in _fields_at(layer, rows).items():
                pieces.setdefault(spellings.setdefault(folded(name), name), []).append((at, column))
        return {name: _merged(found, len(self.sites)) for name, found in pieces.items()}

    def names(self) -> list[str]:
        """Empty for a site that was placed anywhere."""
        unnamed = {
            EXISTING: tr("existing site {id}"),
            CANDIDATES: tr("candidate {id}"),
            INPUT: tr("at feature {id}"),
        }
        names = [""] * len(self.sites)
        for layer, at, rows in self.by_layer():
            form = unnamed[int(self.sites.origins[at[0]])]
            for position, name in zip(at.tolist(), row_names(layer, rows, form), strict=True):
                names[position] = name
        return names

    def xy(self, outcome: Outcome) -> Floats | None:
        """Where the sites stand, in the CRS of the input; NaN for one without a location."""
        dataset = outcome.dataset
        crs = dataset.source.crs
        if dataset.ground is None:
            return None
        xy = np.full((len(self.sites), 2), np.nan)
        for layer, at, rows in self.by_layer():
            own = layer.source.crs
            if layer.xy is not None:
                xy[at] = layer.xy[rows]
            if own is not None and crs is not None and own.wkt != crs.wkt:
                xy[at] = own.to_crs(xy[at], crs.wkt)
        placed = np.flatnonzero(self.sites.origins == ANYWHERE)
        embedding = outcome.embedding
        if len(placed) and embedding is not None and embedding.ground is not None:
            axes = 2 if dataset.ground.ellipsoid is None else 3
            places = self.sites.points[placed, :axes] / embedding.location_scale
            xy[placed] = dataset.ground.layer_xy(places, crs)
        elif len(placed) and outcome.mean_places is not None:  # a place among the fields alone
            placed = placed[placed < outcome.count]
            xy[placed] = dataset.ground.layer_xy(outcome.mean_places[placed], crs)
        return xy


def site_labels(outcome: Outcome) -> list[str]:
    """Each class goes by its site's name. Where fields were compared, their words follow."""
    open_sites = OpenSites.of(outcome)
    names = open_sites.names()[: outcome.count]
    groups = outcome.dataset.groups
    compares_fields = outcome.embedding is not None and bool(outcome.embedding.codings)
    if compares_fields or not all(names):
        pairs = zip(names, describe_classes(outcome), strict=True)
        if compares_fields:
            return [f"{name} ({words})" if name else words for name, words in pairs]
        return [name or words for name, words in pairs]
    if groups is None:
        return names
    pairs_with_group = zip(open_sites.groups.tolist(), names, strict=False)
    return [f"{shorten(groups.texts[group], 40)}: {name}" for group, name in pairs_with_group]


def loads_of(outcome: Outcome) -> Floats:
    """What each class uses of its site's capacity."""
    return outcome.loads.get("LOAD", outcome.sizes.astype(float))


def require_shared_room(outcome: Outcome) -> None:
    """Groups are solved apart, so together they may overfill a site that several can use."""
    if len(outcome.parts) < 2 or outcome.count == 0:
        return
    open_sites = OpenSites.of(outcome)
    sites = open_sites.sites
    given = np.flatnonzero(sites.origins[: outcome.count] != ANYWHERE)
    identities = np.column_stack([sites.origins[given], sites.rows[given]])
    same_site = np.unique(identities, axis=0, return_inverse=True)[1].ravel()
    loads = np.bincount(same_site, loads_of(outcome)[given])[same_site]
    overfull = np.flatnonzero(loads > sites.capacities[given] * (1 + ROUNDING))
    if len(overfull):
        site = given[overfull[0]]
        message = tr(
            "Together, the groups would put {load} into “{site}”, which holds {capacity}. Run "
            "without a group field, or give the sites the field “{field}”, with a row for each "
            "group that a site serves and its capacity for that group."
        )
        raise TaxonomyError(
            message.format(
                load=amount(loads[overfull[0]]),
                site=open_sites.names()[site],
                capacity=amount(sites.capacities[site]),
                field=outcome.values["GROUP_FIELD"],
            )
        )


def site_table(outcome: Outcome) -> Table:
    """One row an open site. One that serves nobody has no class, and a size and load of 0."""
    open_sites = OpenSites.of(outcome)
    sites = open_sites.sites
    size = len(sites)
    nothing = np.zeros(size - outcome.count)
    classes = np.arange(outcome.count)
    class_ids, *common = (
        column.spread(classes, size) for column in class_columns(outcome).values()
    )
    summary = dict(zip(SUMMARY_FIELDS, common, strict=False))
    summary |= {
        "LABEL": Column.of("text", outcome.descriptions + open_sites.names()[outcome.count :]),
        "SIZE": Column.of("integer", np.append(outcome.sizes, nothing)),
        "WEIGHT": Column.of("real", np.append(outcome.weights, nothing)),
        "SITE_ID": open_sites.ids(),
        "IS_NEW": Column.of("boolean", sites.is_new),
        "LOAD": Column.of("real", np.append(loads_of(outcome), nothing)),
    }
    if np.isfinite(sites.capacities).any():
        room = sites.capacities - summary["LOAD"].values
        summary["SPARE"] = Column.of("real", np.where(np.isinf(room), np.nan, np.maximum(room, 0)))
    fields = {}
    if outcome.dataset.groups is not None:
        fields[outcome.values["GROUP_FIELD"]] = outcome.dataset.groups.levels.take(
            open_sites.groups
        )
    taken = set(map(folded, fields))
    fields |= {n: column for n, column in open_sites.own_fields().items() if folded(n) not in taken}
    means = {
        f"{name}_MEAN": mean_column(outcome.readings.variables[name], values).spread(classes, size)
        for name, values in outcome.field_means.items()
    }
    # A field called fid would be taken for the new layer's own key.
    names = free_names([outcome.class_field, *summary, *fields, *means], ["fid"])
    columns = [class_ids, *summary.values(), *fields.values(), *means.values()]
    xy = open_sites.xy(outcome)
    return Table(size, dict(zip(names, columns, strict=True)), xy, None if xy is None else "point")


def line_table(outcome: Outcome) -> Table:
    """One line for each feature that is served, from it to its site."""
    dataset = outcome.dataset
    open_sites = OpenSites.of(outcome)
    xy = open_sites.xy(outcome)
    if xy is None or dataset.xy is None or dataset.ground is None:
        raise TaxonomyError(tr("A table without geometry has no lines. Skip that output."))
    columns = {
        "FEATURE_ID": dataset.ids.take(outcome.rows),
        "SITE_ID": open_sites.ids().take(outcome.labels),
        "CLASS_DIST": Column.of("real", outcome.distances),
    }
    if dataset.weights is not None:
        columns["WEIGHT"] = Column.of("real", dataset.weights[outcome.rows])
    names = free_names([outcome.class_field, *columns])
    classes = outcome.class_ids.take(outcome.labels)
    crs = dataset.source.crs if dataset.ground.in_metres else None
    roads = outcome.space.measure
    stops = open_sites.sites.stops
    if isinstance(roads, AlongRoads) and stops is not None:
        each = np.arange(len(roads), dtype=np.int64)
        pause = outcome.progress.part(0, 0)
        outward = route_lines(
            stops, outcome.labels, roads.stops, each, roads.ground, roads.crs, pause
        )
        lines = shapely.reverse(outward)
    else:
        lines = edge_lines(dataset.xy[outcome.rows], xy[outcome.labels], crs)
    return Table(
        len(lines), dict(zip(names, [classes, *columns.values()], strict=True)), lines, "line"
    )


def row_names(layer: Dataset, rows: Ints, unnamed: str) -> list[str]:
    """Each row's ID if that is text, or its field called name, or else `unnamed` with its ID."""
    ids = layer.ids.take(rows)
    is_text = (
        layer.feature_names.field is not None and ids.kind == "text" and not read_keys(ids).numeric
    )
    choices = [_texts(ids)] if is_text else []
    fields = _fields_at(layer, rows)
    choices += [_texts(fields[name]) for name in fields if folded(name) == _NAME_FIELD]
    choices.append([unnamed.format(id=text or "?") for text in _texts(ids)])
    return [
        shorten(next(filter(None, texts)), _LONGEST_NAME) for texts in zip(*choices, strict=True)
    ]


def _fields_at(layer: Dataset, rows: Ints) -> dict[str, Column]:
    distinct_rows, positions = np.unique(rows, return_inverse=True)
    fields = layer.source.peek(layer.table, distinct_rows)
    return {name: column.take(positions) for name, column in fields.items()}


def _texts(column: Column) -> list[str]:
    keys = read_keys(column)
    return [keys.texts[code] if code >= 0 else "" for code in keys.codes.tolist()]


def _merged(pieces: list[tuple[Ints, Column]], size: int) -> Column:
    """One column from pieces at given positions. Unlike kinds become reals, or else text."""
    if not pieces:
        return Column.of("integer", np.zeros(size), np.ones(size, dtype=bool))
    kinds = {column.kind for _, column in pieces}
    columns = [column for _, column in pieces]
    if kinds == {"integer", "real"}:
        columns = [Column.of("real", column.values, column.null) for column in columns]
    elif len(kinds) > 1:
        columns = [Column.of("text", _texts(column), column.null) for column in columns]
    joined = Column(
        columns[0].kind,
        np.concatenate([column.values for column in columns]),
        np.concatenate([column.null for column in columns]),
    )
    return joined.spread(np.concatenate([at for at, _ in pieces]), size)
