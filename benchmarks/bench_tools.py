"""Every tool through every interface, at two sizes. Arguments pick tools: `kmeans krab`.

Each cell is the seconds of one run at ROWS rows (2,000 unless set) and at ten times that. All but
`core` start from features with 8 fields, and Processing and `qgis_process` read and write
GeoPackages. The time of `qgis_process` includes starting QGIS.
"""

import os
import sys
import tempfile
import warnings
from functools import partial

import geopandas
import layers
import numpy as np
from harness import checkout, measure
from installed import Profile

from geotaxonomy import core, frames
from geotaxonomy.core.methods import all_tools

SMALL = int(os.environ.get("ROWS", 2000))
SIZES = (SMALL, 10 * SMALL)
NATIVE = "native:kmeansclustering"
FIELDS = ["a", "b", "c", "d"]
LEARNING = {"FIELDS": FIELDS, "TARGET_FIELD": "kind"}
PARAMETERS = {
    "apply": {"MODEL": str(layers.FOLDER / "model.json")},
    "balanced": {"CLUSTERS": 5},
    "evaluate": {"CLASS_FIELD": "zone"},
    "forel": {"RADIUS": 5000},
    "sites": {"CLUSTERS": 5},
    "territories": {"CLUSTERS": 5},
    "zones": {"CLASS_FIELD": "zone", "MIN_AREA": 1000},
}


def parameters_of(tool):
    return LEARNING if tool.group == "recognition" else PARAMETERS.get(tool.id, {})


def keywords_of(tool):
    return {name.lower(): value for name, value in parameters_of(tool).items()}


def on_arrays(tool, frame):
    """The work of `core`, or None for a tool that needs a layer."""
    if tool.group == "clustering":
        points = np.ascontiguousarray(frame.get_coordinates())
        return partial(getattr(core, tool.id), points, **keywords_of(tool))
    if tool.group == "recognition":
        points = np.ascontiguousarray(frame[FIELDS])
        known = frame["kind"].notna().to_numpy()
        classes = frame["kind"][known].to_numpy(str)
        return lambda: getattr(core, tool.id)(points[known], classes).predict(points)
    return None


def on_layers(algorithm, inputs, outputs, profile, root):
    """The work of Processing and of `qgis_process`."""
    import processing

    def given():
        folder = tempfile.mkdtemp(dir=root)
        return {**inputs, **{name: f"{folder}/{name}.gpkg" for name in outputs}}

    return [lambda: processing.run(algorithm, given()), lambda: profile.run(algorithm, **given())]


def works_of(name, size, profile, root):
    source = layers.points(size)
    if name == NATIVE:
        return [None, None, *on_layers(name, {"INPUT": source}, ["OUTPUT"], profile, root)]
    tool = all_tools()[name]
    tool.method()  # so that its imports are not timed
    frame = geopandas.read_file(source)
    outputs = [out.name for out in tool.outputs if out.name in ("OUTPUT", "CENTROIDS", "ZONES")]
    inputs = {"INPUT": source, **parameters_of(tool)}
    return [
        on_arrays(tool, frame),
        partial(getattr(frames, name), frame, **keywords_of(tool)),
        *on_layers(f"taxonomy:{name}", inputs, outputs, profile, root),
    ]


def cell(small, large):
    if small is None:
        return ""
    return " → ".join(f"{measure(work, patience=0).seconds:.2f}" for work in (small, large))


def main(names):
    sources = [layers.points(size) for size in SIZES]  # made before QGIS starts its threads
    checkout.start_qgis()
    import processing

    warnings.simplefilter("ignore")  # about the data, such as that it has no clear groups
    print(f"| Seconds at {SIZES[0]:,} → {SIZES[1]:,} rows | `core` | `frames` |", end="")
    print(" Processing | `qgis_process` |\n" + "|---" * 5 + "|")
    with tempfile.TemporaryDirectory(dir=layers.FOLDER) as root:
        profile = Profile(root)
        first_run = {"INPUT": sources[0], "OUTPUT": f"{root}/first.gpkg", **PARAMETERS["apply"]}
        processing.run("taxonomy:kmeans", first_run)
        for name in names or [NATIVE, *all_tools()]:
            small, large = (works_of(name, size, profile, root) for size in SIZES)
            print(f"| `{name}` | {' | '.join(map(cell, small, large))} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
