"""Integer programmes of yes-or-no choices, by scipy's HiGHS."""

from __future__ import annotations

import warnings
from typing import Any

import scipy

from .arraytypes import Floats

# With its default of 1e-6, HiGHS may accept a load that is a hair over its limit. It then notices,
# and prints a line to standard output that no option turns off, amid qgis_process's JSON.
_TOLERANCE = 1e-9


def best_choices(costs: Floats, constraints: list[Any], **options: float) -> Any:
    """The result of `scipy.optimize.milp` for variables that are 0 or 1."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Unrecognized options")  # which it passes on all the same
        return scipy.optimize.milp(
            costs,
            integrality=1,
            bounds=(0, 1),
            constraints=constraints,
            options={**options, "mip_feasibility_tolerance": _TOLERANCE},
        )
