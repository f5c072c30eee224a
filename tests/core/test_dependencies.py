"""The stated minimum versions, and the message for a system that is below them."""

import ast
import sys
from types import SimpleNamespace

import pytest
from checkout import ROOT

from geotaxonomy.algorithms import dependencies
from geotaxonomy.algorithms.dependencies import BULK_MINIMUMS, MINIMUMS

PACKAGES = ["numpy", "scipy", "shapely", "matplotlib", "GDAL"]


def dotted(version):
    return ".".join(map(str, version))


@pytest.fixture
def system(monkeypatch, tmp_path):
    """Makes this process look like a system with the minimum versions, but for those given."""

    def pretend(platform="linux", **versions):
        monkeypatch.setattr(sys, "platform", platform)
        monkeypatch.setattr(sys, "prefix", str(tmp_path))
        least = {name: dotted(version) for name, version in {**BULK_MINIMUMS, **MINIMUMS}.items()}
        versions = {**least, **versions}
        python = tuple(map(int, versions.pop("Python").split(".")))
        monkeypatch.setattr(sys, "version_info", python)
        for name, version in versions.items():
            module = version and SimpleNamespace(__version__=version)
            monkeypatch.setitem(sys.modules, "osgeo" if name == "GDAL" else name, module)

    yield pretend
    monkeypatch.undo()


def test_the_minimums_are_stated_alike_everywhere():
    project = (ROOT / "pyproject.toml").read_text(encoding="utf-8")
    assert f'requires-python = ">={dotted(MINIMUMS["Python"])}"' in project
    for name in set(PACKAGES) - {"GDAL"}:
        assert f'"{name}>={dotted(MINIMUMS[name])}"' in project
    limits = (ROOT / "docs" / "limits.md").read_text(encoding="utf-8")
    for name, version in [*MINIMUMS.items(), *BULK_MINIMUMS.items()]:
        assert f"{name} {dotted(version)}" in limits


def test_the_minimums_are_enough(system):
    system()
    assert dependencies.problem_at_start() is None
    assert dependencies.problem_for_run(with_report=True) is None


@pytest.mark.parametrize("name", ["Python", *PACKAGES])
def test_an_older_version_is_named(system, name):
    major, minor = MINIMUMS[name]
    older = f"{major}.{minor - 1}" if minor else f"{major - 1}.8"
    system(**{name: f"{older}.5"})
    message = dependencies.problem_at_start()
    assert f"{name} {major}.{minor} or later (this QGIS has {older})" in message
    assert dependencies.python_is_too_old() == (name == "Python")
    assert dependencies.problem_for_run(with_report=True) == message
    without_report = dependencies.problem_for_run(with_report=False)
    assert without_report == (None if name == "matplotlib" else message)


@pytest.mark.parametrize(
    ("platform", "versions", "remedy"),
    [
        ("darwin", {"Python": "3.9", "scipy": "1.5.4", "GDAL": "3.3.2"}, "latest QGIS for macOS"),
        ("darwin", {"scipy": None}, "latest QGIS for macOS"),
        ("win32", {"scipy": None, "shapely": None}, "python3-scipy python3-shapely in OSGeo4W"),
        ("linux", {"numpy": "1.21.5", "scipy": "1.8.0", "GDAL": "3.4.1"}, "Upgrade the system"),
        ("linux", {"shapely": None, "GDAL": "3.6.2"}, "Upgrade the system"),
        ("linux", {"scipy": None}, "sudo apt install python3-scipy"),
    ],
)
def test_the_remedy_suits_the_system(system, platform, versions, remedy):
    system(platform, **versions)
    message = dependencies.problem_at_start()
    assert remedy in message
    assert "pip" not in message
    assert all(name in message for name in versions)


def test_conda_gets_its_own_command(system, tmp_path):
    (tmp_path / "conda-meta").mkdir()
    system("win32", scipy="1.9.3")
    assert '-c conda-forge "scipy>=1.10"' in dependencies.problem_at_start()


@pytest.mark.parametrize(
    ("records", "at_start"), [(["1.8.0"], True), (["1.8.0", "1.13.1"], False), ([], False)]
)
def test_the_start_reads_records_and_a_run_asks_the_package(
    system, monkeypatch, tmp_path, records, at_start
):
    system()
    (tmp_path / "scipy").mkdir()
    (tmp_path / "scipy" / "__init__.py").write_text("__version__ = '1.8.0'")
    for version in records:
        record = tmp_path / f"scipy-{version}.dist-info"
        record.mkdir()
        (record / "METADATA").write_text(f"Name: scipy\nVersion: {version}\n")
    monkeypatch.syspath_prepend(tmp_path)
    del sys.modules["scipy"]
    assert bool(dependencies.problem_at_start()) == at_start
    assert "scipy" not in sys.modules
    assert "this QGIS has 1.8" in dependencies.problem_for_run(with_report=False)


@pytest.mark.parametrize(
    ("versions", "bulk", "pyarrow"),
    [
        ({"GDAL": "3.9.0"}, True, True),
        ({"GDAL": "3.8.4"}, False, False),
        ({"GDAL": "3.12.0", "pyarrow": "12.0.1"}, True, False),
        ({"GDAL": "3.12.0", "pyarrow": None}, True, False),
    ],
)
def test_too_old_for_the_bulk_path_is_no_obstacle(system, versions, bulk, pyarrow):
    system(**versions)
    assert dependencies.bulk_available() == bulk
    assert dependencies.pyarrow_available() == pyarrow
    assert dependencies.problem_for_run(with_report=True) is None


@pytest.mark.parametrize(
    "name",
    [
        "__init__.py",
        "plugin.py",
        "algorithms/__init__.py",
        "algorithms/dependencies.py",
        "core/__init__.py",
        "core/text.py",
    ],
)
def test_what_gives_the_message_is_written_for_python_3_9(name):
    source = (ROOT / name).read_text(encoding="utf-8")
    tree = ast.parse(source, feature_version=(3, 9))
    if "from __future__ import annotations" not in source:
        assert not [node for node in ast.walk(tree) if isinstance(node, ast.BitOr)]
