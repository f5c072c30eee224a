"""Pointer jumping: follows chains of links in a logarithmic number of array steps."""

from __future__ import annotations

import numpy as np

from .arraytypes import Ints


def chain_ends(links: Ints) -> Ints:
    """Where each position ends up by following `links` until one points to itself."""
    while True:
        further = links[links]
        if np.array_equal(further, links):
            return links
        links = further
