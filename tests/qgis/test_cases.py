"""The faults that users report against other clustering tools, tried on every tool."""

import math

import numpy as np
import pyproj
import pytest
from every_tool import (
    TOOLS,
    around,
    assert_finds,
    class_field,
    classes,
    classify,
    has_mean_centres,
    square,
    tools_with,
)
from qgis.core import QgsApplication, QgsProcessingException, QgsSettings
from samples import same_partition
from support import column, coordinates, layer, opened, run, save

UTM = "EPSG:32633"


def centres(result):
    return coordinates(result["CENTROIDS"])


def two_groups(**columns):
    points, truth = around([(500_000, 5_000_000), (509_000, 5_000_000)], 100)
    return layer(points, UTM, truth=truth, **columns), truth


@tools_with()
def test_a_class_spans_the_antimeridian(tool):
    points, truth = around([(180, -17), (170, -17)], 0.1)
    points[:, 0] = (points[:, 0] + 180) % 360 - 180
    result = classify(tool, layer(points, "EPSG:4326", truth=truth), 2, 100_000)
    assert_finds(result, truth)
    if has_mean_centres(result):
        assert sorted(np.abs(centres(result)[:, 0])) == pytest.approx([170, 180], abs=0.02)


@tools_with()
def test_the_crs_changes_neither_classes_nor_metres(tool):
    towns, truth = around([(-74.0, 40.7), (-73.3, 40.8), (-73.7, 41.2)], 0.03)
    distances = []
    for crs in ("EPSG:4326", "EPSG:3857", "EPSG:32618", "EPSG:2263"):
        points = towns.T if crs == "EPSG:4326" else pyproj.Proj(crs)(*towns.T)
        result = classify(tool, layer(np.column_stack(points), crs, truth=truth), 3, 15_000)
        assert_finds(result, truth)
        if "CENTROIDS" in result.results:
            distances.append(sorted(column(result["CENTROIDS"], "RADIUS")))
            assert distances[-1] == pytest.approx(distances[0], rel=0.005)
            assert 2_500 < distances[-1][0] < 3_500


@tools_with()
def test_a_multipolygon_split_at_the_antimeridian_stands_there(tool):
    def shape(*wests, south):
        parts = (square(west, south).removeprefix("Polygon") for west in wests)
        return f"MultiPolygon({','.join(parts)})"

    souths = np.arange(12) / 20 - 17
    shapes = [shape(179, -180, south=y) for y in souths] + [shape(20, south=y) for y in souths]
    truth = [0] * 12 + [1] * 12
    result = classify(tool, layer(shapes, "EPSG:4326", truth=truth), 2, 500_000)
    assert_finds(result, truth)
    if "CENTROIDS" in result.results:
        assert sorted(np.abs(centres(result)[:, 0])) == pytest.approx([20.5, 180], abs=0.01)


@tools_with("CENTROIDS")
def test_a_degree_at_sixty_north_is_56_km_across_and_111_km_up(tool):
    pairs = [(10, 60), (11, 60)] * 6 + [(60, 59.5), (60, 60.5)] * 6
    source = layer(pairs, "EPSG:4326", truth=[0] * 12 + [1] * 12)
    result = classify(tool, source, 2, 300_000)
    share = 0.5 if has_mean_centres(result) else 1  # a site stands at one of the pair
    radii = sorted(column(result["CENTROIDS"], "RADIUS"))
    assert radii == pytest.approx([55_800 * share, 111_400 * share], rel=0.005)


@tools_with()
def test_repeated_sites_give_a_class_each(tool):
    sites, truth = [(0, 0), (10, 0), (0, 12), (15, 15), (30, 2)] * 10, list(range(5)) * 10
    source = layer(sites, truth=truth)
    assert_finds(classify(tool, source, 5, 1), truth)
    method = TOOLS[tool].method() if TOOLS[tool].group == "clustering" else None
    if method and "CLUSTERS" in {parameter.name for parameter in TOOLS[tool].parameters}:
        result = classify(tool, source, 6, 1)
        assert_finds(result, truth)
        assert "6 classes were asked for" in result.warnings


@tools_with(tables=True)
def test_three_distinct_values_give_three_classes(tool):
    values = [1.0, 2.0, 9.0] * 12
    source = layer(value=values, truth=[str(value) for value in values])
    assert_finds(classify(tool, source, 3, 0.1, FIELDS=["value"]), values)


