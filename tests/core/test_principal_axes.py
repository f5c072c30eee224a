"""Whitening and principal components, against their definitions."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from geotaxonomy.core.space import principal_axes


@pytest.fixture
def points():
    random = np.random.default_rng(0)
    return random.normal(size=(60, 3)) @ random.normal(size=(3, 3)) * (1, 50, 0.1) + 7


def with_collinear_field(points):
    return np.column_stack((points, points @ (1, 2, 3)))


def test_whitening_gives_mahalanobis_distances_and_can_be_undone(points):
    fields = with_collinear_field(points)
    matrix = principal_axes.whitening(fields)
    whitened = principal_axes.mapped(fields, matrix)
    np.testing.assert_allclose(pdist(whitened), pdist(points, "mahalanobis"), rtol=1e-6)
    np.testing.assert_allclose(principal_axes.unwhitened(whitened, fields, matrix), fields, 1e-6)


def test_whitening_is_the_same_to_the_last_bit_in_any_row_order(points):
    assert (principal_axes.whitening(points) == principal_axes.whitening(points[::-1])).all()


def test_a_weight_counts_as_copies_in_the_principal_variances(points):
    weights = np.arange(60) % 3 + 1
    covariance = np.cov(np.repeat(points, weights, axis=0).T, bias=True)
    found = principal_axes.principal_variances(points, weights.astype(float))
    np.testing.assert_allclose(found, np.linalg.eigvalsh(covariance)[::-1], rtol=1e-6)


def test_components_keep_distances_and_drop_a_collinear_field(points):
    fields = with_collinear_field(points)
    components, lengths = principal_axes.principal_components(fields, most=4)
    assert len(lengths) == 3
    np.testing.assert_allclose(pdist(components * lengths), pdist(fields))
    plane = principal_axes.principal_plane(fields)
    np.testing.assert_allclose(abs(plane), abs(components * lengths)[:, :2], atol=1e-6)


def test_colouring_gives_the_covariance(points):
    matrix = principal_axes.colouring(np.cov(points.T))
    np.testing.assert_allclose(matrix.T @ matrix, np.cov(points.T), rtol=1e-6)
