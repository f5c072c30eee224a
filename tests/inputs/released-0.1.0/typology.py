"""Types of district, and the same types later. Needs layers districts and districts_later."""

import processing

types = processing.runAndLoadResults(
    "taxonomy:kmeans",
    {
        "INPUT": "districts",
        "FIELDS": ["income", "density", "median_age"],
        "CLUSTERS": 0,  # choose for me
        "OUTPUT": "TEMPORARY_OUTPUT",
        "REPORT": "TEMPORARY_OUTPUT",
        "MODEL": "TEMPORARY_OUTPUT",
    },
)
later = processing.runAndLoadResults(
    "taxonomy:apply",
    {"INPUT": "districts_later", "MODEL": types["MODEL"], "OUTPUT": "TEMPORARY_OUTPUT"},
)
print(types["NUM_CLUSTERS"], "types; the report is", types["REPORT"])
