"""The shape of the code: folders import one way, and only methods/ knows the methods."""

import ast
import doctest
import inspect
import pickle
import pydoc
import re
import subprocess
import sys
from graphlib import TopologicalSorter

import pytest
from checkout import ROOT

from geotaxonomy import core, frames
from geotaxonomy.core.methods import all_tools
from geotaxonomy.core.spec.common import CLUSTERS, clustering_tool
from geotaxonomy.core.spec.tool import Parameter

CORE = ROOT / "core"
# From the bottom. The files of core/ itself are below them all.
ORDER = [
    *("spec", "files", "reading", "geo", "space", "search", "centres", "trees", "count"),
    *("learning", "outputs", "run", "methods"),
]
MOST_FILES = 18
SOURCES = [path for path in sorted(CORE.rglob("*.py")) if path != CORE / "__init__.py"]
SHARED = [path for path in SOURCES if path.relative_to(CORE).parts[0] != "methods"]
SHARED += [ROOT / "frames.py", ROOT / "plugin.py", *sorted((ROOT / "algorithms").rglob("*.py"))]
METHODS = {id: tool for id, tool in all_tools().items() if tool.group != "understanding"}


def parsed(path):
    return ast.parse(path.read_text(encoding="utf-8"))


def imported(path):
    """What a file imports from core, each as the parts of its name below core."""
    package = path.relative_to(CORE).parts[:-1]
    for node in ast.walk(parsed(path)):
        if isinstance(node, ast.ImportFrom) and node.level:
            assert node.level <= len(package) + 1, f"{path} imports from outside core"
            base = package[: len(package) + 1 - node.level]
            module = tuple(node.module.split(".")) if node.module else ()
            yield from ((*base, *module, alias.name) for alias in node.names)


def level(parts):
    return ORDER.index(parts[0]) if (CORE / parts[0]).is_dir() else -1


def test_a_folder_imports_only_from_those_below_it():
    upward = [
        f"{path.relative_to(CORE)} imports {'.'.join(target)}"
        for path in SOURCES
        for target in imported(path)
        if level(target) > level(path.relative_to(CORE).parts)
    ]
    assert upward == []


def test_a_method_builds_on_another_one_way_only():
    uses = {}
    for path in (CORE / "methods").glob("*/*.py"):
        others = {target[1] for target in imported(path) if target[0] == "methods"}
        uses.setdefault(path.parent.name, set()).update(others - {path.parent.name})
    assert set(TopologicalSorter(uses).static_order()) >= set(all_tools())


def own_parameters():
    """The parameters that no module of core/spec offers to all."""
    common = set()
    for name, module in sys.modules.items():
        if name.startswith("geotaxonomy.core.spec."):
            for value in vars(module).values():
                items = value if isinstance(value, tuple) else [value]
                common |= {item.name for item in items if isinstance(item, Parameter)}
    return {p.name for tool in METHODS.values() for p in tool.parameters} - common


def code_words(tree):
    """Names and texts, but for docstrings and what users read, which may recommend a tool."""
    prose = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            prose.add(node.value)
        elif isinstance(node, ast.Call) and getattr(node.func, "id", None) == "tr":
            prose.update(node.args)
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in prose:
            yield "text", node.value
        for attribute in ("id", "attr", "name", "arg"):
            if isinstance(getattr(node, attribute, None), str):
                yield "name", getattr(node, attribute)


def test_nothing_outside_methods_names_a_method_or_its_parameters():
    # RADIUS is also a field of every CENTROIDS layer. Ids such as "nearest" are plain words too.
    texts = set(METHODS) | own_parameters() - {"RADIUS"}
    proper_names = re.compile(
        "forel|krab|k_?means|fuzzy|gmdh|(?<![a-z])ward|macqueen", re.IGNORECASE
    )
    found = [
        f"{path.relative_to(ROOT)}: {word}"
        for path in SHARED
        for kind, word in code_words(parsed(path))
        if proper_names.search(word) or (kind == "text" and word in texts)
    ]
    assert len(texts) > len(METHODS)
    # That word is the name of a linkage of scipy's, not of our own method.
    assert [f for f in found if f.replace("\\", "/") != "core/learning/clumps.py: ward"] == []


def test_a_method_sees_no_dictionary_of_parameters():
    for path in (CORE / "methods").glob("*/*.py"):
        if path.name not in ("spec.py", "wiring.py"):
            assert not {"Values", "Task"} & {target[-1] for target in imported(path)}, path


def test_no_folder_is_crowded():
    for folder in {path.parent for path in SOURCES}:
        assert sum(entry.is_file() for entry in folder.iterdir()) <= MOST_FILES, folder


def test_listing_the_tools_imports_nothing_heavy():
    code = (
        "import checkout, sys; checkout.load_package(); from geotaxonomy import core;"
        "assert 'kmeans' in dir(core) and 'numpy' not in sys.modules"
    )
    subprocess.run(
        [sys.executable, "-c", code], cwd=ROOT / "scripts", stdin=subprocess.DEVNULL, check=True
    )


@pytest.mark.parametrize("id", METHODS)
def test_a_method_is_an_ordinary_function_whose_example_runs(id):
    function = getattr(core, id)
    assert id in dir(core)
    assert pickle.loads(pickle.dumps(function)) is function
    assert next(iter(inspect.signature(function).parameters)) == "points"
    (example,) = doctest.DocTestFinder().find(function, globs={})
    failed, attempted = doctest.DocTestRunner().run(example)
    assert (failed, attempted > 2) == (0, True)


@pytest.mark.parametrize("id", all_tools())
def test_help_explains_every_keyword_of_frames(id):
    function = getattr(frames, id)
    assert pickle.loads(pickle.dumps(function)) is function
    lines = {line.strip() for line in pydoc.plain(pydoc.render_doc(function)).splitlines()}
    assert {parameter.name.lower() for parameter in all_tools()[id].parameters} <= lines


def test_every_folder_with_a_spec_is_a_tool_of_that_name():
    folders = {spec.parent.name for spec in ROOT.glob("core/methods/*/spec.py")}
    assert set(all_tools()) == folders, "a method needs an __init__.py, and its folder's name as id"


def test_a_tool_that_can_choose_its_class_count_has_a_limit_for_it():
    texts = {"id": "new", "name": "New", "job": "types", "page": "", "help": "", "example": ""}
    tool = clustering_tool(**texts, tags=(), basic=(), method=object, parameters=(CLUSTERS,))
    assert "MAX_CLUSTERS" in tool.defaults()
