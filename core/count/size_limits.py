"""Limits on the size of a class, and the class counts that they allow."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import SupportsFloat

import numpy as np

from ..arraytypes import Floats, Ints
from ..errors import TaxonomyError
from ..progress import Progress
from ..space.partition import Partition
from ..text import tr

# Sums of decimal fractions are not exact: 0.1 + 0.2 must fit a limit of 0.3.
ROUNDING = 1e-12

_LARGEST_SIZE = 1e100  # so that sums of sizes, and their squares, stay finite
_SUGGESTED_DIGITS = 4  # significant ones, in a limit that a message suggests


@dataclass(frozen=True)
class Limits:
    """The least and the most that the sizes in one class may add up to."""

    least: float
    most: float
    counted: bool  # every object has size 1, and the limits are whole numbers

    def breach(self, totals: Floats) -> Floats:
        """How far each total lies outside the limits."""
        under = self.least * (1 - ROUNDING) - totals
        over = totals - self.most * (1 + ROUNDING)
        return np.asarray(np.maximum(np.maximum(under, over), 0))

    def hold(self, sizes: Floats, labels: Ints) -> bool:
        return not self.breach(np.bincount(labels, sizes)).any()

    def binding(self, total: float) -> Limits:
        """The limits without those that no class of a layer of this total size could break."""
        least = 0 if self.counted and self.least <= 1 else self.least
        return Limits(least, self.most if self.most < total else math.inf, self.counted)


@dataclass(frozen=True)
class LimitedPartition(Partition):
    """Classes within limits: those of the size, and then those of a second size."""

    limits: tuple[Limits, ...] = ()


def log_sizes(totals: Floats, progress: Progress) -> None:
    message = tr("Class sizes run from {least} to {most}.")
    progress.info(message.format(least=amount(totals.min()), most=amount(totals.max())))


def amount(value: SupportsFloat) -> str:
    """A size as messages show it."""
    return f"{value:,.10g}" if float(value) < 1e10 else f"{value:,.0f}"


@dataclass(frozen=True)
class Sizes:
    """What each object adds to the size of its class."""

    values: Floats
    counted: bool  # there is no size field, so each object counts 1

    @staticmethod
    def of(given: Floats | None, rows: Ints) -> Sizes:
        """The sizes of some rows of a size field, if there is one."""
        if given is None:
            return Sizes(np.ones(len(rows)), counted=True)
        if given[rows].max() > _LARGEST_SIZE:
            raise TaxonomyError(tr("The sizes are too large to add up. Divide them by a constant."))
        return Sizes(given[rows], counted=False)

    def least(self, min_size: float | None) -> float:
        """The smallest class size, as a whole number where features are counted."""
        least = float(min_size or 0)
        return float(max(math.ceil(least), 1)) if self.counted else least


def most_classes(total: float, least: float, objects: int) -> int:
    """How many classes of size `least` a total can fill."""
    if least == 0:
        return objects
    return math.floor(min(total / least * (1 + ROUNDING), objects))


def require_total(total: float, least: float) -> None:
    """Refuses a total that cannot fill even one class."""
    if most_classes(total, least, objects=1) == 0:
        message = tr(
            "The total size is {total}, which is less than one class of {least}. Lower MIN_SIZE "
            "to {total} or less."
        )
        raise TaxonomyError(message.format(total=amount(total), least=amount(least)))


def too_many_classes(clusters: int, least: float, total: float, most: int) -> TaxonomyError:
    message = tr(
        "{clusters} classes of at least {limit} need {clusters} × {limit} = {product}, but the "
        "total size is {total}. Set CLUSTERS to {count} or fewer (0 chooses it), or lower MIN_SIZE "
        "to {mean} or less."
    )
    return wrong_count(message, clusters, least, total, most)


def wrong_count(
    message: str, clusters: int, limit: float, total: float, count: int
) -> TaxonomyError:
    """The error for `clusters` classes that break `limit`, where `count` classes would not."""
    mean = rounded(total / clusters, limit, up=count > clusters)
    sizes = {"limit": limit, "product": clusters * limit, "total": total, "mean": mean}
    shown = {name: amount(size) for name, size in sizes.items()}
    return TaxonomyError(message.format(clusters=clusters, count=count, **shown))


def rounded(value: float, given: float, up: bool) -> float:
    """A limit to suggest in place of the `given` one: whole if that is, and on the safe side."""
    if float(given).is_integer() and value >= 1:
        step = 1.0
    else:
        step = 10.0 ** (math.floor(math.log10(value)) + 1 - _SUGGESTED_DIGITS)
    return step * (math.ceil(value / step) if up else math.floor(value / step))


def too_few_distinct(wanted: int, count: int) -> str:
    message = tr(
        "{wanted} classes were asked for, but there are only {count} distinct features, and "
        "identical ones stay together."
    )
    return message.format(wanted=wanted, count=count)
