"""Tells the user which packages to install, without importing any."""

from __future__ import annotations

from importlib.util import find_spec
from pathlib import Path

from ..core.text import tr


def missing_packages(for_report: bool) -> str | None:
    """A message with the install command, or None if everything is there."""
    needed = ["numpy", "scipy", "shapely", *(["matplotlib"] if for_report else [])]
    missing = [name for name in needed if not _present(name)]
    if not missing:
        return None
    if missing == ["matplotlib"]:
        message = tr("GeoTaxonomy's reports need the Python package {names}.")
    else:
        message = tr("GeoTaxonomy needs these Python packages: {names}.")
    remedy = tr(
        "Install with “{pip}” (on Debian or Ubuntu: “{apt}”; for Flatpak: “{flatpak}”) and "
        "restart QGIS."
    )
    names = " ".join(missing)
    return f"{message} {remedy}".format(
        names=", ".join(missing),
        pip=f"python3 -m pip install --upgrade {names}",
        apt="sudo apt install " + " ".join(f"python3-{name}" for name in missing),
        flatpak=f"flatpak run --command=pip3 org.qgis.qgis install --user {names}",
    )


def _present(name: str) -> bool:
    try:
        spec = find_spec(name)
    except ImportError:
        return False
    if spec is None or spec.origin is None:
        return False
    # Shapely 1 has no array functions; this module came with them in version 2.
    return name != "shapely" or Path(spec.origin).with_name("constructive.py").exists()
