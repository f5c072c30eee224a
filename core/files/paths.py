"""Which paths lead to one file, and which files make up one data set."""

from __future__ import annotations

import os
from pathlib import Path, PurePath
from urllib.parse import quote

# By format, the suffixes of its files, the main one first. An index or a setting left by an
# earlier data set would hide or garble the features of a new one, so all are replaced together.
_PARTS = (
    (".shp", ".shx", ".dbf", ".prj", ".qpj", ".cpg", ".qix", ".sbn", ".sbx"),
    (".tab", ".dat", ".map", ".id", ".ind"),
    (".mif", ".mid"),
    (".gml", ".xsd", ".gfs"),
    (".csv", ".csvt"),
)


def same_file(first: Path, second: Path) -> bool:
    """Whether the paths lead to one file, which need not exist yet."""
    if os.path.normcase(os.path.realpath(first)) == os.path.normcase(os.path.realpath(second)):
        return True
    try:
        ours, theirs = first.stat(), second.stat()
    except OSError:
        return False
    # Cloud and network drives may give every file the inode 0, or some other single number.
    marks = [(s.st_dev, s.st_ino, s.st_size, s.st_mtime_ns) for s in (ours, theirs)]
    return ours.st_ino != 0 and marks[0] == marks[1]


def parts_of(path: Path) -> list[Path]:
    """Every file that goes with the main file `path`, with suffixes in either case."""
    suffixes = next((parts for parts in _PARTS if path.suffix.lower() == parts[0]), ())
    cases = [*suffixes, *map(str.upper, suffixes)]
    return list(dict.fromkeys([path, *map(path.with_suffix, cases)]))


def same_data_set(first: Path, second: Path) -> bool:
    """Whether one path is the other, or one of its parts."""
    return any(
        same_file(part, other)
        for main, other in ((first, second), (second, first))
        for part in parts_of(Path(os.path.realpath(main)))
    )


def is_within(path: Path, folder: Path) -> bool:
    return any(same_file(parent, folder) for parent in Path(os.path.realpath(path)).parents)


def sqlite_uri(path: PurePath, mode: str) -> str:
    r"""For an absolute path. `Path.as_uri` gives \\server\share a host, which SQLite refuses."""
    text = path.as_posix()
    if not text.startswith("/"):  # a drive letter
        text = "/" + text
    return f"file://{quote(os.fsencode(text), safe='/:')}?mode={mode}"
