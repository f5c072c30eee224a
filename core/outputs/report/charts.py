"""Matplotlib figures as parts of a page. No pyplot: reports are made in worker threads."""

from __future__ import annotations

import base64
import io
import re
import threading
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from .page import Html, join, number, tag

INK = "#1c2430"  # text
SOFT = "#5b6675"  # axis labels and thin lines
RULE = "#dfe4ea"  # grids
ACCENT = "#2b6cb0"  # data
ALERT = "#d23c4b"  # what was chosen or cut
GREY = "#9aa4b1"  # for what belongs to no class

Draw = Callable[[Any], None]  # draws on a matplotlib Figure

_STYLE = {
    "text.parse_math": False,  # a field may be called $x$
    "svg.fonttype": "none",
    "svg.hashsalt": "geotaxonomy",
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "text.color": INK,
    "axes.edgecolor": "#b9c2cd",
    "axes.labelcolor": SOFT,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-5, 9),
    "grid.color": RULE,
    "xtick.color": SOFT,
    "ytick.color": SOFT,
    "legend.frameon": False,
    "agg.path.chunksize": 20_000,
}
_MOST_PICTURE_BYTES = 330_000  # so that a report is small enough to send
_PIXELS_PER_INCH = 96  # in a browser
_PALETTE_SIZE = 256  # colours, the most that a PNG can index
_drawing = threading.Lock()  # matplotlib's settings are global


def chart(draw: Draw, description: str, width: float = 9.4, height: float = 3.4) -> Html:
    """Inline SVG whose text stays text. Sizes are in inches; the page is 9.8 wide.

    Mathtext is off, so a logarithmic axis needs `plain_log_axis`.
    """
    svg = _render(draw, width, height, format="svg", metadata=_no_metadata()).decode()
    opening, _, body = svg[svg.index("<svg") :].partition(">")
    opening = re.sub(r' xmlns(:\w+)?="[^"]*"', "", opening)
    # Group ids would repeat from chart to chart, and the style rule would reach the whole page.
    body = re.sub(r'<g id="[^"]*"|<style.*?</style>', _without_id, body, flags=re.DOTALL)
    body = re.sub(r">\s+<", "><", body)
    return Html(f'{opening} role="img" aria-label="{join(description)}">{body}')


def picture(
    draw: Draw, description: str, width: float, height: float, colours: Sequence[str]
) -> Html:
    """An embedded PNG of bounded size, for drawings in `colours` with too many marks for SVG."""
    from PIL import Image  # matplotlib's own dependency

    drawn = _render(draw, width, height, format="png", dpi=160, pil_kwargs={"compress_level": 0})
    image = Image.open(io.BytesIO(drawn)).convert("RGB")
    palette = Image.new("P", (1, 1))
    palette.putpalette(_palette(colours))
    while True:
        file = io.BytesIO()
        image.quantize(palette=palette, dither=Image.Dither.NONE).save(file, "PNG")
        if file.tell() <= _MOST_PICTURE_BYTES:
            break
        image = image.resize((image.width * 3 // 4, image.height * 3 // 4))
    source = "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
    return tag("img", src=source, alt=description, width=str(round(_PIXELS_PER_INCH * width)))


def plain_log_axis(axes: Any, name: str) -> None:
    """Makes the axis "x" or "y" logarithmic, with ordinary numbers on it."""
    from matplotlib.ticker import LogLocator, NullLocator

    axes.set(**{f"{name}scale": "log"})
    axis = getattr(axes, f"{name}axis")
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 1000 * low else (1,)))
    axis.set_major_formatter(lambda value, _: number(value, 1))
    axis.set_minor_locator(NullLocator())


def _render(draw: Draw, width: float, height: float, **options: Any) -> bytes:
    import matplotlib.style
    from matplotlib.figure import Figure

    file = io.BytesIO()
    with _drawing, matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")  # the browser has the fonts
        figure = Figure((width, height), layout="constrained")
        draw(figure)
        figure.savefig(file, **options)
    return file.getvalue()


def _palette(colours: Sequence[str]) -> bytes:
    """256 colours: the given ones exactly, as far as they fit, and their tints for smooth edges."""
    wanted = ["#000000", INK, SOFT, ALERT, *colours][:_PALETTE_SIZE]
    inks = [bytes.fromhex(colour[1:]) for colour in wanted]
    tints = (
        bytes(round(255 - strength * (255 - channel)) for channel in ink)
        for strength in (1, 0.5, 0.75, 0.25, 0.12)
        for ink in inks
    )
    white = b"\xff\xff\xff"
    return b"".join([white, *tints][:_PALETTE_SIZE])


def _no_metadata() -> dict[str, None]:
    return dict.fromkeys(("Creator", "Date", "Format", "Type"))


def _without_id(found: re.Match[str]) -> str:
    return "<g" if found[0].startswith("<g") else ""
