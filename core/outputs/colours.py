"""One colour a class, shared by the layers and the report."""

from colorsys import hls_to_rgb

UNCLASSIFIED_COLOUR = "#b4b4b4"

# The largest classes get colours that are far apart, and none that looks like the grey above.
_FIRST = (
    *("#2b6cb0", "#ed8a19", "#2f9e6e", "#d23c4b", "#8a5fc0", "#e6c229"),
    *("#3bb8d4", "#e377b5", "#8c5a32", "#9ac63d", "#1d3f66", "#8f1f5a"),
)

# Later classes step through hue, lightness and saturation by the fractional parts of the golden
# ratio, √2 and √3. Irrational steps never repeat, and keep consecutive classes far apart.
_STEPS = (0.618034, 0.414214, 0.732051)


def class_colours(count: int) -> list[str]:
    """A class's colour depends on its number alone."""
    return [*_FIRST[:count], *map(_colour, range(len(_FIRST), count))]


def _colour(number: int) -> str:
    hue, lightness, saturation = (number * step % 1 for step in _STEPS)
    # Neither so dark nor so pale that the hue is lost, and never greyish.
    channels = hls_to_rgb(hue, 0.32 + 0.36 * lightness, 0.55 + 0.35 * saturation)
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in channels)
