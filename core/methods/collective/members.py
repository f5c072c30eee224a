"""The members of a collective: which take part, how they are fitted, and what they get right."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ...arraytypes import Bools
from ...learning.examples import Examples, winners
from ...learning.recogniser import row_blocks
from ...progress import Progress
from ...text import tr
from ..gmdh import gmdh
from ..gmdh.spec import TOOL as GMDH
from ..gmdh.wiring import gmdh_trainer
from ..potential import potential
from ..potential.spec import TOOL as POTENTIAL
from ..potential.wiring import potential_settings
from ..simplification import simplification
from ..simplification.spec import TOOL as SIMPLIFICATION
from ..simplification.wiring import simplification_trainer
from ..simplification.workload import work
from . import centre, neighbours

REMEMBER_ROWS = ("potential", "neighbours")  # the others sum up their examples in a few numbers
# These members make a model for each class, which for many small classes is slow and poor.
_CLASS_BY_CLASS = ("simplification", "gmdh")
_MANY_CLASSES = 40
_SMALL_CLASS = 25  # rows, on average
_MOST_WORK = 10**7  # classes x rows x axes, at which their fits take about a minute in all

Member = (
    potential.PotentialRule
    | simplification.SimplificationRule
    | gmdh.GmdhRule
    | centre.CentreRule
    | neighbours.NeighbourRule
)
# The members that are tools themselves have those tools' defaults.
_POTENTIAL_SETTINGS = potential_settings(POTENTIAL.defaults())
_TRAINERS: dict[str, Callable[[Examples, Progress], Member]] = {
    "potential": partial(potential.fit, settings=_POTENTIAL_SETTINGS),
    "simplification": simplification_trainer(SIMPLIFICATION.defaults()),
    "gmdh": gmdh_trainer(GMDH.defaults()),
    "centre": centre.fit,
    "neighbours": neighbours.fit,
}


def taking_part(chosen: list[str], examples: Examples, progress: Progress) -> list[str]:
    names = [name for name in _TRAINERS if name in chosen]
    quick = [name for name in names if name not in _CLASS_BY_CLASS]
    if examples.count <= _MANY_CLASSES or not quick or quick == names:
        return names
    if len(examples) < _SMALL_CLASS * examples.count:
        message = tr(
            "With so many small classes, limiting simplifications and GMDH are slow and seldom "
            "right, so the collective leaves them out."
        )
    elif work(examples) > _MOST_WORK:
        message = tr(
            "Limiting simplifications and GMDH make a model for each class, which for so many "
            "classes and features would take very long, so the collective leaves them out."
        )
    else:
        return names
    progress.info(message)
    return quick


def fit_members(names: list[str], examples: Examples, progress: Progress) -> dict[str, Member]:
    return {
        name: _TRAINERS[name](examples, progress.step(number, len(names)))
        for number, name in enumerate(names)
    }


def refit_members(
    members: dict[str, Member], examples: Examples, progress: Progress
) -> dict[str, Member]:
    """The members on other examples. Those that tune themselves keep their tuning, to save time."""
    return {
        name: _refitted(name, member, examples, progress.step(number, len(members)))
        for number, (name, member) in enumerate(members.items())
    }


def verdicts(members: dict[str, Member], held: Examples, progress: Progress) -> Bools:
    """rows x members: whether the member gives the row's class."""
    right = np.zeros((len(held), len(members)), dtype=bool)
    for rows in row_blocks(len(held), held.points.shape[1], held.count, progress):
        for number, member in enumerate(members.values()):
            right[rows, number] = winners(member.predict(held.points[rows])) == held.targets[rows]
    return right


def _refitted(name: str, member: Member, examples: Examples, progress: Progress) -> Member:
    if isinstance(member, potential.PotentialRule):
        return potential.fit_with(
            examples, _POTENTIAL_SETTINGS, member.alpha, member.passes, progress
        )
    if isinstance(member, neighbours.NeighbourRule):
        count = min(member.neighbours, len(examples))
        return replace(member, points=examples.points, classes=examples.targets, neighbours=count)
    return _TRAINERS[name](examples, progress)
