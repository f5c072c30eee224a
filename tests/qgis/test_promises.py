"""What every clustering tool promises, on small seeded layers full of ties, copies and gaps."""

from functools import cache

import geopandas
import numpy as np
import pandas as pd
import pyproj
import pytest
from every_tool import TOOLS, settings, tools_with

from geotaxonomy import frames

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
seeds = pytest.mark.parametrize("seed", range(6))
MAY_MISS_THE_COUNT = ("forel", "fuzzy")


def awkward(seed):
    """A layer anywhere on Earth, a class count, and keywords that vary with the seed."""
    random = np.random.default_rng(seed)
    size = int(random.integers(12, 40))
    west, south = [(179.99, -17), (0, 89.9), (30, 50)][seed % 3]
    lon, lat = random.integers(5, size=(2, size)) / 100 + [[west], [south]]
    frame = geopandas.GeoDataFrame(
        {
            "number": np.where(random.random(size) < 0.1, np.nan, random.integers(4, size=size)),
            "kind": random.choice(["a", "b", "c"], size),
            "people": random.integers(4, size=size) / 10,
        },
        geometry=geopandas.points_from_xy((lon + 180) % 360 - 180, lat, crs=4326),
    )
    frame.loc[int(random.integers(size)), "geometry"] = None
    keywords = {"weight_field": "people"} if seed % 2 else {}
    if seed >= 3:
        keywords |= {"fields": ["number", "kind"], "location_share": [0, 0.5, 0][seed - 3]}
    return frame, int(random.integers(1, 9)), keywords


def cluster(tool, frame, count, keywords):
    own = settings(tool, count, 1.2 if "fields" in keywords else 1500)
    return getattr(frames, tool)(frame, **{n.lower(): v for n, v in own.items()}, **keywords)


@cache
def clustered(tool, seed):
    return cluster(tool, *awkward(seed))


def compared(tool, frame, keywords):
    """The columns that decide a row's class."""
    located = keywords.get("location_share", 1) > 0 or TOOLS[tool].method().needs_location
    return frame.to_wkb()[keywords.get("fields", []) + ["geometry"] * located]


@tools_with(clustering=True)
@seeds
def test_rows_counts_and_numbering(tool, seed):
    frame, count, keywords = awkward(seed)
    result = clustered(tool, seed)
    classes, keys = result.output.CLASS_ID, compared(tool, frame, keywords)
    pd.testing.assert_frame_equal(result.output[list(frame)], frame)
    assert classes.isna().tolist() == keys.isna().any(axis=1).tolist()
    assert result.unclassified == classes.isna().sum()
    sizes = np.bincount(classes.dropna())[1:].tolist()
    assert sizes == sorted(sizes, reverse=True) == result.centroids.SIZE.tolist()
    assert len(sizes) == result.num_clusters
    assert np.isfinite(result.output.CLASS_DIST[classes.notna()]).all()
    assert 0 <= result.explained <= 1
    distinct = len(keys.dropna().drop_duplicates())
    if TOOLS[tool].method().merges_duplicates:
        assert len(keys.assign(classes=classes).dropna().drop_duplicates()) == distinct
    if "CLUSTERS" in settings(tool, count, 1) and len(sizes) != min(count, distinct):
        assert tool in MAY_MISS_THE_COUNT
        assert any(str(count) in note and str(len(sizes)) in note for note in result.log)


@tools_with(clustering=True)
@seeds
def test_row_order_changes_nothing(tool, seed):
    frame, count, keywords = awkward(seed)

    def rows(output):
        """Identical rows that a limit parts may swap classes, so rows go by their contents."""
        table = compared(tool, output, keywords).assign(classes=output.CLASS_ID)
        return sorted(map(str, table.to_numpy().tolist()))

    shuffled = cluster(tool, frame.sample(frac=1, random_state=seed), count, keywords)
    assert rows(shuffled.output) == rows(clustered(tool, seed).output)


@tools_with(clustering=True)
@pytest.mark.parametrize("seed", range(3))
def test_distances_are_metres_on_the_ground(tool, seed):
    result = clustered(tool, seed)
    output = result.output.dropna(subset="CLASS_ID")
    points, centres = output.geometry, result.centroids.geometry.iloc[output.CLASS_ID - 1]
    metres = pyproj.Geod(ellps="WGS84").inv(points.x, points.y, centres.x, centres.y)[2]
    if tool != "fuzzy":  # whose centres are not their members' means
        np.testing.assert_allclose(output.CLASS_DIST, metres, rtol=0.005, atol=0.01)
    assert output.CLASS_DIST.max() < 7000


@tools_with(clustering=True)
def test_groups_never_share_a_class(tool):
    frame, _, _ = awkward(2)
    output = cluster(tool, frame, 2, {"group_field": "kind"}).output
    assert (output.groupby("CLASS_ID").kind.nunique() == 1).all()


@tools_with(clustering=True)
@pytest.mark.parametrize("size", [1, 3])
def test_a_single_place_is_a_single_class(tool, size):
    points = geopandas.GeoSeries.from_xy([5] * size, [5] * size, crs=4326)
    assert cluster(tool, points, 1, {}).output.CLASS_ID.tolist() == [1] * size
