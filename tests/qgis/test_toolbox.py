"""Finding a tool in the Toolbox, and its page of the manual."""

import re
from html import unescape
from pathlib import Path

import pytest
from every_tool import TOOLS
from qgis.core import QgsApplication
from qgis.gui import QgsProcessingToolboxModel, QgsProcessingToolboxProxyModel
from qgis.PyQt.QtCore import QModelIndex, QUrl
from samples import ROOT

from geotaxonomy.algorithms.manual import help_url
from geotaxonomy.algorithms.markdown import html_of


def algorithms():
    return QgsApplication.processingRegistry().providerById("taxonomy").algorithms()


def found_by(words):
    """The names of our tools that the Toolbox shows for a search, from the top."""
    toolbox = QgsProcessingToolboxProxyModel(None, QgsApplication.processingRegistry())
    toolbox.setFilterString(words)

    def ids(parent):
        yield toolbox.data(parent, QgsProcessingToolboxModel.CustomRole.AlgorithmId) or ""
        for row in range(toolbox.rowCount(parent)):
            yield from ids(toolbox.index(row, 0, parent))

    return [id.partition(":")[2] for id in ids(QModelIndex()) if id.startswith("taxonomy:")]


@pytest.mark.parametrize(
    ("tool", "searches"),
    {
        "sites": ["facility", "facilities", "depot", "depots", "warehouse", "site selection"],
        "territories": ["territory", "territories", "redistrict", "sales"],
        "density": ["hot spot", "hot spots", "hotspot", "noise", "outlier", "outliers", "dbscan"],
        "kmeans": ["typology", "segment", "segmentation", "kmeans"],
        "zones": ["farm", "yield", "prescription"],
        "potential": ["land cover", "recognition", "machine learning", "predict class"],
        "forel": ["forel", "форель"],
    }.items(),
)
def test_everyday_words_find_the_tool_for_the_job_first(tool, searches):
    for words in searches:
        assert found_by(words)[0] == tool, words


def test_general_words_find_every_tool_of_their_kind():
    for words, kind in (("cluster", "clustering"), ("classify", "recognition")):
        assert {id for id, tool in TOOLS.items() if tool.group == kind} <= set(found_by(words))
    assert "zones" in found_by("zones")
    assert found_by("facility") == ["sites", "model_depots"]


def test_the_toolbox_has_every_model_last_with_its_outputs():
    models = {f"model_{path.stem}" for path in (ROOT / "models").glob("*.model3")}
    assert set(found_by("GeoTaxonomy")[len(TOOLS) :]) == models
    for algorithm in algorithms():
        assert algorithm.canExecute()[0] and algorithm.shortHelpString(), algorithm.id()
        assert algorithm.create().id() == algorithm.id()
        assert algorithm.destinationParameterDefinitions()


def page_at(address):
    return Path(QUrl(address).toLocalFile())


def assert_leads_somewhere(page, link):
    path, _, section = unescape(link).partition("#")
    target = page.parent / path if path else page
    assert target.is_file(), f"{page.name}: {link}"
    assert not section or f'id="{section}"' in target.read_text("utf-8"), f"{page.name}: {link}"


def test_every_help_button_opens_a_web_page():
    for algorithm in algorithms():
        address = algorithm.helpUrl()
        assert "#" not in address  # Windows would drop it
        page = page_at(address)
        text = page.read_text("utf-8")
        if forward := re.search(r'url=([^"]+)', text):
            assert_leads_somewhere(page, forward[1])
        else:
            assert page.suffix == ".html" and "<h1" in text


def test_the_web_pages_keep_every_link_picture_and_table_row():
    folder = page_at(help_url("choosing.md")).parent
    for source in (ROOT / "docs").rglob("*.md"):
        page = folder / source.relative_to(ROOT / "docs").with_suffix(".html")
        html = page.read_text("utf-8")
        for link in re.findall(r'(?:href|src)="(?!\w+:)([^"]+)"', html):
            assert_leads_somewhere(page, link)
        markdown = re.sub(r"(?s)```.*?```", "", source.read_text("utf-8"))
        assert html.count("<img") == markdown.count("!["), source.name
        assert html.count("<tr>") == len(re.findall(r"(?m)^\| ?(?![ :]?--)", markdown)), source.name


def test_markdown_keeps_code_and_text_as_they_are():
    html = html_of(
        "## A `b`, c\n\n`<id>` **x** [y](z)\n\n```\nif a < b:\n\n    c\n```\n", str.upper
    )
    assert html.split("\n", 2) == [
        '<h2 id="a-b-c">A b, c</h2>',
        '<p><code>&lt;id&gt;</code> <b>x</b> <a href="Z">y</a></p>',
        "<pre>if a &lt; b:\n\n    c</pre>",
    ]
