"""Territories, and regions with a largest size or as many as possible."""

import itertools

import numpy as np
import pytest
import scipy
import shapely

from geotaxonomy import core
from geotaxonomy.core.errors import TaxonomyError
from geotaxonomy.core.geo.compactness import polsby_popper
from geotaxonomy.core.geo.ground import Ground
from geotaxonomy.core.methods.regions import regions


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    """A few runs only. The guarantees must hold however short the search."""
    monkeypatch.setattr(regions, "BUDGET", {0: 600 * regions.TICKS_AN_OBJECT})


def lattice(columns, rows, x=0):
    return np.array(list(itertools.product(range(x, x + columns), range(rows))), dtype=float)


def squares(cells, side=1):
    return shapely.box(*(cells - side / 2).T, *(cells + side / 2).T)


def parts(cells, labels):
    """How many pieces the classes of a lattice are in, by their sides."""
    beside = scipy.spatial.distance.cdist(cells, cells) == 1
    return scipy.sparse.csgraph.connected_components(beside & (labels[:, None] == labels))[0]


def off_the_mean(labels, sizes=None):
    totals = np.bincount(labels, sizes)
    return round(100 * np.abs(totals / totals.mean() - 1).max(), 9)


@pytest.mark.parametrize("seed", range(8))
def test_territories_are_whole_and_even_and_hold_their_bases(seed):
    random = np.random.default_rng(seed)
    cells = lattice(*random.integers(12, 18, 2))
    count = int(random.integers(2, 8))
    sizes, second = random.lognormal(0, 0.7, (2, len(cells)))
    bases = random.choice(len(cells), count, replace=False)
    labels = core.territories(
        cells,
        shapes=squares(cells) if seed % 2 else None,
        clusters=count,
        sizes=sizes,
        tolerance=3,
        second_sizes=second if seed % 4 < 2 else None,
        existing=cells[bases] + 0.1 if seed >= 4 else None,
    ).labels
    assert parts(cells, labels) == labels.max() + 1 == count
    assert off_the_mean(labels, sizes) <= 3
    assert seed % 4 >= 2 or off_the_mean(labels, second) <= 3
    assert seed < 4 or sorted(labels[bases]) == list(range(count))


def test_a_square_falls_into_its_quarters():
    cells = lattice(12, 12)
    labels = core.territories(cells, shapes=squares(cells), clusters=4, tolerance=0).labels
    assert len(set(zip(labels, cells[:, 0] < 6, cells[:, 1] < 6, strict=True))) == 4


def test_territories_follow_a_bend_rather_than_cross_it():
    cells = lattice(7, 30)
    cells = cells[(cells[:, 0] != 3) | (cells[:, 1] < 2)]
    labels = core.territories(cells, shapes=squares(cells), clusters=5).labels
    assert parts(cells, labels) == 5
    assert off_the_mean(labels) <= 5


def test_many_territories_and_any_order_of_rows():
    random = np.random.default_rng(0)
    cells = lattice(20, 20)
    sizes = random.integers(1, 9, 400)
    order = random.permutation(400)
    labels = core.territories(cells, clusters=16, sizes=sizes).labels
    assert parts(cells, labels) == 16
    assert off_the_mean(labels, sizes) <= 5
    shuffled = core.territories(cells[order], clusters=16, sizes=sizes[order]).labels
    assert shuffled.tolist() == labels[order].tolist()


def test_the_count_follows_from_the_limits():
    labels = core.territories(lattice(10, 10), max_size=30).labels
    assert labels.max() + 1 == 4
    assert np.bincount(labels).max() <= 30


@pytest.mark.filterwarnings("ignore:The layer is in 2 separate pieces")
def test_a_free_count_gives_way_to_islands():
    cells = np.vstack((lattice(5, 3), lattice(5, 3, x=9)))
    labels = core.territories(cells, shapes=squares(cells), min_size=10).labels
    assert parts(cells, labels) == 2
    assert np.bincount(labels).tolist() == [15, 15]


def test_a_free_count_gives_way_to_the_second_size():
    second = np.append(8, np.ones(29))
    labels = core.territories(lattice(6, 5), min_size=5, second_sizes=second).labels
    assert labels.max() > 0
    assert np.bincount(labels).min() >= 5
    assert off_the_mean(labels, second) <= 5


def test_a_failure_names_what_the_user_can_change():
    road = lattice(4, 1)
    sizes = [3, 9, 4, 4]
    with pytest.raises(TaxonomyError, match=r"from TOLERANCE, which is 2\.5%\.$"):
        core.territories(road, clusters=2, sizes=sizes, tolerance=2.5)
    with pytest.raises(TaxonomyError, match=r"are MIN_SIZE and MAX_SIZE\.$"):
        core.territories(road, clusters=2, sizes=sizes, max_size=11)
    with pytest.raises(TaxonomyError, match=r"alone has 9.*add, remove or move bases"):
        core.territories(road, sizes=sizes, existing=road[:3])


@pytest.mark.parametrize(("columns", "pieces"), [(8, 5), (6, 6)])
def test_an_island_shares_a_territory_only_if_its_load_does_not_fit(columns, pieces, recwarn):
    cells = np.vstack((lattice(20 - columns, 5), lattice(columns, 5, x=30)))
    labels = core.territories(cells, shapes=squares(cells), clusters=5).labels
    assert parts(cells, labels) == pieces
    assert off_the_mean(labels) <= 5
    assert any("Links across gaps: 1" in str(w.message) for w in recwarn) == (pieces == 6)


