"""Reads a plain file layer in batches, where that gives exactly what QGIS would give."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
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

from ...core.arraytypes import Array
from ...core.progress import Progress
from ..datasets import dataset_at
from ..dependencies import bulk_available, pyarrow_available
from ..parameters import is_unset
from .batches import FID, WKB, NotPlain, batch_rows, nulls
from .origins import default_table
from .rows import Rows, joined

FEWEST_FEATURES = 5000  # with fewer, the bulk path saves next to nothing

_FORMATS = ("GPKG", "ESRI Shapefile", "FlatGeobuf")
_TYPES = (ogr.OFTInteger, ogr.OFTInteger64, ogr.OFTReal, ogr.OFTString, ogr.OFTDate)
_SUBTYPES = (ogr.OFSTNone, ogr.OFSTBoolean, ogr.OFSTInt16, ogr.OFSTFloat32)
# Before this, a date-time loses its time zone in a batch.
_DATETIMES_AS_TEXT = int(gdal.VersionInfo()) >= 3_11_00_00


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
                    _require_valid(shapes, int(nulls(batch[WKB]).sum()), progress.part(0, 0))
        return joined(parts)

    @contextmanager
    def batches(
        self, fields: Sequence[str], geometry: bool, progress: Progress, typed: bool = False
    ) -> Iterator[Iterator[dict[str, Any]]]:
        """Batches as {name: array}, with FID and, if asked, WKB.

        They are for copying, as Arrow arrays with date-times as text, unless `typed` values are
        needed.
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
        # GDAL crashes in making numpy arrays of text that is not UTF-8.
        has_text = any(stored[name].GetType() == ogr.OFTString for name in fields if name != key)
        stream = _numpy_arrays if typed and not has_text else _arrow_arrays
        total = layer.GetFeatureCount()
        done = 0
        try:
            with closing(stream(layer, options)) as batches:
                for arrays in batches:  # the id, the fields in order, the geometry
                    progress(done / max(total, 1))
                    found = dict(zip(names, arrays, strict=True))
                    yield found | ({key: found[FID]} if key in fields else {})
                    done += len(found[FID])
        except (RuntimeError, ValueError, ImportError):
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


def _numpy_arrays(layer: Any, options: list[str]) -> Generator[list[Any], None, None]:
    with layer.GetArrowStreamAsNumPy(options) as stream:
        for batch in stream:
            yield list(batch.values())


def _arrow_arrays(layer: Any, options: list[str]) -> Generator[list[Any], None, None]:
    if not pyarrow_available():
        raise NotPlain
    with layer.GetArrowStreamAsPyArrow(options) as stream:
        for batch in stream:
            batch.validate(full=True)  # QGIS mends bytes that are not UTF-8
            yield batch.flatten()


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
