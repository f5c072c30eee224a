"""The page and its parts. A plain str is always escaped; only `Html` passes as markup."""

from __future__ import annotations

import html
from collections.abc import Iterable, Sequence
from pathlib import Path

from ...text import tr
from ..wording import NOTHING as NOTHING
from ..wording import number as number
from ..wording import percent as percent
from ..wording import shorten as shorten

# Nothing may load or run, even if some text were ever to slip through as markup.
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"

_OPEN_ROWS = 12  # of a long table
_NOT_WORTH_FOLDING = 6  # further rows
_LONGEST_UNBROKEN = 32  # characters


class Html(str):
    """Markup that is safe to put on the page."""


def join(*parts: str | None) -> Html:
    return Html("".join(p if isinstance(p, Html) else html.escape(p) for p in parts if p))


def tag(name: str, *content: str | None, **attributes: str | None) -> Html:
    """An element. Write `class_` for the class attribute."""
    pairs = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{html.escape(value)}"'
        for key, value in attributes.items()
        if value is not None
    )
    end = "" if name == "img" else f"{join(*content)}</{name}>"
    return Html(f"<{name}{pairs}>{end}")


def page(title: str, subtitle: str, *sections: str | None) -> str:
    style = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
    header = tag("header", tag("h1", title), tag("p", subtitle))
    footer = tag("footer", tr("Made with GeoTaxonomy."))
    return (
        '<!DOCTYPE html>\n<html><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f"{tag('title', title)}<style>{style}</style></head>\n"
        f"<body>{tag('main', header, *sections, footer)}</body></html>\n"
    )


def section(title: str, *content: str | None) -> Html:
    """A titled part of the page, or nothing if it has no content."""
    return join(tag("section", tag("h2", title), *content), "\n") if any(content) else Html()


def paragraph(*text: str | None) -> Html:
    return tag("p", *text)


def note(*text: str | None) -> Html:
    """Small print: how to read the table or chart beside it."""
    return tag("p", *text, class_="note") if any(text) else Html()


def figure(picture: Html, caption: str) -> Html:
    return tag("figure", picture, tag("figcaption", caption))


def tiles(pairs: Iterable[tuple[str, str]]) -> Html:
    """Headline figures, as (value, what it is)."""
    return tag("div", *(tag("div", tag("b", v), what) for v, what in pairs), class_="tiles")


def swatch(colour: str, text: str) -> Html:
    return tag("span", tag("i", style=f"background:{colour}"), text, class_="swatch")


def bar(share: float, text: str) -> Html:
    """A number beside a bar that is `share` (0 to 1) full."""
    filled = tag("i", style=f"width:{100 * min(max(share, 0), 1):.0f}%")
    return tag("span", tag("span", filled), text, class_="bar")


def shaded(share: float, text: str) -> Html:
    """A table cell's content on a ground that darkens with `share` (0 to 1)."""
    return tag("span", text, class_="shade", style=f"background:rgba(43,108,176,{share / 2:.2f})")


def table(header: Sequence[str], rows: Iterable[Sequence[str]], align: str = "l") -> Html:
    """`align` has l or r for each of the first columns; the others are numbers, to the right."""
    kinds = [None if side == "r" else "l" for side in align.ljust(len(header), "r")]

    def line(cell: str, cells: Sequence[str]) -> Html:
        return tag("tr", *(tag(cell, c, class_=k) for c, k in zip(cells, kinds, strict=False)))

    head = tag("thead", line("th", header)) if any(header) else None
    body = tag("tbody", *(line("td", cells) for cells in rows))
    return tag("div", tag("table", head, body), class_="scroll")


def long_table(header: Sequence[str], rows: Sequence[Sequence[str]], align: str = "l") -> Html:
    """A table whose rows after the first screenful open on a click."""
    if len(rows) <= _OPEN_ROWS + _NOT_WORTH_FOLDING:
        return table(header, rows, align)
    more = tr("{count} more rows").format(count=len(rows) - _OPEN_ROWS)
    rest = folded(more, table(header, rows[_OPEN_ROWS:], align))
    return join(table(header, rows[:_OPEN_ROWS], align), rest)


def unbroken(text: str) -> Html:
    """Text that stays on one line, if it is short."""
    return tag("span", text, class_="unbroken") if len(text) <= _LONGEST_UNBROKEN else join(text)


def folded(summary: str, *content: str | None) -> Html:
    """Detail that opens on a click."""
    return tag("details", tag("summary", summary), *content)
