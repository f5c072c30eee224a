"""The accuracy that the recognisers claim, beside their true accuracy on new places.

Each row is a mean over ten simulated surveys; ± is the standard error of claimed less true.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
from harness import case, main
from sklearn.ensemble import RandomForestClassifier

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "helpers"))

import survey_layouts as surveys

TOOLS = ("potential", "simplification", "gmdh", "collective")
SEEDS = range(10)


def _note(name, text):
    print(f"| {name} | | | | | | {text} |", flush=True)


def _claims(name, tool, drawn, **keywords):
    """The means are over the surveys for which an accuracy was claimed, or all if none was."""
    figures = [surveys.claimed_and_true(tool, known, new, **keywords) for known, new in drawn]
    stated = np.array([row for row in figures if row[0] is not None])
    if len(stated) < 2:
        confidence, true = np.mean([row[1:] for row in figures], axis=0)
        text = f"confidence {confidence:.3f}, true {true:.3f}"
    else:
        claimed, confidence, true = stated.mean(axis=0)
        error = (stated[:, 0] - stated[:, 2]).std(ddof=1) / np.sqrt(len(stated))
        text = f"claimed {claimed:.3f} ± {error:.3f}, confidence {confidence:.3f}, true {true:.3f}"
    _note(f"{name}, {tool}", f"{text}; no claim in {len(figures) - len(stated)} of {len(figures)}")


def _layout(name):
    drawn = [surveys.LAYOUTS[name](seed) for seed in SEEDS]
    for tool in TOOLS:
        _claims(name, tool, drawn)
    _claims(f"{name} on random folds", "potential", drawn, validation="random")
    forest = RandomForestClassifier(random_state=0)
    scores = [forest.fit(k.points, k.targets).score(new.points, new.targets) for k, new in drawn]
    _note(f"{name}, random forest", f"true {np.mean(scores):.3f}")


@case
def parcels():
    _layout("parcels")


@case
def clumps():
    _layout("clumps")


@case
def lines():
    _layout("lines")


@case
def scattered():
    _layout("scattered")


@case
def more_clumps():
    """Ten surveys of forty clumps leave a standard error of over two points."""
    drawn = [surveys.clumps(seed) for seed in range(10, 50)]
    for tool in ("potential", "gmdh"):
        _claims("clumps, 40 further surveys", tool, drawn)


@case
def other_layouts():
    layouts = {"one parcel a class": partial(surveys.few_parcels, count=3), **surveys.OTHER_LAYOUTS}
    for name, layout in layouts.items():
        _claims(name, "potential", [layout(seed) for seed in SEEDS])


@case
def fields_alone():
    nothing = {"locations": None, "new_points": None, "new_locations": None}
    layouts = {
        "overlapping parcels": partial(surveys.parcels, noise=0.3),
        "few parcels": surveys.few_parcels,
        "lines": surveys.lines,
    }
    for name, layout in layouts.items():
        drawn = [layout(seed) for seed in SEEDS]
        _claims(f"{name}, no geometry and nothing to predict", "potential", drawn, **nothing)


if __name__ == "__main__":
    main()
