"""One colour a class, shared by the layers and the report."""

from colorsys import hls_to_rgb

import numpy as np

from ..arraytypes import Ints

UNCLASSIFIED_COLOUR = "#b4b4b4"

# The largest classes get colours that are far apart, and none that looks like the grey above.
_FIRST = (
    *("#2b6cb0", "#ed8a19", "#2f9e6e", "#d23c4b", "#8a5fc0", "#e6c229"),
    *("#3bb8d4", "#e377b5", "#8c5a32", "#9ac63d", "#1d3f66", "#8f1f5a"),
)

# Later classes step through hue, lightness and saturation by the fractional parts of the golden
# ratio, √2 and √3. Irrational steps never repeat, and keep consecutive classes far apart.
_STEPS = (0.618034, 0.414214, 0.732051)

DISTINCT_COLOURS = len(_FIRST)  # up to so many classes, any two are easy to tell apart
MOST_OWN_COLOURS = 500  # classes. Nobody reads a longer legend, so more classes share colours
_SHARED_COLOURS = 24
# The distances between neighbours' colours that are tried in turn; see `_distances`. The closest
# two of the first colours are about 100 apart.
_CLEARANCES = (170, 130, 90, 1)


def class_colours(count: int) -> list[str]:
    """The colours of classes whose neighbours are not known."""
    if count <= MOST_OWN_COLOURS:
        return _palette(count)
    shared = _palette(_SHARED_COLOURS)
    return [shared[number % _SHARED_COLOURS] for number in range(count)]


def numbered_colours(numbers: list[int]) -> list[str]:
    """For classes numbered from 1. Class 7 keeps its colour when a selection leaves out class 6."""
    colours = class_colours(max(numbers))
    return [colours[number - 1] for number in numbers]


def colours_apart(count: int, neighbours: Ints) -> list[str]:
    """Colours for classes, of which the pairs in `neighbours` look clearly different.

    Greedy colouring: each class takes the first unused colour that is far from those of its
    earlier neighbours. Sets of colours are the bits of integers.
    """
    shares = count > MOST_OWN_COLOURS
    palette = _palette(_SHARED_COLOURS if shares else 2 * count)
    distances = _distances(palette)
    too_near = [[_bits(row) for row in distances < least] for least in _CLEARANCES]
    earlier: list[list[int]] = [[] for _ in range(count)]
    for first, second in zip(*np.sort(neighbours, axis=1, kind="stable").T.tolist(), strict=True):
        earlier[second].append(first)
    everything = unused = (1 << len(palette)) - 1
    chosen: list[int] = []
    for others in earlier:
        for near in too_near:
            free = everything
            for other in others:
                free &= ~near[chosen[other]]
            if shares and not free & unused:
                unused = everything
            free &= unused
            if free:
                break
        free = free or unused
        lowest = free & -free
        unused ^= lowest
        chosen.append(lowest.bit_length() - 1)
    return [palette[at] for at in chosen]


def _bits(flags: Ints) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def _distances(colours: list[str]) -> Ints:
    """Between all colours, in red, green and blue weighted as the eye does: from 0 to 765."""
    channels = np.array([list(bytes.fromhex(colour[1:])) for colour in colours], dtype=np.int64)
    squares = (channels[:, None] - channels) ** 2 @ np.array([3, 4, 2], dtype=np.int64)
    distances: Ints = np.sqrt(squares).astype(np.int64)
    return distances


def _palette(count: int) -> list[str]:
    return [*_FIRST[:count], *map(_colour, range(len(_FIRST), count))]


def _colour(number: int) -> str:
    hue, lightness, saturation = (number * step % 1 for step in _STEPS)
    # Neither so dark nor so pale that the hue is lost, and neither greyish nor glaring.
    channels = hls_to_rgb(hue, 0.3 + 0.45 * lightness, 0.4 + 0.25 * saturation)
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in channels)
