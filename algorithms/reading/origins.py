"""The files and tables behind a layer, which no output may replace."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from osgeo import gdal
from qgis.core import (
    QgsDataSourceUri,
    QgsExpression,
    QgsProject,
    QgsProviderRegistry,
    QgsVectorLayer,
    QgsVirtualLayerDefinition,
)
from qgis.PyQt.QtCore import QUrl

from ..datasets import OTHER_SERVER_PREFIXES, POSTGRES_PREFIXES, file_behind
from ..parameters import is_unset


@dataclass(frozen=True)
class Origin:
    location: str  # a path, or the address of a table on a server
    table: str | None = None  # with neither a table nor a query, the whole file
    query: str = ""  # SQL that may read from other tables
    server: str | None = None  # the provider's name, if it is no file; "ogr" for GDAL's own


def origins(layer: QgsVectorLayer, project: QgsProject | None, expression: str) -> list[Origin]:
    """Those of the layer, and of all that its joins, virtual fields and query draw on.

    `expression` is a filter that the run sets on the layer.
    """
    found: list[Origin] = []
    seen = set()  # joins may go in a circle
    waiting = [layer, *_layers_named_in(expression)]
    while waiting:
        layer = waiting.pop()
        if not isinstance(layer, QgsVectorLayer) or layer.id() in seen:
            continue
        seen.add(layer.id())
        found += _of_address(layer.providerType(), layer.source(), waiting)
        waiting += [join.joinLayer() for join in layer.vectorJoins()]
        for index in layer.attributeList():
            waiting += _layers_named_in(layer.expressionField(index))
        if layer.providerType() == "virtual":
            # The provider looks for the layers that a query names in the open project.
            for owner in filter(None, (project, QgsProject.instance())):
                waiting += [owner.mapLayer(needed.layerId()) for needed in layer.dependencies()]
    return found


def table_names(path: str | Path) -> list[str]:
    tables = QgsProviderRegistry.instance().providerMetadata("ogr").querySublayers(str(path))
    return [table.name() for table in sorted(tables, key=lambda table: table.layerNumber())]


def default_table(parts: dict[str, Any]) -> str | None:
    """The table meant by a decoded address that names none."""
    number = 0 if is_unset(parts.get("layerId")) else int(parts["layerId"])
    return dict(enumerate(table_names(parts["path"]))).get(number)


def _layers_named_in(expression: str) -> list[Any]:
    """As in get_feature('towns', ...). Such functions look in the open project."""
    if "(" not in expression:
        return []
    return [
        layer
        for layer in QgsProject.instance().mapLayers().values()
        if any(QgsExpression.quotedString(key) in expression for key in (layer.id(), layer.name()))
    ]


def _of_address(provider: str, address: str, layers: list[Any]) -> list[Origin]:
    """Adds the layers that the address refers to to `layers`."""
    if provider == "virtual":
        definition = QgsVirtualLayerDefinition.fromUrl(QUrl.fromEncoded(address.encode()))
        found = []
        for source in definition.sourceLayers():
            if source.isReferenced():
                layers.append(QgsProject.instance().mapLayer(source.reference()))
            else:
                found += _of_address(source.provider(), source.source(), layers)
        return found
    uri = QgsDataSourceUri(address)
    if provider == "spatialite":
        if uri.table().startswith("("):
            return [Origin(uri.database(), None, f"{uri.table()} {uri.sql()}")]
        return [Origin(uri.database(), uri.table(), _if_query(uri.sql()))]
    decoded = QgsProviderRegistry.instance().decodeUri(provider, address)
    parts = {key: value for key, value in decoded.items() if not is_unset(value)}
    if "path" not in parts:
        return [Origin(address, uri.table(), uri.sql(), provider)] if uri.table() else []
    table = parts.get("layerName")
    is_database = re.search(r"(?i)^pg:|^postgresql:|\.(gpkg|sqlite|db)$", parts["path"])
    name = parts.get("vsiPrefix", "") + parts["path"]
    if table is None and is_database and name == parts["path"]:
        table = default_table(parts)
    return _of_gdal(name, table, _if_query(str(parts.get("subset", ""))), set())


def _if_query(sql: str) -> str:
    """A filter reads from another table only by a SELECT."""
    return sql if "select" in sql.lower() else ""


def _of_gdal(name: str, table: str | None, query: str, seen: set[Path]) -> list[Origin]:
    if name.lower().startswith(POSTGRES_PREFIXES):
        return [Origin(name, table, query, "postgres")]
    if name.lower().startswith(OTHER_SERVER_PREFIXES):
        return [Origin(name, table, query, "ogr")]
    if name.lstrip().startswith("<OGRVRTDataSource"):
        return _of_vrt(name, Path(), seen)
    if match := re.fullmatch(r"(?i)GPKG:(.+\.gpkg):(.+)", name):
        name, table = match.groups()
    path = Path(file_behind(_without_driver(name)))
    found = [Origin(str(path), table, query)]
    if path.suffix.lower() == ".dbf":
        found.append(Origin(str(path.with_suffix(".shp"))))
    elif path.is_dir() and path.suffix.lower() != ".gdb":
        wanted = [file for file in path.iterdir() if query or table in (None, file.stem)]
        found += [Origin(str(file)) for file in wanted]
    elif path.suffix.lower() == ".vrt" and path.is_file() and path.resolve() not in seen:
        seen.add(path.resolve())
        found += _of_vrt(path.read_text(encoding="utf-8-sig", errors="replace"), path.parent, seen)
    return found


def _without_driver(name: str) -> str:
    return re.sub(r"^[A-Za-z]{3,}:", "", name)  # as in CSV:towns.txt


def _of_vrt(xml: str, folder: Path, seen: set[Path]) -> list[Origin]:
    found = []
    for layer in _elements(gdal.ParseXMLString(xml), "ogrvrtlayer"):
        for source in _elements(layer, "srcdatasource"):
            name = _text(source, "srcdatasource")
            if _text(source, "relativetovrt").lower() not in ("", "0", "no", "false", "off"):
                name = str(folder / _without_driver(name))
            query = _text(layer, "srcsql")
            table = None if query else _text(layer, "srclayer") or _text(layer, "name")
            found += _of_gdal(name, table, query, seen)
    return found


def _elements(node: list[Any] | None, name: str) -> Iterator[list[Any]]:
    """Elements and attributes of that name, in GDAL's tree of [kind, name, *children]."""
    if node is None:
        return
    if node[0] != gdal.CXT_Text and node[1].lower() == name:
        yield node
    for child in node[2:]:
        yield from _elements(child, name)


def _text(node: list[Any], name: str) -> str:
    children = next(_elements(node, name), [])[2:]
    return next((str(child[1]).strip() for child in children if child[0] == gdal.CXT_Text), "")
