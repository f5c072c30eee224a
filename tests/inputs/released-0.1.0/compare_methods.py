"""Draws docs/images/methods.png: every clustering method on the same generated sets."""

import sys
import warnings
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))

import checkout

checkout.load_package()

from geotaxonomy import core  # noqa: E402

PICTURE = checkout.ROOT / "docs" / "images" / "methods.png"
COLOURS = np.array(["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#999999"])
# For each method, its keywords for a class count, a class radius and a gap between classes.
METHODS = {
    "kmeans": lambda count, radius, gap: {"clusters": count},
    "fuzzy": lambda count, radius, gap: {"clusters": count},
    "forel": lambda count, radius, gap: {"radius": radius},
    "twothreshold": lambda count, radius, gap: {"join_distance": radius},
    "balanced": lambda count, radius, gap: {"clusters": count},
    "hierarchical": lambda count, radius, gap: {"clusters": count},
    "regions": lambda count, radius, gap: {"clusters": count},
    "krab": lambda count, radius, gap: {"clusters": count},
    "mst": lambda count, radius, gap: {"clusters": count},
    "nearest": lambda count, radius, gap: {"max_distance": gap},
}


def point_sets():
    """{name: (points, class count, class radius, gap)}"""
    random = np.random.default_rng(0)

    def blob(x, y, spread, size):
        return random.normal((x, y), spread, (size, 2))

    def ring(radius, size):
        angles = random.uniform(0, 2 * np.pi, size)
        return radius * np.column_stack((np.cos(angles), np.sin(angles))) + blob(0, 0, 0.12, size)

    trio = [blob(-3, -2, 0.6, 150), blob(3, -2, 0.6, 150), blob(0, 3, 0.6, 150)]
    strays = [blob(-2, -1, 0.6, 200), blob(1.6, 1, 0.6, 200), random.uniform(-5, 5, (20, 2))]
    return {
        "Compact groups": (np.vstack(trio), 3, 2.5, 2.5),
        "Unequal sizes": (np.vstack((blob(-1, 0, 1.3, 450), blob(4.5, 0, 0.2, 30))), 2, 4, 2),
        "Rings": (np.vstack((ring(4.5, 330), ring(1.8, 170))), 2, 4, 2),
        "Strays": (np.vstack(strays), 2, 2.5, 2),
        "No groups": (random.uniform(-4.5, 4.5, (500, 2)), 4, 3.5, 2.5),
    }


def draw(path=PICTURE, sets=None):
    sets = sets or point_sets()
    figure = Figure(figsize=(1.35 * len(METHODS), 1.4 * len(sets) + 0.2), layout="constrained")
    grid = figure.subplots(len(sets), len(METHODS), squeeze=False)
    for row, (name, (points, *hints)) in zip(grid, sets.items(), strict=True):
        row[0].set_ylabel(name)
        for axes, (method, keywords) in zip(row, METHODS.items(), strict=True):
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                labels = getattr(core, method)(points, **keywords(*hints)).labels
            axes.scatter(*points.T, s=5, linewidths=0, c=COLOURS.take(labels, mode="clip"))
            axes.set(xticks=[], yticks=[], xlim=(-5.5, 5.5), ylim=(-5.5, 5.5), aspect="equal")
    for axes, method in zip(grid[0], METHODS, strict=True):
        axes.set_title(method, fontsize=11)
    figure.savefig(path, dpi=100, metadata={"Software": None})


if __name__ == "__main__":
    draw()
