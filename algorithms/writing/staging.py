"""Keeps a run's outputs as drafts until all are written, then publishes all of them or none.

The steps go from those that can be undone to the one that cannot. Tables are copied into database
files in open transactions, files are moved, tables on servers are swapped, and last the
transactions commit.
"""

from __future__ import annotations

import os
import shutil
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from ...core.files.paths import same_file
from ...core.files.publication import Publication, write_failure
from ...core.files.sqlite import holds_only
from ..reading.origins import Origin
from . import geopackage, postgis
from .destinations import Destination
from .replacing import require_replaceable


class Staging(ExitStack):
    """A context that clears away whatever has not been published."""

    def __init__(self, inputs: Sequence[Origin]) -> None:
        super().__init__()
        self._inputs = inputs
        self._publication = self.enter_context(Publication())
        self._files: list[tuple[Destination, Path]] = []
        self._server_tables: dict[str, dict[str, postgis.ServerTable]] = {}  # by database
        self._addresses: dict[str, str] = {}

    def path_for(self, destination: Destination) -> Path:
        """Where to write. A single table's draft is a GeoPackage, whatever file it is bound for."""
        draft = self._publication.draft(_final(destination))
        if destination.table is not None and draft.suffix.lower() != ".gpkg":
            draft = draft.with_suffix(".gpkg")
        self._files.append((destination, draft))
        return draft

    def stand_in(self, destination: Destination) -> Destination:
        """For a table on a server, a table of another name to write first."""
        table = destination.server_table
        if table is None:
            return destination
        draft = postgis.draft_address(destination.address, table)
        self.callback(postgis.drop_draft, draft)
        self._server_tables.setdefault(table.database, {})[draft] = table
        self._addresses[destination.output.name] = f"postgres://{destination.address}"
        return replace(destination, given=f"postgres://{draft}", address=draft)

    def commit(
        self, while_waiting: Callable[[], None], qml: Mapping[str, str | None]
    ) -> dict[str, str]:
        """Puts everything in place, and gives each output's address. `qml` has styles by output."""
        with self._publication.all_or_nothing(while_waiting), ExitStack() as undoable:
            moves = self._plain_files()
            copies = []
            for final, group in self._tables_by_file().items():
                undoable.enter_context(failures_at(final))
                tables = {str(destination.table): draft for destination, draft in group}
                whole = self._whole_file(group[0][0], tables)
                styles = {str(d.table): qml.get(d.output.name) for d, _ in group if d.is_geopackage}
                if whole is None:
                    copying = geopackage.tables_copied(tables, final, styles)
                    copies.append(undoable.enter_context(copying))
                else:
                    geopackage.add_styles(whole, styles)
                    moves[whole] = final
                for destination, draft in group:
                    alone = whole == draft and len(group) == 1
                    self._addresses[destination.output.name] = _table_address(destination, alone)
            if len(copies) > 1:  # a full disk must not stop the second commit after the first
                self._publication.require_room_for({copy.path: copy.size for copy in copies})
            self._publication.move_in(moves)
            with ExitStack() as swaps:
                for drafts in self._server_tables.values():
                    swaps.enter_context(postgis.swapped_in(drafts))
                for copy in copies:
                    with failures_at(copy.path):
                        copy.commit()
        return self._addresses

    def _plain_files(self) -> dict[Path, Path]:
        """The final path of each draft that is a whole file."""
        moves = {}
        for destination, draft in self._files:
            if destination.table is None:
                written = _written_path(destination, draft)
                # Again: the format may have chosen another name, or the file may have changed.
                require_replaceable(replace(destination, path=written), self._inputs)
                self._addresses[destination.output.name] = str(written)
                moves[draft] = _final(destination)
        return moves

    def _tables_by_file(self) -> dict[Path, list[tuple[Destination, Path]]]:
        groups: dict[Path, list[tuple[Destination, Path]]] = {}
        for destination, draft in self._files:
            if destination.table is not None:
                final = _final(destination)
                known = next((path for path in groups if same_file(path, final)), final)
                groups.setdefault(known, []).append((destination, draft))
        return groups

    def _whole_file(self, destination: Destination, tables: dict[str, Path]) -> Path | None:
        """A draft of the whole file, or None if the tables must be copied into the file itself."""
        final = _final(destination)
        if destination.is_geopackage:
            if not (holds_only(final, tables) and self._publication.can_move(final)):
                return None
            first, *others = tables
            if others:
                geopackage.add_tables({t: tables[t] for t in others}, tables[first], "GPKG")
            return tables[first]
        if destination.is_sqlite and final.exists():
            return None
        whole = self._publication.draft(final)
        if final.exists():  # a workbook or a file geodatabase, which has no transactions
            (shutil.copytree if final.is_dir() else shutil.copyfile)(final, whole)
        spatialite = ["SPATIALITE=YES"] if destination.provider == "spatialite" else []
        geopackage.add_tables(tables, whole, destination.driver, spatialite)
        return whole


@contextmanager
def failures_at(place: object) -> Iterator[None]:
    """Reports GDAL's and SQLite's errors as a failure to write `place`."""
    try:
        yield
    except (RuntimeError, sqlite3.Error) as error:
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


def _written_path(destination: Destination, draft: Path) -> Path:
    written = main_file(draft)
    if written == draft:
        return Path(str(destination.path))
    return _final(destination).with_name(written.name)


def _table_address(destination: Destination, alone: bool) -> str:
    if destination.provider == "spatialite" and not destination.is_geopackage:
        return f"spatialite://{destination.address}"
    return str(destination.path) if alone else f"{destination.path}|layername={destination.table}"


def _final(destination: Destination) -> Path:
    # Through links, so that they stay links.
    return Path(os.path.realpath(str(destination.path)))
