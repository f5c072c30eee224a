"""The spanning tree beside quitefastmst, KRAB beside its tree, and its classes beside Genie's."""

import numpy as np
from harness import DATA, blobs, case, main, measure, row, uniform

from geotaxonomy import core
from geotaxonomy.core.geo.ellipsoid import WGS84, Ellipsoid
from geotaxonomy.core.methods.krab.krab import krab as krab_family
from geotaxonomy.core.outputs.criteria import adjusted_rand
from geotaxonomy.core.progress import Progress
from geotaxonomy.core.space.space import Space
from geotaxonomy.core.trees.spanning_tree import spanning_tree

MILLION = 1_000_000


def beside_peer(name, points):
    from quitefastmst import mst_euclid

    space = Space.of(points)
    tree = measure(lambda: spanning_tree(space, Progress())[1])
    peer = measure(lambda: mst_euclid(points)[0])
    same = np.allclose(tree.result, np.sort(peer.result), rtol=1e-9, atol=0)
    row(f"Spanning tree, {name}", tree, "quitefastmst", peer, f"same edge lengths: {same}")
    krab = measure(
        lambda: krab_family(space, Progress(), robust=True, balance=True).cut(20, Progress())
    )
    row(f"KRAB, 20 classes, {name}", krab, "its tree", tree)


@case
def tree_2d():
    beside_peer("1M x 2", blobs(MILLION, 2, 20))


@case
def tree_8d():
    beside_peer("200,000 x 8", blobs(200_000, 8, 20))


@case
def hard_cases():
    random = np.random.default_rng(1)
    plain = uniform(MILLION, 2)
    ordinary = measure(lambda: core.mst(plain, clusters=20))
    row("mst, 1M x 2, uniform", ordinary)
    for name, points in {
        "lattice": np.indices((1000, 1000)).reshape(2, -1).T * 0.1,
        "each point about 10 times": plain[random.integers(MILLION // 10, size=MILLION)],
        "on a line": plain[:, :1] * (1, 2),
        "20 well-separated blobs": blobs(MILLION, 2, 20, spread=0.05),
        "5,000 well-separated blobs": blobs(MILLION, 2, 5000, spread=0.005),
        "in degrees": Ellipsoid(*WGS84).points((plain - 0.5) * (360, 140)),
    }.items():
        timing = measure(lambda points=points: core.mst(points, clusters=20))
        row(f"mst, 1M, {name}", timing, "uniform", ordinary)


@case
def whole_calls():
    for name, points, clusters in (
        ("1,000 x 2", blobs(1000, 2, 5), 5),
        ("1M x 2", blobs(MILLION, 2, 20), 5),
        ("1M x 2, 5,000 classes", blobs(MILLION, 2, 20), 5000),
        ("100,000 x 20", blobs(100_000, 20, 20), 20),
    ):
        for method in (core.mst, core.krab):
            timing = measure(lambda m=method, p=points, k=clusters: m(p, clusters=k))
            row(f"{method.__name__}, {name}", timing)


def beside_genie(name, sets):
    """Mean adjusted Rand index with the class count given. Label 0 is noise, and not scored."""
    from genieclust import Genie

    def score(cluster):
        found = ((labels, cluster(points, int(labels.max()))) for points, labels in sets)
        return np.mean([adjusted_rand(true[true > 0], ours[true > 0]) for true, ours in found])

    robust = measure(lambda: score(lambda x, k: core.krab(x, clusters=k).labels), 0)
    genie = measure(lambda: score(lambda x, k: Genie(n_clusters=k).fit_predict(x)), 0)
    classic = score(lambda x, k: core.krab(x, clusters=k, functional="classic").labels)
    notes = f"mean ARI: robust {robust.result:.3f}, classic {classic:.3f}, Genie {genie.result:.3f}"
    row(f"KRAB, {len(sets)} {name}", robust, "Genie", genie, notes)


def in_noise(sets):
    """Each set with a fifth as many points, labelled 0, spread evenly over its bounding box."""
    random = np.random.default_rng(0)
    noisy = []
    for points, labels in sets:
        count = len(points) // 5
        noise = random.uniform(points.min(axis=0), points.max(axis=0), (count, points.shape[1]))
        noisy.append((np.vstack((points, noise)), np.pad(labels, (0, count))))
    return noisy


@case
def quality_battery():
    paths = sorted(DATA.glob("battery/*/*.data.gz"))
    if not paths:
        print(f"| KRAB on the battery | | | | | | skipped: no data in {DATA} |")
        return
    labels = [np.loadtxt(str(path).replace(".data.", ".labels0."), dtype=int) for path in paths]
    sets = list(zip(map(np.loadtxt, paths), labels, strict=True))
    beside_genie("battery sets", sets)
    beside_genie("battery sets in noise, five draws each", in_noise(sets * 5))


@case
def quality_scikit_learn():
    from sklearn import datasets

    made = []
    for seed in range(10):
        random = np.random.default_rng(seed)
        count, axes = random.integers(3, 9), random.integers(3, 12)
        sizes, spreads = random.integers(20, 600, count), random.uniform(0.3, 1.5, count)
        points, labels = datasets.make_blobs(1500, centers=count, random_state=seed)
        made += [
            datasets.make_moons(tuple(sizes[:2].tolist()), noise=0.07, random_state=seed),
            datasets.make_circles(1000, noise=0.07, factor=0.5, random_state=seed),
            datasets.make_blobs(sizes, cluster_std=spreads, random_state=seed),
            datasets.make_blobs(sizes, axes, cluster_std=2 * spreads, random_state=seed),
            (points @ random.normal(size=(2, 2)), labels),
        ]
    made = [(points, labels + 1) for points, labels in made]
    beside_genie("generated sets", made)
    beside_genie("generated sets in noise", in_noise(made))
    loaders = (
        datasets.load_iris,
        datasets.load_wine,
        datasets.load_breast_cancer,
        datasets.load_digits,
    )
    beside_genie(
        "real tables", [(table.data, table.target + 1) for table in (f() for f in loaders)]
    )


if __name__ == "__main__":
    main()
