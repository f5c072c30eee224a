"""A few words on what sets each class apart."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..text import tr

if TYPE_CHECKING:
    from .outcome import Outcome


def describe_classes(outcome: Outcome) -> list[str]:
    return [tr("{count} features").format(count=size) for size in outcome.sizes.tolist()]