@pytest.mark.parametrize("linkage", range(8))
def test_a_near_equilateral_triangle_splits_in_two(linkage):
    source = layer([(0, 0), (1, 0), (0.5, 0.88)])
    assert run("hierarchical", source, CLUSTERS=2, LINKAGE=linkage).classes == [1, 1, 2]


@tools_with(clustering=True)
def test_a_far_point_stands_alone(tool):
    points = [(0, 0), (1, 0), (0, 1), (10, 10), (11, 10), (10, 11), (100, 100)]
    assert_finds(classify(tool, layer(points), 3, 3), [0, 0, 0, 1, 1, 1, 2])


@tools_with()
def test_null_and_empty_geometries_are_kept_unclassified(tool):
    points, truth = around([(50, 50), (90, 50)], 1)
    source = layer([*points, None, "Point EMPTY"], truth=[*truth, 0, 1])
    result = classify(tool, source, 2, 10)
    assert_finds(result, [*truth, None, None])
    assert "2 with no geometry" in result.warnings
    if has_mean_centres(result):
        np.testing.assert_allclose(sorted(centres(result).tolist()), [(50, 50), (90, 50)], atol=0.1)


_DENSE = ",".join(f"{{x{step}}} 0" for step in range(5))


@tools_with("CENTROIDS")
@pytest.mark.parametrize(
    ("shape", "centroid"),
    [
        ("MultiPoint(({x0} 0),({x0} 3),({x3} 0))", (1, 1)),
        ("LineString({x0} 0,{x1} 0,{x2} 0,{x4} 0,{x4} 4)", (3, 1)),
        (
            "CurvePolygon(CompoundCurve(CircularString({x0} 0,{x2} 2,{x4} 0),({x4} 0,{x0} 0)))",
            (2, 8 / (3 * math.pi)),
        ),
        (f"Polygon(({_DENSE},{{x4}} 4,{{x0}} 4,{{x0}} 0))", (2, 2)),
    ],
    ids=["multipoint", "line", "curve", "densified"],
)
def test_a_shape_stands_at_its_centroid(tool, shape, centroid):
    wests = [0] * 12 + [100] * 12
    shapes = [shape.format(**{f"x{step}": west + step for step in range(5)}) for west in wests]
    found = sorted(centres(classify(tool, layer(shapes, truth=wests), 2, 10)).tolist())
    np.testing.assert_allclose(found, [centroid, np.add(centroid, (100, 0))], atol=0.005)


@tools_with("LOCATION_SHARE", "OUTPUT")
def test_the_location_share_runs_from_fields_alone_to_location_alone(tool):
    source, truth = two_groups(flag=[0, 1] * 12)

    def found(reach, **parameters):
        return classes(classify(tool, source, 2, reach, **parameters))

    by_location = found(1000)
    assert found(1000, FIELDS=["flag"], LOCATION_SHARE=1) == by_location
    assert same_partition(by_location, truth)
    method = TOOLS[tool].method() if TOOLS[tool].group == "clustering" else None
    if method and method.needs_location:
        return
    table = layer(flag=[0, 1] * 12, truth=truth)
    by_fields = classes(classify(tool, table, 2, 0.5, FIELDS=["flag"]))
    assert found(0.5, FIELDS=["flag"], LOCATION_SHARE=0) == by_fields
    if method:
        assert same_partition(by_fields, [0, 1] * 12)
        both = classify(tool, source, 4, 0.5, FIELDS=["flag"], LOCATION_SHARE=0.5)
        assert_finds(both, [2 * group + row % 2 for row, group in enumerate(truth)])


