"""CLUSTERS=0, and the warning about data without groups."""

import warnings

import numpy as np
import pytest
from qgis.core import QgsProcessingException
from samples import GUERRY_FIELDS, battery, guerry, same_partition
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris, load_wine
from support import layer, run

from geotaxonomy import core
from geotaxonomy.core.clustering.no_groups import has_groups
from geotaxonomy.core.progress import Progress
from geotaxonomy.core.space.space import Space

NO_GROUPS = "no real groups"
CORNERS = np.array([(0, 0), (14, 1), (1, 13), (15, 15)])


def blobs(centres, each, seed=0):
    labels = np.repeat(np.arange(len(centres)), each)
    noise = np.random.default_rng(seed).normal(size=(len(labels), len(centres[0])))
    return np.asarray(centres)[labels] + noise, labels


def chosen(method, points, **keywords):
    """The partition for clusters=0, and whether it came with the warning."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        found = getattr(core, method)(points, clusters=0, **keywords)
    return found, any(NO_GROUPS in str(warning.message) for warning in caught)


def verdict(points):
    return has_groups(Space.of(np.unique(points, axis=0)), Progress())


@pytest.mark.parametrize(
    ("tool", "name", "count"),
    [
        (tool, name, count)
        for tool in ("kmeans", "hierarchical")
        for name, count in {"hepta": 7, "tetra": 4, "r15": 15, "s1": 15}.items()
    ]
    + [
        ("krab", name, count)
        for name, count in {"atom": 2, "chainlink": 2, "lsun": 3, "spiral": 3, "hepta": 7}.items()
    ],
)
def test_finds_the_authors_count(tool, name, count):
    fields = dict(zip("xyz", battery(name)[0].T, strict=False))
    result = run(tool, layer(**fields), FIELDS=list(fields), SCALING=3, CLUSTERS=0)
    assert result["NUM_CLUSTERS"] == count
    assert NO_GROUPS not in result.text


@pytest.mark.parametrize("tool", ["kmeans", "forel", "fuzzy", "hierarchical", "krab", "mst"])
def test_every_method_finds_clear_groups_and_tells_a_cloud(tool):
    points, labels = blobs(CORNERS, 20)
    result = run(tool, layer(points), CLUSTERS=0, MAX_CLUSTERS=6)
    assert same_partition(result.classes, labels)
    assert "4 classes were chosen" in result.text
    assert NO_GROUPS not in result.text
    cloud = layer(blobs([(0, 0)], 80)[0])
    assert NO_GROUPS in run(tool, cloud, CLUSTERS=0, MAX_CLUSTERS=4).warnings


def test_real_attributes_get_a_handful_of_classes():
    result = run("hierarchical", guerry(), FIELDS=GUERRY_FIELDS, CLUSTERS=0)
    assert 3 <= result["NUM_CLUSTERS"] <= 8
    for data in (load_iris().data, load_wine().data):
        found, warned = chosen("hierarchical", (data - data.mean(axis=0)) / data.std(axis=0))
        assert (found.count, warned) == (3, False)


def test_candidates_cover_the_range_and_ignore_row_order():
    points = blobs(CORNERS, 20)[0]
    first = chosen("hierarchical", points, max_clusters=9)[0].candidates
    second = chosen("hierarchical", points[::-1], max_clusters=9)[0].candidates
    assert first.counts.tolist() == list(range(2, 10))
    assert first.counts[first.scores.argmax()] == first.chosen == 4
    assert first.scores.tolist() == second.scores.tolist()


@pytest.mark.parametrize("method", ["hierarchical", "krab", "mst"])
def test_the_limit_itself_can_be_chosen_but_not_passed(method):
    points = blobs(CORNERS, 20)[0]
    assert chosen(method, points, max_clusters=4)[0].count == 4
    assert chosen(method, points, max_clusters=3)[0].count <= 3


def test_a_high_limit_is_searched_in_steps():
    centres = np.random.default_rng(0).uniform(0, 60, (77, 5))
    found = chosen("hierarchical", blobs(centres, 20)[0], max_clusters=300)[0]
    assert found.count == 77
    assert len(found.candidates.counts) < 120


@pytest.mark.parametrize("method", ["hierarchical", "mst"])
def test_a_stray_point_is_not_the_whole_answer(method):
    points, labels = blobs(CORNERS, 30)
    found = chosen(method, np.vstack((points, [(900, 900)])))[0]
    assert same_partition(found.labels, [*labels, 4])


def test_the_sample_of_a_large_layer_keeps_a_small_remote_group():
    points, labels = blobs([*CORNERS, (80, 80)], [5000] * 4 + [60])
    assert same_partition(chosen("kmeans", points, max_clusters=7)[0].labels, labels)


def test_weightless_features_make_no_class():
    points, labels = blobs([*CORNERS, (7, 30)], 30)
    assert chosen("kmeans", points, max_clusters=7)[0].count == 5
    assert chosen("kmeans", points, max_clusters=7, weights=labels < 4)[0].count == 4


@pytest.mark.parametrize("method", ["kmeans", "forel", "fuzzy", "hierarchical", "krab", "mst"])
def test_tiny_inputs(method):
    line = np.array([[0.0], [1], [9], [10], [20], [21]])
    assert [chosen(method, line[:size])[0].count for size in (1, 2, 3, 4)] == [1, 2, 2, 2]
    assert chosen(method, np.zeros((5, 2)))[0].count == 1
    sites = np.repeat([(0, 0), (9, 1), (2, 8), (11, 12), (20, 5)], 10, axis=0)
    assert chosen(method, sites)[0].count == 5


@pytest.mark.parametrize("metric", ["manhattan", "chebyshev", "mahalanobis", "hamming"])
def test_any_metric(metric):
    points, labels = blobs(CORNERS, 20)
    if metric == "hamming":
        random = np.random.default_rng(0)
        points = np.where(
            random.random((80, 12)) < 0.1, random.integers(4, size=(80, 12)), labels[:, None]
        )
    found, warned = chosen("hierarchical", points, linkage="complete", metric=metric)
    assert same_partition(found.labels, labels)
    assert not warned


@pytest.mark.parametrize(("centres", "warned"), [(CORNERS, False), ([(0, 0)] * 4, True)])
def test_ready_made_distances(centres, warned):
    points, labels = blobs(centres, 15)
    ids = [f"p{number}" for number in range(60)]
    table = layer(id=ids, **dict(zip(ids, cdist(points, points, "cityblock"), strict=True)))
    result = run(
        "hierarchical", layer(id=ids), ID_FIELD="id", DISTANCES=table, LINKAGE=2, CLUSTERS=0
    )
    assert (NO_GROUPS in result.warnings) == warned
    assert warned or same_partition(result.classes, labels)


def test_each_group_gets_its_own_count():
    points = np.vstack([blobs(CORNERS[:count], 20)[0] for count in (2, 4)] + [[(0, 0)]])
    source = layer(points, zone=["a"] * 40 + ["b"] * 80 + ["c"])
    classes = run("hierarchical", source, GROUP_FIELD="zone", CLUSTERS=0).classes
    assert [len(set(part)) for part in (classes[:40], classes[40:120], classes[120:])] == [2, 4, 1]


def test_regions_skip_the_counts_that_the_size_limit_rules_out():
    source = layer(blobs(CORNERS, 10)[0])
    assert run("regions", source, CLUSTERS=0, MIN_SIZE=15)["NUM_CLUSTERS"] == 2
    with pytest.raises(QgsProcessingException, match="30"):
        run("regions", source, CLUSTERS=0, MIN_SIZE=30)


@pytest.mark.parametrize(("size", "axes"), [(20, 2), (150, 1), (150, 3), (60, 100), (3000, 6)])
def test_one_cloud_has_no_groups(size, axes):
    random = np.random.default_rng(size)
    bell = random.normal(size=(size, axes))
    assert verdict(bell) is False
    assert verdict(bell * np.geomspace(1, 30, axes) + 1e6) is False


def test_even_skewed_and_rounded_clouds_have_no_groups():
    random = np.random.default_rng(1)
    assert verdict(random.random((300, 2)) * (3, 1)) is False
    assert verdict(random.lognormal(0, 0.6, (300, 3))) is False
    assert chosen("hierarchical", random.normal(0, 3, (400, 2)).round())[1]


def test_groups_of_any_shape_or_number_are_seen():
    random = np.random.default_rng(2)
    turns = random.uniform(0, 2 * np.pi, 400)
    rings = np.column_stack((np.cos(turns), np.sin(turns))) * np.tile((1, 2), 200)[:, None]
    assert verdict(rings + random.normal(0, 0.05, rings.shape))
    assert verdict(blobs(random.uniform(0, 3000, (400, 2)), 20)[0])
    assert verdict(blobs([(0, 0, 0), (9, 0, 0)], [180, 20])[0])
    assert verdict(blobs(CORNERS, 2)[0]) is None
