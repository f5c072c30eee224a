"""Finds fields by name, and says why when a file was opened with the wrong header or encoding."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ..errors import TaxonomyError
from ..names import folded, spelt_as_in
from ..progress import Progress
from ..table import Source, Table
from ..text import tr

LOST = "\ufffd"  # what a decoder leaves for a byte that it cannot read
# Names that a program made up, or that come from a comment or a note above the header.
_NO_NAME = re.compile(r"(?i)(field_?|unnamed: )\d+|#.*|.*:\s*")
# UTF-8 read as Latin-1 or Windows-1251, and Windows-1251 read as Latin-1.
_GARBLED = re.compile(rf"{LOST}|[ÐÑÃ][\x80-\xbf]|(?:[РС][^\sа-яёА-ЯЁ]){{2}}|[À-ÿ]{{4}}")
_SHAPEFILE_NAME_BYTES = (9, 10)  # 9 where the cut would split a letter
# Whole words or the marks within numbers are gone, so that different values may read the same.
_UNREADABLE = re.compile(rf"{LOST}{LOST}|\d ?{LOST}|{LOST} ?\d")


def read_fields(source: Source, names: Sequence[str], shapes: bool, progress: Progress) -> Table:
    """Reads fields under the names asked for, which may differ in case or stray spaces."""
    spelt = {name: spelt_as_in(source.field_names, name) for name in names}
    require_fields(source, spelt.values())
    table = source.read(list(dict.fromkeys(spelt.values())), shapes, progress)
    for name, column in table.columns.items():
        if column.kind == "text" and LOST in (text := "\n".join(column.values[~column.null])):
            message = tr("Field “{field}” has letters that could not be read.").format(field=name)
            if _UNREADABLE.search(text):
                raise TaxonomyError(f"{message} {_encoding_remedy()}")
            progress.warn(f"{message} {_encoding_remedy()}")
    columns = {name: table.columns[field] for name, field in spelt.items()}
    aliases = {
        name: table.aliases[field] for name, field in spelt.items() if field in table.aliases
    }
    return replace(table, columns=columns, aliases=aliases)


def require_fields(source: Source, names: Iterable[str]) -> None:
    present = source.field_names
    for name in names:
        if name not in present:
            message = tr("“{layer}” has no field “{field}”. Its fields are: {fields}.").format(
                layer=source.name, field=name, fields=", ".join(present) or tr("none")
            )
            raise TaxonomyError(f"{message} {_likely_cause(name, present)}".strip())


def _likely_cause(name: str, present: list[str]) -> str:
    """Why a layer with the fields `present` may lack `name`, or nothing."""
    for field in present:
        pieces = [folded(piece).strip('"') for piece in re.split(r"[,;|\t]| {2,}", field)]
        if len(pieces) > 1 and folded(name) in pieces:
            return tr(
                "The header was not split into columns. Add the file as a delimited text layer "
                "and choose the delimiter that it uses."
            )
        may_be_cut = len(field.encode()) in _SHAPEFILE_NAME_BYTES
        if may_be_cut and field != name and str(name).startswith(field):
            message = tr("Shapefiles cut names to 10 bytes, so it may be “{field}”.")
            return message.format(field=field)
    if any(map(_GARBLED.search, present)):
        return _encoding_remedy()
    if len(present) > 1 and not any(map(_NO_NAME.fullmatch, present)):
        return ""
    cause = tr(
        "The first row of the file may be a title row and not the header. If so, delete the rows "
        "above the header, or skip them when you add the layer."
    )
    if "Field1" in present:  # GDAL's name for a sheet's column when it sees no header
        cause += " " + tr(
            "In a workbook, check that this is the right sheet and that numbers start in its "
            "second row, or add it with the option HEADERS set to FORCE."
        )
    return cause


def _encoding_remedy() -> str:
    return tr(
        "The file seems to be read in the wrong encoding. Choose its encoding in the layer's "
        "source properties, or save it as UTF-8."
    )
