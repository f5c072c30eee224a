"""Zones tile their area, on any map, and lose as little of the classes as they can."""

import geopandas
import numpy as np
import pyproj
import pytest
import shapely

from geotaxonomy import frames
from geotaxonomy.frames import TaxonomyError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

UTM = "EPSG:32615"
ORIGIN = np.array([500_000.0, 4_000_000.0])
UTM_SCALE = 0.9996**2  # of areas, on the central meridian


def points(xy, crs=UTM, **columns):
    xy = np.asarray(xy, dtype=float) + (ORIGIN if crs == UTM else 0)
    return geopandas.GeoDataFrame(columns, geometry=shapely.points(xy), crs=crs)


def polygons(shapes, **columns):
    moved = shapely.transform(np.array(shapes), lambda xy: xy + ORIGIN)
    return geopandas.GeoDataFrame(columns, geometry=moved, crs=UTM)


def lattice(side, step=10.0):
    return (np.indices((side, side)).reshape(2, -1).T + 0.5) * step


def squares(xy, step=10.0):
    return shapely.box(*(xy - step / 2).T, *(xy + step / 2).T)


def ground_hectares(layer):
    shapes = layer.geometry.segmentize(np.ptp(layer.total_bounds.reshape(2, 2), axis=0).max() / 4e3)
    shapes = shapes.to_crs("EPSG:4326").normalize()
    return [abs(pyproj.Geod(ellps="WGS84").geometry_area_perimeter(s)[0]) / 1e4 for s in shapes]


def assert_tiles(done, least=0.0):
    """Valid zones that do not overlap, are large enough, and hold their features."""
    zones = done.zones
    shapes = np.array(zones.geometry)
    assert shapely.is_valid(shapes).all()
    whole = shapely.union_all(shapes)
    assert shapely.area(shapes).sum() == pytest.approx(whole.area, rel=1e-8)
    assert least * (1 - 1e-8) <= zones.AREA_HA.min()
    placed = done.output.dropna(subset="ZONE_ID")
    own = placed.ZONE_ID.to_numpy(int) - 1
    assert shapely.distance(shapes[own], np.array(placed.geometry)).max() <= 1e-8 * whole.length
    assert zones.ZONE_CLASS.iloc[own].tolist() == placed.ZONE_CLASS.tolist()
    assert np.bincount(own, minlength=len(zones)).tolist() == zones.SIZE.tolist()
    return whole


def noisy_field(seed, size=500):
    generator = np.random.default_rng(seed)
    xy = generator.uniform(0, 400, (size, 2))
    if seed % 3 == 1:
        xy = xy.round(-1)  # a lattice with gaps and copies
    if seed % 3 == 2:
        xy[:, 0] = xy[:, 0] // 25 * 25  # a harvester's rows
    value = np.sin(xy[:, 0] / 60 + seed) + np.cos(xy[:, 1] / 45) + generator.normal(0, 0.6, size)
    return points(xy, value=value, kind=np.digitize(value, [-1, 0, 1]))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("smooth", [True, False])
def test_zones_fill_a_boundary_with_a_hole_in_another_crs(seed, smooth):
    outline = shapely.Point(200, 200).buffer(230).difference(shapely.box(120, 150, 210, 260))
    boundary = polygons([outline])
    field = noisy_field(seed)
    done = frames.zones(
        field,
        class_field="kind",
        fields=["value"] * (seed % 2),
        min_area=0.6,
        smooth=smooth,
        boundary=boundary.to_crs("EPSG:4326"),
    )
    whole = assert_tiles(done, 0.6)
    assert whole.symmetric_difference(boundary.geometry[0]).area < 1e-6 * outline.area
    assert (done.zones.geom_type == "Polygon").all()
    assert done.zones.AREA_HA.tolist() == pytest.approx(ground_hectares(done.zones), rel=1e-6)
    clear = field.distance(boundary.boundary[0]) > 0.01
    inside = field.intersects(boundary.geometry[0])
    assert (done.output.ZONE_ID.notna() == inside)[clear].all()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("smooth", [True, False])
def test_without_a_minimum_every_point_keeps_its_class(seed, smooth):
    field = noisy_field(seed).drop_duplicates("geometry")
    done = frames.zones(field, class_field="kind", smooth=smooth)
    assert_tiles(done)
    assert done.output.ZONE_CLASS.tolist() == field.kind.tolist()


