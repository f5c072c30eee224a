"""The tools on GeoDataFrames."""

import inspect
import shutil
import subprocess
import sys

import geopandas
import numpy as np
import pandas as pd
import pytest
import shapely
from every_tool import TOOLS, around, settings, square, tools_with
from samples import ROOT
from support import column, coordinates, opened, run

from geotaxonomy import frames

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def towns():
    points, truth = around([(10, 50), (11, 50), (10.5, 51)], 0.3, size=15)
    income = np.random.default_rng(0).normal(truth, 0.4)
    frame = pd.DataFrame({"truth": truth, "income": income, "kind": list("abb") * 15})
    frame.loc[3, "income"] = None
    return geopandas.GeoDataFrame(frame, geometry=shapely.points(points), crs=4326)


def cells(series):
    return [None if pd.isna(cell) else cell for cell in series]


@tools_with()
@pytest.mark.parametrize(("fields", "reach"), [([], 30_000), (["income", "kind"], 0.8)])
def test_frames_give_what_processing_gives(tool, fields, reach, towns, tmp_path):
    path = tmp_path / "towns.gpkg"
    towns.to_crs(3857).to_file(path)
    if tool == "apply":
        given = {"MODEL": tmp_path / "model.json"}
        frames.kmeans(towns, fields=fields, model=given["MODEL"])
    else:
        given = settings(tool, 4, reach) | {"FIELDS": fields}
    tables = [output.name for output in TOOLS[tool].outputs if output.kind == "table"]
    theirs = run(tool, path, **given, **dict.fromkeys(tables, "TEMPORARY_OUTPUT"))
    keywords = {n.lower(): v for n, v in (given | dict.fromkeys(tables, True)).items()}
    ours = getattr(frames, tool)(geopandas.read_file(path), **keywords)
    for figure in TOOLS[tool].results:
        assert getattr(ours, figure.name.lower()) == pytest.approx(theirs[figure.name])
    for name in {"OUTPUT", *tables} & theirs.results.keys():
        frame = getattr(ours, name.lower())
        # GeoPandas does not read the file's key, which sites keep as fid_2.
        names = [n for n in opened(theirs[name]).fields().names() if n not in ("fid", "fid_2")]
        assert [field for field in frame if field != "geometry"] == names
        for field in names:
            assert cells(frame[field]) == pytest.approx(column(theirs[name], field)), field
    if "CENTROIDS" in tables:
        assert ours.centroids.crs == "EPSG:3857"
        places = ours.centroids.get_coordinates()
        np.testing.assert_allclose(places, coordinates(theirs["CENTROIDS"]))


@pytest.mark.parametrize(
    "index",
    [
        pd.Index([7] * 45),
        pd.Index([f"town {45 - row}" for row in range(45)], name="name"),
        pd.MultiIndex.from_product([list("cab"), [1] * 15], names=["county", None]),
    ],
)
def test_the_index_is_kept_and_the_input_untouched(towns, index):
    indexed = towns.set_index(index)
    before = indexed.copy()
    output = frames.kmeans(indexed, fields="income").output
    pd.testing.assert_frame_equal(indexed, before)
    pd.testing.assert_frame_equal(output[list(before)], before)
    assert cells(output.CLASS_ID) == cells(frames.kmeans(towns, fields="income").output.CLASS_ID)
    assert output.CLASS_ID.dtype == "Int64"


def test_a_named_index_is_a_field(towns):
    named = towns.set_index(pd.Index([f"town {row}" for row in range(45)], name="name"))
    assert set(frames.kmeans(named, id_field="name").centroids.TYPICAL_ID) < set(named.index)


@pytest.mark.parametrize(
    "wkt",
    [
        ["POINT Z (0 0 5)", "POINT (1 0)", "POINT (9 9)"],
        [square(0, 0), "POINT (1 0)", square(9, 9)],
    ],
)
def test_missing_raised_and_mixed_shapes(wkt):
    shapes = geopandas.GeoSeries.from_wkt([*wkt, None, "POINT EMPTY"])
    assert cells(frames.kmeans(shapes, clusters=2).output.CLASS_ID) == [1, 1, 2, None, None]


def test_taken_names_are_not_overwritten(towns):
    first = frames.kmeans(towns.rename_geometry("CLASS_DIST"), clusters=2)
    second = frames.kmeans(first.output, clusters=3)
    assert second.class_field == "CLASS_ID_2"
    assert list(second.output)[-4:] == ["CLASS_ID", "CLASS_DIST_2", "CLASS_ID_2", "CLASS_DIST_3"]


def test_outputs_are_made_when_asked_for(towns, tmp_path):
    result = frames.kmeans(towns, centroids=False, model=True, report=tmp_path / "report.html")
    assert result.centroids is None
    assert result.outlines is None
    assert result.model.startswith("{")
    assert result.report == (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Distances are in metres on the ground." in result.log


def test_mistakes_are_named(towns):
    with pytest.raises(TypeError, match="no keyword 'n_clusters'"):
        frames.kmeans(towns, n_clusters=2)
    with pytest.raises(TypeError, match="not ndarray"):
        frames.kmeans(np.zeros((3, 2)))
    with pytest.raises(TypeError, match="to_file"):
        frames.kmeans(towns, centroids="centroids.gpkg")
    with pytest.raises(frames.TaxonomyError, match="two columns named “income”"):
        frames.kmeans(towns[["income", "income"]], fields=["income"])
    with pytest.raises(frames.TaxonomyError, match="no features"):
        frames.kmeans(towns[:0])
    with pytest.raises(AttributeError, match=r"there are .*kmeans"):
        frames.dbscan(towns)
    assert inspect.signature(frames.kmeans).parameters["clusters"].default == 5


def test_the_library_needs_neither_qgis_nor_the_plugins_files(tmp_path):
    package = tmp_path / "geotaxonomy"
    shutil.copytree(ROOT / "core", package / "core")
    for name in ("__init__.py", "frames.py"):
        shutil.copy(ROOT / name, package)
    script = (
        "import sys; sys.modules['qgis'] = None; import geopandas; from geotaxonomy import frames;"
        "points = geopandas.GeoSeries.from_xy([0, 1, 9], [0, 0, 0], crs=4326);"
        "print(frames.forel(points, radius=200_000).output.CLASS_ID.tolist())"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed == "[1, 1, 2]\n"
