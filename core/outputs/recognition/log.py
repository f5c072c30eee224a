"""What the log says about a recognition run."""

from __future__ import annotations

import numpy as np

from ...text import tr
from ..wording import number, percent, quoted_list
from .outcome import Recognition
from .validation import how_measured, lone_class_names, too_far_warning, why_not_measured

_USELESS_RMSE = 0.97  # of the standard deviation, which is the RMSE of always naming the mean


def log_recognition(run: Recognition) -> None:
    scoring = run.scoring
    progress = run.progress
    if scoring is not None:
        progress.info(how_measured(run))
        warning = too_far_warning(run)
        if warning:
            progress.warn(warning)
    if scoring is None:
        progress.warn(why_not_measured(run))
    elif run.classes is None:
        message = tr("RMSE on {count} held-out features: {rmse}. Their standard deviation: {sd}.")
        spread = float(scoring.known.std())
        count = len(scoring.known)
        rmse = number(scoring.rmse)
        progress.info(message.format(count=count, rmse=rmse, sd=number(spread)))
        if scoring.rmse > _USELESS_RMSE * spread:
            progress.warn(tr("The predictions are no better than the mean. Try other fields."))
    else:
        message = tr(
            "Accuracy on {count} held-out features: {accuracy} (95% interval: {low} to {high})."
        )
        low, high = map(percent, scoring.interval)
        accuracy = percent(scoring.accuracy)
        count = len(scoring.known)
        progress.info(message.format(count=count, accuracy=accuracy, low=low, high=high))
        if scoring.interval[0] <= scoring.commonest:
            message = tr(
                "The accuracy, {accuracy}, is not clearly better than always naming the commonest "
                "class, {commonest}. Try other fields, or more known features."
            )
            commonest = percent(scoring.commonest)
            progress.warn(message.format(accuracy=accuracy, commonest=commonest))
    if run.classes is not None:
        _log_classes(run, run.classes.texts)
    elif run.recogniser.whole:
        progress.info(tr("The target holds whole numbers, so the predictions are rounded."))
    if run.answers.unusual.any():
        message = tr(
            "{count} features lie well outside the range of the known ones, or have a category "
            "that those lack. The accuracy does not hold for them."
        )
        progress.warn(message.format(count=np.count_nonzero(run.answers.unusual)))


def _log_classes(run: Recognition, texts: list[str]) -> None:
    sizes = np.bincount(run.targets)
    lone = [texts[label] for label in np.flatnonzero(sizes == 1)]
    if lone:
        message = tr("These classes have one example, too few to check them by: {classes}.")
        run.progress.warn(message.format(classes=quoted_list(lone)))
    if run.scoring is None:
        return
    if run.blocking.lone_classes:
        message = tr(
            "These classes are known from one place each, so they could not be checked on another "
            "and count as misses: {classes}. Add examples from other places."
        )
        run.progress.warn(message.format(classes=lone_class_names(run)))
    known = run.scoring.known
    checkable = known[sizes[known] > 1]
    recognised = known[known == run.scoring.predicted]
    missed = np.setdiff1d(checkable, [*recognised, *run.blocking.lone_classes])
    if len(missed):
        message = tr("No held-out feature of these classes was recognised: {classes}.")
        run.progress.warn(message.format(classes=quoted_list([texts[label] for label in missed])))
