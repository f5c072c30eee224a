"""Few depots, with every town within 100 km of its own. Needs a layer named towns."""

import processing

depots = processing.runAndLoadResults(
    "taxonomy:forel",
    {
        "INPUT": "towns",
        "RADIUS": 100_000,
        "PREFER": 1,  # fewest classes
        "WEIGHT_FIELD": "population",
        "ID_FIELD": "name",
        "OUTPUT": "TEMPORARY_OUTPUT",
        "CENTROIDS": "TEMPORARY_OUTPUT",
    },
)
print(depots["NUM_CLUSTERS"], "depots")
