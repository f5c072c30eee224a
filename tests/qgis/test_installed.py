"""The ZIP, installed in a clean profile, as each kind of user meets it."""

import json
import subprocess
import sys
import zipfile

import pytest
from installed import Profile
from qgis.core import (
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProcessingModelParameter,
    QgsProcessingParameterFeatureSource,
)
from samples import NINE_POINTS, groups
from support import column, layer, opened, save

# Starts QGIS as a PyQGIS script does, with the packages named in its arguments made absent.
SCRIPT = """
import json, sys
plugins, source, *blocked = sys.argv[1:]
sys.modules.update(dict.fromkeys(blocked))
from qgis.core import QgsApplication, QgsProcessingException
application = QgsApplication([], False)
application.initQgis()
sys.path += [plugins, application.pkgDataPath() + "/python/plugins"]
import processing, qgis.utils
from processing.core.Processing import Processing
Processing.initialize()
seen = {"messages": []}
application.messageLog().messageReceived.connect(
    lambda text, tag, level: tag == "GeoTaxonomy" and seen["messages"].append(text)
)
qgis.utils.plugin_paths = [plugins]
qgis.utils.updateAvailablePlugins()
before = set(sys.modules)
seen["started"] = qgis.utils.loadPlugin("geotaxonomy")
seen["started"] &= qgis.utils.startProcessingPlugin("geotaxonomy")
seen["imported"] = sorted({name.split(".")[0] for name in set(sys.modules) - before})
reports = {"report": {"REPORT": source + ".html"}, "dialog": {"REPORT": "TEMPORARY_OUTPUT"}}
for name, parameters in {"plain": {}, **reports}.items():
    try:
        results = processing.run("taxonomy:forel", {"INPUT": source, "RADIUS": 4, **parameters})
        seen[name] = results["NUM_CLUSTERS"]
    except QgsProcessingException as error:
        seen[name] = str(error)
seen["forbidden"] = sorted({"pyproj", "geopandas", "sklearn", "numba"} & set(sys.modules))
if not blocked:
    earlier = {name: module for name, module in sys.modules.items() if "geotaxonomy" in name}
    qgis.utils.unloadPlugin("geotaxonomy")
    seen["unloaded"] = application.processingRegistry().providerById("taxonomy") is None
    qgis.utils.loadPlugin("geotaxonomy")
    qgis.utils.startProcessingPlugin("geotaxonomy")
    results = processing.run("taxonomy:kmeans", {"INPUT": source, "CLUSTERS": 3})
    seen["reloaded"] = results["NUM_CLUSTERS"]
    seen["stale"] = [name for name in earlier if sys.modules.get(name) is earlier[name]]
print(json.dumps(seen), flush=True)
import os
os._exit(0)
"""


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    return Profile(tmp_path_factory.mktemp("profile"))


@pytest.fixture
def nine(tmp_path):
    return save(layer(NINE_POINTS, "EPSG:27700", x=NINE_POINTS[:, 0]), tmp_path / "nine.gpkg")


