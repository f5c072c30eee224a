"""Decides where each feature joins the network, and which cannot.

Real networks fall into unconnected *pieces*. Small ones are *scraps*, such as a yard whose gate was
not drawn, and a feature beside one joins the main network instead. So does one on a one-way street
that nothing leads to.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy

from ....arraytypes import Bools, Floats, Ints
from ....progress import Progress
from ....text import tr
from .network import Graph, Network, rounded
from .ragged import runs
from .segments import SegmentIndex
from .stops import Stops

_SCRAP_SHARE = 0.1  # of the longest piece's length; a shorter piece is a scrap
_LONGEST_DETOUR = 500  # metres by which a feature's hop may grow, to pass over a scrap
_AT_JUNCTION = 1e-6  # of an edge's length; a stop so near its end differs from it by rounding
_LEAST_CORE_SHARE = 0.5  # of a piece's junctions; see `Access._with_traffic`


@dataclass(frozen=True)
class _Nearest:
    edges: Ints
    offsets: Floats
    gaps: Floats  # infinite where no road is near enough


@dataclass(frozen=True)
class Access:
    """How features get onto the one piece of the network that a run uses."""

    network: Network
    longest_hop: float
    piece: int | None = None  # None until `for_most` has chosen

    def for_most(self, places: Floats, progress: Progress) -> Access:
        """Chooses the piece that most of the places are nearest to."""
        pieces = np.flatnonzero(~self._is_scrap)
        if len(pieces) == 1:
            return replace(self, piece=int(pieces[0]))
        return self._most_voted(places, ~self._is_scrap[self._piece_of], progress)

    def even_on_a_scrap(self, places: Floats, progress: Progress) -> Access:
        """Likewise among all pieces: the streets of an island are a scrap beside a country's."""
        if not self._is_scrap.any():
            return self.for_most(places, progress)
        return self._most_voted(places, np.ones(len(self._piece_of), dtype=bool), progress)

    def _most_voted(self, places: Floats, usable: Bools, progress: Progress) -> Access:
        near = self._nearest(places, usable, progress)
        votes = np.bincount(self._piece_of[near.edges], np.isfinite(near.gaps))
        return replace(self, piece=int(votes.argmax()))

    def stops(
        self, places: Floats, xy: Floats, progress: Progress, *, to_leave: bool = False
    ) -> tuple[Stops, dict[str, Bools]]:
        """A stop for each place, and by cause, the places whose stops are not to be used.

        The stops can be arrived at, or with `to_leave`, be left.
        """
        network = self.network
        near = self._nearest(
            places, np.ones(len(self._piece_of), dtype=bool), progress.part(0, 0.8)
        )
        far = np.isinf(near.gaps)
        piece = self._piece_of[near.edges]
        cut_off = ~far & (piece != self.piece) & ~self._is_scrap[piece]
        usable = self._with_traffic(to_leave)
        moved = np.flatnonzero(~far & ~cut_off & ~usable[near.edges])
        if len(moved):
            instead = self._nearest(places[moved], usable, progress.part(0.8, 1))
            cut_off[moved] = instead.gaps > near.gaps[moved] + _LONGEST_DETOUR
            near.edges[moved] = instead.edges
            near.offsets[moved] = instead.offsets
            near.gaps[moved] = instead.gaps
            rejoined = np.count_nonzero(~cut_off[moved])
            if rejoined and not to_leave:
                message = tr(
                    "Features whose nearest road is cut off, and which join the main network in a "
                    "straight line instead: {count}."
                )
                progress.info(message.format(count=rejoined))
        hops = rounded(near.gaps * network.paces.min(axis=0)[near.edges])
        stops = Stops(network, near.edges, near.offsets, hops, places, xy[:, 0] + 1j * xy[:, 1])
        too_far = tr("no road within {length:g} (MAX_HOP)").format(length=self.longest_hop)
        return stops, {too_far: far, tr("no route to or from the main road network"): cut_off}

    @cached_property
    def _piece_of(self) -> Ints:
        """For each edge."""
        labels = scipy.sparse.csgraph.connected_components(self.network.graph, directed=False)[1]
        return np.asarray(labels[self.network.ends[0]])

    @cached_property
    def _is_scrap(self) -> Bools:
        lengths = np.bincount(self._piece_of, self.network.lengths)
        return np.asarray(lengths < _SCRAP_SHARE * lengths.max())

    def _with_traffic(self, to_leave: bool) -> Bools:
        """The piece's edges that its core leads to or, with `to_leave`, that lead to its core.

        The *core* is the largest set of junctions that all lead to each other. A network that
        mostly runs one way, as rivers do, has none to speak of, and all its edges count.
        """
        network = self.network
        in_piece: Bools = self._piece_of == self.piece
        if network.is_open.all():
            return in_piece
        sets = scipy.sparse.csgraph.connected_components(network.graph, connection="strong")[1]
        junctions = np.unique(network.ends[:, in_piece])
        core = junctions[sets[junctions] == np.bincount(sets[junctions]).argmax()]
        if len(core) <= _LEAST_CORE_SHARE * len(junctions):
            return in_piece
        graph: Graph = network.reversed_graph if to_leave else network.graph
        linked = np.zeros(network.junctions, dtype=bool)
        linked[scipy.sparse.csgraph.breadth_first_order(graph, core[0])[0]] = True
        return np.asarray(linked[network.ends].all(axis=0))

    def _nearest(self, places: Floats, usable: Bools, progress: Progress) -> _Nearest:
        network = self.network
        edges = np.flatnonzero(usable)
        run, place = runs(np.diff(network.first_vertex)[edges] - 1)
        first = network.first_vertex[edges[run]] + place
        index = SegmentIndex(network.vertices[first], network.vertices[first + 1])
        segments, shares, gaps = index.nearest(places, self.longest_hop, progress)
        edges = edges[run[segments]]
        before = network.mileage[first[segments]]
        after = network.mileage[first[segments] + 1]
        offsets = before - network.starts[edges] + shares * (after - before)
        lengths = network.lengths[edges]
        offsets[offsets < _AT_JUNCTION * lengths] = 0
        offsets = np.where(offsets > (1 - _AT_JUNCTION) * lengths, lengths, offsets)
        return _Nearest(edges, offsets, gaps)
