"""GeoTaxonomy: classes of map features, as a QGIS Processing provider and as a library."""

import sys
from typing import Any

# When QGIS reloads or upgrades a plugin it forgets only some of its modules.
for _stale in [name for name in sys.modules if name.startswith(f"{__name__}.")]:
    del sys.modules[_stale]


def classFactory(iface: Any) -> Any:
    # Imported here, so that `geotaxonomy.core` and `geotaxonomy.frames` work without QGIS.
    from .plugin import Plugin

    return Plugin(iface)
