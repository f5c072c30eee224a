"""The manual in docs/ as web pages, for the Help button. They are made when first asked for."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from html import escape
from pathlib import Path
from shutil import copyfile

from qgis.core import QgsApplication, QgsProcessingUtils
from qgis.PyQt.QtCore import QUrl

from .markdown import html_of

_ROOT = Path(__file__).parents[1]
_DOCS = _ROOT / "docs"
_CONTENTS = {"README.md": "GeoTaxonomy", "docs/choosing.md": "Which tool"}
_CONTENTS |= {"docs/jobs.md": "Worked jobs", "docs/reference.md": "Parameters"}
_STYLE = """
body { max-width: 920px; margin: 0 auto; padding: 20px 28px 60px; color: #1c2430; background: #fff;
  font: 16px/1.55 system-ui, "Segoe UI", Helvetica, Arial, sans-serif; }
nav { padding-bottom: 10px; border-bottom: 1px solid #dfe4ea; } nav a { margin-right: 22px; }
a { color: #2b6cb0; } h2 { margin-top: 34px; } img { max-width: 100%; }
code, pre { background: #f2f5f9; font: 0.9em Consolas, Menlo, monospace; }
blockquote { margin: 0; padding-left: 14px; border-left: 3px solid #dfe4ea; }
pre { padding: 12px; overflow-x: auto; }
table { display: block; margin: 14px 0; overflow-x: auto; border-collapse: collapse; }
th, td { padding: 5px 10px; border: 1px solid #dfe4ea; font-size: 14.5px; vertical-align: top; }
th { background: #f2f5f9; }
"""


def help_url(page: str) -> str:
    """The address of a page of docs/, which may name a section after a #."""
    name, _, section = page.partition("#")
    shown = _DOCS / name
    # qgis_process asks for the address on every run, and has no browser to show it in.
    if QgsApplication.platform() != "qgis_process":
        with suppress(OSError):  # a full disk must not keep a dialog from opening
            shown = _web_page(shown, section)
    return str(QUrl.fromLocalFile(str(shown)).toString(QUrl.ComponentFormattingOption.FullyEncoded))


def _web_page(source: Path, section: str) -> Path:
    # Processing removes its temporary folder at exit, so the pages are never of an older version.
    folder = Path(QgsProcessingUtils.tempFolder()) / "geotaxonomy-manual"
    page = folder / _web_name(source.relative_to(_ROOT))
    if not (folder in _written and page.exists()):
        _write_manual(folder)
        _written.add(folder)
    if not section:
        return page
    # Windows drops the section from the address of a file, so a page of its own leads there.
    leader = page.with_name(f"{page.stem}.{section}.html")
    forward = f'<meta http-equiv="refresh" content="0; url={page.name}#{section}">'
    leader.write_text(f"<!DOCTYPE html>{forward}", encoding="utf-8")
    return leader


_written: set[Path] = set()  # since the plugin was loaded, which it is again after an upgrade


def _write_manual(folder: Path) -> None:
    """Every page and what it links to, laid out as in the plugin's folder."""
    sources = [*_ROOT.glob("*.md"), *_ROOT.glob("LICENSE"), *_ROOT.glob("models/*")]
    sources += [path for path in _DOCS.rglob("*") if path.is_file()]
    for source in sources:
        target = folder / _web_name(source.relative_to(_ROOT))
        target.parent.mkdir(parents=True, exist_ok=True)
        link = partial(_web_link, source.parent, sources)
        if source.suffix in (".md", ".py"):
            target.write_text(_page(source, link), encoding="utf-8")
        else:
            copyfile(source, target)


def _web_name(path: Path) -> str:
    """A browser would download a script, so it too is shown as a page."""
    return (path.with_suffix(".html") if path.suffix in (".md", ".py") else path).as_posix()


def _web_link(start: Path, sources: list[Path], link: str) -> str | None:
    """None for a link to what the manual does not hold, such as the developers' scripts."""
    path, mark, section = link.partition("#")
    if not path or ":" in path:
        return link
    is_held = any(source.name == Path(path).name for source in sources) and (start / path).is_file()
    return f"{_web_name(Path(path))}{mark}{section}" if is_held else None


def _page(source: Path, link: Callable[[str], str | None]) -> str:
    text = source.read_text(encoding="utf-8")
    if source.suffix == ".py":
        text = f"# {source.name}\n\n```\n{text}```\n"
    title = text.partition("\n")[0].lstrip("# ")
    up = "../" * (len(source.relative_to(_ROOT).parts) - 1)
    contents = "".join(
        f'<a href="{up}{_web_name(Path(path))}">{name}</a>' for path, name in _CONTENTS.items()
    )
    return (
        f'<!DOCTYPE html>\n<html lang="en"><meta charset="utf-8"><title>{escape(title)}</title>'
        f"<style>{_STYLE}</style><nav>{contents}</nav>\n{html_of(text, link)}</html>\n"
    )
