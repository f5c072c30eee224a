import numpy as np
import pytest
from plain_forel import plain_forel
from pyproj import Geod
from samples import NINE_POINTS, groups
from support import column, coordinates, layer, run
from towns import us_towns

from geotaxonomy import core
from geotaxonomy.core.clustering.forel import one_pass
from geotaxonomy.core.progress import Progress
from geotaxonomy.core.space.space import Space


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


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("size", "dimensions", "radius"),
    [(300, 2, 0.3), (3000, 2, 0.25), (20_000, 2, 1.2), (4000, 3, 1.0), (3000, 6, 2.0)],
)
def test_a_pass_equals_the_plain_loop(seed, size, dimensions, radius):
    random = np.random.default_rng(seed)
    points = random.normal(size=(size, dimensions))
    if seed % 2:  # duplicates, and distances of exactly the radius
        points, radius = np.round(points * 8), round(radius * 8)
    weights, starts = random.integers(1, 5, size) * 1.0, random.permutation(size)
    found = one_pass(Space.of(points, weights), radius, starts, Progress()).partition
    assert found.labels.tolist() == plain_forel(points, radius, starts, weights).tolist()
    assert np.linalg.norm(points - found.centres[found.labels], axis=1).max() <= radius + 1e-9


@pytest.mark.parametrize("clusters", [1, 2, 5, 12, 40])
def test_a_wanted_count_is_found(clusters):
    found = core.forel(np.random.default_rng(1).random((500, 2)), clusters=clusters)
    assert found.count == clusters


def test_a_count_that_no_radius_gives_is_reported():
    corners = [[0, 0], [1, 0], [100, 0], [101, 0]]
    with pytest.warns(UserWarning, match="no radius that gives 3"):
        assert core.forel(corners, clusters=3).count == 2


def test_a_radius_below_rounding_gives_each_object_a_class():
    points = np.random.default_rng(0).random((50, 2)) + 1e9
    assert core.forel(points, radius=1e-12).count == 50


def test_us_towns_within_50_km_of_few_centres():
    result = run("forel", us_towns(), RADIUS=50_000, PREFER=1)
    towns, centres = coordinates(result["OUTPUT"]), coordinates(result["CENTROIDS"])
    metres = Geod(ellps="WGS84").inv(*towns.T, *centres[np.array(result.classes) - 1].T)[2]
    assert len(towns) == 3407
    assert result["NUM_CLUSTERS"] <= 510
    assert metres.max() <= 50_000 * 1.005
    assert column(result["OUTPUT"], "CLASS_DIST") == pytest.approx(metres, abs=1)
