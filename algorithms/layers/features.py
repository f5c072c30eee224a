"""The ordinary path: the core's columns and tables as QGIS features, one by one."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from qgis.core import QgsFeature, QgsFeatureRequest, QgsGeometry

from ...core.errors import TaxonomyError
from ...core.progress import Progress
from ...core.table import Column, Table
from ...core.text import tr
from .bulk_writer import table_wkb
from .reader import BATCH, LayerSource
from .values import cells_for_qgis, without_placeholders


def extended_features(
    source: LayerSource, added: Mapping[str, Column], progress: Progress
) -> Iterator[QgsFeature]:
    ids = source.feature_ids.tolist()
    size, width, fields = len(ids), len(added), source.fields.toList()
    cells = list(enumerate(map(cells_for_qgis, added.values()), start=len(source.field_names)))
    rows: dict[int, int] = {}
    done = 0
    for feature in source.features(QgsFeatureRequest(), progress, check=False):
        row = done
        if done == size or feature.id() != ids[done]:  # a provider need not keep its order
            rows = rows or dict(zip(ids, range(size), strict=True))
            row = rows.get(feature.id(), -1)
            if row < 0:  # skipped for its invalid geometry
                continue
        if source.edited:
            feature.setAttributes(without_placeholders(fields, feature.attributes()))
        feature.padAttributes(width)
        for index, column in cells:
            feature.setAttribute(index, column[row])
        yield feature
        done += 1
    if done != size:
        message = tr("“{layer}” changed while the tool was running. Run it again.")
        raise TaxonomyError(message.format(layer=source.name))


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
