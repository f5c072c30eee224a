"""Says when the classes are plainly not what anyone wanted, and which value to try instead.

The usual cause is a number in the wrong unit: kilometres for metres, metres for scaled units, or
people where features are counted.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..count.suggestions import usual_noise_size
from ..outputs.wording import percent
from ..space.partition import NOISE, Partition
from ..spec.common import NOISE_BELOW
from ..spec.tool import Parameter, Tool
from ..text import tr
from .clusterer import Clusterer, Suggestion, Task

_FEWEST_OBJECTS = 10  # among fewer, any classes may be meant
_NEARLY_ALL = 0.98  # of the features, in one class
_NEARLY_EACH = 0.9  # classes for each distinct feature that has one
_FAR_TOO_LARGE = 100  # times the distance that suits, which points to another unit
_KILOMETRE = 1000  # metres


def warn_of_slip(tool: Tool, method: Clusterer[Any], task: Task[Any], found: Partition) -> bool:
    """Whether the classes of the task's objects are a slip. If so, the log says what to try."""
    if found.count == 0:
        text = _no_classes(tool, method, task, found)
    elif len(task.space) < _FEWEST_OBJECTS:
        text = None
    elif found.count >= _NEARLY_EACH * found.sizes().sum():
        text = _class_for_each(tool, method, task, found)
    elif _share_of_largest(task, found) >= _NEARLY_ALL:
        text = _one_class(tool, method, task, found)
    else:
        text = None
    if text is None:
        return False
    if task.group is not None:
        text = tr("In the largest group, “{group}”:").format(group=task.group) + " " + text
    task.progress.doubt(text)
    return True


def _share_of_largest(task: Task[Any], found: Partition) -> float:
    return float(found.sizes(task.space.counts).max() / task.space.counts.sum())


def _no_classes(tool: Tool, method: Clusterer[Any], task: Task[Any], found: Partition) -> str:
    noise = found.classless == NOISE
    finding = tr("Every feature is noise.") if noise else tr("No feature has a class.")
    sizes = [
        Suggestion(name, usual_noise_size(task.space), is_size=True)
        for name in method.least_sizes
        if noise and task.values.get(name) is not None
    ]
    total = math.fsum(task.space.weights)
    beyond_reach = [size for size in sizes if _given(tool, task, size) > total]
    if beyond_reach:  # so no distance would help
        return " ".join([finding, *(_advice(tool, task, s, larger=False) for s in beyond_reach)])
    remedies = []
    suggestion = method.suggest(task, found)
    if suggestion is not None:
        remedies.append(_advice(tool, task, suggestion, larger=True))
    for size in sizes[:1]:
        if suggestion is None or _points_the_way(size, _given(tool, task, size), larger=False):
            remedies.append(_advice(tool, task, size, larger=False))
    # Each value suits the other setting as it is, so the two must not be taken together.
    instead = " " + tr("Or else:") + " "
    return f"{finding} {instead.join(remedies)}".rstrip()


def _class_for_each(
    tool: Tool, method: Clusterer[Any], task: Task[Any], found: Partition
) -> str | None:
    suggestion = method.suggest(task, found)
    if suggestion is None:  # so many classes were asked for
        return None
    if found.count < _NEARLY_EACH * found.sizes(task.space.counts).sum():
        finding = tr("Nearly every class holds only identical features.")
        if task.by_location:
            finding = tr("Nearly every class holds only features on one and the same spot.")
    elif found.sizes().sum() < len(task.space):
        finding = tr("Nearly every feature has a class of its own, or none.")
    else:
        finding = tr("Nearly every feature has a class of its own.")
    return f"{finding} {_advice(tool, task, suggestion, larger=True)}"


def _one_class(tool: Tool, method: Clusterer[Any], task: Task[Any], found: Partition) -> str | None:
    share = _share_of_largest(task, found)
    finding = tr("One class holds {share} of the features.").format(share=percent(share))
    if share == 1:
        finding = tr("All features are in one class.")
    suggestion = method.suggest(task, found)
    if suggestion is not None:
        return f"{finding} {_advice(tool, task, suggestion, larger=False)}"
    # A chosen count names its outliers by itself.
    others_are_strays = found.count > 1 and found.candidates is None
    if others_are_strays and NOISE_BELOW in tool.parameters and found.classless is None:
        remedy = tr(
            "The other classes are a few strays. To set those aside as noise and divide the rest, "
            "set {parameter} to {value}."
        ).format(parameter=_named(NOISE_BELOW), value=_typed(usual_noise_size(task.space) or 0))
        return f"{finding} {remedy}"
    return None


def _advice(tool: Tool, task: Task[Any], suggestion: Suggestion, larger: bool) -> str:
    parameter = tool.parameter(suggestion.parameter)
    given = _given(tool, task, suggestion)
    stated = tr("{parameter} is {value}, in {units}.")
    if suggestion.is_size:
        stated = tr("{parameter} is {value}.")
    stated = stated.format(parameter=_named(parameter), value=_typed(given), units=task.units)
    if _points_the_way(suggestion, given, larger):
        remedy = tr("For this data, try {value}.").format(value=_typed(suggestion.value or 0))
        if not suggestion.is_size:
            remedy = f"{remedy} {_on_the_unit(task, given, suggestion.value or 0)}".strip()
    else:
        remedy = tr("Try a larger value.") if larger else tr("Try a smaller value.")
    return " ".join(filter(None, (stated, suggestion.remark, remedy)))


def _on_the_unit(task: Task[Any], given: float, suggested: float) -> str:
    """The dialog may be set to kilometres, or the user may believe that the unit is metres."""
    if task.units == tr("metres on the ground"):
        if max(given, suggested) < _KILOMETRE:
            return ""
        return tr("That is {length} km.").format(length=_typed(suggested / _KILOMETRE))
    is_scaled = task.units == tr("scaled units")
    if is_scaled and task.values.get("FIELDS") and given > _FAR_TOO_LARGE * suggested:
        return tr(
            "If you meant metres on the map, choose no fields to compare. An amount such as "
            "population can be the weight field."
        )
    return ""


def _given(tool: Tool, task: Task[Any], suggestion: Suggestion) -> float:
    """The value as the user gave it."""
    value = task.values[suggestion.parameter] or 0
    is_distance = tool.parameter(suggestion.parameter).kind == "distance"
    return float(task.space.outward(value) if is_distance else value)


def _points_the_way(suggestion: Suggestion, given: float, larger: bool) -> bool:
    if suggestion.value is None:
        return False
    return suggestion.value > given if larger else suggestion.value < given


def _named(parameter: Parameter) -> str:
    """For the dialog and for scripts. What a label has in brackets is left out."""
    return f"“{parameter.label.partition(' (')[0]}” ({parameter.name})"


def _typed(value: float) -> str:
    """A number as it can be typed into a dialog."""
    return np.format_float_positional(float(f"{value:.9g}"), trim="-")
