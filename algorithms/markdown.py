"""Markdown as HTML. Qt parses it, but its own HTML has neither code blocks nor anchors."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from html import escape
from itertools import groupby

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import (
    QFont,
    QTextBlock,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextFragment,
    QTextListFormat,
    QTextTable,
)

# Gives the address for a link's target, or None to leave only its words.
Link = Callable[[str], "str | None"]


def html_of(markdown: str, link: Link) -> str:
    document = QTextDocument()
    document.setMarkdown(markdown)
    parts = []
    for (kind, _), group in groupby(_blocks(document), _container):
        blocks = list(group)
        if kind == "table":
            parts.append(_table(QTextCursor(blocks[0]).currentTable(), link))
        elif kind == "code":
            code = "\n".join(block.text() for block in blocks)
            parts.append(f"<pre>{escape(code.rstrip())}</pre>")
        elif kind == "list":
            parts.append(_list(blocks, link))
        else:
            parts += [_paragraph(block, link) for block in blocks if block.text()]
    return "\n".join(parts)


def _blocks(document: QTextDocument) -> Iterator[QTextBlock]:
    block = document.begin()
    while block.isValid():
        yield block
        block = block.next()


def _container(block: QTextBlock) -> tuple[str, int]:
    """The kind of thing that a block is part of, and which one."""
    table = QTextCursor(block).currentTable()
    if table is not None:
        return "table", table.objectIndex()
    if block.blockFormat().hasProperty(QTextFormat.Property.BlockCodeLanguage):
        return "code", 0
    if block.textList() is not None:
        return "list", block.textList().objectIndex()
    return "text", 0


def _paragraph(block: QTextBlock, link: Link) -> str:
    level = block.blockFormat().headingLevel()
    if block.blockFormat().hasProperty(QTextFormat.Property.BlockQuoteLevel):
        return f"<blockquote>{_words(block, link)}</blockquote>"
    if not level:
        return f"<p>{_words(block, link)}</p>"
    anchor = re.sub(r"[^\w\- ]", "", block.text().lower()).replace(" ", "-")  # as on GitHub
    return f'<h{level} id="{anchor}">{escape(block.text())}</h{level}>'


def _list(blocks: list[QTextBlock], link: Link) -> str:
    whole = blocks[0].textList()
    tag = "ol" if whole.format().style() == QTextListFormat.Style.ListDecimal else "ul"
    items = "".join(f"<li>{_words(block, link)}</li>" for block in blocks)
    start = whole.itemNumber(blocks[0]) + 1  # an inner list or code may have interrupted it
    indent = 2 * (whole.format().indent() - 1)
    return f'<{tag} start="{start}" style="margin-left: {indent}em">{items}</{tag}>'


def _table(table: QTextTable, link: Link) -> str:
    rows = []
    for row in range(table.rows()):
        tag = "td" if row else "th"
        cells = []
        for column in range(table.columns()):
            block = table.cellAt(row, column).firstCursorPosition().block()
            is_right = block.blockFormat().alignment() & Qt.AlignmentFlag.AlignRight
            side = "right" if is_right else "left"
            cells.append(f'<{tag} align="{side}">{_words(block, link)}</{tag}>')
        rows.append(f"<tr>{''.join(cells)}</tr>")
    return f"<table>{''.join(rows)}</table>"


def _words(block: QTextBlock, link: Link) -> str:
    parts = []
    position = block.begin()
    while not position.atEnd():
        parts.append(_fragment(position.fragment(), link))
        position += 1
    return "".join(parts)


def _fragment(fragment: QTextFragment, link: Link) -> str:
    style = fragment.charFormat()
    if style.isImageFormat():
        description = escape(style.stringProperty(QTextFormat.Property.ImageAltText))
        return f'<img src="{escape(style.toImageFormat().name())}" alt="{description}">'
    html = escape(fragment.text())
    # Only code has a font of its own.
    if style.hasProperty(QTextFormat.Property.FontFixedPitch):
        html = f"<code>{html}</code>"
    if style.fontWeight() > QFont.Weight.Medium:
        html = f"<b>{html}</b>"
    if style.fontItalic():
        html = f"<i>{html}</i>"
    address = link(style.anchorHref()) if style.anchorHref() else None
    return html if address is None else f'<a href="{escape(address)}">{html}</a>'