def test_unsmoothed_zones_are_the_dissolved_voronoi_cells():
    field = noisy_field(0, 200)
    box = polygons([shapely.box(-50, -50, 450, 450)])
    done = frames.zones(field, class_field="kind", smooth=False, boundary=box)
    probes = np.random.default_rng(1).uniform(-50, 450, (2000, 2)) + ORIGIN
    xy = shapely.get_coordinates(field.geometry)
    nearest = np.linalg.norm(probes[:, None] - xy, axis=2).argmin(axis=1)
    probe, zone = shapely.STRtree(done.zones.geometry).query(shapely.points(probes), "within")
    assert done.zones.ZONE_CLASS[zone].tolist() == field.kind[nearest[probe]].tolist()
    assert len(probe) == len(probes)


def test_the_order_of_the_rows_changes_nothing():
    field = noisy_field(1)
    runs = [
        frames.zones(rows, class_field="kind", fields=["value"], min_area=0.4)
        for rows in (field, field.sample(frac=1, random_state=0))
    ]
    assert runs[0].output.ZONE_ID.equals(runs[1].output.ZONE_ID.sort_index())
    assert runs[0].zones.geom_equals_exact(runs[1].zones, 1e-6).all()


def test_the_extent_follows_a_bay_and_a_pond():
    xy = lattice(40)
    x, y = xy.T
    xy = xy[~((x > 200) & (y > 200)) & ~((abs(x - 100) < 50) & (abs(y - 100) < 50))]
    whole = assert_tiles(frames.zones(points(xy, kind=xy[:, 0] > 150), class_field="kind"))
    assert whole.area == pytest.approx(len(xy) * 100, rel=0.03)
    assert len(whole.interiors) == 1
    assert whole.bounds == pytest.approx((*ORIGIN, *(ORIGIN + 400)))


@pytest.mark.parametrize("shape", ["points", "smooth points", "polygons"])
@pytest.mark.parametrize(("value", "joins"), [(2, "west"), (8, "east")])
def test_a_small_patch_joins_the_neighbour_that_it_is_most_like(shape, value, joins):
    xy = lattice(30)
    kind = np.where(xy[:, 0] < 150, "west", "east").astype(object)
    patch = (abs(xy[:, 0] - 160) < 40) & (abs(xy[:, 1] - 150) < 30)  # it borders more on the east
    kind[patch] = "patch"
    values = {"kind": kind, "value": [{"west": 0, "east": 10, "patch": value}[k] for k in kind]}
    layer = polygons(squares(xy), **values) if shape == "polygons" else points(xy, **values)
    done = frames.zones(
        layer, class_field="kind", fields=["value"], min_area=0.6, smooth=shape != "points"
    )
    assert_tiles(done, 0.6)
    assert sorted(done.zones.ZONE_CLASS) == ["east", "west"]
    assert (done.output.ZONE_CLASS[patch] == joins).mean() >= (0.9 if "smooth" in shape else 1)
    means = done.output.groupby("ZONE_ID").value.mean()
    assert done.zones.value.tolist() == pytest.approx(means.tolist())


@pytest.mark.parametrize("least", [0.7, 0.85, 0.95, 0.99])
def test_smoothing_does_not_cost_a_patch_that_is_large_enough(least):
    xy = lattice(60, 5)
    patch = (abs(xy - 150) < 50).all(axis=1)
    done = frames.zones(points(xy, kind=patch), class_field="kind", min_area=least)
    assert_tiles(done, least)
    assert len(done.zones) == 2
    assert (patch == done.output.ZONE_CLASS).mean() > 0.97


def test_smoothing_straightens_steps_and_takes_off_tendrils():
    xy = lattice(40)
    tendril = (xy[:, 1] == 105) & (xy[:, 0] < 350)
    layer = points(xy, kind=(xy[:, 0] < xy[:, 1]) | tendril)
    first, second = frames.zones(layer, class_field="kind", min_area=1).zones.geometry
    assert first.intersection(second).length < 1.02 * 400 * 2**0.5


def test_polygons_keep_their_borders_and_lose_overlaps_and_slivers():
    shapes = [(0, 0, 100, 100), (100.05, 0, 200, 100), (190, 0, 300, 100), (20, 20, 60, 60)]
    layer = polygons([shapely.box(*box) for box in shapes], kind=list("abcd"))
    done = frames.zones(layer.to_crs("EPSG:4326"), class_field="kind")
    assert assert_tiles(done).geom_type == "Polygon"
    assert (done.zones.AREA_HA * UTM_SCALE).tolist() == pytest.approx([0.84, 1, 1, 0.16], abs=1e-3)
    assert done.output.ZONE_CLASS.tolist() == list("abcd")


def test_ground_between_polygons_goes_to_the_nearest_class():
    shapes = [(0, 0, 100, 100), (200, 0, 300, 100), (900, 0, 950, 50)]
    layer = polygons([shapely.box(*box) for box in shapes], kind=list("abc"))
    done = frames.zones(
        layer, class_field="kind", boundary=polygons([shapely.box(50, 0, 400, 200)])
    )
    assert_tiles(done)
    assert (done.zones.AREA_HA * UTM_SCALE).tolist() == pytest.approx([2, 5], rel=1e-3)
    assert done.unclassified == 1


