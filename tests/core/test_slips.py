"""Results that are plainly a slip say so, and the value that they suggest mends them."""

import re
import warnings

import geopandas
import numpy as np
import pytest

from geotaxonomy import frames

ROWS = 240
DISTANCES = [
    ("forel", "radius", {}),
    ("mst", "max_distance", {}),
    ("hierarchical", "max_distance", {}),
    ("hierarchical", "max_distance", {"linkage": "single"}),
    ("nearest", "max_distance", {}),
    ("twothreshold", "join_distance", {}),
    ("density", "max_distance", {"min_size": 6}),
    ("sites", "radius", {}),
]


def layer(points, crs="EPSG:32633", **columns):
    return geopandas.GeoDataFrame(columns, geometry=geopandas.points_from_xy(*points.T), crs=crs)


def scattered(seed=0):
    points = np.random.default_rng(seed).uniform(0, 80_000, (ROWS, 2))
    return layer(points + [460_000, 5_000_000], people=np.arange(ROWS) * 10 + 500)


def towns_across_a_continent():
    generator = np.random.default_rng(1)
    centres = generator.uniform([-120, 25], [-70, 60], (6, 2))
    points = centres[generator.integers(6, size=ROWS)] + generator.standard_t(3, (ROWS, 2)) / 2
    return layer(np.vstack([points, [[0, 0]]]), "EPSG:4326")


def census():
    values = np.random.default_rng(2).lognormal(size=(4, ROWS))
    return scattered().assign(**dict(zip("abcd", values, strict=True)))


LAYERS = {
    "scattered": (scattered, {}),
    "degrees": (towns_across_a_continent, {}),
    "fields": (census, {"fields": list("abcd")}),
}


