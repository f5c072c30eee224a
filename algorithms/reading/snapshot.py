"""A layer's features through QGIS, without the layer, which may be removed while a tool runs."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsFeature,
    QgsFeatureIterator,
    QgsFeatureRequest,
    QgsProcessingFeatureSourceDefinition,
    QgsProviderRegistry,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
    QgsVectorLayerSelectedFeatureSource,
    QgsWkbTypes,
)

from ...core.progress import Progress
from ...core.text import tr
from .read_failures import listening, read_failure, require_whole_file

BATCH = 1024  # features between two looks at the cancel button
# In these a shape may be mistyped, as in "coordinates": null. GDAL complains, but gives the row.
_TEXT_FORMATS = ("GeoJSON", "GeoJSONSeq", "ESRIJSON", "GML", "KML", "LIBKML", "GPX", "CSV", "DXF")


class Snapshot:
    """Made on the main thread. It keeps the selection and the unsaved edits of that moment.

    Processing's own feature source will not do, as it holds a bare pointer to the layer.
    """

    def __init__(
        self, layer: QgsVectorLayer, definition: QgsProcessingFeatureSourceDefinition | None
    ) -> None:
        self._name = layer.name()
        self.filter = "" if definition is None else definition.filterExpression
        self._limit = -1 if definition is None else definition.featureLimit
        selected = definition is not None and definition.selectedFeaturesOnly
        self._source: Any
        if selected:
            self._source = QgsVectorLayerSelectedFeatureSource(layer)
        else:
            self._source = QgsVectorLayerFeatureSource(layer)
        self.expected = layer.selectedFeatureCount() if selected else layer.featureCount()
        self._is_text = layer.storageType() in _TEXT_FORMATS
        self._file = None
        if layer.providerType() == "ogr":
            parts = QgsProviderRegistry.instance().decodeUri("ogr", layer.source())
            self._file = None if parts.get("vsiPrefix") else Path(parts["path"])
        self.wkb_type = layer.wkbType()
        self._held: list[QgsFeature] | None = None
        if layer.providerType() == "virtual":
            # Its query runs on the project's layers themselves, so it is run now, and only once.
            blocks = self.blocks(QgsFeatureRequest(), Progress())
            self._held = [feature for block in blocks for feature in block]
            self._source = None
            self.wkb_type = _true_type(self._held, self.wkb_type)
            if not (selected or self.filter or self._limit >= 0 or layer.isModified()):
                self._require_whole_query(layer, len(self._held))

    def blocks(self, request: QgsFeatureRequest, progress: Progress) -> Iterator[list[QgsFeature]]:
        """All the features, whatever their geometry, or an error if the read fails on the way."""
        if self._held is not None:
            for start in range(0, len(self._held), BATCH):
                progress(start / len(self._held))
                yield list(map(QgsFeature, self._held[start : start + BATCH]))
            return
        request = QgsFeatureRequest(request).setLimit(self._limit)
        if self.filter:
            request.setFilterExpression(self.filter)
        with listening() as at_opening:
            iterator = self._source.getFeatures(request)
        done = 0
        try:
            while True:
                block = self._next_block(iterator)
                if block:
                    yield block
                elif done == 0:  # otherwise QGIS has found a way round what it complained of
                    at_opening.require_none(self._name)
                if len(block) < BATCH:
                    return
                done += BATCH
                progress(done / max(self.expected, done))
        finally:
            iterator.close()

    def by_id(self, ids: list[int]) -> dict[int, QgsFeature]:
        """A few features, for their attributes."""
        request = QgsFeatureRequest().setFilterFids(ids)
        request.setFlags(Qgis.FeatureRequestFlag.NoGeometry)
        features = self._source.getFeatures(request) if self._held is None else self._held
        return {feature.id(): feature for feature in features}

    def require_whole_file(self) -> None:
        if self._file is not None:
            require_whole_file(self._name, self._file)

    def require_readable(self, progress: Progress) -> None:
        """Reads all the attributes, only to raise if that fails."""
        self.require_whole_file()
        request = QgsFeatureRequest().setFlags(Qgis.FeatureRequestFlag.NoGeometry)
        for _ in self.blocks(request, progress):
            pass

    def _next_block(self, iterator: QgsFeatureIterator) -> list[QgsFeature]:
        block: list[QgsFeature] = []
        with listening(block) as complaints:
            # Iterating crashes QGIS if the request raises on invalid geometry, as ours never do.
            block.extend(islice(iterator, BATCH))
        # A warning after which features still come is harmless.
        complaints.logged = [each for each in complaints.logged if each.after == len(block)]
        if self._is_text:
            complaints.of_gdal = [
                each
                for each in complaints.of_gdal
                if each.after == len(block) or "parsing" in each.text
            ]
        complaints.require_none(self._name)
        return block

    def _require_whole_query(self, layer: QgsVectorLayer, count: int) -> None:
        """A virtual layer's query fails in silence. Its count is exact, but may be out of date."""
        if count != self.expected and count != layer.clone().featureCount():
            reason = tr("its query fails after {count} features, or gives another number each time")
            raise read_failure(self._name, reason.format(count=count))


def _true_type(features: list[QgsFeature], declared: Qgis.WkbType) -> Qgis.WkbType:
    """A virtual layer takes its geometry type from its first row, or has none to give."""
    types = {feature.geometry().wkbType() for feature in features if feature.hasGeometry()}
    if len(set(map(QgsWkbTypes.geometryType, types))) > 1:
        return Qgis.WkbType.Unknown
    if len(types) > 1:  # as when a dissolve gives some polygons and some multipolygons
        multi_types = set(map(QgsWkbTypes.multiType, types))
        return multi_types.pop() if len(multi_types) == 1 else Qgis.WkbType.Unknown
    if types:
        return types.pop()
    return Qgis.WkbType.NoGeometry if declared == Qgis.WkbType.Unknown else declared
