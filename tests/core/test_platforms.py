"""The same data and seed give the same classes on another system and another processor."""

import os
import subprocess
import sys

import numpy as np
import platform_runs
import pytest
from platform_runs import LARGE_RUNS, SMALL_RUNS, classes_of

from geotaxonomy.core.methods import all_tools
from geotaxonomy.core.space.distinct import distinct

# `make test STACK=windows` saves Linux's classes, and names their file here.
LINUX_CLASSES = os.environ.get("GEOTAXONOMY_LINUX_CLASSES")


def test_every_method_is_compared():
    tools = all_tools().values()
    methods = {tool.id for tool in tools if tool.group != "understanding"}
    assert {run.split()[0] for run in SMALL_RUNS} == methods


@pytest.mark.skipif(not LINUX_CLASSES, reason="only in `make test STACK=windows`")
@pytest.mark.parametrize("run", SMALL_RUNS + LARGE_RUNS)
def test_windows_gives_the_classes_of_linux(run):
    with np.load(LINUX_CLASSES) as on_linux:
        np.testing.assert_array_equal(classes_of(run), on_linux[run])


@pytest.fixture(scope="module")
def without_vector_instructions(tmp_path_factory):
    if sys.platform == "win32" or np.lib.NumpyVersion(np.__version__) < "1.25.0":
        pytest.skip("the Linux stacks run this")
    optional = np.show_config(mode="dicts")["SIMD Extensions"].get("found", [])
    path = tmp_path_factory.mktemp("plain") / "classes.npz"
    subprocess.run(
        [sys.executable, platform_runs.__file__, path, "small"],
        env={**os.environ, "NPY_DISABLE_CPU_FEATURES": " ".join(optional)},
        check=True,
    )
    with np.load(path) as classes:
        return dict(classes)


@pytest.mark.parametrize("run", SMALL_RUNS)
def test_an_older_processor_gives_the_same_classes(without_vector_instructions, run):
    np.testing.assert_array_equal(classes_of(run), without_vector_instructions[run])


def test_only_identical_rows_merge_among_many_runs_of_ties():
    # The runs of equal first fields, times the rows, pass 32 bits.
    rows = np.random.default_rng(0).integers((60_000, 4), size=(platform_runs.LARGE, 2))
    _, first_rows, of_row = np.unique(rows @ (4, 1), return_index=True, return_inverse=True)
    objects = distinct(list(rows.T))
    np.testing.assert_array_equal(objects.of_row, of_row)
    np.testing.assert_array_equal(objects.rows, first_rows)
