"""What the GeoDataFrame adapter reads, where QGIS is not needed for comparison."""

import datetime as dt
from decimal import Decimal

import geopandas
import numpy as np
import pandas as pd
import pytest

from geotaxonomy import frames

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def cells(series):
    return [None if pd.isna(cell) else cell for cell in series]


MOMENTS = pd.to_datetime(["2020-01-01", "2020-01-03", "2024-01-01", None])


@pytest.mark.parametrize(
    ("values", "mean"),
    [
        (pd.array([1, 3, 90, None], "Int8"), 2),
        (pd.array([1, 3, 90, None], "Float32"), 2),
        (pd.array([1, 3, 2**64 - 1, None], "UInt64"), 2),
        (pd.array([True, True, False, None]), 1),
        (pd.array(["1,5", "2,5", "90", None], "string"), 2),
        (pd.Categorical(["a", "a", "b", None]), "a"),
        ([Decimal(1), Decimal(3), Decimal(90), None], 2),
        ([1, "3", 90.5, np.nan], 2),
        (MOMENTS, pd.Timestamp("2020-01-02")),
        (MOMENTS.tz_localize("Etc/GMT-3"), pd.Timestamp("2020-01-01 21:00")),
        (MOMENTS.date, pd.Timestamp("2020-01-02")),
        (MOMENTS - MOMENTS[0], pd.Timedelta(days=1)),
        ([dt.time(1), dt.time(3), dt.time(20), None], pd.Timedelta(hours=2)),
    ],
)
def test_every_kind_of_column(values, mean):
    with pytest.warns(UserWarning, match="1 with no value"):
        result = frames.kmeans(pd.DataFrame({2020: values}), fields=[2020], clusters=2)
    assert cells(result.output.CLASS_ID) == [1, 1, 2, None]
    assert result.centroids["2020"][0] == mean
    assert not isinstance(result.centroids, geopandas.GeoDataFrame)


@pytest.mark.parametrize(
    ("crs", "radius"),
    [("EPSG:4326", 55_660), ("IAU_2015:49900", 29_637), ("EPSG:2263", 0.1524), (None, 0.5)],
)
def test_distances_are_metres_on_the_planet_of_the_crs(crs, radius):
    east, north = (10**6, 200_000) if crs == "EPSG:2263" else (0, 0)
    pair = geopandas.GeoSeries.from_xy([east, east + 1], [north, north], crs=crs)
    assert frames.kmeans(pair, clusters=1).centroids.RADIUS[0] == pytest.approx(radius, rel=1e-3)


def test_a_square_distance_table_may_have_its_ids_in_the_index():
    names = pd.Index(list("abc"), name="name")
    times = pd.DataFrame([[0, 9, 1], [9, 0, 8], [1, 8, 0]], index=names, columns=names)
    result = frames.mst(pd.DataFrame(index=names), distances=times, id_field="name", clusters=2)
    assert cells(result.output.CLASS_ID) == [1, 2, 1]
