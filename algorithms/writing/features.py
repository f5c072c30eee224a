"""The ordinary path: the core's columns and tables as QGIS features, one by one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import repeat

import numpy as np
from qgis.core import QgsFeature, QgsFeatureRequest, QgsGeometry

from ...core.arraytypes import Ints
from ...core.errors import TaxonomyError
from ...core.progress import Progress
from ...core.table import Column, Table
from ...core.text import tr
from ..reading.reader import LayerSource
from ..reading.rows import Rows
from ..reading.snapshot import BATCH
from ..values import cells_for_qgis, without_placeholders
from .bulk_writer import table_wkb


def extended_features(
    source: LayerSource, rows: Rows, added: Sequence[Column], progress: Progress
) -> Iterator[QgsFeature]:
    """The features of `rows` with the `added` columns, or an error if they are no longer those."""
    fields = source.fields.toList()
    if rows.features is None:
        blocks = _read_again(source, rows, progress)
    else:
        blocks = _as_kept(rows.features, progress)
    for features, positions in blocks:
        if source.edited:
            for feature in features:
                feature.setAttributes(without_placeholders(fields, feature.attributes()))
        # With `map`, these loops take half the time of a `for`.
        list(map(QgsFeature.padAttributes, features, repeat(len(added))))
        for index, column in enumerate(added, start=len(fields)):
            cells = cells_for_qgis(column.take(positions))
            list(map(QgsFeature.setAttribute, features, repeat(index), cells))
        yield from features


def _as_kept(
    features: list[QgsFeature], progress: Progress
) -> Iterator[tuple[list[QgsFeature], Ints]]:
    """Blocks with their positions. The list is emptied, so that the output can have its memory."""
    size = len(features)
    features.reverse()
    for start in range(0, size, BATCH):
        progress(start / size)
        block = features[: -BATCH - 1 : -1]
        del features[-BATCH:]
        yield block, np.arange(start, start + len(block))


def _read_again(
    source: LayerSource, rows: Rows, progress: Progress
) -> Iterator[tuple[list[QgsFeature], Ints]]:
    """Blocks of whole features with their positions in `rows`, each of which comes just once."""
    seen, done = np.zeros(len(rows), dtype=bool), 0
    position_of: dict[int, int] = {}
    for block in source.snapshot.blocks(QgsFeatureRequest(), progress):
        features = [f for f in block if f.id() not in rows.skipped] if rows.skipped else block
        again = source.rows_of(features, list(rows.columns), rows.shapes is not None)
        positions = np.arange(done, min(done + len(again), len(rows)))
        if not np.array_equal(rows.ids[positions], again.ids):  # a provider need not keep its order
            position_of = position_of or {id: at for at, id in enumerate(rows.ids.tolist())}
            positions = np.array([position_of.get(id, 0) for id in again.ids.tolist()])
        if not rows.agree(positions, again):
            raise _changed(source)
        seen[positions] = True
        done += len(again)
        yield features, positions
    if done != len(rows) or not seen.all():
        raise _changed(source)


def _changed(source: LayerSource) -> TaxonomyError:
    message = tr(
        "“{layer}” changed while the tool was running, or gives other rows or values each time it "
        "is read. Run the tool again, or export the layer to a file and use that."
    )
    return TaxonomyError(message.format(layer=source.name))


def table_features(table: Table, multi: bool, progress: Progress) -> Iterator[QgsFeature]:
    wkb = table_wkb(table, slice(None)).tolist()
    for row, cells in enumerate(zip(*map(cells_for_qgis, table.columns.values()), strict=True)):
        if row % BATCH == 0:
            progress(row / table.size)
        feature = QgsFeature()
        feature.setAttributes(list(cells))
        if wkb[row] is not None:
            geometry = QgsGeometry()
            geometry.fromWkb(wkb[row])
            if multi:
                geometry.convertToMultiType()
            feature.setGeometry(geometry)
        yield feature
