"""CLUSTERS=0, and the warning about data without groups."""

import numpy as np
import pytest
from class_count_cases import CORNERS, NO_GROUPS, blobs, chosen
from qgis.core import QgsProcessingException
from samples import GUERRY_FIELDS, battery, guerry, same_partition
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris, load_wine
from support import layer, run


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
