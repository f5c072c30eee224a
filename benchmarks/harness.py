"""Times cases side by side and prints them as rows of a Markdown table.

A benchmark file marks functions with @case and ends with main(). Each case runs in a process of
its own, so that its peak memory is its own. Arguments pick the cases whose names contain them.
"""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "scripts"))

import checkout

checkout.load_package()

DATA = Path(os.environ.get("GEOTAXONOMY_DATA", checkout.ROOT.parent / "shared" / "data"))
HEADER = "| Case | Seconds | Peak MB | Peer | Its seconds | Speed-up | Notes |\n" + "|---" * 7 + "|"
_cases = {}


@dataclass
class Timing:
    seconds: float
    megabytes: float  # the whole process at its peak, input included
    result: object


def case(function):
    _cases[function.__name__] = function
    return function


def measure(work, patience=2.0):
    """The best of up to three runs; it stops repeating after `patience` seconds."""
    _reset_peak()
    times = []
    while len(times) < 3 and (not times or sum(times) < patience):
        result = None  # or the last run's result would count towards this one's memory
        started = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - started)
    return Timing(min(times), _peak(), result)


def row(name, ours, peer_name="", peer=None, notes=""):
    theirs = f"{peer.seconds:.3g} | {peer.seconds / ours.seconds:.3g}x" if peer else " | "
    cells = f"{name} | {ours.seconds:.3g} | {ours.megabytes:.0f} | {peer_name} | {theirs} | {notes}"
    print(f"| {cells} |", flush=True)


def growth(name, size, make, run):
    """Times `run(make(size))` once at `size` and once at ten times that, and prints a row."""
    run(make(size // 10))  # so that the imports are not timed
    timings = []
    for rows in (size, 10 * size):
        data = make(rows)
        started = time.process_time()
        with progress_gaps() as gaps:
            timing = measure(lambda data=data: run(data), patience=0)
        timings.append((timing, time.process_time() - started))
    (small, small_cpu), (large, large_cpu) = timings
    notes = (
        f"{small.seconds:.3g} s at {size:,}; grows {large.seconds / small.seconds:.1f}x "
        f"({small_cpu:.3g} to {large_cpu:.3g} CPU seconds); "
        f"longest wait for Cancel {max(gaps)[0]:.2f} s"
    )
    row(f"{name}, {10 * size:,}", large, notes=notes)
    return large


@contextmanager
def progress_gaps():
    """Collects the CPU seconds between calls of any `Progress`, and the line that ended each."""
    from geotaxonomy.core.progress import Progress

    gaps = []
    last = time.process_time()
    report = Progress.__call__

    def timed(progress, fraction):
        nonlocal last
        caller = sys._getframe(1)
        gaps.append((time.process_time() - last, f"{caller.f_code.co_filename}:{caller.f_lineno}"))
        last = time.process_time()
        report(progress, fraction)

    with mock.patch.object(Progress, "__call__", timed):
        yield gaps
    gaps.append((time.process_time() - last, "the end"))


def blobs(size, dimensions, count, spread=1.0, seed=1):
    """Gaussian groups whose centres are uniform in a box 20 wide."""
    random = np.random.default_rng(seed)
    centres = random.uniform(-10, 10, (count, dimensions))
    return centres[random.integers(count, size=size)] + random.normal(0, spread, (size, dimensions))


def uniform(size, dimensions, seed=1):
    return np.random.default_rng(seed).random((size, dimensions))


def main():
    if sys.argv[1:2] == ["--only"]:
        _cases[sys.argv[2]]()
        return
    print(HEADER, flush=True)
    chosen = [name for name in _cases if any(word in name for word in sys.argv[1:] or [""])]
    codes = [subprocess.call([sys.executable, sys.argv[0], "--only", name]) for name in chosen]
    sys.exit(any(codes))


def _reset_peak():
    if sys.platform == "linux":
        Path("/proc/self/clear_refs").write_text("5")


def _peak():
    if sys.platform != "linux":
        return float("nan")
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
