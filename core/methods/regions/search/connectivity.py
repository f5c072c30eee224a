"""Keeps a region in one piece when a node leaves it."""

from __future__ import annotations

from collections import deque

from .graph import ByNode

REACH = 150  # nodes visited in search of a way round a node, before it is taken to be a bridge
# A node with more neighbours, such as a sea, stays, and no search spreads from it. Searches still
# meet at it.
HUB = 500


def leaving_with(node: int, labels: list[int], neighbours: ByNode[list[int]]) -> list[int]:
    """The node and whatever its leaving would cut off from its region. Empty if it must stay.

    A breadth-first search spreads from each of its neighbours in the region, until all but one
    have met another or run out of nodes. So the work is that of the small side, not of the region.
    """
    region = labels[node]
    starts = [other for other in neighbours[node] if labels[other] == region]
    if not starts or len(starts) > HUB:  # with none, it is the whole region
        return []
    if len(starts) == 1:
        return [node]
    spreading = len(starts)  # searches that are still going on
    reached_by = dict(zip(starts, range(spreading), strict=True))
    joined_to = list(range(spreading))  # searches that meet go on as one
    waiting = [1] * spreading  # each search's nodes in the queue
    queue = deque(starts)
    cut_off: set[int] = set()  # searches that ran out of nodes
    for _ in range(REACH):
        if not queue:
            break
        current = queue.popleft()
        around = neighbours[current]
        if len(around) > HUB:
            continue
        search = joined_to[reached_by[current]]
        for other in around:
            if labels[other] != region or other == node:
                continue
            if other not in reached_by:
                reached_by[other] = search
                waiting[search] += 1
                queue.append(other)
                continue
            met = joined_to[reached_by[other]]
            if met != search:
                spreading -= 1
                waiting[search] += waiting[met]
                joined_to = [search if each == met else each for each in joined_to]
        waiting[search] -= 1
        if waiting[search] == 0 and spreading > 1:
            cut_off.add(search)
            spreading -= 1
        if spreading == 1:
            return [node, *(other for other, by in reached_by.items() if joined_to[by] in cut_off)]
    return []
