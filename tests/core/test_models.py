"""A saved model's searches, against plain loops."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from geotaxonomy.core.methods.forel.saved import first_spheres
from geotaxonomy.core.progress import Progress
from geotaxonomy.core.search.point_index import nearest_saved
from geotaxonomy.core.space.space import Space, squared_lengths


@pytest.mark.parametrize(("axes", "count", "radius"), [(1, 1, 3), (2, 300, 5), (5, 40, 13)])
def test_spheres_agree_with_the_plain_loop(axes, count, radius):
    random = np.random.default_rng(axes)
    points, centres = (random.integers(0, 20, (size, axes)) * 1.0 for size in (2000, count))
    expected = np.full(len(points), count)
    for number in reversed(range(count)):
        expected[squared_lengths(points - centres[number]) <= radius**2] = number
    assert (first_spheres(points, centres, radius, Progress()) == expected).all()


@pytest.mark.parametrize("power", [1, 2, 3, np.inf])
@pytest.mark.parametrize(("size", "rank"), [(20, 1), (20, 2), (900, 1), (900, 2)])
def test_members_agree_with_the_plain_table(power, size, rank):
    points, saved = np.random.default_rng(size).integers(0, 12, (2, size, 3)) * 1.0
    table = cdist(points, saved, "minkowski", p=power)
    found, gaps = nearest_saved(Space.of(points, power=power), saved, Progress(), rank)
    np.testing.assert_allclose(gaps, np.sort(table)[:, rank - 1])
    np.testing.assert_allclose(gaps, table[np.arange(size), found])
