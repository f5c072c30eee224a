"""What a clustering method gives back."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from ..arraytypes import Bools, Floats, Ints
from ..text import tr
from .distinct import Objects

if TYPE_CHECKING:
    from typing import Self

NO_CLASS = -1  # the label of an object that a method leaves out


@dataclass(frozen=True)
class Classless:
    """What the objects are that a method leaves without a class."""

    label: str  # in the legend, the log and the report
    field: str | None = None  # a field of OUTPUT that is true for them
    result: str = "UNCLASSIFIED"  # the result that counts them


NOISE = Classless(tr("Noise"), field="NOISE", result="NUM_NOISE")


@dataclass(frozen=True)
class Candidates:
    """The class counts that were weighed for CLUSTERS=0. A higher score is better."""

    criterion: str
    counts: Ints
    scores: Floats
    chosen: int


@dataclass(frozen=True)
class Partition:
    """A class for each object, from 0, with no class empty.

    A method that may leave objects out labels them `NO_CLASS`, and says in `classless` what they
    are, even in a run that has none. It may leave out all.

    A method that finds more, such as a tree, gives a subclass. That extends `renumbered` and
    `with_noise` if what it adds goes by class, and `over_rows` if it goes by object.
    """

    # Whether the classes may have any shape, so that scores of compactness do not judge them.
    follows_gaps: ClassVar[bool] = False
    # False where the classes only share out a map, so that the report does not judge their gaps.
    seeks_groups: ClassVar[bool] = True

    labels: Ints
    centres: Floats | None = None  # the method's own, where it has them
    criterion: float | None = None
    columns: dict[str, Floats] = field(default_factory=dict)  # more fields for OUTPUT
    candidates: Candidates | None = None
    found_order: Ints | None = None  # once renumbered: the classes as the method ordered them
    classless: Classless | None = field(default=None, kw_only=True)
    # From each object to its centre, where the space cannot measure that.
    gaps: Floats | None = field(default=None, kw_only=True)

    @property
    def count(self) -> int:
        return int(np.max(self.labels)) + 1

    def sizes(self, amounts: Floats | Ints | None = None) -> Floats:
        """Each class's number of objects, or its sum of `amounts`."""
        return np.bincount(self.labels + 1, amounts, self.count + 1)[1:].astype(float)

    def renumbered(self, order: Ints) -> Self:
        """The same classes, with class `order[n]` as the new class n."""
        new_number = np.argsort(order, kind="stable")
        return replace(
            self,
            labels=relabelled(self.labels, new_number),
            centres=None if self.centres is None else self.centres[order],
            found_order=new_number,
        )

    def with_noise(self, kept: Bools) -> Self:
        """The same, but the members of the classes that are not `kept` are noise."""
        numbers = np.where(kept, np.cumsum(kept, dtype=np.int64) - 1, NO_CLASS)
        return replace(
            self,
            labels=relabelled(self.labels, numbers),
            centres=None if self.centres is None else self.centres[kept],
            classless=NOISE,
        )

    def over_rows(self, objects: Objects) -> Self:
        """The partition of the rows for which the `objects` stand."""
        columns = {name: column[objects.of_row] for name, column in self.columns.items()}
        gaps = None if self.gaps is None else self.gaps[objects.of_row]
        return replace(self, labels=self.labels[objects.of_row], columns=columns, gaps=gaps)


def relabelled(labels: Ints, new_labels: Ints) -> Ints:
    """`new_labels[labels]`, in which an object without a class still has none."""
    return np.append(new_labels, NO_CLASS)[labels]
