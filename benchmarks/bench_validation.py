"""The accuracy that the recognisers claim, beside their true accuracy on new places.

Each row is a mean over ten simulated surveys.
"""

import sys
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
    figures = [surveys.claimed_and_true(tool, known, new, **keywords) for known, new in drawn]
    claimed, confidence, true = np.mean(figures, axis=0)
    _note(f"{name}, {tool}", f"claimed {claimed:.3f}, confidence {confidence:.3f}, true {true:.3f}")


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
def fields_alone():
    drawn = [surveys.parcels(seed, noise=0.3) for seed in SEEDS]
    nothing = {"locations": None, "new_points": None, "new_locations": None}
    _claims(
        "overlapping parcels, no geometry and nothing to predict", "potential", drawn, **nothing
    )


if __name__ == "__main__":
    main()
