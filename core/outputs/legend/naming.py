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
    inherited: set[int] = field(default_factory=set)  # classes whose name was in the layer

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
        if self.inherited:
            progress.info(tr("The classes keep the labels that they have in the layer."))
        for at in sorted(self.names.keys() - self.inherited):
            message = tr("Class {id} ({label}) is named “{name}”.")
            if usual[at] == ids[at]:
                message = tr("Class {id} is named “{name}”.")
            progress.info(message.format(id=ids[at], label=usual[at], name=self.names[at]))
        if self.unmatched:
            message = tr(
                "CLASS_NAMES lists {keys}, but there is no such class. If the data or the settings "
                "have changed, check that the other names are still on the right classes."
            )
            progress.warn(message.format(keys=quoted_list(self.unmatched)))


def naming_of(
    given: Sequence[ClassName], ids: list[str], usual: list[str], earlier: Sequence[str] = ()
) -> Naming:
    """A row names its class by its id, by its label, or by both as the legend has them.

    The `earlier` labels, which the layer has, stand as names where no row gives another.
    """
    kept = {at: label for at, label in enumerate(earlier) if label not in (ids[at], usual[at])}
    naming = Naming(names=kept, inherited=set(kept))
    if not given:
        return naming
    shown = naming.descriptions(usual)
    both = [f"{id}: {label}" for id, label in zip(ids, shown, strict=True)]
    exact = {text: at for texts in (usual, shown, both, ids) for at, text in enumerate(texts)}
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
            naming.inherited.discard(at)
        if colour:
            naming.colours[at] = colour
    return naming


def _overlaid(texts: list[str], changes: dict[int, str]) -> list[str]:
    return [changes.get(at, text) for at, text in enumerate(texts)] if changes else texts
