"""GeoTaxonomy: classes of map features, as a QGIS Processing provider and as a library."""

from typing import Any


def classFactory(iface: Any) -> Any:
    # Imported here, so that `geotaxonomy.core` and `geotaxonomy.frames` work without QGIS.
    from .plugin import Plugin

    return Plugin(iface)
