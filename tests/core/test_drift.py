"""Which fields are said to have moved, and which classes match."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from geotaxonomy.core.outputs.typology.comparison import matched_classes
from geotaxonomy.core.outputs.typology.drift import field_drifts
from geotaxonomy.core.reading.fields import Variable
from geotaxonomy.core.space.coding import fit_coding
from geotaxonomy.core.space.embedding import Embedding, Readings

DRAWS = {
    "bell": lambda rng, size: rng.normal(50, 10, size),
    "skewed": lambda rng, size: rng.lognormal(0, 1.5, size),
    "counts": lambda rng, size: rng.poisson(0.7, size) * 0.1,
    "sparse": lambda rng, size: rng.lognormal(size=size) * (rng.random(size) < 0.1),
}


def drift(before, now, levels=None, version=2):
    kind = "real" if levels is None else "text"
    coding = fit_coding(Variable("x", kind, before * 1.0, levels), "zscore", 1.0)
    if version == 1:
        coding = replace(coding, distribution=None)
    readings = Readings(len(now), {"x": Variable("x", kind, now * 1.0, levels)}, None)
    return field_drifts(Embedding([coding], None), readings)[0]


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("shape", DRAWS)
def test_a_sample_of_the_models_own_rows_has_not_moved(shape, version):
    rng = np.random.default_rng(0)
    before = DRAWS[shape](rng, 2000)
    for size in (8, 30, 200, 1000) * 10:
        now = rng.choice(before, size, replace=False).astype(np.float32).astype(float)
        assert not drift(before, now, version=version).moved


def test_values_around_zero_have_a_shift_but_no_ratio():
    before = np.linspace(-1.7, 1.8, 200)
    assert drift(before, before + 1).change == "+1.0 standard deviations"


@pytest.mark.parametrize("version", [1, 2])
def test_a_shift_and_a_wider_spread_are_measured(version):
    before = DRAWS["bell"](np.random.default_rng(1), 500)
    dearer = drift(before, before * 1.7, version=version)
    assert dearer.moved
    assert "+70%" in dearer.change
    wider = drift(before, 2 * before - before.mean(), version=version)
    assert wider.moved
    assert "spread × 2" in wider.change


def test_a_new_shape_with_the_same_mean_and_spread_has_moved():
    before = np.random.default_rng(2).normal(size=1000)
    assert drift(before, np.sign(before)).moved


def test_a_small_change_is_not_named_however_many_rows_show_it():
    before = np.random.default_rng(3).normal(size=100_000)
    assert not drift(before, before + 0.1).moved


@pytest.mark.parametrize("count", [2, 40])
def test_categories(count):
    rng = np.random.default_rng(count)
    levels = [f"kind {at}" for at in range(count)]
    before = rng.integers(count, size=600)
    for size in (10, 60, 600) * 5:
        assert not drift(before, rng.integers(count, size=size), levels).moved
    found = drift(before, np.where(rng.random(600) < 0.5, 1, before), levels)
    assert found.moved
    assert "kind" in found.before


@pytest.mark.parametrize("seed", range(5))
def test_no_pairing_of_classes_agrees_more(seed):
    rng = np.random.default_rng(seed)
    first = rng.integers(4, size=60)
    second = rng.integers(5, size=60)
    weights = rng.random(60)
    best = max(weights[np.array(p)[first] == second].sum() for p in permutations(range(5), 4))
    matches = matched_classes(first, second, weights)
    assert weights[matches[first] == second].sum() == pytest.approx(best)


def test_thousands_of_renamed_classes_are_matched():
    renamed = np.random.default_rng(0).permutation(3000)
    first = np.arange(6000) % 3000
    assert matched_classes(first, renamed[first], None).tolist() == renamed.tolist()
