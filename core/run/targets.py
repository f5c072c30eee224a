"""The known features of a recognition run, and their targets."""

from __future__ import annotations

import numpy as np

from ..arraytypes import Array, Bools, Floats, Ints
from ..errors import TaxonomyError
from ..outputs.wording import quoted_list
from ..progress import Progress
from ..reading.fields import Keys, read_keys
from ..space.dataset import Dataset, needs
from ..spec.recognition import target_field
from ..spec.tool import Values
from ..text import tr
from .prepare import Prepared


def known_rows(dataset: Dataset, values: Values, numeric: bool, progress: Progress) -> Ints:
    """The rows that have a target and can be learnt from."""
    name = target_field(values)
    if numeric:
        given = ~np.isnan(_numbers(dataset, name))
    else:
        given = read_keys(dataset.table.columns[name]).codes >= 0
    if not given.any():
        message = tr(
            "No feature of “{layer}” has a value in “{field}”, so there is nothing to learn from. "
            "Fill in some, or choose a training layer."
        )
        raise TaxonomyError(message.format(layer=dataset.source.name, field=name))
    return _without_faults(given, dataset.faults(*needs(values)), progress)


def targets_of(
    known: Prepared, name: str, numeric: bool, progress: Progress
) -> tuple[Array, Keys | None]:
    """The targets of the known rows, and the classes that they stand for."""
    if numeric:
        return _numbers(known.dataset, name)[known.rows], None
    classes = read_keys(known.dataset.table.columns[name])
    used, targets = np.unique(classes.codes[known.rows], return_inverse=True)
    lost = [classes.texts[code] for code in np.setdiff1d(np.arange(len(classes.texts)), used)]
    if lost:
        message = tr("These classes have no usable example, and are never predicted: {classes}.")
        progress.warn(message.format(classes=quoted_list(lost)))
    return targets, Keys(targets, classes.levels.take(used), [classes.texts[c] for c in used])


def _numbers(dataset: Dataset, name: str) -> Floats:
    variable = dataset.fields.variable(name)
    if variable.levels is not None or variable.kind in ("date", "datetime", "time"):
        message = tr("“{field}” does not hold numbers. Predict classes, or convert the field.")
        raise TaxonomyError(message.format(field=name))
    return variable.values


def _without_faults(given: Bools, faults: dict[str, Bools], progress: Progress) -> Ints:
    usable = given.copy()
    causes = []
    for cause, faulty in faults.items():
        if (faulty & given).any():
            causes.append(cause)
            usable &= ~faulty
    if causes:
        message = tr("{count} of the {known} known features cannot be learnt from: {causes}.")
        message = message.format(
            count=np.count_nonzero(given & ~usable),
            known=np.count_nonzero(given),
            causes="; ".join(causes),
        )
        if not usable.any():
            raise TaxonomyError(f"{message} {tr('Fill the gaps, or compare other fields.')}")
        progress.warn(message)
    return np.flatnonzero(usable)
