"""Where thefts crowd together, and when they come in bursts. Needs a layer named thefts."""

import processing

outputs = {"OUTPUT": "TEMPORARY_OUTPUT", "OUTLINES": "TEMPORARY_OUTPUT"}
spots = processing.runAndLoadResults("taxonomy:density", {"INPUT": "thefts", **outputs})
print(spots["NUM_CLUSTERS"], "hot spots, and", spots["NUM_NOISE"], "scattered thefts")

bursts = processing.runAndLoadResults(
    "taxonomy:density",
    {
        "INPUT": "thefts",
        "MIN_SIZE": 10,
        "MAX_DISTANCE": 200,
        "TIME_FIELD": "date",
        "TIME_WINDOW": 7,
        **outputs,
    },
)
print(bursts["NUM_CLUSTERS"], "bursts")
