"""Checks the corrections in core/count/cloud_gain.py against k-means, and fits them afresh.

    scripts/in-env python scripts/fit_cloud_gain.py [CLOUDS]

The criterion uses ln(gain / cloud's gain), so the error is taken in logarithms too.
"""

import math
import sys
from dataclasses import astuple

import checkout
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares


def main(clouds: int) -> None:
    checkout.load_package()
    from geotaxonomy import core
    from geotaxonomy.core.count.cloud_gain import FITTED, Corrections, cloud_gain
    from geotaxonomy.core.space.principal_axes import principal_variances
    from geotaxonomy.core.space.scatter import sums_of_squares

    generator = np.random.default_rng(0)
    measured = []
    for _ in range(clouds):
        rows = int(generator.choice([20, 50, 150, 500, 2000]))
        axes = int(generator.choice([1, 2, 3, 5, 10, 20]))
        count = int(generator.integers(2, min(30, rows // 2) + 1))
        points = generator.normal(size=(rows, axes)) * generator.lognormal(0, 0.5, axes)
        labels = core.kmeans(points, clusters=count, restarts=5).labels
        between, within = sums_of_squares(points, labels - labels.min())
        gain = math.log((between + within) / within)
        measured.append((principal_variances(points, np.ones(rows)), count, rows, gain))

    def errors(constants: NDArray[np.float64]) -> list[float]:
        corrections = Corrections(*constants.tolist())
        return [
            math.log(cloud_gain(variances, count, rows, corrections) / gain)
            for variances, count, rows, gain in measured
        ]

    in_use = np.array(astuple(FITTED))
    refitted = least_squares(errors, in_use, bounds=(0, [1, 10, 3, 20])).x.round(2)
    for name, constants in (("In use", in_use), ("Refitted", refitted)):
        error = math.sqrt(np.mean(np.square(errors(constants))))
        print(f"{name}: {Corrections(*constants.tolist())}, root mean square error {error:.3f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 300)
