"""The fewest depots with every town within 100 km of one. Needs a layer named towns."""

import processing

depots = processing.runAndLoadResults(
    "taxonomy:sites",
    {
        "INPUT": "towns",
        "RADIUS": 100_000,
        "WEIGHT_FIELD": "population",
        "OUTPUT": "TEMPORARY_OUTPUT",
        "CENTROIDS": "TEMPORARY_OUTPUT",
        "LINES": "TEMPORARY_OUTPUT",
    },
)
print(depots["NUM_CLUSTERS"], "depots; there is no way with fewer than", int(depots["BOUND"]))
