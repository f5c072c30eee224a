"""Finds the classes that users have given their own names and colours."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ...errors import TaxonomyError
from ...progress import Progress
from ...spec.class_names import ClassName
from ...table import Legend
from ...text import tr
from ..wording import quoted_list


@dataclass(frozen=True)
class Naming:
    """Names and colours by the position of their class."""

    names: dict[int, str] = field(default_factory=dict)
    colours: dict[int, str] = field(default_factory=dict)
    unmatched: list[str] = field(default_factory=list)  # keys that are no class

    def descriptions(self, usual: list[str]) -> list[str]:
        return _overlaid(usual, self.names)

    def legend(self, usual: Legend, ids: list[str]) -> Legend:
        labels = {at: f"{ids[at]}: {name}" for at, name in self.names.items()}
        return replace(
            usual,
            labels=_overlaid(usual.labels, labels),
            colours=_overlaid(usual.colours, self.colours),
            named=usual.named | frozenset(self.names),
        )

    def log(self, ids: list[str], usual: list[str], progress: Progress) -> None:
        """Says what each name stands for, so that one on the wrong class is seen."""
        for at, name in sorted(self.names.items()):
            message = tr("Class {id} ({label}) is named “{name}”.")
            if usual[at] == ids[at]:
                message = tr("Class {id} is named “{name}”.")
            progress.info(message.format(id=ids[at], label=usual[at], name=name))
        if self.unmatched:
            message = tr(
                "CLASS_NAMES lists {keys}, but there is no such class. If the data or the settings "
                "have changed, check that the other names are still on the right classes."
            )
            progress.warn(message.format(keys=quoted_list(self.unmatched)))


def naming_of(given: Sequence[ClassName], ids: list[str], usual: list[str]) -> Naming:
    """A row names its class by its id, by its `usual` label, or by both as the legend has them."""
    naming = Naming()
    if not given:
        return naming
    both = [f"{id}: {label}" for id, label in zip(ids, usual, strict=True)]
    exact = {text: at for texts in (usual, both, ids) for at, text in enumerate(texts)}
    any_case = {text.casefold(): at for text, at in exact.items()}
    seen = set()
    for key, name, colour in given:
        at = exact.get(key, any_case.get(key.casefold()))
        if at is None:
            naming.unmatched.append(key)
            continue
        if at in seen:
            message = tr("CLASS_NAMES has two rows for class “{id}”. Delete one.")
            raise TaxonomyError(message.format(id=ids[at]))
        seen.add(at)
        if name:
            naming.names[at] = name
        if colour:
            naming.colours[at] = colour
    return naming


def _overlaid(texts: list[str], changes: dict[int, str]) -> list[str]:
    return [changes.get(at, text) for at, text in enumerate(texts)] if changes else texts
