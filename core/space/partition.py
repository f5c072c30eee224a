"""What a method is given, and what it gives back."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from ..arraytypes import Array, Bools, Floats, Ints
from ..progress import Progress
from ..spec.tool import Values
from ..table import Crs
from .space import Space


@dataclass(frozen=True)
class Task:
    """One group's objects. A method gets them sorted, and distinct if its spec merges rows."""

    space: Space
    values: Values  # the tool's parameters, with distances in the space's own measure
    progress: Progress
    share: float = 1.0  # of the layer's rows; many small groups share one budget of restarts
    reported: bool = False  # a report will be written, so work for its pictures is wanted
    start: Floats | None = None  # START, as points of the space
    sizes: Floats | None = None  # SIZE_FIELD
    places: Floats | None = None  # ground coordinates, for methods that need location
    shapes: Array | None = None  # shapely polygons in the layer's CRS, likewise
    globe: Crs | None = None  # the layer's CRS if `places` are Earth-centred rather than flat
    name: Callable[[int], str] = str  # how messages name an object


@dataclass(frozen=True)
class Edges:
    """A spanning tree. Lengths are as users read them."""

    pairs: Ints  # m x 2
    lengths: Floats
    cut: Bools


@dataclass(frozen=True)
class Candidates:
    """The class counts that were weighed for CLUSTERS=0. A higher score is better."""

    criterion: str
    counts: Ints
    scores: Floats
    chosen: int


@dataclass(frozen=True)
class Partition:
    """A class for each object, from 0, with no class empty."""

    labels: Ints
    centres: Floats | None = None  # the method's own, where it has them
    criterion: float | None = None
    columns: dict[str, Floats] = field(default_factory=dict)  # more fields for OUTPUT
    memberships: Floats | None = None  # objects x classes, written as U_1, U_2...
    edges: Edges | None = None
    merges: Floats | None = None  # scipy's linkage layout; sizes count rows
    radius: float | None = None  # of FOREL's spheres, in the space's own measure
    radius_trials: Floats | None = None  # FOREL's search: a radius and a class count a row
    candidates: Candidates | None = None
    found: Ints | None = None  # set by the road: the classes in the order the method gave them

    @property
    def count(self) -> int:
        return int(np.max(self.labels)) + 1


@dataclass(frozen=True)
class Family:
    """A method's partitions for any class count, from which the road takes the one it wants.

    `judge` says how CLUSTERS=0 compares them: by how compact and far apart the classes are, by
    the fall in the partitions' own criterion, or by the gaps between the tree's cut heights.
    """

    cut: Callable[[int, Progress], Partition]
    judge: Literal["compactness", "criterion", "gaps"] = "compactness"
    heights: Floats | None = None  # of a tree: heights[k - 1] joins k + 1 classes into k
    cheap: bool = False  # a cut reuses a tree, so trying every count on all objects is fine
