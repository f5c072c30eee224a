import numpy as np
import pytest
from pyproj import Geod
from samples import NINE_POINTS, groups
from support import column, coordinates, layer, run
from towns import us_towns


@pytest.mark.parametrize(
    ("radius", "prefer", "classes", "error"),
    [
        (2, "tightest", "1378 / 2 / 4 / 59 / 6", 6.5),
        (4, "tightest", "123678 / 459", 32),
        (3.5, "tightest", "123678 / 4 / 59", 23.6667),
        (3.5, "fewest", "123678 / 459", 32),
    ],
)
def test_nine_points(radius, prefer, classes, error):
    result = run("forel", layer(NINE_POINTS), RADIUS=radius, PREFER=int(prefer == "fewest"))
    assert groups(result.classes) == classes
    assert result["CRITERION"] == pytest.approx(error, abs=1e-4)


def test_us_towns_within_50_km_of_few_centres():
    result = run("forel", us_towns(), RADIUS=50_000, PREFER=1)
    towns, centres = coordinates(result["OUTPUT"]), coordinates(result["CENTROIDS"])
    metres = Geod(ellps="WGS84").inv(*towns.T, *centres[np.array(result.classes) - 1].T)[2]
    assert len(towns) == 3407
    assert result["NUM_CLUSTERS"] <= 510
    assert metres.max() <= 50_000 * 1.005
    assert column(result["OUTPUT"], "CLASS_DIST") == pytest.approx(metres, abs=1)
