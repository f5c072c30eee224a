"""What every model file holds, whatever its rule: the version, space, classes and groups."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

from ...arraytypes import Array, Bools
from ...errors import TaxonomyError
from ...progress import Progress
from ...reading.fields import read_keys
from ...space.embedding import Embedding
from ...space.space import Space
from ...spec.tool import Tool, Values
from ...table import DTYPES, Column, Kind
from ...text import tr
from .saved_space import read_space, space_section
from .sections import Section, encoded

FORMAT = "geotaxonomy-model"
VERSION = 2

_HEAD_BYTES = 1000  # a file that names the format so early is a model, even if it is not JSON


@dataclass(frozen=True)
class SavedClasses:
    """For each class: what the class field holds, and its text and colour in the legend."""

    values: Column
    labels: list[str]
    colours: list[str]
    sizes: list[int] | None = None  # how many features each had, where the tool made the classes
    named: frozenset[int] = frozenset()  # the positions of those that the user has named

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def names(self) -> list[str]:
        """`values` as text."""
        keys = read_keys(self.values)
        return [keys.texts[code] if code >= 0 else "" for code in keys.codes.tolist()]

    @property
    def descriptions(self) -> list[str]:
        """The labels without the class numbers with which they begin."""
        pairs = zip(self.names, self.labels, strict=True)
        return [label.removeprefix(f"{name}: ") for name, label in pairs]


@dataclass(frozen=True)
class Assignment:
    """A rule's answer, with one entry for each object that it was given."""

    predicted: Array  # positions in the model's classes, or numbers if it has none
    unusual: Bools
    columns: dict[str, Column] = field(default_factory=dict)  # more fields, such as CONFIDENCE


Rule = Callable[[Space, Progress], Assignment]


@dataclass(frozen=True)
class Model:
    tool: str
    field: str  # the usual name of the field that it writes
    embedding: Embedding
    axes: int  # of the points that a rule is given
    classes: SavedClasses | None  # None if it predicts a number
    group_field: str | None
    groups: list[str]  # the group of each rule; empty without a group field


def model_text(
    tool: Tool,
    values: Values,
    embedding: Embedding,
    classes: SavedClasses | None,
    rules: Sequence[dict[str, Any]],
    groups: Sequence[str] = (),
) -> str:
    """A model file. `rules` has one section a group, or just one; they may hold numpy values."""
    document = encoded(
        {
            "format": FORMAT,
            "version": VERSION,
            "checksum": None,
            "tool": tool.id,
            "field": "PREDICTED" if tool.group == "recognition" else "CLASS_ID",
            "classes": None if classes is None else _classes_section(classes),
            "groups": {"field": values["GROUP_FIELD"], "values": groups} if groups else None,
            "space": space_section(embedding),
            "rules": rules,
        }
    )
    document["checksum"] = _checksum(document)
    # One line an entry. Names and labels stay readable; only the rules are escaped to ASCII.
    entries = [
        f'"{key}": {json.dumps(value, ensure_ascii=key == "rules", allow_nan=False)}'
        for key, value in document.items()
    ]
    return "{\n" + ",\n".join(entries) + "\n}\n"


def read_model(path: str | Path, progress: Progress) -> tuple[Model, list[Section]]:
    """The checked envelope, and the sections of its rules, which only their method can read."""
    top = _open(Path(path))
    progress(0.4)
    version = top.integer("version")
    embedding, axes = read_space(top.section("space"), version)
    group_field = None
    groups = []
    if not top.is_null("groups"):
        section = top.section("groups")
        group_field = section.text("field")
        groups = section.texts("values")
        section.require("field", group_field)
        section.require("values", 0 < len(set(groups)) == len(groups))
    classes = None if top.is_null("classes") else _read_classes(top.section("classes"), version)
    top.require("field", top.text("field").strip())
    model = Model(
        top.text("tool"), top.text("field"), embedding, axes, classes, group_field, groups
    )
    if "checksum" in top.content and top.text("checksum") != _checksum(top.content):
        raise TaxonomyError(
            tr(
                "The saved model is damaged: it has changed since it was saved. Restore the file "
                "from a copy, or, if you edited it on purpose, delete its “checksum” line."
            )
        )
    return model, top.sections("rules", len(groups) or 1)


def _open(path: Path) -> Section:
    try:
        content = path.read_bytes()
    except (OSError, ValueError):
        message = tr("The saved model “{path}” cannot be read. Check that the file is there.")
        raise TaxonomyError(message.format(path=path)) from None
    try:
        document = json.loads(content)
        json.dumps(_without(document, "rules"), ensure_ascii=False).encode()  # no half characters
    except (ValueError, RecursionError):
        document = None
        if FORMAT.encode() in content[:_HEAD_BYTES]:
            message = tr(
                "The saved model “{name}” is damaged or cut short: it is not valid JSON. Restore "
                "the file from a copy, or save the model again."
            )
            raise TaxonomyError(message.format(name=path.name)) from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        message = tr(
            "“{name}” is not a GeoTaxonomy model, or is damaged. Choose a file that a tool wrote "
            "as its “Saved model” output."
        )
        raise TaxonomyError(message.format(name=path.name))
    top = Section(document)
    if top.integer("version", minimum=1) > VERSION:
        message = tr(
            "The saved model “{name}” has format version {version}, which is newer than this "
            "plugin reads ({known}). Update GeoTaxonomy."
        )
        version = top.integer("version")
        raise TaxonomyError(message.format(name=path.name, version=version, known=VERSION))
    return top


def _without(section: Any, *keys: str) -> Any:
    if not isinstance(section, dict):
        return section
    return {key: value for key, value in section.items() if key not in keys}


def _checksum(document: dict[str, Any]) -> str:
    """Of all but the labels and colours, which people may edit, and whatever the layout."""
    decisive = _without(document, "checksum")
    decisive["classes"] = _without(decisive["classes"], "labels", "colours")
    text = json.dumps(decisive, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def _classes_section(classes: SavedClasses) -> dict[str, Any]:
    values = classes.values.values
    named = {"named": sorted(classes.named)} if classes.named else {}
    return {
        "type": classes.values.kind,
        "values": (values.astype("int64") if values.dtype.kind in "mM" else values).tolist(),
        "labels": classes.labels,
        "colours": classes.colours,
        "sizes": classes.sizes,
        **named,
    }


def _read_classes(section: Section, version: int) -> SavedClasses:
    kind = cast(Kind, section.text("type", DTYPES))
    values: Any
    if kind == "text":
        values = section.texts("values")
    elif kind == "boolean":
        values = section.flags("values")
    elif kind == "real":
        values = section.floats("values", (None,))
    else:
        values = section.integers("values", (None,), minimum=-(2**63))
    section.require("values", 0 < len(set(values)) == len(values))
    colours = section.texts("colours", len(values))
    section.require("colours", all(re.fullmatch("#[0-9a-fA-F]{6}", c) for c in colours))
    labels = section.texts("labels", len(values))
    sizes = None
    if version > 1 and not section.is_null("sizes"):
        sizes = section.integers("sizes", (len(values),), minimum=1).tolist()
    named = []
    if "named" in section.content:
        named = section.integers("named", (None,), below=len(values)).tolist()
    return SavedClasses(Column.of(kind, values), labels, colours, sizes, frozenset(named))
