"""The clustering tools as functions of arrays, with no scaling and no CRS."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from .arraytypes import Floats
from .errors import TaxonomyError
from .methods import all_tools
from .progress import Note, Progress
from .run.classify import classify
from .space.metrics import mapped, power_of, unwhitened, whitening
from .space.partition import Partition, Task
from .space.space import Space
from .spec.validation import checked, from_keywords

_ABOUT_LAYERS = ("layer", "field", "fields", "weights")
_ABOUT_READING = ("LOCATION_SHARE", "SCALING", "MISSING", "PLANAR", "FIELD_NAME")


def function_for(tool_id: str) -> Callable[..., Any]:
    tool = all_tools().get(tool_id)
    if tool is not None and tool.group == "recognition":
        from .outputs.recognition.arrays import function_for as recogniser_for

        return recogniser_for(tool)
    if tool is None or tool.method is None:
        raise AttributeError(f"{tool_id} works on layers only; see geotaxonomy.frames")
    names = [parameter.name for parameter in tool.parameters]
    without = [p.name for p in tool.parameters if p.kind in _ABOUT_LAYERS] + list(_ABOUT_READING)

    def cluster(points: Any, *, weights: Any = None, **keywords: Any) -> Partition:
        points = checked_array("points", points, 2)
        size = len(points)
        # What Processing reads from a second layer or a field comes here as an array.
        start = keywords.pop("start", None) if "START" in names else None
        sizes = keywords.pop("sizes", None) if "SIZE_FIELD" in names else None
        shapes = keywords.pop("shapes", None) if "CONTIGUITY" in names else None
        places = keywords.pop("places", points) if "CONTIGUITY" in names else None
        if "SEED" not in names:
            keywords.pop("seed", None)
        values = checked(tool, from_keywords(tool, keywords, without), without)
        if start is not None:
            start = checked_array("start", start, 2)
            if start.shape[1] != points.shape[1]:
                raise TaxonomyError("start must have as many columns as points.")
        given, matrix = points, None
        if values["METRIC"] == "mahalanobis":
            matrix = whitening(points)
            points, start = mapped(points, matrix), None if start is None else mapped(start, matrix)
        power = power_of(values["METRIC"], values.get("POWER"))
        space = Space.of(points, _amounts("weights", weights, size), power=power)
        task = Task(
            space,
            values,
            Progress(on_note=warn_note),
            start=start,
            sizes=_amounts("sizes", sizes, size),
            places=None if places is None else checked_array("places", places, 2),
            shapes=None if shapes is None else np.asarray(shapes, dtype=object),
            name="row {}".format,
        )
        partition = classify(tool, task)
        centres = partition.centres
        if centres is None:
            centres = space.centres(partition.labels, partition.count)
        if matrix is not None:
            centres = unwhitened(centres, given, matrix)
        return replace(partition, centres=centres)

    cluster.__name__ = cluster.__qualname__ = tool_id
    cluster.__doc__ = tool.help
    return cluster


def checked_array(name: str, given: Any, dimensions: int) -> Floats:
    array = np.ascontiguousarray(given, dtype=float)
    if array.ndim != dimensions or array.size == 0:
        raise TaxonomyError(f"{name} must be a non-empty array of {dimensions} dimension(s).")
    if not np.isfinite(array).all():
        raise TaxonomyError(f"{name} must not hold NaN or infinity.")
    return array


def _amounts(name: str, given: Any, size: int) -> Floats | None:
    if given is None:
        return None
    amounts = checked_array(name, given, 1)
    if len(amounts) != size or amounts.min() < 0:
        raise TaxonomyError(f"{name} must have one value, zero or above, for each point.")
    return amounts


def warn_note(note: Note) -> None:
    if note.warning:
        warnings.warn(note.text, stacklevel=2)
