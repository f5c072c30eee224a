"""The files behind a layer, which no output may replace."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from osgeo import gdal
from qgis.core import (
    QgsProject,
    QgsProviderRegistry,
    QgsVectorLayer,
    QgsVirtualLayerDefinition,
)
from qgis.PyQt.QtCore import QUrl

from ..parameters import is_unset

Origin = tuple[str, str | None]  # a path and a table; no table means the whole file


def origins(
    layer: QgsVectorLayer | None, project: QgsProject | None, depth: int = 4
) -> list[Origin]:
    """Those of the layer itself, of its joins, and of what a virtual layer is made from."""
    if not isinstance(layer, QgsVectorLayer) or depth == 0:  # joins may go in a circle
        return []
    found = _of_address(layer.providerType(), layer.source())
    others = [join.joinLayer() for join in layer.vectorJoins()]
    if layer.providerType() == "virtual":
        definition = QgsVirtualLayerDefinition.fromUrl(QUrl.fromEncoded(layer.source().encode()))
        for source in definition.sourceLayers():
            if not source.isReferenced():
                found += _of_address(source.provider(), source.source())
        if project is not None:
            others += [project.mapLayer(needed.layerId()) for needed in layer.dependencies()]
    return found + [origin for other in others for origin in origins(other, project, depth - 1)]


def table_names(path: str | Path) -> list[str]:
    tables = QgsProviderRegistry.instance().providerMetadata("ogr").querySublayers(str(path))
    return [table.name() for table in sorted(tables, key=lambda table: table.layerNumber())]


def default_table(parts: dict[str, Any]) -> str | None:
    """The table meant by a decoded address that names none."""
    number = 0 if is_unset(parts.get("layerId")) else int(parts["layerId"])
    return dict(enumerate(table_names(parts["path"]))).get(number)


def _of_address(provider: str, address: str) -> list[Origin]:
    decoded = QgsProviderRegistry.instance().decodeUri(provider, address)
    parts = {key: value for key, value in decoded.items() if not is_unset(value)}
    if "path" not in parts:
        return []
    path, table = Path(parts["path"]), parts.get("layerName")
    if str(parts.get("subset", "")).lstrip().lower().startswith("select"):
        table = None  # the query may read any table
    elif table is None and path.suffix.lower() == ".gpkg":
        table = default_table(parts)
    found: list[Origin] = [(str(path), table)]
    if path.is_dir():
        found += [(str(file), None) for file in path.iterdir() if table in (None, file.stem)]
    elif path.suffix.lower() == ".vrt":
        with gdal.ExceptionMgr(useExceptions=False):
            dataset = gdal.OpenEx(str(path), gdal.OF_VECTOR)
            found += [(file, None) for file in (dataset and dataset.GetFileList()) or []]
    return found
