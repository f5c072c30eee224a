"""Logs, ranks and damping, against scipy and their definitions."""

import numpy as np
import pytest
from scipy import stats

from geotaxonomy.core.reading.fields import Variable
from geotaxonomy.core.space.coding import fit_coding, rescaled

SCALINGS = ["zscore", "range", "robust", "none", "log", "ranks"]


def field(values):
    return Variable("x", "real", np.asarray(values, dtype=float))


def scaled(values, scaling):
    return fit_coding(field(values), scaling, 1.0).axes(field(values))[:, 0]


def skewed(seed, size=300):
    return np.random.default_rng(seed).lognormal(3, 1.2, size)


def test_only_a_skewed_field_goes_on_a_log_scale():
    values = skewed(0)
    np.testing.assert_allclose(scaled(values, "log"), stats.zscore(np.log(values), ddof=1))
    for other in (np.log(values), 1e4 - values):
        assert scaled(other, "log").tolist() == scaled(other, "zscore").tolist()


@pytest.mark.parametrize("lowered", [5, 30])
def test_a_log_scale_takes_zeros_and_negative_values(lowered):
    values = np.sort(skewed(1).round()) - lowered
    axis = scaled(values, "log")
    assert (np.sign(np.diff(axis)) == np.sign(np.diff(values))).all()
    assert abs(stats.skew(axis)) < stats.skew(values) / 2


def test_ranks_are_scipys_with_ties_and_close_to_them_in_a_long_field():
    values = skewed(2).round()
    expected = stats.zscore(stats.rankdata(values), ddof=1)
    np.testing.assert_allclose(scaled(values, "ranks"), expected, atol=1e-12)
    values = skewed(3, 20_000)
    expected = stats.zscore(stats.rankdata(values), ddof=1)
    np.testing.assert_allclose(scaled(values, "ranks"), expected, atol=0.003)


def test_median_and_iqr_leaves_ordinary_values_alone_and_bounds_outliers():
    values = np.append(np.linspace(0, 100, 99), [1e3, 1e9])
    axis = scaled(values, "robust")
    np.testing.assert_allclose(axis[:99], (values[:99] - np.median(values)) / stats.iqr(values))
    assert axis[98] < axis[99] < axis[100] < 3.01


@pytest.mark.parametrize("scaling", ["robust", "log", "ranks"])
def test_a_transform_can_be_undone_and_a_gap_is_average(scaling):
    values = np.append(skewed(4) - 10, np.nan)
    coding = fit_coding(field(values), scaling, 1.0)
    undone = [coding.transform.undo(value) for value in coding.transform(values[:-1])]
    np.testing.assert_allclose(undone, values[:-1])
    axis = scaled(values, scaling)
    assert axis[-1] == pytest.approx(axis[:-1].mean(), abs=1e-9)


@pytest.mark.parametrize("scaling", ["robust", "log", "ranks"])
@pytest.mark.parametrize(
    "values",
    [[-1.7e308, 0, 1, 1.7e308], [0] * 30 + [1.7e308], [0] * 9 + [1e-300], [1] * 9 + [1 + 3e-16]],
)
def test_awkward_values_stay_finite_and_in_order(scaling, values):
    axis = scaled(values, scaling)
    assert np.isfinite(axis).all()
    assert (np.diff(axis) >= 0).all()
    assert axis[0] < axis[-1]


@pytest.mark.parametrize("scaling", SCALINGS)
def test_rescaling_undoes_other_units(scaling):
    values = skewed(5)
    later = field(values[::-1] * 1.7)
    coding = rescaled(fit_coding(field(values), scaling, 1.0), later)
    np.testing.assert_allclose(coding.axes(later)[::-1, 0], scaled(values, scaling), atol=1e-9)
