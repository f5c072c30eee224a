"""The oldest versions that the plugin runs on, and what to tell a user who lacks them.

QGIS imports this at its start, on any system. So it must run on Python 3.9 and load no package.
"""

from __future__ import annotations

import re
import sys
from contextlib import suppress
from importlib import import_module
from importlib.metadata import distributions
from importlib.util import find_spec
from pathlib import Path

from ..core.text import tr

Version = tuple[int, ...]

# pyproject.toml and docs/limits.md repeat these, and a test holds them together.
MINIMUMS: dict[str, Version] = {
    "Python": (3, 10),
    "numpy": (1, 24),
    "scipy": (1, 10),
    "shapely": (2, 0),
    "matplotlib": (3, 6),  # for reports only
    "GDAL": (3, 8),
}
# Below these, large layers are read and written through QGIS as small ones are.
BULK_MINIMUMS: dict[str, Version] = {
    "GDAL": (3, 9),  # 3.8 misreads dates before 1970 in Arrow batches
    "pyarrow": (16, 0),  # the first to make a batch from a dictionary
}
_MODULES = {"GDAL": "osgeo"}  # where a package is imported under another name
_UNKNOWN: Version = ()


def python_is_too_old() -> bool:
    return bool(_lacking({"Python": MINIMUMS["Python"]}))


def problem_at_start() -> str | None:
    """What is missing or too old, with the remedy, as far as shows without importing it."""
    return _message(_lacking(MINIMUMS))


def problem_for_run(with_report: bool) -> str | None:
    needed = dict(MINIMUMS)
    if not with_report:
        del needed["matplotlib"]
    return _message(_lacking(needed, importing=True))


def bulk_available() -> bool:
    return not _lacking({"GDAL": BULK_MINIMUMS["GDAL"]}, importing=True)


def pyarrow_available() -> bool:
    """The bulk path needs it to read text, and for all writing but a GeoPackage's copy in SQL."""
    return not _lacking(BULK_MINIMUMS, importing=True)


def _lacking(minimums: dict[str, Version], importing: bool = False) -> dict[str, Version | None]:
    """The version of each package that is too old, and None for each that is missing."""
    lacking: dict[str, Version | None] = {}
    for name, minimum in minimums.items():
        version = _version(name, importing)
        if version is None or _UNKNOWN < version < minimum:
            lacking[name] = version
    return lacking


def _version(name: str, importing: bool) -> Version | None:
    if name == "Python":
        return tuple(sys.version_info[:2])
    module = _MODULES.get(name, name)
    if importing or module in sys.modules:
        # One that was built for another numpy raises one of these, and is as good as missing.
        with suppress(ImportError, ValueError):
            return _parsed(getattr(import_module(module), "__version__", ""))
        return None
    spec = find_spec(module)
    if spec is None or spec.origin is None:
        return None
    # Only the records beside the copy that will be imported. An upgrade can leave old ones there.
    records = distributions(name=name, path=[str(Path(spec.origin).parents[1])])
    return max((_parsed(record.version or "") for record in records), default=_UNKNOWN)


def _parsed(version: str) -> Version:
    match = re.match(r"(\d+)\.(\d+)", version)
    return tuple(map(int, match.groups())) if match else _UNKNOWN


def _dotted(version: Version) -> str:
    return ".".join(map(str, version))


def _message(lacking: dict[str, Version | None]) -> str | None:
    if not lacking:
        return None
    needs = []
    for name, version in lacking.items():
        if version is None:
            need = tr("{name} {minimum} or later (missing)")
        else:
            need = tr("{name} {minimum} or later (this QGIS has {found})")
        found = _dotted(version or _UNKNOWN)
        needs.append(need.format(name=name, minimum=_dotted(MINIMUMS[name]), found=found))
    if list(lacking) == ["matplotlib"]:
        message = tr("GeoTaxonomy's reports need {packages}. {remedy}")
    else:
        message = tr("GeoTaxonomy needs {packages}. {remedy}")
    return message.format(packages=", ".join(needs), remedy=_remedy(lacking))


def _remedy(lacking: dict[str, Version | None]) -> str:
    """What works on this system. Its own pip seldom does: it is locked, or not QGIS's."""
    built_in = bool({"Python", "GDAL"} & set(lacking))  # these change only with QGIS itself
    wanted = " ".join(f'"{name}>={_dotted(MINIMUMS[name])}"' for name in lacking)
    system_packages = " ".join(f"python3-{name.lower()}" for name in lacking)
    run = tr("Run “{command}” and restart QGIS.")

    if Path(sys.prefix, "conda-meta").is_dir() and ".app/Contents" not in sys.prefix:
        if built_in:
            return tr("Install the latest QGIS from conda-forge in a new environment.")
        return run.format(command=f'conda install -p "{sys.prefix}" -c conda-forge {wanted}')
    if sys.platform == "darwin":
        return tr("Install the latest QGIS for macOS from qgis.org.")
    if sys.platform == "win32":
        if built_in:
            return tr("Install the latest QGIS with the standalone installer from qgis.org.")
        return tr(
            "Install the latest QGIS with the standalone installer from qgis.org, or choose "
            "{packages} in OSGeo4W Setup and restart QGIS."
        ).format(packages=system_packages)
    if Path("/.flatpak-info").exists():
        if built_in:
            return run.format(command="flatpak update org.qgis.qgis")
        return run.format(
            command=f"flatpak run --command=pip3 org.qgis.qgis install --user {wanted}"
        )
    if all(version is None for version in lacking.values()):
        return tr(
            "Install with the system's package manager (on Debian or Ubuntu: “{command}”) and "
            "restart QGIS."
        ).format(command=f"sudo apt install {system_packages}")
    return tr(
        "Upgrade the system (Ubuntu 24.04 and Debian 13 are new enough), or install QGIS from "
        "Flathub or conda-forge."
    )
