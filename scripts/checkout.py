"""Makes this checkout importable as `geotaxonomy`, whatever its folder is called."""

import atexit
import importlib.util
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]


def load_package() -> None:
    if "geotaxonomy" in sys.modules:
        return
    spec: Any = importlib.util.spec_from_file_location("geotaxonomy", ROOT / "__init__.py")
    sys.modules["geotaxonomy"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["geotaxonomy"])


_running: list[Any] = []


def start_qgis() -> None:
    """Starts QGIS without a window if it is not running, with Processing and the plugin."""
    from qgis.core import QgsApplication

    if _running:
        return
    if QgsApplication.instance() is None:
        _running.append(QgsApplication([], False))
        _running[0].initQgis()
        atexit.register(QgsApplication.exitQgis)  # or its cached transforms outlive PROJ and crash
    sys.path.append(str(Path(QgsApplication.pkgDataPath()) / "python" / "plugins"))
    from processing.core.Processing import Processing

    Processing.initialize()
    load_package()
    _running.append(sys.modules["geotaxonomy"].classFactory(None))
    _running[-1].initProcessing()
