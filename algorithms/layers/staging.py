"""Writes files beside their place first, so that a failed run leaves everything as it was."""

from __future__ import annotations

import os
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import TracebackType

from ...core.errors import TaxonomyError
from ...core.text import tr
from . import geopackage
from .destinations import Destination

# Indexes and settings of an earlier file, which would hide or garble the new one's features.
_STALE_BESIDE = {
    ".shp": (".qix", ".sbn", ".sbx", ".prj", ".qpj", ".cpg", ".shp", ".shx"),
    ".csv": (".csvt",),
}
_COMMITTING = threading.Lock()  # two runs may aim their tables at one new GeoPackage


class Staging:
    def __init__(self) -> None:
        self._staged: list[tuple[Destination, Path]] = []

    def __enter__(self) -> Staging:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        for _, staged in self._staged:
            shutil.rmtree(staged.parent, ignore_errors=True)
        if isinstance(error, OSError):
            raise write_failure(error.filename2 or self._staged_last(), error.strerror or error)

    def _staged_last(self) -> object:
        return self._staged[-1][0].path if self._staged else tr("the output")

    def path_for(self, destination: Destination) -> Path:
        """Where to write. It is in the same folder tree, so that the move is a rename."""
        final = _final(destination)
        staged = Path(tempfile.mkdtemp(prefix=".geotaxonomy-", dir=final.parent)) / final.name
        self._staged.append((destination, staged))
        return staged

    def commit(self) -> dict[str, str]:
        """Moves everything into place, and gives each output's address."""
        with _COMMITTING:
            return self._commit()

    def _commit(self) -> dict[str, str]:
        packages: dict[Path, dict[str, Path]] = {}
        moves = []
        for destination, staged in self._staged:
            if destination.is_geopackage and destination.table:
                packages.setdefault(_final(destination), {})[destination.table] = staged
            else:
                moves.append((staged, _final(destination)))
        addresses = {d.output.name: _address(d, staged) for d, staged in self._staged}
        shared = set()
        # Copying tables can fail, where a rename hardly does, so it goes first.
        for final, tables in packages.items():
            with failures_at(final):
                if geopackage.must_be_kept(final, tables):
                    geopackage.copy_tables(tables, final)
                    shared.add(final)
                    continue
                (_, first), *others = tables.items()
                if others:
                    geopackage.copy_tables(dict(others), first)
                    shared.add(final)
                moves.append((first, final))
        for staged, final in moves:
            _move(staged, final)
        return {
            d.output.name: f"{d.path}|layername={d.table}"
            if _final(d) in shared
            else addresses[d.output.name]
            for d, _ in self._staged
        }


def write_failure(place: object, reason: object) -> TaxonomyError:
    message = tr(
        "Could not write {place}: {reason}. Check that the disk has room and that no other "
        "program has the file open."
    )
    cause = str(reason).rpartition(" failed: ")[2]  # what comes before is GDAL's SQL
    return TaxonomyError(message.format(place=place, reason=" ".join(cause.split()).rstrip(".")))


@contextmanager
def failures_at(place: object) -> Iterator[None]:
    """Reports GDAL's errors as a failure to write `place`."""
    try:
        yield
    except RuntimeError as error:
        raise write_failure(place, error) from None


def main_file(staged: Path) -> Path:
    """The file to open. A format may choose its own suffix, as a shapefile without shapes does."""
    if staged.exists():
        return staged
    preferred = (".shp", ".tab", ".mif", ".geojson", ".dbf")
    parts = {part.suffix: part for part in staged.parent.iterdir()}
    return next((parts[suffix] for suffix in preferred if suffix in parts), staged)


def require_room(staged: Path) -> None:
    """Raises OSError if a file cannot grow, since some formats then lose their end in silence."""
    for part in filter(Path.is_file, staged.parent.iterdir()):
        with part.open("r+b") as file:
            size = file.seek(0, os.SEEK_END)
            file.write(bytes(8192))
            file.truncate(size)


def _address(destination: Destination, staged: Path) -> str:
    written = main_file(staged)
    return str(
        destination.path if written == staged else _final(destination).with_name(written.name)
    )


def _final(destination: Destination) -> Path:
    return Path(str(destination.path)).resolve()  # through links, so that they stay links


def _move(staged: Path, final: Path) -> None:
    parts = sorted(staged.parent.iterdir())
    for part in parts:
        target = final.with_name(part.name)
        if part.is_dir() and target.is_dir():  # formats that are a folder
            os.replace(target, staged.with_name(".earlier"))
        os.replace(part, target)
    for suffix in _STALE_BESIDE.get(final.suffix.lower(), ()):
        if staged.with_suffix(suffix) not in parts:
            final.with_suffix(suffix).unlink(missing_ok=True)