@tools_with("OUTPUT")
def test_a_lattice_gives_the_same_ids_twice_and_shuffled(tool):
    points = np.mgrid[:6, :6].reshape(2, -1).T
    truth = (points // 3) @ [1, 2]

    def found(order):
        result = classify(tool, layer(points[order], truth=truth[order]), 5, 1.5)
        return np.array(classes(result))[np.argsort(order)].tolist()

    order = np.arange(36)
    assert found(order) == found(order) == found(np.random.default_rng(1).permutation(36))


@tools_with()
def test_huge_values_and_a_constant_field(tool):
    huge = [sign * (1.7e308 - step * 1e305) for sign in (-1, 1) for step in range(12)]
    source, truth = two_groups(huge=huge, same=[7] * 24)
    result = classify(tool, source, 2, 0.5, FIELDS=["huge", "same"])
    assert_finds(result, truth)
    assert tool == "apply" or "“same” is constant" in result.warnings


@tools_with("SCALING")
def test_huge_values_unscaled_give_right_classes_or_a_clear_error(tool):
    source, truth = two_groups(huge=[-1e308] * 12 + [1e308] * 12)
    try:
        result = classify(tool, source, 2, 1e300, FIELDS=["huge"], SCALING=3)
    except QgsProcessingException as error:
        assert "Traceback" not in str(error)
        assert "scal" in str(error).lower()
    else:
        assert_finds(result, truth)


def test_fuzzy_memberships_are_finite_near_a_fuzziness_of_one():
    source, truth = two_groups()
    result = run("fuzzy", source, CLUSTERS=2, FUZZINESS=1.0001)
    assert_finds(result, truth)
    assert column(result["OUTPUT"], "MEMBERSHIP") == pytest.approx([1] * 24)


@tools_with("CLUSTERS", tables=True)
def test_25_far_blobs_in_eight_dimensions_keep_25_centres(tool):
    random = np.random.default_rng(0)
    truth = np.repeat(np.arange(25), 8)
    points = random.uniform(0, 100, (25, 8))[truth] + random.normal(size=(200, 8))
    fields = {f"f{axis}": values for axis, values in enumerate(points.T)}
    assert_finds(classify(tool, layer(**fields), 25, None, FIELDS=list(fields)), truth.tolist())


@tools_with("OUTPUT")
def test_a_run_on_its_own_output_takes_a_free_shapefile_name(tool, tmp_path):
    source, truth = two_groups()
    first = classify(tool, source, 2, 1000, OUTPUT=tmp_path / "first.shp")
    second = classify(tool, first["OUTPUT"], 2, 1000, OUTPUT=tmp_path / "second.shp")
    before, after = (opened(result["OUTPUT"]).fields().names() for result in (first, second))
    assert after[: len(before)] == before
    assert len(after) == 2 * len(before) - 1
    assert class_field(second) in after[len(before) :]
    assert_finds(second, truth)


@tools_with("OUTPUT")
def test_repeated_fids_lose_no_row_in_a_geopackage(tool, tmp_path):
    source, truth = two_groups(fid=list(range(1, 13)) * 2)
    assert_finds(classify(tool, source, 2, 1000, OUTPUT=tmp_path / "out.gpkg"), truth)


@tools_with()
def test_the_input_is_never_the_output(tool, tmp_path):
    path = tmp_path / "towns.gpkg"
    save(two_groups()[0], path)
    before = path.read_bytes()
    output = TOOLS[tool].outputs[0].name
    with pytest.raises(QgsProcessingException, match="would replace an input"):
        classify(tool, path, 2, 1000, **{output: path})
    assert path.read_bytes() == before


def test_regions_bridge_a_gap_only_when_they_must():
    grids = [square(west + x, y) for west in (0, 10) for x in range(3) for y in range(3)]
    source = layer([*grids, square(15, 1)], value=[float(row % 4) for row in range(19)])
    assert_finds(run("regions", source, CLUSTERS=3, FIELDS=["value"]), [0] * 9 + [1] * 9 + [2])
    result = run("regions", source, CLUSTERS=2, FIELDS=["value"])
    assert_finds(result, [0] * 9 + [1] * 10)
    assert "feature 19" in result.text


def test_a_point_heavier_than_the_limit_is_named():
    source = layer([(0, 0), (1, 0), (2, 0)], name=["Ash", "Box", "Cork"], load=[1, 50, 1])
    with pytest.raises(QgsProcessingException, match="Box"):
        run("balanced", source, CLUSTERS=0, MAX_SIZE=10, SIZE_FIELD="load", ID_FIELD="name")


def test_the_plugin_loads_in_a_profile_without_a_locale():
    assert not QgsSettings().contains("locale/userLocale")  # the tests run in a fresh profile
    provider = QgsApplication.processingRegistry().providerById("taxonomy")
    names = {algorithm.name() for algorithm in provider.algorithms()}
    assert {name for name in names if not name.startswith("model_")} == set(TOOLS)
