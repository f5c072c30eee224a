"""The recognisers beside scikit-learn: speed, and accuracy on the same folds and scaling."""

import sys
from functools import partial
from pathlib import Path

import numpy as np
from harness import blobs, case, main, measure, row
from sklearn.datasets import make_friedman1
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from geotaxonomy import core
from geotaxonomy.core.methods.collective.spec import MEMBERS

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "helpers"))

from recognition_sets import five_fold, ours, overlapping, patchwork, peer, public_set

TOOLS = ("potential", "simplification", "gmdh", "collective")
SETS = ("iris", "wine", "breast_cancer", "digits")


def _against_svc(known, unknown):
    points, labels = overlapping(known + unknown)
    lesson, new, truth = (points[:known], labels[:known]), points[known:], labels[known:]

    def recognise(tool):
        return getattr(core, tool)(*lesson).predict(new)

    timings = {tool: measure(partial(recognise, tool)) for tool in TOOLS}
    svc = measure(lambda: SVC().fit(*lesson).predict(new))
    for tool, timing in timings.items():
        notes = (
            f"accuracy {np.mean(timing.result == truth):.1%} vs {np.mean(svc.result == truth):.1%}"
        )
        row(f"{tool}, {known:,} known, {unknown:,} new, 8-D", timing, "SVC", svc, notes)


def _note(name, text):
    print(f"| {name} | | | | | | {text} |", flush=True)


@case
def speed():
    _against_svc(10_000, 200_000)


@case
def speed_small():
    _against_svc(1000, 1000)


@case
def speed_million():
    points, labels = overlapping(1_001_000)
    for tool in TOOLS:
        fitted = getattr(core, tool)(points[:1000], labels[:1000])
        timing = measure(partial(fitted.predict, points[1000:]), patience=0)
        row(f"{tool}, predicting 1,000,000 from 1,000, 8-D", timing)


@case
def speed_layer():
    """The fields and classes of `layers.points`: learning, scoring and predicting together."""
    points = blobs(1_000_000, 4, 6, 3, seed=3)
    high = points > np.median(points, axis=0)
    labels = np.where(high[:, 0], "dry", np.where(high[:, 1], "wet", "mixed"))
    lesson = points[:5000], labels[:5000]
    svc = measure(lambda: SVC().fit(*lesson).predict(points), patience=0)
    for tool in ("potential", "collective"):
        timing = measure(lambda tool=tool: getattr(core, tool)(*lesson).predict(points), patience=0)
        right, by_svc = (np.mean(found.result == labels) for found in (timing, svc))
        notes = f"accuracy {right:.1%} vs {by_svc:.1%}"
        row(f"{tool}, 5,000 known, 1,000,000 new, 4-D", timing, "SVC", svc, notes)


@case
def accuracy():
    rules = {tool: ours(tool) for tool in TOOLS}
    rules |= {name: ours("collective", MEMBERS=[name]) for name in MEMBERS if name not in TOOLS}
    rules |= {
        "SVC": peer(SVC()),
        "decision tree": peer(DecisionTreeClassifier(random_state=0)),
        "logistic regression": peer(LogisticRegression(max_iter=1000)),
    }
    for name, classify in rules.items():
        scores = [five_fold(classify, *public_set(data)) for data in SETS]
        each = ", ".join(f"{data} {score:.1f}" for data, score in zip(SETS, scores, strict=True))
        text = f"mean {np.mean(scores):.2f}, first three {np.mean(scores[:3]):.2f} ({each})"
        _note(
            f"5-fold accuracy, {name}",
            f"{text}; patchwork {five_fold(classify, *patchwork(1800)):.1f}",
        )


@case
def accuracy_friedman():
    points, numbers = make_friedman1(6000, noise=1.0, random_state=0)
    models = {
        "gmdh": core.gmdh(points[:1000], numbers[:1000], task="number"),
        "linear regression": LinearRegression().fit(points[:1000], numbers[:1000]),
    }
    for name, model in models.items():
        error = np.sqrt(np.mean((model.predict(points[1000:]) - numbers[1000:]) ** 2))
        _note(f"Friedman #1, {name}", f"RMSE {error:.2f}")


if __name__ == "__main__":
    main()