def test_houses_that_touch_nothing_make_even_territories():
    cells = lattice(12, 12)
    with pytest.warns(UserWarning, match="linked|touch no other"):
        labels = core.territories(cells, shapes=squares(cells, 0.5), clusters=6).labels
    assert parts(cells, labels) == 6
    assert off_the_mean(labels) <= 5


def test_a_failure_says_how_near_it_came_and_what_is_in_the_way():
    with pytest.raises(TaxonomyError, match=r"ran from 8 to 12, within 20%.*row 1, which has 9"):
        core.territories([[0], [1], [2], [3]], clusters=2, sizes=[3, 9, 4, 4])
    with pytest.raises(TaxonomyError, match=r"second size.*row 2 alone has 50"):
        core.territories([[0], [1], [2], [3]], clusters=2, second_sizes=[1, 1, 50, 1])


def test_two_bases_may_share_a_nearest_point_but_not_a_polygon():
    cells = lattice(6, 6)
    bases = [[2, 2], [2.1, 2.2]]
    labels = core.territories(cells, existing=bases).labels
    assert labels[2 * 6 + 2] != labels[2 * 6 + 3]
    with pytest.raises(TaxonomyError, match="feature 1 and feature 2, are both in"):
        core.territories(cells, shapes=squares(cells), existing=bases)


@pytest.mark.parametrize("seed", range(6))
def test_regions_keep_a_largest_size(seed):
    random = np.random.default_rng(seed)
    cells = lattice(12, 10)
    values = random.normal(size=(120, 2)) ** 3
    most = int(24 * random.uniform(1, 2))
    found = core.regions(values, places=cells, max_size=most, min_size=10 * (seed % 2))
    assert parts(cells, found.labels) == found.count == 5
    assert 10 * (seed % 2) <= np.bincount(found.labels).min()
    assert np.bincount(found.labels).max() <= most


def test_a_largest_size_that_arithmetic_rules_out_is_refused():
    with pytest.raises(TaxonomyError, match="CLUSTERS to 10 or more"):
        core.regions(lattice(10, 10), max_size=10)
    with pytest.raises(TaxonomyError, match="Raise MAX_CLUSTERS"):
        core.regions(lattice(10, 10), max_size=3, clusters=0)


@pytest.mark.parametrize("seed", range(5))
def test_the_most_regions_along_a_road_are_within_one_of_a_greedy_walk(seed):
    random = np.random.default_rng(seed)
    sizes = random.integers(0, 12, 30)
    most = held = 0
    for size in sizes:
        held += size
        if held >= 20:
            most += 1
            held = 0
    road = lattice(30, 1)
    values = random.normal(size=(30, 1))
    found = core.regions(values, places=road, sizes=sizes, min_size=20, most_regions=True)
    assert most - 1 <= parts(road, found.labels) == found.count <= most
    assert np.bincount(found.labels, sizes).min() >= 20


def test_the_most_regions_need_a_smallest_size():
    with pytest.raises(TaxonomyError, match="Set MIN_SIZE"):
        core.regions(lattice(3, 3), most_regions=True)


@pytest.mark.parametrize("seed", range(3))
def test_no_thread_of_points_ties_two_alike_areas_together(seed):
    cells = lattice(40, 16)
    ends = (cells[:, 0] < 10) | (cells[:, 0] >= 30)
    values = ends + np.random.default_rng(seed).normal(0, 0.3, len(cells))
    labels = core.regions(values[:, None], places=cells, clusters=2).labels
    assert parts(cells, labels) == 2
    for region in range(2):
        picture = (labels == region).reshape(40, 16)
        opened = scipy.ndimage.binary_opening(picture, np.ones((2, 2)))
        assert scipy.ndimage.label(opened)[1] == 1
        assert opened.sum() >= 0.97 * picture.sum()


@pytest.mark.filterwarnings("ignore:The data shows no real groups")
def test_the_count_of_a_large_layer_is_chosen_on_blocks():
    cells = lattice(120, 90)
    truth = cells[:, 0] // 30
    values = truth % 2 + np.random.default_rng(0).normal(0, 0.05, len(cells))
    found = core.regions(values[:, None], places=cells, clusters=0, max_clusters=7)
    assert found.count == len(set(zip(found.labels, truth, strict=True))) == 4


def test_compactness_is_that_of_the_formula():
    framed = shapely.box(0, 0, 4, 4) - shapely.box(1, 1, 2, 2)
    shapes = np.array([framed | shapely.box(9, 9, 10, 12), None, shapely.Point(5, 5).buffer(2)])
    expected = 4 * np.pi * shapely.area(shapes) / shapely.length(shapes) ** 2
    assert polsby_popper(shapes, Ground(None), None) == pytest.approx(expected, nan_ok=True)


def test_nine_in_ten_at_one_address_are_shared_out():
    points = np.random.default_rng(0).normal(size=(3000, 2))
    points[300:] = points[0]
    labels = core.territories(points, clusters=10).labels
    assert labels.max() == 9
    assert off_the_mean(labels) <= 5
