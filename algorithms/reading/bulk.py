"""Reads a plain file layer in Arrow batches, where that gives exactly what QGIS would give."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from osgeo import gdal, ogr
from qgis.core import (
    QgsProcessingFeatureSourceDefinition,
    QgsProviderRegistry,
    QgsVectorLayer,
)

from ...core.arraytypes import Array, Floats, Ints
from ...core.progress import Progress
from ...core.table import Column
from ..datasets import dataset_at
from ..dependencies import bulk_available
from ..parameters import is_unset
from ..values import shapes_from_wkb
from .origins import default_table
from .rows import Rows, joined

FEWEST_FEATURES = 5000  # with fewer, importing pyarrow takes longer than it saves
FID, WKB = "\1fid", "\1wkb"  # the names of these columns in a batch; no field has such a name

_FORMATS = ("GPKG", "ESRI Shapefile", "FlatGeobuf")
_TYPES = (ogr.OFTInteger, ogr.OFTInteger64, ogr.OFTReal, ogr.OFTString, ogr.OFTDate)
_SUBTYPES = (ogr.OFSTNone, ogr.OFSTBoolean, ogr.OFSTInt16, ogr.OFSTFloat32)
_POINT = np.dtype([("little_endian", "u1"), ("type", "<u4"), ("x", "<f8"), ("y", "<f8")])  # WKB
# Before this, a date-time loses its time zone in a batch.
_DATETIMES_AS_TEXT = int(gdal.VersionInfo()) >= 3_11_00_00


class NotPlain(Exception):
    """The file holds something that QGIS would give differently, so QGIS must read it."""


def plain_file(
    layer: QgsVectorLayer,
    definition: QgsProcessingFeatureSourceDefinition | None,
    checks_geometry: bool,
) -> PlainFile | None:
    """None if QGIS adds anything to the file's rows. A CRS set on the layer changes no row."""
    if layer.providerType() != "ogr" or layer.storageType() not in _FORMATS:
        return None
    parts = QgsProviderRegistry.instance().decodeUri("ogr", layer.source())
    settings = {key for key, value in parts.items() if not is_unset(value)}
    if (
        settings - {"path", "layerName", "layerId"}
        or layer.subsetString()
        or layer.isEditable()
        or layer.fields().names() != layer.dataProvider().fields().names()  # joins, virtual fields
        or layer.featureCount() < FEWEST_FEATURES
        or not bulk_available()
    ):
        return None
    if definition is not None and (
        definition.selectedFeaturesOnly
        or definition.filterExpression
        or definition.featureLimit >= 0
    ):
        return None
    table = parts["layerName"] if "layerName" in settings else default_table(parts)
    if table is None:
        return None
    encoding = layer.dataProvider().encoding()
    return PlainFile(parts["path"], table, encoding, checks_geometry, layer.storageType() == "GPKG")


@dataclass(frozen=True)
class PlainFile:
    path: str
    table: str
    encoding: str  # as QGIS reads the text
    checks_geometry: bool
    is_geopackage: bool

    def read(self, fields: Sequence[str], points: bool | None, progress: Progress) -> Rows:
        """The rows, with shapes: coordinates if `points`, and none if that is None."""
        parts = []
        with self.batches(fields, points is not None, progress, True) as batches:
            for batch in batches:
                parts.append(batch_rows(batch, fields, points))
                shapes = parts[-1].shapes
                if self.checks_geometry and shapes is not None and not points:
                    _require_valid(shapes, batch[WKB].null_count, progress.part(0, 0))
        return joined(parts)

    @contextmanager
    def batches(
        self, fields: Sequence[str], geometry: bool, progress: Progress, typed: bool = False
    ) -> Iterator[Iterator[dict[str, Any]]]:
        """Batches as {name: Arrow array}, with FID and, if asked, WKB.

        Date-times come as text, which serves for copying but not if `typed` values are needed.
        """
        with ExitStack() as stack:
            try:
                layer = stack.enter_context(dataset_at(self.path, "read")).GetLayer(self.table)
            except RuntimeError:
                raise NotPlain from None
            yield stack.enter_context(
                closing(self._batches(layer, fields, geometry, typed, progress))
            )

    def _batches(
        self, layer: Any, fields: Sequence[str], geometry: bool, typed: bool, progress: Progress
    ) -> Any:
        if layer is None:
            raise NotPlain
        stored = {field.GetName(): field for field in layer.schema}
        key = layer.GetFIDColumn()
        if not all(
            name == key or self._is_plain(stored.get(name), layer, typed) for name in fields
        ):
            raise NotPlain
        unwanted = [name for name in stored if name not in fields]
        layer.SetIgnoredFields(unwanted if geometry else [*unwanted, "OGR_GEOMETRY"])
        options = ["GEOMETRY_ENCODING=WKB"]
        if _DATETIMES_AS_TEXT:
            options.append("DATETIME_AS_STRING=YES")
        names = [FID, *(name for name in stored if name in fields)]
        if geometry:
            names.append(WKB)
        total = layer.GetFeatureCount()
        done = 0
        try:
            with layer.GetArrowStreamAsPyArrow(options) as stream:
                for batch in stream:
                    progress(done / max(total, 1))
                    arrays = batch.flatten()  # the id, the fields in order, the geometry
                    batch.validate(full=True)  # QGIS mends bytes that are not UTF-8
                    found = dict(zip(names, arrays, strict=True))
                    yield found | ({key: found[FID]} if key in fields else {})
                    done += len(batch)
        except (RuntimeError, ValueError):
            raise NotPlain from None
        if done != total or done == 0:  # such as records of a shapefile that are marked deleted
            raise NotPlain

    def _is_plain(self, field: Any, layer: Any, typed: bool) -> bool:
        if field is None or field.GetSubType() not in _SUBTYPES or field.GetDomainName():
            return False
        if field.GetType() == ogr.OFTString:
            recoded_from = layer.GetMetadataItem("SOURCE_ENCODING", "SHAPEFILE") or "UTF-8"
            return recoded_from == self.encoding.upper() == "UTF-8"
        if field.GetType() == ogr.OFTDateTime:
            return _DATETIMES_AS_TEXT and not typed
        return field.GetType() in _TYPES


