"""FOREL on arrays, against the textbook loop."""

import numpy as np
import pytest
from plain_forel import plain_forel

from geotaxonomy import core
from geotaxonomy.core.methods.forel.forel import one_pass
from geotaxonomy.core.progress import Progress
from geotaxonomy.core.space.space import Space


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