def run(tool, data, **options):
    """The result, and its warnings as one text."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = getattr(frames, tool)(data, **options)
    return result, " ".join(str(warning.message) for warning in caught)


def suggested(said):
    return float(re.search(r"(?:try|\(MIN_SIZE\) to) ([\d.]*\d)", said)[1])


def is_slip(said):
    return re.search("class of its own|in one class|One class holds|is noise", said) is not None


@pytest.mark.parametrize("kind", LAYERS)
@pytest.mark.parametrize(("tool", "parameter", "options"), DISTANCES)
def test_a_distance_in_the_wrong_unit_is_mended_by_the_suggestion(tool, parameter, options, kind):
    make, compared = LAYERS[kind]
    options = options | compared
    _, too_short = run(tool, make(), **{parameter: 0.001}, **options)
    _, too_long = run(tool, make(), **{parameter: 9e8}, **options)
    assert re.search("class of its own|Every feature is noise", too_short)
    assert "All features are in one class" in too_long
    units = "scaled units" if compared else "metres on the ground"
    assert f"({parameter.upper()}) is 0.001, in {units}" in too_short
    assert suggested(too_short) == suggested(too_long)

    result, said = run(tool, make(), **{parameter: suggested(too_short)}, **options)
    assert not is_slip(said)
    assert 1 <= result.num_clusters < 0.6 * ROWS


@pytest.mark.parametrize(("tool", "parameter", "options"), DISTANCES)
def test_the_suggestion_does_not_depend_on_the_order_of_the_rows(tool, parameter, options):
    options = options | {parameter: 1}
    shuffled = scattered().sample(frac=1, random_state=3)
    assert run(tool, scattered(), **options)[1] == run(tool, shuffled, **options)[1]


@pytest.mark.parametrize("tool", ["balanced", "territories"])
def test_a_limit_in_people_without_a_size_field_says_that_features_are_counted(tool):
    _, said = run(tool, scattered(), max_size=50_000)
    assert "All features are in one class" in said
    assert f"counts features, of which there are {ROWS}" in said
    result, said = run(tool, scattered(), max_size=suggested(said))
    assert 5 <= result.num_clusters <= 9
    assert not is_slip(said)


def test_a_smallest_region_that_every_feature_reaches_alone():
    options = {"most_regions": True, "size_field": "people"}
    _, said = run("regions", scattered(), min_size=20, **options)
    assert "class of its own" in said
    result, said = run("regions", scattered(), min_size=suggested(said), **options)
    assert 5 <= result.num_clusters <= 8


def test_classes_spent_on_strays_suggest_a_smallest_class():
    generator = np.random.default_rng(4)
    towns = np.repeat([[0, 0], [30, 0], [0, 30]], 100, axis=0) + generator.normal(size=(300, 2))
    data = layer(np.vstack([towns, [[500, 0], [0, -700]]]), None)
    _, said = run("mst", data, clusters=3)
    assert "One class holds 99.3%" in said
    result, said = run("mst", data, clusters=3, min_size=suggested(said))
    assert result.centroids["SIZE"].tolist() == [100, 100, 100]
    assert not is_slip(said)


def test_a_smallest_class_that_none_reaches_is_named_and_the_distance_is_not_lowered():
    _, said = run("forel", scattered(), radius=45_000, min_size=5000)
    assert "Every feature is noise" in said
    assert "(MIN_SIZE) is 5000. For this data, try 3." in said
    assert "RADIUS" not in said


def test_more_neighbours_than_there_are_features_is_not_blamed_on_the_distance():
    _, said = run("density", scattered(), max_distance=5000, min_neighbours=5000)
    assert "(MIN_NEIGHBOURS) is 5000. For this data, try 3." in said
    assert "MAX_DISTANCE" not in said


def test_two_remedies_are_given_as_alternatives():
    _, said = run("density", scattered(), max_distance=1, min_size=50)
    assert re.search(r"MAX_DISTANCE.*try.*Or else.*MIN_SIZE.*try", said)


def test_stacks_of_features_are_not_said_to_have_a_class_each():
    stacks = scattered().iloc[np.repeat(np.arange(30), 20)]
    _, said = run("density", stacks, max_distance=1)
    assert said.startswith("Nearly every class holds only features on one and the same spot.")


def test_sites_that_serve_only_themselves():
    _, said = run("sites", scattered(), clusters=5, radius=15)
    assert "a class of its own, or none" in said
    assert suggested(said) > 5000


def test_on_a_lattice_no_value_is_made_up():
    grid = layer(np.mgrid[:12, :12].reshape(2, -1).T * 10.0, None)
    _, said = run("mst", grid, max_distance=5)
    assert said.endswith("Try a larger value.")


def test_the_largest_group_speaks_once_for_all():
    data = scattered().assign(county=["Ash"] * 100 + list("BCDEFGH") * 20)
    _, said = run("forel", data, radius=5, group_field="county")
    assert said.count("class of its own") == 1
    assert "In the largest group, “Ash”" in said


@pytest.mark.parametrize(
    ("tool", "options"),
    [
        ("kmeans", {"clusters": 1}),
        ("kmeans", {"clusters": ROWS}),
        ("sites", {"clusters": 1, "radius": 500_000}),
        ("balanced", {"clusters": 1}),
        ("mst", {"max_distance": 1500, "min_size": 2}),  # pairs among much noise
    ],
)
def test_what_was_asked_for_is_no_slip(tool, options):
    assert not is_slip(run(tool, scattered(), **options)[1])


PRAISE = "stand well apart|clearly closer to their own class"


def test_a_report_does_not_praise_classes_that_it_doubts(tmp_path):
    def report(tool, data, **options):
        run(tool, data, report=tmp_path / "report.html", **options)
        return (tmp_path / "report.html").read_text(encoding="utf-8")

    even = scattered().assign(a=np.random.default_rng(5).uniform(size=ROWS))
    page = report("kmeans", even, fields=["a"], clusters=2)
    assert "no real groups" in page
    assert not re.search(PRAISE, page)

    page = report("mst", even, fields=["a"], max_distance=50)
    assert "All features are in one class" in page
    assert "convenient division" not in page

    parted = even.assign(a=even["a"] + 9 * (np.arange(ROWS) % 2))
    assert re.search(PRAISE, report("kmeans", parted, fields=["a"], clusters=2))


def test_a_long_suggestion_is_given_in_kilometres_too():
    _, said = run("forel", scattered(), radius=50)
    assert f"That is {suggested(said) / 1000:g} km." in said


def test_metres_beside_a_compared_field_lead_to_the_weight_field():
    _, said = run("forel", scattered(), radius=20_000, fields=["people"])
    assert "If you meant metres" in said
    _, said = run("forel", scattered(), radius=20_000, weight_field="people")
    assert not is_slip(said)
    _, said = run("forel", scattered(), radius=3, fields=["people"])
    assert is_slip(said)
    assert "If you meant metres" not in said
