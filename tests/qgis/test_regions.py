"""Contiguous regions."""

import itertools

import numpy as np
import pytest
import shapely
from qgis.core import QgsProcessingException
from samples import GUERRY_FIELDS, guerry, same_partition
from scipy.spatial import Delaunay
from support import layer, opened, run

from geotaxonomy import core
from geotaxonomy.core.errors import TaxonomyError
from geotaxonomy.core.methods.regions import regions
from geotaxonomy.core.methods.regions.search.connectivity import leaving_with


@pytest.fixture
def quick(monkeypatch):
    """A few runs only. The guarantees must hold however short the search."""
    monkeypatch.setattr(regions, "BUDGET", {0: 600 * regions.TICKS_AN_OBJECT})


def pieces(nodes, pairs):
    """The connected sets among `nodes`, by plain joining."""
    found = {node: frozenset([node]) for node in nodes}
    for one, other in pairs:
        if one in found and other in found:
            joined = found[one] | found[other]
            found.update(dict.fromkeys(joined, joined))
    return set(found.values())


def connected(labels, pairs):
    labels = np.asarray(labels)
    return all(len(pieces(np.flatnonzero(labels == label), pairs)) == 1 for label in set(labels))


def squares(columns, rows, x=0, y=0):
    cells = itertools.product(range(columns), range(rows))
    return [shapely.box(x + i, y + j, x + i + 1, y + j + 1) for i, j in cells]


def polygons(shapes, crs=None, **columns):
    return layer([shape.wkt for shape in shapes], crs, "MultiPolygon", **columns)


def of_shapes(values, shapes, **parameters):
    places = shapely.get_coordinates(shapely.centroid(shapes))
    return core.regions(values, shapes=shapes, places=places, **parameters)


def touching(shapes, rook=False):
    pairs = itertools.combinations(range(len(shapes)), 2)
    contacts = ((a, b, shapes[a] & shapes[b]) for a, b in pairs if shapes[a].intersects(shapes[b]))
    return [(a, b) for a, b, shared in contacts if shared.length > 0 or not rook]


def test_guerry_is_explained_as_well_as_by_the_best_annealing():
    result = run("regions", guerry(), FIELDS=GUERRY_FIELDS, CONTIGUITY=0)
    features = opened(guerry()).getFeatures()
    shapes = [shapely.from_wkb(bytes(feature.geometry().asWkb())) for feature in features]
    assert result["NUM_CLUSTERS"] == 5
    assert result["EXPLAINED"] >= 0.445
    assert connected(result.classes, touching(shapes))


@pytest.mark.parametrize("seed", range(20))
def test_polygon_regions_are_connected_and_large_enough(seed, quick):
    random = np.random.default_rng(seed)
    shapes = squares(*random.integers(4, 11, 2))
    size, count, rook = len(shapes), int(random.integers(2, 7)), seed % 2
    sizes = random.integers(0, 10, size) if seed % 3 == 0 else None
    total = size if sizes is None else sizes.sum()
    least = int(total / count * random.uniform(0, 0.85))
    found = of_shapes(
        random.integers(0, 3, (size, 2)),
        shapes,
        clusters=count,
        contiguity=["queen", "rook"][rook],
        min_size=least,
        sizes=sizes,
        weights=random.integers(0, 4, size) if seed % 4 == 0 else None,
    )
    assert found.count == count
    assert np.bincount(found.labels, sizes).min() >= max(least, sizes is None)
    assert connected(found.labels, touching(shapes, rook))


@pytest.mark.parametrize("seed", range(10))
def test_point_regions_are_connected_and_large_enough(seed, quick):
    random = np.random.default_rng(seed)
    size, count = int(random.integers(20, 300)), int(random.integers(2, 10))
    places, least = random.normal(size=(size, 2)) ** 3, size // count * (seed % 2)
    found = core.regions(
        random.normal(size=(size, 3)), places=places, clusters=count, min_size=least
    )
    sides = [pair for t in Delaunay(places).simplices for pair in itertools.combinations(t, 2)]
    assert found.count == count
    assert np.bincount(found.labels).min() >= max(least, 1)
    assert connected(found.labels, sides)


@pytest.mark.parametrize("seed", range(4))
def test_small_layers_get_the_best_regions(seed):
    random = np.random.default_rng(seed)
    shapes, values = squares(4, 2), random.normal(size=(8, 2))
    weights, pairs = random.integers(1, 5, 8), touching(shapes, rook=True)
    copies, errors = np.repeat(values, weights, axis=0), []
    for way in itertools.product(range(3), repeat=7):
        if {1, 2} <= set(way) and way.index(1) < way.index(2) and connected((0, *way), pairs):
            parts = [copies[np.repeat((0, *way), weights) == label] for label in range(3)]
            errors.append(sum(part.var(axis=0).sum() * len(part) for part in parts))
    found = of_shapes(values, shapes, clusters=3, contiguity="rook", weights=weights)
    assert found.criterion == pytest.approx(min(errors))


@pytest.mark.parametrize("seed", range(5))
def test_a_leaving_node_takes_just_what_it_cuts_off(seed):
    random = np.random.default_rng(seed)
    pairs, labels = touching(squares(7, 7), seed % 2), (random.random(49) < 0.6).tolist()
    neighbours = [[a + b - node for a, b in pairs if node in (a, b)] for node in range(49)]
    for region in pieces(np.flatnonzero(labels).tolist(), pairs):
        for node in region:
            branch = leaving_with(node, labels, neighbours)
            assert region - set(branch) in (pieces(region - {node}, pairs) or {region})


