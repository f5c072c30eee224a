"""Fuzzy c-means, through Processing."""

import numpy as np
import pytest
from fuzzy_cases import blobs, objective, plain_memberships
from qgis.core import QgsProcessingException
from samples import NINE_POINTS
from scipy.spatial.distance import cdist
from support import column, coordinates, layer, opened, run

from geotaxonomy import core
from geotaxonomy.core.errors import TaxonomyError


@pytest.mark.parametrize("fuzziness", [1.3, 2, 3.5])
def test_the_outputs_satisfy_both_equations(fuzziness):
    points, weights = blobs(150, 2, 4)[0], np.random.default_rng(0).integers(0, 5, 150)
    given = {"FUZZINESS": fuzziness, "ALL_MEMBERSHIPS": True, "WEIGHT_FIELD": "people"}
    result = run("fuzzy", layer(points, people=weights), CLUSTERS=4, **given)
    memberships = np.array([column(result["OUTPUT"], f"U_{n}") for n in (1, 2, 3, 4)]).T
    pulls = memberships**fuzziness * weights[:, None]
    centres = pulls.T @ points / pulls.sum(axis=0)[:, None]
    assert memberships == pytest.approx(plain_memberships(points, centres, fuzziness), abs=1e-5)
    assert result.classes == (memberships.argmax(axis=1) + 1).tolist()
    assert column(result["OUTPUT"], "MEMBERSHIP") == pytest.approx(memberships.max(axis=1))
    gaps = cdist(points, centres).min(axis=1)
    assert column(result["OUTPUT"], "CLASS_DIST") == pytest.approx(gaps, abs=1e-5)
    assert result["CRITERION"] == pytest.approx(objective(points, centres, fuzziness, weights))
    assert result.warnings == ""


def test_only_the_own_membership_is_written_by_default():
    names = opened(run("fuzzy", layer(NINE_POINTS), CLUSTERS=2)["OUTPUT"]).fields().names()
    assert names == ["CLASS_ID", "CLASS_DIST", "MEMBERSHIP"]


def test_objects_that_sit_on_a_centre():
    found = core.fuzzy([[-1], [0], [1]], clusters=1, all_memberships=True)
    assert (found.criterion, found.memberships.tolist()) == (2, [[1], [1], [1]])
    result = run("fuzzy", layer([(0, 0), (0, 0), (5, 5)]), CLUSTERS=3, ALL_MEMBERSHIPS=True)
    assert column(result["OUTPUT"], "U_1") == [1, 1, 0]
    assert (result["CRITERION"], result["NUM_CLUSTERS"]) == (0, 2)


def test_centres_stay_on_the_ground():
    towns = layer([(179, 0), (-179, 0), (0, 1), (0, -1)], "EPSG:4326")
    result = run("fuzzy", towns, CLUSTERS=2)
    assert column(result["OUTPUT"], "CLASS_DIST") == pytest.approx([111_000] * 4, rel=0.005)
    assert sorted(abs(coordinates(result["CENTROIDS"])[:, 0])) == pytest.approx([0, 180])


def test_memberships_stay_within_a_group():
    source = layer(np.tile(NINE_POINTS, (2, 1)), side=["a"] * 9 + ["b"] * 9)
    result = run("fuzzy", source, CLUSTERS=2, GROUP_FIELD="side", ALL_MEMBERSHIPS=True)
    memberships = np.array([column(result["OUTPUT"], f"U_{n}") for n in (1, 2, 3, 4)]).T
    assert memberships.sum(axis=1) == pytest.approx(1)
    assert ((memberships > 0).sum(axis=1) == 2).all()
    assert result.classes == (memberships.argmax(axis=1) + 1).tolist()


def test_refusals():
    with pytest.raises(QgsProcessingException, match="above 1"):
        run("fuzzy", layer(NINE_POINTS), FUZZINESS=1)
    with pytest.raises(TaxonomyError, match="ALL_MEMBERSHIPS"):
        core.fuzzy(np.arange(20_000)[:, None], clusters=6000, all_memberships=True)
