"""The report: its figures, its pictures, its size, and that users' text stays text."""

import re
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from samples import NINE_POINTS
from scipy.spatial import ConvexHull, cKDTree
from scipy.spatial.distance import cdist
from support import column, layer, run

from geotaxonomy.core.methods import all_tools
from geotaxonomy.core.outputs.colours import class_colours
from geotaxonomy.core.outputs.wording import number


class Page(HTMLParser):
    """A report's tags and text, and the rows of its tables by section."""

    def __init__(self, path):
        super().__init__()
        self.source = Path(path).read_text(encoding="utf-8")
        self.tags, self.attributes, self.texts, self.rows = [], [], [], {}
        self.section, self.in_cell = None, False
        self.feed(self.source)
        self.text = " ".join(self.texts)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes
        if tag == "tr":
            self.rows[self.section].append([])
        elif tag in ("td", "th"):
            self.rows[self.section][-1].append("")
            self.in_cell = True

    def handle_endtag(self, tag):
        self.in_cell &= tag not in ("td", "th")
        if tag == "h2":
            self.section = self.texts[-1]
            self.rows[self.section] = []

    def handle_data(self, text):
        self.texts.append(text)
        if self.in_cell:
            self.rows[self.section][-1][-1] = f"{self.rows[self.section][-1][-1]} {text}".strip()


@pytest.fixture
def report(tmp_path):
    def make(tool, source, **parameters):
        done = run(tool, source, REPORT=tmp_path / "report.html", **parameters)
        page = Page(done["REPORT"])
        page.run = done
        assert not re.search(r"\b(nan|inf)\b", page.text)
        return page

    return make


def test_the_figures_of_a_small_table(report):
    source = layer(
        name=list("abcdefg"),
        income=[10.0, 11.0, 12.0, 15.0, 30.0, 34.0, None],
        use=["farm"] * 3 + ["town"] * 4,
    )
    parameters = {"FIELDS": ["income", "use"], "FIELD_WEIGHTS": ["use", 1e-9], "SCALING": 3}
    page = report("kmeans", source, CLUSTERS=2, ID_FIELD="name", **parameters)
    assert page.rows["The classes"][1][2:8] == ["c", "4", "66.7%", "1.50", "3.00", "3.50"]
    assert page.rows["Centres and bounds"][1:] == [
        ["All", "18.7 10 to 34", "farm 50%"],
        ["1", "12 10 to 15", "farm 75%"],
        ["2", "32 30 to 34", "town 100%"],
    ]
    assert page.rows["Which fields separate the classes"][1:] == [
        ["income", "96.0%"],
        ["use", "50.0%"],
    ]
    assert list(map(float, page.rows["Distances between classes"][1])) == [1, 2, 15, 20, 24]
    assert "1 with no value in “income”" in page.text
    assert "There is no p-value" in page.text
    assert "img" not in page.tags
    assert all(colour in page.source for colour in class_colours(2))


OWN_SECTIONS = {
    "hierarchical": "Dendrogram",
    "mst": "The tree and its cuts",
    "krab": "The tree and its cuts",
    "forel": "Classes against radius",
    "sites": "The sites",
    "territories": "Loads and limits",
}
NEEDED = {
    "nearest": {"MAX_DISTANCE": 2.5},
    "twothreshold": {"JOIN_DISTANCE": 4, "MERGE_DISTANCE": 1, "START_CLUSTERS": 2},
}


@pytest.mark.parametrize(
    "tool", [id for id, tool in all_tools().items() if tool.group == "clustering"]
)
def test_every_clustering_tool_has_a_self_contained_report(report, tool):
    page = report(tool, layer(NINE_POINTS), **NEEDED.get(tool, {"CLUSTERS": 2}))
    assert OWN_SECTIONS.get(tool, "Quality") in page.rows
    assert all(label in page.text for label in column(page.run["CENTROIDS"], "LABEL"))
    links = [value for name, value in page.attributes if name.endswith(("src", "href"))]
    assert links
    assert all(link.startswith(("data:image/png", "#")) for link in links)


def test_the_candidates_are_listed(report):
    points = np.random.default_rng(0).normal(size=(90, 2)) + np.tile(
        [(0, 0), (20, 0), (0, 20)], (30, 1)
    )
    page = report("kmeans", layer(points), CLUSTERS=0, MAX_CLUSTERS=6)
    assert [row[0] for row in page.rows["How many classes"][1:]] == list("23456")
    assert "3 classes were chosen" in page.text


