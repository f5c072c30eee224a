"""The habitat of plots that nobody surveyed, and which to visit. Needs a layer named plots."""

import processing

habitats = processing.runAndLoadResults(
    "taxonomy:potential",
    {
        "INPUT": "plots",
        "TARGET_FIELD": "habitat",
        "FIELDS": ["height", "wetness"],
        "OUTPUT": "TEMPORARY_OUTPUT",
        "REPORT": "TEMPORARY_OUTPUT",
    },
)
doubtful = processing.runAndLoadResults(
    "native:extractbyexpression",
    {
        "INPUT": habitats["OUTPUT"],
        "EXPRESSION": "habitat IS NULL AND CONFIDENCE < 0.8",
        "OUTPUT": "TEMPORARY_OUTPUT",
    },
)
if habitats["ACCURACY"] is not None:  # the log says why, if it cannot be measured
    print(f"{habitats['ACCURACY']:.0%} right on held-out plots")
