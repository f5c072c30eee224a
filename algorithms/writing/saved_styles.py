"""Default styles inside a GeoPackage, in the table where QGIS keeps them."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime, timezone
from typing import Any

from osgeo import ogr

from ...core.files.sqlite import OUR_STYLE, STYLE_TABLE

# As QGIS lays the table out: each field's name, type and width.
_FIELDS = (
    ("f_table_catalog", ogr.OFTString, 256),
    ("f_table_schema", ogr.OFTString, 256),
    ("f_table_name", ogr.OFTString, 256),
    ("f_geometry_column", ogr.OFTString, 256),
    ("styleName", ogr.OFTString, 30),
    ("styleQML", ogr.OFTString, 0),
    ("styleSLD", ogr.OFTString, 0),
    ("useAsDefault", ogr.OFTInteger, 0),
    ("description", ogr.OFTString, 0),
    ("owner", ogr.OFTString, 30),
    ("ui", ogr.OFTString, 30),
    ("update_time", ogr.OFTDateTime, 0),
)


def save_styles(package: Any, styles: Mapping[str, str | None]) -> None:
    """Makes each QML the default style of its table, in the transaction that is open.

    Our earlier styles of those tables go, also where there is no new one. Users' own stay.
    """
    saved = package.GetLayerByName(STYLE_TABLE)
    if saved is None and not any(styles.values()):
        return
    if saved is None:
        saved = _create_table(package)
    if not {name.lower() for name, _, _ in _FIELDS} <= {f.name.lower() for f in saved.schema}:
        return  # another program's table of that name
    for table, qml in styles.items():
        _retire(saved, table)
        if qml is not None:
            _add(saved, package.GetLayerByName(table), qml)
    if saved.GetFeatureCount() == 0:  # it could be taken for the file's first table
        package.DeleteLayer(STYLE_TABLE)


def _create_table(package: Any) -> Any:
    saved = package.CreateLayer(STYLE_TABLE, None, ogr.wkbNone, ["FID=id"])
    for name, kind, width in _FIELDS:
        field = ogr.FieldDefn(name, kind)
        field.SetWidth(width)
        if name == "useAsDefault":
            field.SetSubType(ogr.OFSTBoolean)
        saved.CreateField(field)
    return saved


def _retire(saved: Any, table: str) -> None:
    rows = [row for row in saved if str(row["f_table_name"]).casefold() == table.casefold()]
    for row in rows:
        if row["styleName"] == OUR_STYLE:
            saved.DeleteFeature(row.GetFID())
        elif row["useAsDefault"]:
            row["useAsDefault"] = 0
            saved.SetFeature(row)


def _add(saved: Any, table: Any, qml: str) -> None:
    row = ogr.Feature(saved.GetLayerDefn())
    for name in ("f_table_catalog", "f_table_schema", "styleSLD", "description", "owner"):
        row[name] = ""
    row["f_table_name"] = table.GetName()
    row["f_geometry_column"] = table.GetGeometryColumn()
    row["styleName"] = OUR_STYLE
    row["styleQML"] = qml
    row["useAsDefault"] = 1
    row["update_time"] = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
    saved.CreateFeature(row)
