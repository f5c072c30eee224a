"""Python keywords mean what they say, or are refused."""

import numpy as np
import pandas as pd
import pytest

from geotaxonomy import core, frames

TABLE = pd.DataFrame({"Zone": [1, 1, 2, 2, 2], "a": [0, 1, 9, 8, 7.0], "b": [3, 1, 4, 1, 5.0]})


@pytest.mark.parametrize("method", ["kmeans", "forel", "hierarchical", "mst", "balanced"])
@pytest.mark.parametrize("collinear", [False, True])
def test_mahalanobis_centres_are_in_the_units_of_the_data(method, collinear):
    points = np.random.default_rng(0).normal(size=(60, 2)) * [1000, 0.01] + [5e4, 3]
    if collinear:
        points = np.column_stack((points, points[:, 0] / 2 + 7, np.full(60, 4.0)))
    found = getattr(core, method)(points, clusters=3, metric="mahalanobis")
    means = [points[found.labels == label].mean(axis=0) for label in range(found.count)]
    assert found.centres == pytest.approx(np.array(means), rel=1e-6)


@pytest.mark.parametrize("value", ["false", "no", "True", 2, 0.5])
def test_a_flag_is_true_or_false(value):
    with pytest.raises(frames.TaxonomyError, match=r"PLANAR.*true or false"):
        frames.kmeans(TABLE, fields=["a"], planar=value)


def test_a_truth_value_is_no_count_and_no_path():
    with pytest.raises(frames.TaxonomyError, match=r"CLUSTERS.*a number"):
        frames.kmeans(TABLE, fields=["a"], clusters=True)
    with pytest.raises(TypeError, match="without quotes"):
        frames.kmeans(TABLE, fields=["a"], report="false")


@pytest.mark.parametrize("role", ["fields", "category_fields"])
def test_evaluate_knows_its_class_field_in_any_spelling(role):
    with pytest.raises(frames.TaxonomyError, match="also among the fields"):
        frames.evaluate(TABLE, class_field="Zone", **{role: ["zone ", "a"]})


def test_a_field_counts_once_in_any_spelling():
    plain = frames.kmeans(TABLE, fields=["a", "b"], field_weights={"b": 2}, clusters=2)
    spelt = frames.kmeans(TABLE, fields=["a", "A", "b"], field_weights={"B": 2}, clusters=2)
    assert spelt.output.CLASS_DIST.tolist() == plain.output.CLASS_DIST.tolist()
