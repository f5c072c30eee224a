"""Every distance measure, through Processing, against its formula."""

import numpy as np
import pytest
from qgis.core import QgsProcessingException
from samples import same_partition
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform
from support import column, layer, run

EUCLIDEAN, MAHALANOBIS, MANHATTAN, CHEBYSHEV, MINKOWSKI, HAMMING = range(6)
SINGLE, AVERAGE = 1, 3
RANDOM = np.random.default_rng(7)
VALUES = RANDOM.normal(size=(25, 3)) @ [[1, 20, 0], [0, 10, 300], [0.5, 0, 200]]
WEIGHTS = np.array([4, 1, 0.25])


def formula(metric, values, weights, differences=None):
    """The length of each difference; by default those between all rows."""
    gaps = values[:, None] - values if differences is None else differences
    if metric == MAHALANOBIS:
        weighted = gaps * np.sqrt(weights)
        inverse = np.linalg.pinv(np.cov(values.T), 1e-12)
        return np.sqrt(((weighted @ inverse) * weighted).sum(axis=-1))
    if metric == CHEBYSHEV:
        return (weights * abs(gaps)).max(axis=-1)
    if metric == HAMMING:
        return (weights * (gaps != 0)).sum(axis=-1)
    power = {EUCLIDEAN: 2, MANHATTAN: 1, MINKOWSKI: 3.5}[metric]
    return (weights * abs(gaps) ** power).sum(axis=-1) ** (1 / power)


def z_scores(values):
    return (values - values.mean(axis=0)) / values.std(axis=0, ddof=1)


def on_fields(tool, values, metric, weights=None, **given):
    names = list("abcd"[: values.shape[1]])
    if weights is not None:
        given["FIELD_WEIGHTS"] = [
            x for pair in zip(names, weights.tolist(), strict=True) for x in pair
        ]
    if metric == MINKOWSKI:
        given["POWER"] = 3.5
    source = layer(**dict(zip(names, values.T, strict=True)))
    return run(tool, source, FIELDS=names, METRIC=metric, **given)


def heights(values, metric, weights=None, method=AVERAGE, **given):
    given |= {"LINKAGE": method, "CLUSTERS": 1, "MERGES": "TEMPORARY_OUTPUT"}
    return column(on_fields("hierarchical", values, metric, weights, **given)["MERGES"], "HEIGHT")


def expected_heights(distances, method="average"):
    return pytest.approx(linkage(squareform(distances, checks=False), method)[:, 2])


WITH_MEANS = [EUCLIDEAN, MAHALANOBIS, MANHATTAN, CHEBYSHEV, MINKOWSKI]


@pytest.mark.parametrize("metric", WITH_MEANS)
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize("scaled", [True, False])
def test_distances_between_features(metric, weights, scaled):
    values = z_scores(VALUES) if scaled else VALUES
    distances = formula(metric, values, 1 if weights is None else weights)
    for method, name in ((AVERAGE, "average"), (SINGLE, "single")):
        found = heights(VALUES, metric, weights, method, SCALING=0 if scaled else 3)
        assert found == expected_heights(distances, name)


@pytest.mark.parametrize("metric", WITH_MEANS)
def test_distances_to_the_centre(metric):
    values = z_scores(VALUES)
    result = on_fields("nearest", VALUES, metric, WEIGHTS, CLUSTER_LIMIT=3)
    classes = np.array(result.classes)
    offsets = values - [values[classes == label].mean(axis=0) for label in classes]
    expected = formula(metric, values, WEIGHTS, offsets)
    assert column(result["OUTPUT"], "CLASS_DIST") == pytest.approx(expected)


@pytest.mark.parametrize("metric", range(6))
def test_a_weight_of_zero_leaves_the_field_out(metric):
    found = heights(VALUES, metric, np.array([1.0, 1.0, 0.0]))
    assert found == pytest.approx(heights(VALUES[:, :2], metric))


def test_mahalanobis_ignores_units_and_mixing():
    mixed = VALUES @ [[1e6, 1, 0], [3e4, 0, 1e-6], [0, 0.01, 1e-7]]
    assert heights(mixed, MAHALANOBIS, SCALING=3) == pytest.approx(heights(VALUES, MAHALANOBIS))


@pytest.mark.parametrize("extra", [[2, 0, 0], [100, -3, 1]], ids=["copy", "sum"])
def test_mahalanobis_with_collinear_fields(extra):
    collinear, weights = np.column_stack((VALUES, VALUES @ extra)), np.append(WEIGHTS, 2)
    assert heights(collinear, MAHALANOBIS) == expected_heights(formula(MAHALANOBIS, VALUES, 1))
    expected = expected_heights(formula(MAHALANOBIS, z_scores(collinear), weights))
    assert heights(collinear, MAHALANOBIS, weights) == expected


def test_mahalanobis_with_more_fields_than_rows():
    # Three points then make an equilateral triangle, of side sqrt(2 (n - 1)).
    assert heights(RANDOM.normal(size=(3, 4)), MAHALANOBIS) == pytest.approx([2, 2])


@pytest.mark.parametrize("tool", ["kmeans", "fuzzy"])
def test_mahalanobis_in_methods_with_means(tool):
    whitened = VALUES @ np.linalg.cholesky(np.linalg.inv(np.cov(VALUES.T)))
    found = on_fields(tool, VALUES, MAHALANOBIS, CLUSTERS=2)
    expected = on_fields(tool, whitened, EUCLIDEAN, CLUSTERS=2, SCALING=3)
    assert same_partition(found.classes, expected.classes)
    assert found["CRITERION"] == pytest.approx(expected["CRITERION"])


@pytest.mark.parametrize("weights", [None, np.array([4, 1, 0.25, 2])], ids=["plain", "weighted"])
@pytest.mark.parametrize("kind", [int, str])
def test_hamming_counts_the_fields_that_differ(weights, kind):
    codes = np.random.default_rng(1).integers(0, 4, (30, 4))
    values = codes**3 if kind is int else np.array(["oak", "ash", "elm", "yew"])[codes]
    distances = formula(HAMMING, codes, 1 if weights is None else weights)
    assert heights(values, HAMMING, weights, SINGLE) == expected_heights(distances, "single")
    result = on_fields("nearest", values, HAMMING, weights, CLUSTER_LIMIT=1)
    medoid = column(result["CENTROIDS"], "TYPICAL_ID")[0] - 1
    assert distances[medoid].sum() == pytest.approx(distances.sum(axis=1).min())
    assert column(result["OUTPUT"], "CLASS_DIST") == pytest.approx(distances[medoid])


@pytest.mark.parametrize(
    ("metric", "length"),
    [(EUCLIDEAN, 500), (MANHATTAN, 700), (CHEBYSHEV, 400), (MINKOWSKI, 91e6 ** (1 / 3))],
)
def test_location_in_a_local_crs(metric, length):
    pair = layer([(500_000, 5e6), (500_300, 5e6 + 400)], "EPSG:32631")
    for factor, count in ((0.999, 2), (1.001, 1)):
        result = run("nearest", pair, METRIC=metric, POWER=3, MAX_DISTANCE=length * factor)
        assert result["NUM_CLUSTERS"] == count


@pytest.mark.parametrize("metric", [MAHALANOBIS, MANHATTAN, CHEBYSHEV, MINKOWSKI])
def test_measures_along_axes_ask_for_a_local_crs(metric):
    with pytest.raises(QgsProcessingException, match="local CRS"):
        run("nearest", layer([(0, 0), (90, 40), (170, -20)], "EPSG:4326"), METRIC=metric, POWER=3)
