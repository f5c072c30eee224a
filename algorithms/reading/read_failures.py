"""Notices a read that went wrong. QGIS's iterators end in the same way after a failure as after
the last feature, and the feature count is no guide: it may be unknown, estimated or too high."""

from __future__ import annotations

from collections.abc import Iterator, Sized
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from osgeo import gdal
from qgis.core import Qgis, QgsApplication
from qgis.PyQt.QtCore import QObject, pyqtSlot

from ...core.errors import TaxonomyError
from ...core.text import tr
from ..datasets import dataset_at


def read_failure(layer: str, reason: str) -> TaxonomyError:
    message = tr(
        "“{layer}” could not be read in full: {reason}. Check that its file is whole, or that its "
        "connection and query work, and run the tool again."
    )
    return TaxonomyError(message.format(layer=layer, reason=" ".join(reason.split()).rstrip(".")))


class Complaint(NamedTuple):
    text: str
    after: int  # how many features had been read


class Complaints(QObject):
    """What GDAL and the data providers report on this thread, while `features` is being filled."""

    def __init__(self, features: Sized) -> None:
        super().__init__()
        self._features = features
        self.of_gdal: list[Complaint] = []
        self.logged: list[Complaint] = []

    def require_none(self, layer: str) -> None:
        reasons = [*self.of_gdal, *self.logged]
        if reasons:
            raise read_failure(layer, reasons[0].text)

    def hear_gdal(self, level: int, number: int, text: str) -> None:
        if level >= gdal.CE_Failure:
            self.of_gdal.append(Complaint(str(text), len(self._features)))

    # Qt calls a slot at once only for signals from its own thread, so other runs are not heard.
    @pyqtSlot(str, str, Qgis.MessageLevel)  # type: ignore[untyped-decorator]
    def hear_log(self, text: str, tag: str, level: Qgis.MessageLevel) -> None:
        if level in (Qgis.MessageLevel.Warning, Qgis.MessageLevel.Critical):
            self.logged.append(Complaint(text, len(self._features)))


@contextmanager
def listening(features: Sized = ()) -> Iterator[Complaints]:
    complaints = Complaints(features)
    log = QgsApplication.messageLog()
    log.messageReceived.connect(complaints.hear_log)
    gdal.PushErrorHandler(complaints.hear_gdal)
    try:
        yield complaints
    finally:
        gdal.PopErrorHandler()
        log.messageReceived.disconnect(complaints.hear_log)


def require_whole_file(layer: str, path: Path) -> None:
    """Two formats can lack rows without a word from GDAL, but say how many they should have."""
    try:
        if path.suffix.lower() == ".shp":
            _require_a_record_for_each_shape(layer, path)
        elif path.suffix.lower() == ".fgb":
            _require_last_feature(layer, path)
    except (RuntimeError, OSError) as error:
        raise read_failure(layer, str(error)) from None


def _require_a_record_for_each_shape(layer: str, path: Path) -> None:
    attributes = path.with_suffix(".DBF" if path.suffix.isupper() else ".dbf")
    if not (path.is_file() and attributes.is_file()):
        return
    with dataset_at(path, "read") as dataset:
        shapes = dataset.GetLayer(0).GetFeatureCount()
        if not dataset.GetLayer(0).schema:
            return
    with attributes.open("rb") as file:  # GDAL does not tell the count in the header
        records = int.from_bytes(file.read(8)[4:], "little")
    if records != shapes:
        reason = tr("it has {shapes} shapes, but its .dbf file has {records} records")
        raise read_failure(layer, reason.format(shapes=shapes, records=records))


def _require_last_feature(layer: str, path: Path) -> None:
    if not path.is_file():
        return
    with dataset_at(path, "read") as dataset:
        table = dataset.GetLayer(0)
        count = table.GetFeatureCount(force=False)
        if count > 0 and table.GetFeature(count - 1) is None:
            reason = tr("the file ends before the last of its {count} features")
            raise read_failure(layer, reason.format(count=count))
