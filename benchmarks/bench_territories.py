"""Territories beside METIS, and the most regions beside spopt's max-p."""

import sys

import numpy as np
import shapely
from bench_limits import explained, z_scores
from harness import DATA, case, main, measure, row

from geotaxonomy import core, frames

FIELDS = ["homicide_rate", "unemployment", "divorce", "median_age"]
EQUAL_AREA = "EPSG:5070"


def counties():
    import geopandas

    path = DATA / "jobs/south1990.gpkg"
    if not path.exists():
        print(f"Skipped: there is no {path}; set GEOTAXONOMY_DATA.", file=sys.stderr)
        sys.exit()
    return geopandas.read_file(path)


def rook(table):
    import libpysal

    return libpysal.weights.Rook.from_dataframe(table, use_index=False, silence_warnings=True)


def described(table, labels):
    """The figures by which territories are judged."""
    flat = table.to_crs(EQUAL_AREA).assign(label=labels)
    loads = flat.groupby("label").population.sum()
    outlines = flat.dissolve("label")
    within = 1 - explained(shapely.get_coordinates(flat.centroid), np.asarray(labels))
    roundness = (4 * np.pi * outlines.area / outlines.length**2).mean()
    off = (loads / loads.mean() - 1).abs().max()
    return f"loads within {off:.1%}, within-class share {within:.4f}, Polsby-Popper {roundness:.3f}"


def metis(table, count):
    import pymetis

    neighbours = rook(table).neighbors
    return pymetis.part_graph(
        count,
        [neighbours[county] for county in range(len(table))],
        vweights=table.population.astype(int).tolist(),
        recursive=False,
        options=pymetis.Options(contig=1, ufactor=20, ncuts=10),
    )[1]


@case
def territories_counties():
    south = counties()
    georgia = south[south.state == "Georgia"].reset_index(drop=True)
    for name, table, count in (("Georgia", georgia, 8), ("the South", south, 20)):
        asked = {"clusters": count, "size_field": "population", "tolerance": 2}
        ours = measure(lambda table=table, asked=asked: frames.territories(table, **asked))
        peer = measure(lambda table=table, count=count: metis(table, count))
        notes = f"{described(table, ours.result.output.CLASS_ID)}; METIS "
        notes += described(table, list(peer.result))
        row(f"territories, {name} in {count}", ours, "METIS", peer, notes)


@case
def territories_100000():
    random = np.random.default_rng(0)
    cells = np.mgrid[:317, :317].reshape(2, -1).T.astype(float)
    towns = sum(
        random.uniform(0, 20) * np.exp(-((cells - town) ** 2).sum(axis=1) / random.uniform(20, 400))
        for town in random.uniform(0, 317, (25, 2))
    )
    people = random.lognormal(size=len(cells)) * (0.1 + towns)
    shapes = shapely.box(*cells.T, *(cells + 1).T)
    ours = measure(lambda: core.territories(cells, shapes=shapes, sizes=people, clusters=50))
    loads = np.bincount(ours.result.labels, people)
    notes = f"loads within {np.abs(loads / loads.mean() - 1).max():.1%}"
    row("territories, 100,489 cells in 50", ours, notes=notes)


@case
def most_regions():
    from spopt.region import MaxPHeuristic

    table = counties()
    values = z_scores(table[FIELDS].to_numpy(float))
    table[FIELDS] = values
    asked = {"fields": FIELDS, "size_field": "population", "min_size": 1e6, "most_regions": True}
    ours = measure(lambda: frames.regions(table, **asked))

    def spopt():
        np.random.seed(0)  # noqa: NPY002  spopt draws from the global generator
        model = MaxPHeuristic(table, rook(table), FIELDS, "population", 1e6, 2)
        model.solve()
        return model.labels_

    peer = measure(spopt)
    found = [
        f"{len(set(labels))} regions explain {explained(values, np.asarray(labels)):.3f}"
        for labels in (ours.result.output.CLASS_ID, peer.result)
    ]
    notes = "{}; the peer's {}".format(*found)
    row("regions, the most of 1M people", ours, "spopt `MaxPHeuristic`", peer, notes)


if __name__ == "__main__":
    main()
