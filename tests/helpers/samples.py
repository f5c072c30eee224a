"""Sample data and comparisons of partitions. Nothing here needs QGIS."""

import os
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
INPUTS = ROOT / "tests" / "inputs"
REFERENCE_DATA = Path(os.environ.get("GEOTAXONOMY_DATA", ROOT.parent / "shared" / "data"))
GUERRY_FIELDS = ["Crm_prs", "Crm_prp", "Litercy", "Donatns", "Infants", "Suicids"]
NINE_POINTS = np.column_stack(([2, 5, 3, 9, 6, 0, 2, 4, 5], [3, 1, 2, 7, 7, 2, 4, 4, 8])) * 1.0


def unavailable(reason):
    """Skips a test for want of data or a server. CI has them all, so there it fails."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def reference(relative):
    """A path in other people's reference data, or, outside CI, a skip where it is absent."""
    path = REFERENCE_DATA / relative
    if not path.exists():
        unavailable(f"no reference data at {path}; set GEOTAXONOMY_DATA")
    return path


def guerry():
    return str(reference("guerry/Guerry.shp"))


def battery(name=None):
    """{name: (points, labels)}; label 0 is noise. With a name, that set alone."""
    sets = {}
    for path in sorted(reference("battery").glob(f"*/{name or '*'}.data.gz")):
        labels = np.loadtxt(str(path).replace(".data.", ".labels0."), dtype=int)
        sets[path.name.split(".")[0]] = (np.loadtxt(path), labels)
    return sets[name] if name else sets


def groups(labels):
    """A partition as text, with objects numbered from 1: "123678 / 459"."""
    members = {}
    for number, label in enumerate(labels, start=1):
        members.setdefault(label, []).append(str(number))
    return " / ".join(sorted(map("".join, members.values())))


def same_partition(first, second):
    first, second = list(first), list(second)
    return len(set(zip(first, second, strict=True))) == len(set(first)) == len(set(second))
