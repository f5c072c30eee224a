"""Six connected territories of equal population. Needs a layer named towns."""

import processing

territories = processing.runAndLoadResults(
    "taxonomy:territories",
    {
        "INPUT": "towns",
        "CLUSTERS": 6,
        "SIZE_FIELD": "population",
        "TOLERANCE": 2,  # percent
        "OUTPUT": "TEMPORARY_OUTPUT",
        "OUTLINES": "TEMPORARY_OUTPUT",
    },
)
print(territories["NUM_CLUSTERS"], "territories")
