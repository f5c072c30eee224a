"""Every tool through every interface, at three sizes. Arguments pick tools: `kmeans krab`.

Each cell is seconds (peak MB). All but `core` start from features with 8 fields, and Processing
and `qgis_process` read and write GeoPackages. The time of `qgis_process` includes starting QGIS.
"""

import json
import os
import subprocess
import sys
import tempfile
import time

import layers
import numpy as np
from bench_layers import native, timed
from harness import measure
from installed import Profile

from geotaxonomy import core
from geotaxonomy.core.methods import all_tools

SIZES = (1000, 100_000, 1_000_000)
FIELDS = ["a", "b", "c", "d"]
LEARNING = {"FIELDS": FIELDS, "TARGET_FIELD": "kind"}
PARAMETERS = {
    "forel": {"RADIUS": 5000},
    "evaluate": {"CLASS_FIELD": "zone"},
    "apply": {"MODEL": str(layers.FOLDER / "model.json")},
}


def peers(tool, points, targets):
    """The name and the work of the peer on arrays, where it ends within about a minute."""
    import fastcluster
    import genieclust
    import quitefastmst
    import skfuzzy
    from sklearn.cluster import KMeans
    from sklearn.svm import SVC

    known = targets.notna().to_numpy()
    table = {
        "kmeans": ("scikit-learn", 10**6, lambda: KMeans(5, n_init=10).fit(points)),
        "mst": ("quitefastmst", 10**6, lambda: quitefastmst.mst_euclid(points)),
        "krab": ("Genie", 10**6, lambda: genieclust.Genie(5).fit(points.copy())),
        "hierarchical": ("fastcluster", 1000, lambda: fastcluster.linkage_vector(points, "ward")),
        "fuzzy": ("scikit-fuzzy", 10**5, lambda: skfuzzy.cmeans(points.T, 5, 2, 1e-3, 300, seed=0)),
    }
    learner = ("`SVC`", 10**5, lambda: SVC().fit(points[known], targets[known]).predict(points))
    name, largest, work = learner if learns(tool) else table.get(tool, ("", 0, None))
    return (name, work) if len(points) <= largest else None


def learns(tool):
    return all_tools()[tool].group == "recognition"


def cell(timing):
    return f"{timing.seconds:.3g} ({timing.megabytes:.0f})"


def in_python(tool, source, parameters):
    """The cells of `core`, `frames` and the peer."""
    import geopandas

    from geotaxonomy import frames

    frame = geopandas.read_file(source)
    keywords = {name.lower(): value for name, value in parameters.items()}
    points = frame[FIELDS].to_numpy() if learns(tool) else frame.get_coordinates().to_numpy()
    points, known = np.ascontiguousarray(points), frame["kind"].notna().to_numpy()
    examples = points[known], frame["kind"][known].to_numpy(str)
    of_core = ""
    if learns(tool):
        of_core = cell(measure(lambda: getattr(core, tool)(*examples).predict(points), 1))
    elif all_tools()[tool].group == "clustering":
        of_core = cell(measure(lambda: getattr(core, tool)(points, **keywords), 1))
    of_frames = cell(measure(lambda: getattr(frames, tool)(frame, **keywords), 1))
    peer = peers(tool, points, frame["kind"])
    return [of_core, f"{peer[0]} {measure(peer[1], 1).seconds:.3g}" if peer else "", of_frames]


def on_the_command_line(profile, algorithm, source, parameters):
    with tempfile.TemporaryDirectory(dir=layers.FOLDER) as folder:
        outputs = {name: f"{folder}/{name}.gpkg" for name in ("OUTPUT", "CENTROIDS")}
        given = json.dumps({"inputs": {"INPUT": source, **outputs, **parameters}})
        started, quiet = time.perf_counter(), subprocess.DEVNULL
        child = subprocess.Popen(
            ["qgis_process", "run", algorithm, "-"],
            stdin=subprocess.PIPE,
            stdout=quiet,
            stderr=quiet,
            env=profile.environment,
        )
        child.stdin.write(given.encode())
        child.stdin.close()
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - started
    return "failed" if status else f"{seconds:.3g} ({usage.ru_maxrss / 1024:.0f})"


def part(name, tool, size):
    """Runs in a process of its own, so that the memory is that of one interface."""
    source, parameters = layers.points(size), parameters_of(tool)
    if name == "python":
        return in_python(tool, source, parameters)
    if tool == "native":
        return [cell(native(source, 5, patience=1))]
    return [cell(timed(f"taxonomy:{tool}", source, patience=1 + 2 * (size < 10**4), **parameters))]


def parameters_of(tool):
    return LEARNING if tool != "native" and learns(tool) else PARAMETERS.get(tool, {})


def cells(*arguments):
    command = [sys.executable, __file__, "--part", *map(str, arguments)]
    return json.loads(subprocess.check_output(command).splitlines()[-1])


def main(tools):
    print("| Tool | Rows | `core` | Its peer | `frames` | Processing | `qgis_process` |")
    print("|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as folder:
        profile = Profile(folder)
        profile.run("taxonomy:kmeans", INPUT=layers.points(1000), **PARAMETERS["apply"])
        for tool in tools or ["native", *all_tools()]:
            ours = tool != "native"
            algorithm = f"taxonomy:{tool}" if ours else "native:kmeansclustering"
            for size in SIZES:
                found = cells("python", tool, size) if ours else ["", "", ""]
                found += cells("processing", tool, size)
                source = layers.points(size)
                found.append(on_the_command_line(profile, algorithm, source, parameters_of(tool)))
                name = tool if ours else algorithm
                print(f"| `{name}` | {size:,} | {' | '.join(found)} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--part"]:
        print(json.dumps(part(sys.argv[2], sys.argv[3], int(sys.argv[4]))), flush=True)
    else:
        main(sys.argv[1:])
