"""Makes a cover smaller without changing its optimum (Toregas and ReVelle's reductions)."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy

from .....arraytypes import Bools, Floats, Ints
from .....progress import Progress
from .....space.space import members
from .coverage import NO_SITES, Coverage, SparseMatrix, rows_of

_MOST_BITS = 2e9  # in the bit sets of one matrix: 250 MB
_MOST_PAIRS = 16_000_000  # that all rounds together look at, at about a fifth of a tick each
_LEAST_SHRINKING = 0.99  # a round that leaves more than this share of the pairs is the last
_ROWS_BETWEEN_CHECKS = 1024  # for cancelling


@dataclass(frozen=True)
class Part:
    """A smaller cover, with the numbers that its sites and features have in the whole."""

    coverage: Coverage
    sites: Ints
    features: Ints


def reduce_full_cover(coverage: Coverage, progress: Progress) -> tuple[Ints, Part]:
    """Sites that some best full cover holds, and the cover that is left to find.

    A site is needless if another covers all that it does. So is a feature that is covered
    whenever some other feature is. A feature's only site must open.
    """
    sites = np.arange(coverage.site_count, dtype=np.int64)
    features = np.arange(coverage.feature_count, dtype=np.int64)
    forced = [NO_SITES]
    pairs_seen = 0
    while coverage.pair_count and pairs_seen + 2 * coverage.pair_count <= _MOST_PAIRS:
        before = coverage.pair_count
        pairs_seen += 2 * before
        useful = useful_sites(coverage, progress)
        coverage = coverage.take(useful)
        sites = sites[useful]
        needed = ~_implied_features(coverage, progress)
        lone = np.flatnonzero(coverage.choices == 1)
        only = np.unique(coverage.by_feature[lone].indices)
        forced.append(sites[only])
        left = np.flatnonzero(needed & ~coverage.covered(only))
        coverage = coverage.take(features=left)
        features = features[left]
        if coverage.pair_count > _LEAST_SHRINKING * before:
            break
    return np.concatenate(forced), Part(coverage, sites, features)


def useful_sites(coverage: Coverage, progress: Progress) -> Ints:
    """The sites that no other outdoes. Of those that cover the same, the first stays."""
    useful = coverage.site_sizes > 0
    if coverage.pair_count <= _MOST_PAIRS / 2:
        sizes = coverage.site_sizes
        for site, others in _supersets(coverage.by_site, coverage.by_feature, useful, progress):
            useful[site] = others[0] > site and sizes[others].max() == sizes[site]
    return np.flatnonzero(useful)


def merge_like_features(coverage: Coverage, weights: Floats) -> tuple[Coverage, Floats]:
    """Features with the same sites become one, with their summed weight. Those with none go."""
    reachable = np.flatnonzero(coverage.choices)
    first_with: dict[bytes, int] = {}
    firsts = [
        first_with.setdefault(coverage.sites_of(feature).tobytes(), feature)
        for feature in reachable.tolist()
    ]
    kept, merged = np.unique(np.array(firsts, dtype=np.int64), return_inverse=True)
    return coverage.take(features=kept), np.bincount(merged, weights[reachable]).astype(float)


def connected_parts(whole: Part) -> Iterator[Part]:
    """The parts that share no site and no feature, and so can be solved apart."""
    matrix = whole.coverage.by_site
    site_count, feature_count = matrix.shape
    if matrix.nnz == 0:
        return
    # The nodes are the sites and then the features, and the edges lead from the former.
    starts = np.append(matrix.indptr, np.full(feature_count, matrix.nnz))
    size = site_count + feature_count
    graph = scipy.sparse.csr_matrix(
        (matrix.data, matrix.indices + site_count, starts), (size, size)
    )
    count, labels = scipy.sparse.csgraph.connected_components(graph, directed=False)
    features_in = members(labels[site_count:], count)
    for sites, features in zip(members(labels[:site_count], count), features_in, strict=True):
        if len(sites) and len(features):
            # Not by `take`, which passes over all the features for each part.
            rows = matrix[sites]
            entries = (rows.data, np.searchsorted(features, rows.indices), rows.indptr)
            own = Coverage(scipy.sparse.csr_matrix(entries, (len(sites), len(features))))
            yield Part(own, whole.sites[sites], whole.features[features])


def _implied_features(coverage: Coverage, progress: Progress) -> Bools:
    """The features that have every site of some other feature, which stays."""
    needed = coverage.choices > 0
    for _, others in _supersets(coverage.by_feature, coverage.by_site, needed, progress):
        needed[others] = False
    return ~needed


def _supersets(
    matrix: SparseMatrix, transposed: SparseMatrix, wanted: Bools, progress: Progress
) -> Iterator[tuple[int, Ints]]:
    """Each row that is still `wanted` at its turn, with the other rows that hold all its columns.

    Those are the intersection of its columns, each kept as the bits of one Python integer. The
    bits start at the column's first row, which keeps them few where near things have near numbers.
    """
    columns = rows_of(transposed)
    if sum(int(rows[-1] - rows[0]) for rows in columns if len(rows)) > _MOST_BITS:
        return
    firsts = [int(rows[0]) if len(rows) else 0 for rows in columns]
    bits: list[int] = []
    for rows, first in zip(columns, firsts, strict=True):
        if len(bits) % _ROWS_BETWEEN_CHECKS == 0:
            progress(0)
        bits.append(_as_bits(rows - first))
    for row, entries in enumerate(rows_of(matrix)):
        if row % _ROWS_BETWEEN_CHECKS == 0:
            progress(0)
        if not wanted[row]:
            continue
        own_columns = entries.tolist()
        start = max(map(firsts.__getitem__, own_columns))
        shared = ~(1 << (row - start))  # every row but this one
        for column in own_columns:
            shared &= bits[column] >> (start - firsts[column])
            if not shared:
                break
        else:
            yield row, start + _set_bits(shared)


def _as_bits(positions: Ints) -> int:
    flags = np.zeros(positions[-1] + 1 if len(positions) else 0, dtype=bool)
    flags[positions] = True
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def _set_bits(bits: int) -> Ints:
    octets = np.frombuffer(bits.to_bytes(bits.bit_length() // 8 + 1, "little"), dtype=np.uint8)
    return np.flatnonzero(np.unpackbits(octets, bitorder="little").view(bool))