def batch_rows(batch: Mapping[str, Any], fields: Iterable[str], points: bool | None) -> Rows:
    """The rows of a batch, with shapes: coordinates if `points`, and none if that is None."""
    shapes = None
    if points:
        shapes = _coordinates(batch[WKB])
    elif points is not None:
        if not np.isin(wkb_types(batch[WKB]) % 1000, range(1, 7)).all():
            raise NotPlain  # curves
        shapes = shapes_from_wkb(batch[WKB].to_numpy(zero_copy_only=False), Progress())
        if np.count_nonzero(shapely.is_missing(shapes)) > batch[WKB].null_count:
            raise NotPlain  # such as a ring that is not closed, which QGIS closes
    return Rows(batch[FID].to_numpy(), {name: _column(batch[name]) for name in fields}, shapes)


def confirmed(
    batches: Iterable[Mapping[str, Any]], rows: Rows, points: bool | None
) -> Iterator[tuple[Mapping[str, Any], slice, Rows]]:
    """Each batch with its place among `rows` and its own rows, as long as those are the same.

    If they are not, QGIS reads the file, and finds either another order or a change to report.
    """
    done = 0
    for batch in batches:
        again = batch_rows(batch, rows.columns, points)
        place = slice(done, done + len(again))
        if not rows.agree(place, again):
            raise NotPlain
        yield batch, place, again
        done = place.stop
    if done != len(rows):
        raise NotPlain


def wkb_types(array: Any) -> Ints:
    """The ISO type of each geometry that is not NULL."""
    data, starts = _wkb_buffer(array)
    if (data[starts] != 1).any():  # big-endian
        raise NotPlain
    codes = _unaligned(data, "<u4")[starts + 1].astype(np.int64)
    return np.where(codes >> 31, (codes & 0xFFFF) + 1000, codes)  # the old flag for Z


def _wkb_buffer(array: Any) -> tuple[Array, Ints]:
    """The bytes of a binary array, and where each of its values that is not NULL starts."""
    _, offsets, data = array.buffers()
    starts = np.frombuffer(offsets, np.int32)[array.offset : array.offset + len(array)]
    if array.null_count:
        starts = starts[array.is_valid().to_numpy(zero_copy_only=False)]
    return np.frombuffer(data if len(starts) else bytes(8), np.uint8), starts


def _unaligned(data: Array, dtype: str) -> Array:
    """A view in which item i is the value that starts at byte i."""
    return np.ndarray((len(data) - np.dtype(dtype).itemsize + 1,), dtype, data, strides=(1,))


def _coordinates(array: Any) -> Floats:
    data, starts = _wkb_buffer(array)
    found = _packed_points(data, starts)
    if found is None:
        if (wkb_types(array) % 1000 != 1).any():
            raise NotPlain
        numbers = _unaligned(data, "<f8")
        found = np.column_stack((numbers[starts + 5], numbers[starts + 13]))
    if np.isinf(found).any():  # an invalid geometry, which is for the user's policy to judge
        raise NotPlain
    if array.null_count == 0:
        return found
    xy = np.full((len(array), 2), np.nan)
    xy[array.is_valid().to_numpy(zero_copy_only=False)] = found
    return xy


def _packed_points(data: Array, starts: Ints) -> Floats | None:
    """The usual case, read without an index: plain 2-D points, one after another."""
    if len(starts) == 0 or (np.diff(starts) != _POINT.itemsize).any():
        return None
    if len(data) - starts[-1] < _POINT.itemsize:
        return None
    points = np.frombuffer(data, _POINT, len(starts), int(starts[0]))
    if (points["little_endian"] != 1).any() or (points["type"] != ogr.wkbPoint).any():
        return None
    return np.column_stack((points["x"], points["y"]))


def _require_valid(shapes: Array, absent: int, progress: Progress) -> None:
    """With an invalid geometry, QGIS reads the file and applies the user's policy to it.

    To QGIS an empty line or polygon is invalid too.
    """
    blocks = np.array_split(shapes, 1 + len(shapes) // 10_000)
    valid = 0
    for number, block in enumerate(blocks):
        progress(number / len(blocks))
        valid += int(np.count_nonzero(shapely.is_valid(block) & ~shapely.is_empty(block)))
    if valid + absent < len(shapes):
        raise NotPlain


def _column(array: Any) -> Column:
    import pyarrow

    null, kind = array.is_null().to_numpy(zero_copy_only=False), array.type
    if pyarrow.types.is_string(kind):
        return Column.of("text", array.fill_null("").to_numpy(zero_copy_only=False), null)
    if pyarrow.types.is_date(kind):
        return Column.of("date", array.to_numpy(zero_copy_only=False), null)
    if pyarrow.types.is_boolean(kind):
        return Column.of("boolean", array.fill_null(False).to_numpy(zero_copy_only=False), null)
    if not (pyarrow.types.is_integer(kind) or pyarrow.types.is_floating(kind)):
        raise NotPlain
    whole = pyarrow.types.is_integer(kind)
    return Column.of("integer" if whole else "real", array.fill_null(0).to_numpy(), null)