def test_searches_meet_at_a_hub_without_spreading_from_it():
    spokes = list(range(2, 1000))
    neighbours = [spokes, [2], [0, 1, 3], [0, 2], *([[0]] * 996)]
    labels = [0] * 1000
    assert leaving_with(3, labels, neighbours) == [3]
    assert leaving_with(2, labels, neighbours) == [2, 1]
    assert leaving_with(0, labels, neighbours) == []


def test_row_order_changes_nothing(quick):
    random = np.random.default_rng(0)
    shapes, values = np.array(squares(8, 8)), random.integers(0, 2, (64, 1))
    order = random.permutation(64)
    labels = of_shapes(values, shapes).labels
    assert of_shapes(values[order], shapes[order]).labels.tolist() == labels[order].tolist()


def test_alike_areas_far_apart_are_different_regions_and_their_count_is_chosen(quick):
    truth = np.repeat([0, 1, 2, 3], 12)
    values = truth % 2 * 10 + np.random.default_rng(0).normal(0, 0.1, 48)
    cells = polygons(squares(12, 4), value=values)
    assert same_partition(run("regions", cells, FIELDS=["value"], CLUSTERS=4).classes, truth)
    result = run("regions", cells, FIELDS=["value"], CLUSTERS=0, MAX_CLUSTERS=8, MIN_SIZE=7)
    assert same_partition(result.classes, truth)


@pytest.fixture
def islands(quick):
    shapes = squares(3, 3) + squares(3, 3, x=10) + squares(1, 1, x=15)
    return polygons(shapes, value=[float(n % 5) for n in range(19)])


def test_pieces_that_do_not_outnumber_the_regions_stay_apart(islands):
    result = run("regions", islands, FIELDS=["value"], CLUSTERS=3)
    assert same_partition(result.classes, "a" * 9 + "b" * 9 + "c")
    assert "Linked" not in result.text


@pytest.mark.parametrize("parameters", [{"CLUSTERS": 2}, {"CLUSTERS": 3, "MIN_SIZE": 2}])
def test_a_link_is_named_in_the_log_and_the_report(islands, parameters, tmp_path):
    report = tmp_path / "report.html"
    result = run("regions", islands, FIELDS=["value"], REPORT=report, **parameters)
    assert result["NUM_CLUSTERS"] == parameters["CLUSTERS"]
    assert result.classes[18] == result.classes[15]
    for text in (result.text, report.read_text(encoding="utf-8")):
        assert "Linked across a gap: feature 16 to feature 19." in text


def test_many_islets_leave_the_regions_to_the_mainland(quick):
    islets = [shapely.box(3 * n, -5 - n, 3 * n + 1, -4 - n) for n in range(4)]
    truth = np.repeat([0, 1, 2], 40)
    cells = polygons(squares(12, 10) + islets, value=[*truth.tolist(), 0, 0, 0, 0])
    result = run("regions", cells, FIELDS=["value"], CLUSTERS=3)
    assert same_partition(result.classes[:120], truth)
    assert "Links across gaps: 4" in result.warnings


def test_hundreds_of_links_stay_readable(quick):
    houses = polygons([square.buffer(-0.2) for square in squares(15, 15)])
    result = run("regions", houses, CLUSTERS=4)
    assert result["NUM_CLUSTERS"] == 4
    assert "touch no other" in result.warnings
    assert len(result.log.infos) < 25
    assert "Linked" not in run("regions", houses, CLUSTERS=4, SNAP=80).text


def test_impossible_sizes_are_refused(islands):
    with pytest.raises(QgsProcessingException, match=r"4 × 5 = 20.*19.*CLUSTERS to 3 or fewer"):
        run("regions", islands, CLUSTERS=4, MIN_SIZE=5)
    with pytest.raises(QgsProcessingException, match=r"9; 10.*1 \+ 1 = 2 regions"):
        run("regions", islands, CLUSTERS=3, MIN_SIZE=6)
    with pytest.raises(TaxonomyError, match="found no 2 connected regions"):
        core.regions([[0], [1], [2]], clusters=2, sizes=[1, 10, 1], min_size=2)


def test_identical_points_part_only_for_the_smallest_size(quick):
    sites = np.repeat(np.arange(5), 10)
    points = np.column_stack((sites, sites**2))
    with pytest.warns(UserWarning, match="only 5 distinct"):
        assert same_partition(core.regions(points, clusters=6).labels, sites)
    assert np.bincount(core.regions(points, clusters=2, min_size=25).labels).tolist() == [25, 25]


def test_lines_stand_at_their_centroids_and_may_cross_the_antimeridian(quick):
    starts = [178, 179, -180, -179, -178, -177]
    lines = [f"LineString({x} -17, {x + 1} -17)" for x in starts]
    roads = layer(lines, "EPSG:4326", value=[0, 5, 5, 5, 9, 9])
    assert same_partition(run("regions", roads, FIELDS=["value"], CLUSTERS=3).classes, "abbbcc")


@pytest.mark.parametrize("crs", [None, "EPSG:4326"])
def test_alike_ends_of_a_field_are_not_joined_along_its_edge(crs, quick):
    random = np.random.default_rng(0)
    cells = np.array(list(itertools.product(range(30), range(10))))
    points = (cells + random.uniform(-0.1, 0.1, cells.shape)) * 1e-4
    thirds = cells[:, 0] // 10
    field = layer(points, crs, crop=thirds % 2 + random.normal(0, 0.01, len(cells)))
    classes = np.array(run("regions", field, FIELDS=["crop"], CLUSTERS=2).classes)
    near = np.argwhere(np.linalg.norm(points[:, None] - points, axis=2) < 1.8e-4)
    assert connected(classes, near.tolist())
