"""Makes a network of lines. They join where they share a vertex, or one ends on another.

Lines that merely cross, as a bridge does, stay apart. The order of the lines changes nothing.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ....arraytypes import Floats, Ints
from ....geo.ellipsoid import Ellipsoid
from ....progress import Progress
from ...distinct import distinct
from ...space import squared_lengths
from .network import Network
from .ragged import runs, starts_run
from .segments import SegmentIndex


@dataclass(frozen=True)
class Lines:
    """Vertices, line after line. Each line has two or more, and no two in a row are the same."""

    nodes: Ints  # of each vertex: its number among the distinct ones
    line_of: Ints  # of each vertex

    @staticmethod
    def of(nodes: Ints, line_of: Ints) -> Lines:
        kept = starts_run(nodes, line_of)
        kept &= np.bincount(line_of, kept)[line_of] > 1
        return Lines(nodes[kept], line_of[kept])

    @property
    def segments(self) -> Ints:
        """The vertices at which a segment starts."""
        return np.flatnonzero(self.line_of[1:] == self.line_of[:-1])

    @property
    def end_nodes(self) -> Ints:
        is_first = starts_run(self.line_of)
        return np.unique(self.nodes[is_first | np.roll(is_first, -1)])


def joined_at_ends(lines: Lines, xy: Floats, tolerance: float) -> Lines:
    """Where a line ends on another, that gets the end as a vertex. `xy` has the nodes."""
    segments = lines.segments
    tails = lines.nodes[segments]
    heads = lines.nodes[segments + 1]
    ends = lines.end_nodes
    rows, touched, shares = SegmentIndex(xy[tails], xy[heads]).touching(xy[ends], tolerance)
    is_new = (ends[rows] != tails[touched]) & (ends[rows] != heads[touched])
    added = ends[rows[is_new]]
    after = segments[touched[is_new]]
    order = np.lexsort((added, shares[is_new], after))
    nodes = np.insert(lines.nodes, after[order] + 1, added[order])
    return Lines.of(nodes, np.insert(lines.line_of, after[order] + 1, lines.line_of[after[order]]))


def network_of(
    lines: Lines, places: Floats, surface: Ellipsoid | None, paces: Floats, progress: Progress
) -> Network:
    """`places` has the nodes on the ground. `paces` is 2 x lines, infinite for a barred way."""
    nodes = lines.nodes
    is_junction = np.bincount(nodes) > 1
    is_junction[lines.end_nodes] = True
    stops = np.flatnonzero(is_junction[nodes])
    same_line = lines.line_of[stops[1:]] == lines.line_of[stops[:-1]]
    first = stops[:-1][same_line]
    last = stops[1:][same_line]
    paces = paces[:, lines.line_of[first]]
    progress(0.3)

    # Every vertex of a line that is drawn twice is a junction, so the copies are single segments.
    # Turned the same way, they start alike, and merge into one with the best of each direction.
    turned = nodes[first] > nodes[last]
    steps = np.where(turned, -1, 1)
    tails = np.where(turned, last, first)
    paces = np.where(turned, paces[::-1], paces)
    edges = distinct([nodes[tails].astype(np.int64) * len(places) + nodes[tails + steps]])
    paces = np.minimum.reduceat(paces[:, edges.order], np.flatnonzero(edges.first), axis=1)
    sizes = (last - first + 1)[edges.rows]
    edge_of, place = runs(sizes)
    chain = nodes[tails[edges.rows][edge_of] + steps[edges.rows][edge_of] * place]
    progress(0.7)

    vertices = places.take(chain, axis=0)
    spans = np.append(0, np.sqrt(squared_lengths(np.diff(vertices, axis=0))))
    spans[place == 0] = 0
    first_vertex = np.append(0, np.cumsum(sizes, dtype=np.int64))
    junction_of = np.cumsum(is_junction, dtype=np.int64) - 1
    return Network(
        ends=junction_of[np.stack((chain[first_vertex[:-1]], chain[first_vertex[1:] - 1]))],
        paces=np.where(np.isinf(paces), paces[::-1], paces),
        is_open=np.isfinite(paces),
        vertices=vertices,
        first_vertex=first_vertex,
        mileage=np.cumsum(spans if surface is None else surface.arcs(spans)),
    )
