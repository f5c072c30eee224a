"""The manual's code, models and generated pages work and are current."""

import re
import runpy

import numpy as np
import pytest
import write_reference
from every_tool import TOOLS
from matplotlib.image import imread
from qgis.core import QgsApplication, QgsProcessingModelAlgorithm, QgsProject, QgsVectorLayer
from samples import ROOT
from support import Log, column, desktop_context

DOCS = ROOT / "docs"
RELEASED = ROOT / "tests" / "inputs" / "released-0.1.0"  # copies that must never be edited
FIELDS = ["income", "density", "median_age"]


def example(name, folder=DOCS / "examples"):
    return runpy.run_path(str(folder / f"{name}.py"))


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    path = tmp_path_factory.mktemp("manual") / "sample.gpkg"
    return path, example("sample_data")["write"](path)


@pytest.fixture
def project(sample, monkeypatch):
    monkeypatch.setattr("processing.gui.Postprocessing.iface", None)  # there is no main window
    path, names = sample
    project = QgsProject.instance()
    project.addMapLayers([QgsVectorLayer(f"{path}|layername={name}", name) for name in names])
    yield project
    project.clear()


def run_model(name, folder=None, **parameters):
    """A model of the Toolbox, or else one in a folder."""
    import processing

    if folder is None:
        model = QgsApplication.processingRegistry().algorithmById(f"taxonomy:model_{name}")
    else:
        model = QgsProcessingModelAlgorithm()
        assert model.fromFile(str(folder / f"{name}.model3"))
    assert model.validate() == (True, [])
    outputs = {p.name(): "TEMPORARY_OUTPUT" for p in model.destinationParameterDefinitions()}
    return processing.run(model, parameters | outputs, feedback=Log(), context=desktop_context())


def test_depots(project):
    script = example("depots")["depots"]
    towns = project.mapLayer(script["OUTPUT"])
    assert max(column(towns, "CLASS_DIST")) <= 100_000
    assert script["NUM_CLUSTERS"] == script["BOUND"] == 14
    model = run_model("depots", towns="towns", weight="population", radius=100_000)
    assert column(model["served_towns"], "CLASS_ID") == column(towns, "CLASS_ID")
    assert model["depots"].featureCount() == script["NUM_CLUSTERS"]
    assert model["supply_lines"].featureCount() == towns.featureCount()


def test_territories(project):
    outlines = project.mapLayer(example("territories")["territories"]["OUTLINES"])
    loads = column(outlines, "LOAD")
    assert loads == pytest.approx([sum(loads) / 6] * 6, rel=0.02)
    model = run_model("territories", places="towns", workload="population", count=6, tolerance=2)
    assert column(model["territories"], "LOAD") == loads


def test_hot_spots(project):
    script = example("hot_spots")
    assert (script["spots"]["NUM_CLUSTERS"], script["bursts"]["NUM_CLUSTERS"]) == (5, 2)
    assert max(column(project.mapLayer(script["bursts"]["OUTLINES"]), "DURATION")) < 21
    model = run_model("hot_spots", events="thefts", count=10, distance=200, date="date", days=7)
    assert model["hot_spots"].featureCount() == 2


def test_typology(project):
    script = example("typology")
    assert script["types"]["NUM_CLUSTERS"] == 4
    model = run_model(
        "typology", districts="districts", fields=FIELDS, count=0, later="districts_later"
    )
    later = column(project.mapLayer(script["later"]["OUTPUT"]), "CLASS_ID")
    assert column(model["later_types"], "CLASS_ID") == later
    assert later.count(4) > column(model["types"], "CLASS_ID").count(4)  # the centre has grown


def test_farm_zones(project):
    script = example("farm_zones")["zones"]
    hectares = column(project.mapLayer(script["ZONES"]), "AREA_HA")
    assert 3 <= len(hectares) <= 10
    assert min(hectares) >= 0.5
    model = run_model(
        "farm_zones", harvest="harvest", fields=["yield", "moisture"], count=3, hectares=0.5
    )
    assert column(model["zones"], "AREA_HA") == hectares


