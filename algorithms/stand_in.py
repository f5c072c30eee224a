"""A layer in a temporary GeoPackage that stands in for a memory layer until it has to be one.

To draw it, read it or feed it to a tool, the file does as well. But a file refuses a second feature
with the same `fid`, takes its filters as SQL and shares its features with its clones, all without
an error. So the features move into memory before a script can meet any of that.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsDataProvider,
    QgsFeatureRequest,
    QgsProject,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject, QThread, pyqtSlot

# The methods by which a script changes or filters the features, or learns where they are.
_NEED_MEMORY = frozenset(
    {"dataProvider", "startEditing", "setSubsetString"}
    | {"providerType", "storageType", "source", "publicSource"}
)
_only_reading = ContextVar("only_reading", default=False)


@contextmanager
def left_in_files() -> Iterator[None]:
    """For our own tools, which only read, and do that faster from the file."""
    token = _only_reading.set(True)
    try:
        yield
    finally:
        _only_reading.reset(token)


class FileInUse(QObject):
    """A child of the layer, deleted when that is deleted or has left its file."""

    def __init__(self, layer: QgsVectorLayer) -> None:
        super().__init__(layer)
        # While this lives, a deleted layer closes its file at once, and not in some later event.
        self._features = QgsVectorLayerFeatureSource(layer)
        # A layer's Python half, and with it our methods, lives only as long as its owner's does.
        self._project = QgsProject.instance()
        self._project.layersAdded.connect(self.keep_if_loaded)
        self._project.destroyed.connect(self.outlive_qgis)

    def keep_python_half(self) -> None:
        """For a layer that QGIS owns, until a script takes it over."""
        sip.transferto(self.parent(), self._project)

    @pyqtSlot()  # type: ignore[untyped-decorator]
    def keep_if_loaded(self) -> None:
        """Processing hands a result to the project by way of an owner that does not last."""
        if self._project.mapLayer(self.parent().id()) is self.parent():
            self.keep_python_half()

    @pyqtSlot()  # type: ignore[untyped-decorator]
    def outlive_qgis(self) -> None:
        """A script may still hold the layer at exitQgis(), after which deleting it would crash."""
        sip.transferto(self.parent(), None)


class StandIn(QgsVectorLayer):
    """For a table whose first field is its key, and runs from 1 as a memory layer's ids do."""

    _settled = False  # a script has been shown where the features are, so they move no more

    def __init__(self, address: str, name: str, options: QgsVectorLayer.LayerOptions) -> None:
        super().__init__(address, name, "ogr", options)
        self._file = Path(address)
        self.file_in_use = FileInUse(self)

    def __getattribute__(self, name: str) -> Any:
        # Not by overriding the methods, since QGIS itself would then call ours, even to draw.
        if name in _NEED_MEMORY and not self._settled and not _only_reading.get():
            self._settle()
        return super().__getattribute__(name)

    def clone(self) -> QgsVectorLayer:
        """With features of its own. *Duplicate Layer* comes here too."""
        twin = super().clone()
        if self._is_in_its_file():
            subset = twin.subsetString()
            twin.setSubsetString("")
            _move_into_memory(twin)
            twin.setSubsetString(subset)
        return twin

    def _is_in_its_file(self) -> bool:
        """*Make Permanent* gives it another file, where it must stay."""
        return Path(super().source().partition("|")[0]) == self._file

    def _settle(self) -> None:
        if self.thread() != QThread.currentThread():  # a task may read a layer, but not change it
            return
        self._settled = True
        # What a user has done to it in QGIS's windows must hold, feature ids included.
        if self.isEditable() or self.subsetString() or not self._is_in_its_file():
            return
        if self.maximumValue(0) == self.featureCount() and _move_into_memory(self):
            sip.delete(self.file_in_use)


def _move_into_memory(layer: QgsVectorLayer) -> bool:
    """The layer keeps its id, style and joins. If its file cannot be read whole, it stays there."""
    in_memory = layer.dataProvider().materialize(QgsFeatureRequest())
    if in_memory.featureCount() != layer.dataProvider().featureCount():
        return False
    crs = layer.crs()
    options = QgsDataProvider.ProviderOptions()
    options.transformContext = layer.transformContext()
    layer.blockSignals(True)  # an attribute table that saw it empty would stay empty
    layer.setDataSource(in_memory.source(), layer.name(), "memory", options, False)
    layer.dataProvider().handlePostCloneOperations(in_memory.dataProvider())  # shares, not copies
    layer.setCrs(crs)
    layer.updateExtents()
    layer.blockSignals(False)
    layer.dataSourceChanged.emit()
    layer.dataChanged.emit()
    return True
