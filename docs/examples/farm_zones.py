"""Management zones of at least half a hectare from a yield map. Needs the layer harvest."""

import processing

fields = ["yield", "moisture"]
classes = processing.run(
    "taxonomy:kmeans", {"INPUT": "harvest", "FIELDS": fields, "CLUSTERS": 3, "OUTPUT": "memory:"}
)
zones = processing.runAndLoadResults(
    "taxonomy:zones",
    {
        "INPUT": classes["OUTPUT"],
        "CLASS_FIELD": classes["CLASS_FIELD"],
        "FIELDS": fields,
        "MIN_AREA": 0.5,  # hectares
        "ZONES": "TEMPORARY_OUTPUT",
        "OUTPUT": "TEMPORARY_OUTPUT",
    },
)
print(zones["NUM_ZONES"], "zones")
