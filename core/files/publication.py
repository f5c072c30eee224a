"""Writes files beside their place, then moves them in: all of them, or none.

Earlier files are set aside rather than overwritten, so every move can be undone. Windows refuses
to move a file that is open, and so finds a locked one before any new file is in place.
"""

from __future__ import annotations

import errno
import os
import shutil
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import TracebackType

from ..errors import TaxonomyError
from ..text import tr
from .locking import folders_locked
from .paths import parts_of

_UNWRITTEN = 2**24  # bytes: more than a database holds back in memory until it commits


class Publication:
    """A context that clears its drafts away, and reports the system's errors in plain words.

    with Publication() as publication:
        draft = publication.draft(path)
        draft.write_text(text)
        with publication.all_or_nothing():
            publication.move_in({draft: path})
    """

    def __init__(self) -> None:
        self._folders: list[Path] = []  # hidden ones, for drafts and earlier files
        self._moves: list[tuple[Path, Path]] = []
        self._place: Path | None = None  # the file being worked on, for messages

    def __enter__(self) -> Publication:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        for folder in self._folders:
            shutil.rmtree(folder, ignore_errors=True)
        if isinstance(error, OSError):
            raise write_failure(self._place, error.strerror or error) from None

    def draft(self, final: Path) -> Path:
        """Where to write `final` first. It is on the same drive, so that the move is a rename."""
        self._place = final
        # Not mkdtemp: on Windows, files made in its folders stay unreadable to colleagues.
        folder = final.parent / f".geotaxonomy-{uuid.uuid4().hex[:8]}"
        folder.mkdir()
        self._folders.append(folder)
        return folder / final.name

    @contextmanager
    def all_or_nothing(self, while_waiting: Callable[[], None] = lambda: None) -> Iterator[None]:
        """Keeps other runs out of the drafts' folders, and undoes every move on any error."""
        with folders_locked([folder.parent for folder in self._folders], while_waiting):
            try:
                yield
            except BaseException:
                self._undo()
                raise

    def can_move(self, path: Path) -> bool:
        """False for a file that is open on Windows, where nothing but trying tells."""
        if not path.exists():
            return True
        aside = self.draft(path)
        try:
            self._move(path, aside)
        except OSError:
            return False
        os.replace(aside, path)
        self._moves.pop()
        return True

    def require_room_for(self, sizes: Mapping[Path, int]) -> None:
        """Raises OSError unless all these files can grow to their sizes, in bytes."""
        with ExitStack() as trials:
            for path, size in sizes.items():
                trial = self.draft(path)
                trials.callback(trial.unlink, missing_ok=True)
                with trial.open("wb") as file:
                    file.write(bytes(min(max(size - path.stat().st_size, 0), _UNWRITTEN)))
                    # Drives limit a single file's size too. Windows would write all of it.
                    if sys.platform != "win32":
                        file.truncate(size)

    def move_in(self, drafts: Mapping[Path, Path]) -> None:
        """Moves each draft to its final path, with all the files that were written beside it."""
        arrivals = [
            (part, final.with_name(part.name))
            for draft, final in drafts.items()
            for part in sorted(draft.parent.iterdir())
        ]
        leaving = [target for _, target in arrivals]
        for final in drafts.values():
            leaving += parts_of(final)
        for earlier in leaving:
            if os.path.lexists(earlier):
                self._move(earlier, self.draft(earlier))
        for part, target in arrivals:
            self._place = target
            if os.path.lexists(target):  # as A.shp and a.shp are, on a drive that ignores case
                message = tr("Two outputs would both be written to {path}. Give each its own.")
                raise TaxonomyError(message.format(path=target))
            self._move(part, target)

    def _move(self, source: Path, target: Path) -> None:
        os.replace(source, target)
        self._moves.append((source, target))

    def _undo(self) -> None:
        stranded = []
        while self._moves:
            source, target = self._moves.pop()
            try:
                os.replace(target, source)
            except OSError:
                if target.parent in self._folders:  # an earlier file, which must outlive the run
                    self._folders.remove(target.parent)
                    stranded.append(str(target))
        if stranded:
            message = tr(
                "The run failed, and some earlier files could not be put back. Close the programs "
                "that use the outputs, and move these up one folder: {paths}"
            )
            raise TaxonomyError(message.format(paths=", ".join(stranded)))


def write_texts(texts: Iterable[tuple[Path, str]]) -> None:
    """Writes all of the files, or none."""
    with Publication() as publication:
        drafts: dict[Path, Path] = {}
        for path, text in texts:
            final = Path(os.path.realpath(path))  # through links, so that they stay links
            draft = publication.draft(final)
            if final.is_dir():
                raise IsADirectoryError(errno.EISDIR, tr("it is a folder"))
            if is_read_only(final):
                raise PermissionError(errno.EACCES, tr("it is read-only"))
            draft.write_text(text, encoding="utf-8")
            drafts[draft] = final
        with publication.all_or_nothing():
            publication.move_in(drafts)


def is_read_only(path: Path) -> bool:
    # A rename would go through whatever the file's mode, so its mode is honoured here.
    return path.exists() and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222)


def write_failure(place: object, reason: object) -> TaxonomyError:
    message = tr(
        "Could not write {place}: {reason}. Check that the disk has room and that no other "
        "program has the file open."
    )
    cause = str(reason).rpartition(" failed: ")[2]  # what comes before is the library's SQL
    return TaxonomyError(message.format(place=place, reason=" ".join(cause.split()).rstrip(".")))
