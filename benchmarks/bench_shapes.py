"""Buildings grouped by the gaps between them, beside QGIS's buffer, dissolve and join."""

import os
import tempfile
from functools import partial

import layers
import numpy as np
from bench_layers import timed
from harness import case, checkout, main, measure, row

GAP = 30  # metres
PEER = "QGIS: buffer, dissolve and join"
_PLOT = 35  # metres; a building stands somewhere on a square plot of this side


@layers.made_once
def buildings(size, crs):
    """Turned rectangles in towns of about 2,500, which thin out. One in fifty is a long hall."""
    import geopandas
    import shapely

    generator = np.random.default_rng(0)
    towns = generator.uniform(0, 6 * size**0.5, (size // 2500, 2))
    plots = towns[generator.integers(len(towns), size=2 * size)]
    plots = np.unique((plots + generator.normal(0, 25, plots.shape)).round(), axis=0)
    middles = (generator.permutation(plots)[:size] + generator.uniform(0, 0.5, (size, 2))) * _PLOT
    angles = generator.uniform(0, np.pi, size)
    halves = generator.choice([6, 40], (size, 1), p=[0.98, 0.02])
    along = halves * np.column_stack((np.cos(angles), np.sin(angles)))
    axes = np.stack((middles - along, middles + along), axis=1) + (430_000, 5_000_000)
    shapes = shapely.buffer(shapely.linestrings(axes), 4, cap_style="flat")
    return geopandas.GeoDataFrame(geometry=shapes, crs=layers.CRS).to_crs(f"EPSG:{crs}")


def buffer_dissolve_join(source):
    """The number of groups. Its round corners are polygons, so it misses a few narrow links."""
    checkout.start_qgis()
    import processing

    def step(name, **parameters):
        return processing.run(f"native:{name}", {"OUTPUT": "TEMPORARY_OUTPUT", **parameters})[
            "OUTPUT"
        ]

    buffers = step("buffer", INPUT=source, DISTANCE=GAP / 2)
    groups = step("dissolve", INPUT=buffers, SEPARATE_DISJOINT=True)
    groups = step("addautoincrementalfield", INPUT=groups, FIELD_NAME="group")
    processing.run("native:createspatialindex", {"INPUT": groups})
    with tempfile.TemporaryDirectory(dir=layers.FOLDER) as folder:
        joined = {"JOIN": groups, "JOIN_FIELDS": ["group"], "OUTPUT": f"{folder}/joined.gpkg"}
        step("joinattributesbylocation", INPUT=source, **joined)
    return groups.featureCount()


@case
def beside_qgis():
    """The peer takes many minutes on the large layer, so it gets that only with SLOW_PEER=1."""
    for size in (50_000, 500_000):
        source = buildings(size, 32633)
        name = f"mst, {size:,} buildings within {GAP} m"
        ours = timed("taxonomy:mst", source, MAX_DISTANCE=GAP)
        notes = f"{ours.result['NUM_CLUSTERS']:,} groups"
        if size > 50_000 and not os.environ.get("SLOW_PEER"):
            row(name, ours, notes=notes)
            continue
        peer = measure(partial(buffer_dissolve_join, source))
        row(name, ours, PEER, peer, f"{notes}; the peer has {peer.result:,}")


@case
def in_degrees():
    ours = timed("taxonomy:mst", buildings(100_000, 4326), MAX_DISTANCE=GAP)
    row(f"mst, 100,000 buildings within {GAP} m, in degrees", ours)


@case
def other_tools():
    source = buildings(100_000, 32633)
    for tool, parameters in (
        ("density", {"MAX_DISTANCE": GAP, "MIN_SIZE": 5}),
        ("krab", {"CLUSTERS": 20}),
        ("nearest", {"MAX_DISTANCE": 500}),
    ):
        ours = timed(f"taxonomy:{tool}", source, patience=0, BETWEEN=2, **parameters)
        row(f"{tool}, 100,000 buildings, by their gaps", ours)


if __name__ == "__main__":
    main()