@pytest.mark.parametrize(
    ("crs", "edge"),
    [("EPSG:4326", 180), ("EPSG:3857", 180), ("EPSG:3832", -30), ("ESRI:54052", -40)],
)
@pytest.mark.parametrize("as_polygons", [False, True])
def test_a_zone_across_the_cut_of_the_map_is_one_zone(crs, edge, as_polygons):
    offsets = lattice(12, 0.1) - 0.6
    lonlat = np.column_stack(((offsets[:, 0] + edge + 180) % 360 - 180, offsets[:, 1] + 50))
    layer = points(lonlat, "EPSG:4326", kind=offsets[:, 1] > 0)
    if as_polygons:
        layer.geometry = squares(lonlat, 0.1 - 1e-9)
    done = frames.zones(layer.to_crs(crs), class_field="kind", min_area=400_000)
    assert_tiles(done, 400_000)
    assert shapely.get_num_geometries(done.zones.geometry).tolist() == [2, 2]
    assert done.zones.AREA_HA.sum() == pytest.approx(1_148_000, rel=0.05)


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3413", "EPSG:3857"])
def test_zones_around_a_pole(crs):
    xy = lattice(14, 2e5) - 14e5
    xy = xy[np.hypot(*xy.T) > (8e5 if crs == "EPSG:3857" else 0)]
    layer = points(xy, "EPSG:3413", kind=np.hypot(*xy.T) < 11e5).to_crs(crs)
    done = frames.zones(layer, class_field="kind")
    assert_tiles(done)
    assert done.output.ZONE_CLASS.tolist() == layer.kind.tolist()
    assert len(done.zones) == 2


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:8857"])
def test_zones_of_the_whole_world(crs):
    generator = np.random.default_rng(0)
    lonlat = generator.uniform(-1, 1, (600, 2))
    lonlat = np.column_stack((lonlat[:, 0] * 180, np.degrees(np.arcsin(lonlat[:, 1]))))
    layer = points(lonlat, "EPSG:4326", kind=lonlat[:, 1] // 45).to_crs(crs)
    world = geopandas.GeoSeries([shapely.box(-180, -90, 180, 90)], crs="EPSG:4326")
    assert_tiles(frames.zones(layer, class_field="kind"))
    done = frames.zones(layer, class_field="kind", boundary=world)
    assert_tiles(done)
    assert done.zones.AREA_HA.sum() == pytest.approx(5.10066e10, rel=1e-3)


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857", "EPSG:2277", UTM])
def test_hectares_are_on_the_ground_in_any_crs(crs):
    xy = lattice(20)
    done = frames.zones(points(xy, kind=xy[:, 0] > 50).to_crs(crs), class_field="kind")
    assert (done.zones.AREA_HA * UTM_SCALE).tolist() == pytest.approx([1, 3], rel=1e-3)


@pytest.mark.parametrize(
    "xy",
    [
        [(0, 0)],
        [(0, 0)] * 3,
        [(0, 0), (9, 9)],
        [(x, 0) for x in range(9)],
        [(0, 0), (5, 0), (0, 5)],
    ],
)
@pytest.mark.parametrize("crs", [UTM, "EPSG:4326", None])
def test_few_points_and_points_in_a_line(xy, crs):
    done = frames.zones(points(xy, crs, kind=np.arange(len(xy)) // 2), class_field="kind")
    assert assert_tiles(done).area > 0


def test_a_stray_point_is_part_of_the_nearest_zone():
    xy = np.vstack((lattice(20, 1), [(90, 10)], -ORIGIN))
    layer = points(xy, kind=[*(xy[:-2, 0] // 10), 7, 7]).to_crs("EPSG:4326")
    with pytest.warns(UserWarning, match="touch no other: 2"):
        done = frames.zones(layer, class_field="kind", min_area=0.01)
    assert_tiles(done, 0.01)
    assert done.zones.AREA_HA.tolist() == pytest.approx([0.02, 0.02], rel=0.1)


def test_mistakes_are_named():
    field = noisy_field(0)
    with pytest.raises(TaxonomyError, match="more than the whole area"):
        frames.zones(field, class_field="kind", min_area=5000)
    with pytest.raises(TaxonomyError, match="has no polygons"):
        frames.zones(field, class_field="kind", boundary=field)
    with pytest.raises(TaxonomyError, match=r"No feature .* is within"):
        frames.zones(field, class_field="kind", boundary=polygons([shapely.box(-9, -9, -5, -5)]))
    with pytest.raises(TaxonomyError, match="no geometry"):
        frames.zones(field[["kind"]], class_field="kind")


@pytest.mark.parametrize(
    ("tool", "fields"), [("balanced", []), ("regions", []), ("kmeans", ["value"])]
)
@pytest.mark.parametrize("seed", range(2))
def test_outlines_of_points_tile_their_extent(tool, fields, seed):
    field = noisy_field(seed, 80).drop_duplicates("geometry")
    done = getattr(frames, tool)(field, fields=fields, clusters=4, outlines=True)
    shapes = np.array(done.outlines.geometry)
    whole = shapely.union_all(shapes)
    assert shapely.is_valid(shapes).all()
    assert shapely.area(shapes).sum() == pytest.approx(whole.area)
    assert whole.contains(shapely.multipoints(field.geometry).convex_hull.buffer(-80))
    assert shapely.contains(shapes[done.output.CLASS_ID.to_numpy(int) - 1], field.geometry).all()


@pytest.mark.parametrize("tool", ["balanced", "kmeans"])
@pytest.mark.parametrize("same_places", [True, False])
def test_groups_on_the_same_ground_keep_their_outlines_whole(tool, same_places):
    xy = np.random.default_rng(0).uniform(0, 1000, (200, 2))
    if same_places:
        xy[100:] = xy[:100]
    layer = points(xy, year=np.repeat([2020, 2021], 100))
    done = getattr(frames, tool)(layer, clusters=3, group_field="year", outlines=True)
    assert shapely.get_num_geometries(done.outlines.geometry).tolist() == [1] * 6
    for year, outlines in done.outlines.groupby("year"):
        shapes = np.array(outlines.geometry)
        whole = shapely.union_all(shapes)
        assert shapely.area(shapes).sum() == pytest.approx(whole.area)
        assert whole.area > 600_000
        assert shapely.intersects(whole, layer.geometry[layer.year == year]).all()


def test_groups_side_by_side_share_one_tiling():
    xy = np.random.default_rng(0).uniform(0, 1000, (200, 2))
    layer = points(xy, east=xy[:, 0] > 500)
    done = frames.balanced(layer, clusters=3, group_field="east", outlines=True)
    shapes = np.array(done.outlines.geometry)
    assert shapely.area(shapes).sum() == pytest.approx(shapely.union_all(shapes).area)


def test_without_fields_a_zone_is_labelled_by_its_class_alone():
    xy = lattice(9)
    soil = np.where(xy[:, 0] // 30 == 1, "sand", "clay")
    done = frames.zones(points(xy, soil=soil), class_field="soil")
    assert done.zones.LABEL.tolist() == ["clay", "clay", "sand"]


def test_classes_that_share_a_place_share_its_outline():
    done = frames.balanced(points([(0, 0)] * 9 + [(100, 0)] * 3), clusters=4, outlines=True)
    shapes = np.array(done.outlines.geometry)
    own = shapes[done.output.CLASS_ID.to_numpy(int) - 1]
    assert shapely.distance(own, done.output.geometry).max() < 1
    assert shapely.area(shapes).sum() == pytest.approx(shapely.union_all(shapes).area)


def test_outlines_of_finely_mixed_classes_show_where_each_prevails():
    xy = lattice(160, 2.5)
    odd = np.indices((160, 160)).sum(axis=0).ravel() % 2 == 1
    layer = points(xy, value=np.where(odd & (xy[:, 0] > 40), 1.0, 0.0))
    with pytest.warns(UserWarning, match="finely mixed"):
        done = frames.kmeans(layer, fields=["value"], clusters=2, outlines=True)
    assert done.outlines.area.sum() == pytest.approx(400**2, rel=0.02)
    assert done.outlines.geometry[0].contains(shapely.box(*(ORIGIN + 5), *(ORIGIN + (35, 395))))


@pytest.mark.parametrize("seed", range(4))
def test_untidy_polygons_fill_a_boundary(seed):
    generator = np.random.default_rng(seed)
    xy = lattice(6, 60)
    shapes = shapely.box(*(xy - 30).T, *(xy + 30 + generator.choice([-9, -0.05, 0, 7], xy.shape)).T)
    layer = polygons(shapes, kind=generator.integers(3, size=len(xy))).to_crs("EPSG:4326")
    boundary = polygons([shapely.box(0, 0, 400, 300)])
    done = frames.zones(layer, class_field="kind", min_area=seed / 4, boundary=boundary)
    assert not assert_tiles(done, seed / 4).is_empty
    assert done.zones.AREA_HA.sum() * UTM_SCALE == pytest.approx(12, rel=1e-6)