def test_recognition(project):
    script = example("recognition")
    assert script["habitats"]["ACCURACY"] > 0.85
    doubtful = column(project.mapLayer(script["doubtful"]["OUTPUT"]), "fid")
    assert 0 < len(doubtful) < 200
    model = run_model(
        "recognition", plots="plots", known="habitat", fields=["height", "wetness"], confidence=0.8
    )
    assert column(model["to_visit"], "fid") == doubtful


def test_a_model_writes_its_report_from_the_dialog_but_not_for_a_script(project):
    import processing

    inputs = {"districts": "districts", "later": "districts", "fields": FIELDS, "count": 3}
    inputs |= dict.fromkeys(("types", "later_types", "saved_model"), "TEMPORARY_OUTPUT")
    results = processing.run("taxonomy:model_typology", inputs, context=desktop_context())
    assert results["types"] and not results.get("report")
    model = QgsApplication.processingRegistry().algorithmById("taxonomy:model_typology")
    assert model.parameterDefinition("report").createByDefault()


def test_the_released_depots_run_unchanged(project):
    towns = project.mapLayer(example("depots", RELEASED)["depots"]["OUTPUT"])
    assert max(column(towns, "CLASS_DIST")) <= 100_000
    model = run_model("depots", RELEASED, towns="towns", weight="population", radius=100_000)
    assert column(model["served_towns"], "CLASS_ID") == column(towns, "CLASS_ID")
    assert model["supply_lines"].featureCount() == towns.featureCount()


def test_the_released_typology_runs_unchanged(project):
    script = example("typology", RELEASED)
    assert script["types"]["NUM_CLUSTERS"] == 4
    layers = {"districts": "districts", "later": "districts_later"}
    model = run_model("typology", RELEASED, fields=FIELDS, count=0, **layers)
    later = column(project.mapLayer(script["later"]["OUTPUT"]), "CLASS_ID")
    assert column(model["later_types"], "CLASS_ID") == later


def test_the_released_recognition_runs_unchanged(project):
    script = example("recognition", RELEASED)
    assert script["habitats"]["ACCURACY"] > 0.85
    inputs = {"plots": "plots", "known": "habitat", "fields": ["height", "wetness"]}
    model = run_model("recognition", RELEASED, confidence=0.8, **inputs)
    doubtful = column(project.mapLayer(script["doubtful"]["OUTPUT"]), "fid")
    assert doubtful and column(model["to_visit"], "fid") == doubtful


def test_the_released_comparison_runs_unchanged(tmp_path):
    script = example("compare_methods", RELEASED)
    points, *hints = script["point_sets"]()["Compact groups"]
    script["draw"](tmp_path / "methods.png", {"few": (points[::15], *hints)})
    assert (tmp_path / "methods.png").read_bytes().startswith(b"\x89PNG")


def test_the_python_page_runs(sample, monkeypatch):
    monkeypatch.chdir(sample[0].parent)
    names = {}
    for code in re.findall(r"```python\n(.*?)```", (DOCS / "python.md").read_text("utf-8"), re.S):
        exec(code, names)
    assert names["depots"].output.CLASS_DIST.max() <= 100_000
    assert names["found"].labels.tolist() == [0, 0, 0, 1, 1]


def test_the_picture_shows_every_clustering_method(tmp_path):
    script = example("compare_methods")
    assert set(script["METHODS"]) == {
        tool for tool, spec in TOOLS.items() if spec.group == "clustering"
    }
    points, *hints = script["point_sets"]()["Compact groups"]
    script["draw"](tmp_path / "methods.png", {"few": (points[::15], *hints)})
    assert (tmp_path / "methods.png").read_bytes().startswith(b"\x89PNG")


def test_the_picture_of_the_jobs_is_drawn_from_their_layers(project, tmp_path):
    script = example("draw_jobs")
    script["draw"](tmp_path / "jobs.png")
    pixels = imread(tmp_path / "jobs.png")[..., :3]
    coloured = np.ptp(pixels, axis=2) > 0.2
    panels = [panel for row in np.array_split(coloured, 2) for panel in np.array_split(row, 3, 1)]
    assert min(panel.mean() for panel in panels) > 0.005


def test_the_reference_is_current():
    current = write_reference.PAGE.read_text("utf-8") == write_reference.reference()
    assert current, "run scripts/write_reference.py"


def test_links_between_pages_lead_somewhere():
    for page in DOCS.rglob("*.md"):
        for target in re.findall(r"\]\((?!\w+:)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
