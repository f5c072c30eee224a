"""Classes with size limits and contiguous regions, beside k-means-constrained and pygeoda."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import scipy
import shapely
from harness import DATA, blobs, case, main, measure, row, uniform

from geotaxonomy import core

LAYERS = {  # all but the first come with libpysal
    "guerry/Guerry": "Crm_prs Crm_prp Litercy Donatns Infants Suicids",
    "georgia/G_utm": "PctRural PctBach PctEld PctFB PctPov PctBlack",
    "columbus/columbus": "HOVAL INC CRIME OPEN PLUMB",
    "sids2/sids2": "SIDR74 SIDR79 NWR74 NWR79",
    "stl/stl_hom": "HR7984 HR8488 HR8893 PE87 RDAC90",
    "mexico/mexicojoin": "PCGDP1940 PCGDP1960 PCGDP1980 PCGDP2000",
}


def clumps(size, count=12, seed=0):
    """Gaussian groups of unequal size and spread."""
    random = np.random.default_rng(seed)
    centres, shares = random.uniform(0, 100, (count, 2)), random.dirichlet(np.full(count, 1.5))
    spreads, clump = random.uniform(1, 5, count), random.choice(count, size, p=shares)
    return centres[clump] + random.normal(size=(size, 2)) * spreads[clump, None]


def z_scores(values):
    return (values - values.mean(axis=0)) / values.std(axis=0, ddof=1)


def grid(side):
    """Square cells with four fields, each a smooth surface plus noise."""
    random = np.random.default_rng(0)
    surfaces = scipy.ndimage.gaussian_filter(
        random.normal(size=(side, side, 4)), (side / 12,) * 2 + (0,)
    )
    values = z_scores(surfaces.reshape(-1, 4)) + random.normal(0, 0.5, (side * side, 4))
    x, y = np.divmod(np.arange(side * side), side)
    return z_scores(values), shapely.box(x, y, x + 1, y + 1)


def explained(values, labels):
    parts = [values[np.equal(labels, label)] for label in np.unique(labels)]
    return 1 - sum(part.var(axis=0).sum() * len(part) for part in parts) / (
        values.var(axis=0).sum() * len(values)
    )


def regions(values, shapes, **parameters):
    places = shapely.get_coordinates(shapely.centroid(shapes))
    return measure(lambda: core.regions(values, shapes=shapes, places=places, **parameters))


def held(partition):
    sizes = np.bincount(partition.labels)
    return f"{len(sizes)} classes of {sizes.min()} to {sizes.max()}"


@case
def balanced_13000():
    # Kept apart from the environment, because its protobuf can clash with QGIS's.
    sys.path.append(str(Path(sys.prefix).parent / "peers"))
    from k_means_constrained import KMeansConstrained

    points = clumps(13_000)
    ours = measure(lambda: core.balanced(points, clusters=26, min_size=475, max_size=525))
    peer = measure(lambda: KMeansConstrained(26, 475, 525, random_state=0).fit(points))
    notes = f"error {ours.result.criterion / peer.result.inertia_:.3f} of the peer's"
    row("balanced, 13,000 points, 26 of 475 to 525", ours, "k-means-constrained", peer, notes)


@case
def balanced_350000():
    points = clumps(350_000, 40)
    ours = measure(lambda: core.balanced(points, min_size=500, max_size=1000))
    free = measure(lambda: core.kmeans(points, clusters=ours.result.count))
    notes = f"{held(ours.result)}; {ours.seconds / free.seconds:.1f} times as long as k-means"
    row("balanced, 350,000 points, 500 to 1,000", ours, "our k-means", free, notes)


@case
def balanced_growth():
    for size in (1000, 100_000, 1_000_000):
        points = blobs(size, 2, 20)
        ours = measure(lambda points=points: core.balanced(points, clusters=20))
        row(f"balanced, {size:,} points, 20 equal classes", ours, notes=held(ours.result))


@case
def regions_10000():
    import geopandas
    import pygeoda

    values, shapes = grid(100)
    ours = regions(values, shapes, clusters=10, contiguity="queen")
    with tempfile.TemporaryDirectory() as folder:
        geopandas.GeoDataFrame(geometry=shapes, crs=32633).to_file(f"{folder}/grid.shp")
        queen = pygeoda.queen_weights(pygeoda.open(f"{folder}/grid.shp"))
        peer = measure(
            lambda: pygeoda.redcap(10, queen, values.T.tolist(), "fullorder-wardlinkage")
        )
    shares = explained(values, ours.result.labels), explained(values, peer.result["Clusters"])
    notes = "explains {:.4f}, the peer {:.4f}".format(*shares)
    row("regions, 10,000 cells, 10 regions", ours, "pygeoda REDCAP", peer, notes)


@case
def regions_growth():
    for side in (32, 317, 1000):
        values, shapes = grid(side)
        ours = regions(values, shapes, clusters=10, contiguity="queen")
        notes = f"explains {explained(values, ours.result.labels):.4f}"
        row(f"regions, {side * side:,} cells, 10 regions", ours, notes=notes)


@case
def regions_1m_points():
    """In a case of its own, so that no cells count towards its memory."""
    places = uniform(1_000_000, 2)
    values = np.sin(5 * places) + np.random.default_rng(0).normal(0, 0.5, places.shape)
    ours = measure(lambda: core.regions(values, places=places, clusters=10))
    notes = f"explains {explained(values, ours.result.labels):.4f}"
    row("regions, 1,000,000 points, 10 regions", ours, notes=notes)


@case
def regions_quality():
    import geopandas
    import libpysal
    import pygeoda

    for name, fields in LAYERS.items():
        folder = DATA if name.startswith("guerry") else Path(libpysal.__file__).parent / "examples"
        path = folder / f"{name}.shp"
        if not path.exists():
            print(f"Skipped: there is no {path}; set GEOTAXONOMY_DATA.", file=sys.stderr)
            continue
        table = geopandas.read_file(path)
        values = z_scores(table[fields.split()].to_numpy(float))
        queen, columns = pygeoda.queen_weights(pygeoda.open(str(path))), values.T.tolist()
        ours = regions(values, table.geometry.to_numpy(), contiguity="queen")
        redcap = pygeoda.redcap(5, queen, columns, "fullorder-wardlinkage")
        runs = [pygeoda.azp_sa(5, queen, columns, 0.85, random_seed=seed) for seed in range(1, 21)]
        notes = "explains {:.4f}; REDCAP {:.4f}; best of 20 AZP annealing runs {:.4f}".format(
            explained(values, ours.result.labels),
            explained(values, redcap["Clusters"]),
            max(explained(values, run["Clusters"]) for run in runs),
        )
        row(f"regions, {path.parent.name}, 5 regions", ours, notes=notes)


if __name__ == "__main__":
    main()
