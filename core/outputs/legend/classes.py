"""The legend of a run's classes."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...table import Legend
from ..colours import (
    DISTINCT_COLOURS,
    MOST_OWN_COLOURS,
    class_colours,
    colours_apart,
    numbered_colours,
)
from ..labels import goes_by_main_feature
from .neighbours import lie_apart, neighbouring_classes

if TYPE_CHECKING:
    from ..outcome import Outcome


def class_legend(outcome: Outcome) -> Legend:
    pairs = zip(outcome.class_names, outcome.traits, strict=True)
    is_undescribed = outcome.traits == outcome.class_names
    placed = _is_placed(outcome)
    # A class that the layer had already, such as Texas, is not to be shown as Houston.
    has_proper_names = bool(outcome.parts) and goes_by_main_feature(outcome)
    usual = Legend(
        outcome.class_field,
        outcome.class_ids.tolist(),
        outcome.class_names if is_undescribed else [f"{name}: {text}" for name, text in pairs],
        _colours(outcome, placed),
        time_field=outcome.time_field,
        named=frozenset(range(outcome.count) if has_proper_names else ()),
        placed=placed,
    )
    return outcome.naming.legend(usual, outcome.class_names)


def _is_placed(outcome: Outcome) -> bool:
    places = outcome.readings.places
    if places is None or outcome.count == 0:
        return False
    compares_fields = outcome.embedding is not None and bool(outcome.embedding.codings)
    if outcome.parts and outcome.located and not compares_fields:
        return True
    return lie_apart(places, outcome.labels, outcome.count)


def _colours(outcome: Outcome, placed: bool) -> list[str]:
    places = outcome.readings.places
    count = outcome.count
    if placed and places is not None and count > DISTINCT_COLOURS and not np.isnan(places).any():
        pause = outcome.progress.part(0, 0)
        return colours_apart(count, neighbouring_classes(places, outcome.labels, count, pause))
    ids = outcome.class_ids.values
    is_numbered = count and outcome.class_ids.kind == "integer" and ids.min() >= 1
    if is_numbered and ids.max() <= MOST_OWN_COLOURS:
        return numbered_colours(ids.tolist())
    return class_colours(count)
