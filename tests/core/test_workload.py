"""Searches that would take hours are refused, and those that only look large are not."""

import numpy as np
import pytest

from geotaxonomy import core
from geotaxonomy.core.errors import TaxonomyError
from geotaxonomy.core.progress import Progress
from geotaxonomy.core.search import workload
from geotaxonomy.core.space.space import Space

SIZE = 20_000
AXES = 30


@pytest.fixture(autouse=True)
def short_patience(monkeypatch):
    """So that a layer that fits in a test stands for one of millions."""
    monkeypatch.setattr(workload, "MOST_WORK", SIZE**2 * AXES / 100)


@pytest.mark.parametrize("tool", ["mst", "krab", "hierarchical", "nearest", "density"])
def test_unrelated_fields_are_refused_with_a_remedy(tool):
    points = np.random.default_rng(0).normal(size=(SIZE, AXES))
    with pytest.raises(TaxonomyError, match=r"20,000 distinct features.*hours.*k-means"):
        getattr(core, tool)(points)


def test_the_hamming_distance_is_refused_on_few_fields_too():
    points = np.random.default_rng(0).integers(50, size=(SIZE, 4))
    with pytest.raises(TaxonomyError, match="hours"):
        core.mst(points, metric="hamming")


@pytest.mark.parametrize("shape", ["related fields", "far groups", "locations"])
def test_data_in_which_a_search_rules_out_most_pairs_is_let_through(shape):
    generator = np.random.default_rng(1)
    points = generator.normal(size=(SIZE, 2 if shape == "locations" else AXES))
    if shape == "related fields":
        points = points[:, :3] @ generator.normal(size=(3, AXES))
    if shape == "far groups":
        points += generator.normal(0, 20, (12, AXES))[generator.integers(12, size=SIZE)]
    assert workload.refuse_hours_of_pairs(Space.of(points), Progress()) is None