def test_ready_made_distances(report):
    ids = list("abcdefghi")
    matrix = layer(id=ids, **dict(zip(ids, cdist(NINE_POINTS, NINE_POINTS), strict=True)))
    page = report("mst", layer(id=ids), DISTANCES=matrix, ID_FIELD="id", CLUSTERS=2)
    assert page.rows["The classes"][2][1] == "like e"
    assert page.rows["Distances between classes"][1][2] == number(np.sqrt(13))


def test_the_silhouette_stays_within_groups(report):
    source = layer(value=[0, 0, 5, 5] * 2, year=[2020] * 4 + [2021] * 4)
    page = report("hierarchical", source, FIELDS=["value"], GROUP_FIELD="year", CLUSTERS=2)
    assert [row[-1] for row in page.rows["The classes"][1:]] == ["1.00"] * 4
    assert len(page.rows["Distances between classes"]) == 3
    assert "largest group" in page.text


@pytest.mark.parametrize("tool", ["hierarchical", "mst", "forel"])
@pytest.mark.parametrize("spots", [[(5, 5)], [(5, 5)] * 3])
def test_one_place_and_one_class(report, tool, spots):
    page = report(tool, layer(spots, "EPSG:4326"), CLUSTERS=1)
    assert page.rows["The classes"][1][1] == "all features"


def test_bounds_across_the_antimeridian(report):
    source = layer([(179, -17), (-179, -17), (170, -10), (171, -10)], "EPSG:4326")
    cells = [row[1] for row in report("kmeans", source, CLUSTERS=2).rows["Centres and bounds"]]
    assert "180.00° 179.00°E to 179.00°W" in cells


def test_users_text_stays_text(report):
    names = ["<script>", "\"a\" || 'b'", "$x^$", "{0}&amp;", "人口"]
    columns = {name: np.arange(6.0) ** power for power, name in enumerate(names[1:], start=1)}
    columns[names[0]] = ["</svg><b>", "$\\frac$"] * 3
    source = layer([(x, 0) for x in range(6)], id=[*names, "<!--"], **columns)
    source.setName("</title><script>")
    plain = {"FIELDS": names, "ID_FIELD": "id"}
    for page in (
        report("hierarchical", source, CLUSTERS=2, **plain),
        report("evaluate", source, CLASS_FIELD="id", REFERENCE_FIELD=names[0], **plain),
    ):
        assert "script" not in page.tags
        assert page.tags.count("svg") == page.source.count("</svg>")
        profile = page.source[page.source.index("<svg") : page.source.index("</svg>")]
        assert {"$x^$", "人口", "{0}&amp;amp;"} <= set(re.findall(">([^<]*)</text>", profile))
        for text in [*names, "</title><script>"]:
            assert text in page.text
    assert any("</svg><b>" in row for row in page.rows["Agreement with “<script>”"])


def test_many_features_and_classes_stay_small_and_say_what_is_sampled(report):
    random = np.random.default_rng(0)
    columns = {name: random.normal(size=12_000) for name in "abc"}
    source = layer(random.random((12_000, 2)), zone=np.arange(12_000) % 5000, **columns)
    page = report("evaluate", source, CLASS_FIELD="zone", REFERENCE_FIELD="a", FIELDS=list("abc"))
    assert len(page.source.encode()) < 1_000_000
    assert "200 largest of 5000 classes" in page.text
    assert "Estimated from a sample" in page.text


def test_sampled_distances_between_classes_find_the_extremes_of_plain_classes(report):
    # Two classes of 7,500 have too many pairs to measure them all.
    west, east = np.random.default_rng(0).normal(size=(2, 7500, 2)) + np.array(
        [[[0, 0]], [[12, 0]]]
    )
    nearest = cKDTree(west).query(east)[0].min()
    centres = np.linalg.norm(west.mean(axis=0) - east.mean(axis=0))
    farthest = cdist(west[ConvexHull(west).vertices], east[ConvexHull(east).vertices]).max()
    page = report("kmeans", layer(np.vstack((west, east))), CLUSTERS=2)
    sampled = page.rows["Distances between classes"][1]
    assert sampled[2:] == [f"≤ {number(nearest)}", number(centres), f"≥ {number(farthest)}"]