def scripted(profile, source, *blocked):
    command = [sys.executable, "-c", SCRIPT, profile.plugins, source, *blocked]
    done = subprocess.run(command, env=profile.environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def test_the_zip_holds_the_plugin_and_no_tests(profile):
    names = zipfile.ZipFile(profile.archive).namelist()
    assert {"geotaxonomy/metadata.txt", "geotaxonomy/LICENSE"} <= set(names)
    assert not [name for name in names if "/tests/" in name or name.endswith(".pyc")]


@pytest.mark.parametrize(
    "arguments",
    [
        ["taxonomy:forel", "RADIUS=4"],
        ["taxonomy:kmeans", "CLUSTERS=2", "FIELDS=x", "FIELD_WEIGHTS=x,2", "LOCATION_SHARE=0.9"],
    ],
)
def test_the_command_line(profile, nine, tmp_path, arguments):
    output = tmp_path / "out.gpkg"
    tool, *parameters = arguments
    printed = profile.call("run", tool, "--", f"INPUT={nine}", f"OUTPUT={output}", *parameters)
    assert "NUM_CLUSTERS:\t2" in printed
    assert groups(column(output, "CLASS_ID")) == "123678 / 459"


def test_the_command_line_saves_a_style_with_the_users_names(profile, nine, tmp_path):
    output = tmp_path / "out.gpkg"
    names = "2,Rural poor,dark green"
    profile.run("taxonomy:forel", INPUT=nine, RADIUS=4, CLASS_NAMES=names, CENTROIDS=output)
    centroids = opened(output)
    second = centroids.renderer().categories()[1]
    assert (second.label(), second.symbol().color().name()) == ("2: Rural poor", "#006400")
    assert centroids.labelsEnabled()


def test_a_model_feeds_outputs_and_figures_to_later_steps(profile, nine, tmp_path):
    source = QgsProcessingModelChildParameterSource
    model = QgsProcessingModelAlgorithm("chain")
    model.addModelParameter(
        QgsProcessingParameterFeatureSource("POINTS"), QgsProcessingModelParameter("POINTS")
    )
    steps = {
        "forel": {
            "INPUT": source.fromModelParameter("POINTS"),
            "RADIUS": source.fromStaticValue(2),
        },
        "kmeans": {
            "INPUT": source.fromChildOutput("forel", "OUTPUT"),
            "CLUSTERS": source.fromChildOutput("forel", "NUM_CLUSTERS"),
        },
        "buffer": {"INPUT": source.fromChildOutput("kmeans", "CENTROIDS")},
    }
    for name, inputs in steps.items():
        step = QgsProcessingModelChildAlgorithm(
            f"{'native' if name == 'buffer' else 'taxonomy'}:{name}"
        )
        step.setChildId(name)
        for parameter, value in inputs.items():
            step.addParameterSources(parameter, [value])
        if name != "forel":
            output = QgsProcessingModelOutput(name, name)
            output.setChildId(name)
            output.setChildOutputName("OUTPUT")
            step.setModelOutputs({name: output})
        model.addChildAlgorithm(step)
    model.updateDestinationParameters()
    assert model.toFile(str(tmp_path / "chain.model3"))
    paths = {
        p.name(): tmp_path / f"{p.description()}.gpkg"
        for p in model.destinationParameterDefinitions()
    }
    profile.run(tmp_path / "chain.model3", POINTS=nine, **paths)
    assert groups(column(tmp_path / "kmeans.gpkg", "CLASS_ID")) == "1378 / 2 / 4 / 59 / 6"
    assert set(column(tmp_path / "kmeans.gpkg", "CLASS_ID_2")) == {1, 2, 3, 4, 5}
    assert sum(column(tmp_path / "buffer.gpkg", "SIZE")) == 9
    styled = opened(tmp_path / "kmeans.gpkg")
    assert styled.renderer().classAttribute() == "CLASS_ID_2"


def test_a_worked_model_runs_by_its_id_and_writes_no_report(profile, nine, tmp_path):
    outputs = {n: tmp_path / f"{n}.gpkg" for n in ("depots", "served_towns", "supply_lines")}
    results = profile.run("taxonomy:model_depots", towns=nine, radius=4, **outputs)
    assert groups(column(outputs["served_towns"], "CLASS_ID")).count("/") == 1
    assert "REPORT" not in json.dumps(results)


def test_a_script_loads_runs_and_reloads_the_plugin(profile, nine):
    seen = scripted(profile, nine)
    assert (seen["started"], seen["plain"], seen["report"]) == (True, 2, 2)
    assert (seen["unloaded"], seen["reloaded"], seen["messages"]) == (True, 3, [])
    assert not {"numpy", "scipy", "shapely", "matplotlib", "pyarrow"} & set(seen["imported"])
    assert seen["forbidden"] == seen["stale"] == []


@pytest.mark.parametrize("package", ["scipy", "shapely", "matplotlib"])
def test_a_missing_package_gets_one_message(profile, nine, package):
    seen = scripted(profile, nine, package)
    assert seen["started"]
    (message,) = seen["messages"]
    assert f'-c conda-forge "{package}>=' in message
    assert seen["report"] == message
    assert seen["plain"] == seen["dialog"] == (2 if package == "matplotlib" else message)
