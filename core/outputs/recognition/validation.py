"""Says how the accuracy was measured, or why it could not be."""

from __future__ import annotations

from ...learning.examples import FOLDS
from ...spec.recognition import block_field
from ...text import tr
from ..wording import number, quoted_list
from .outcome import Recognition

_FAR = 3  # times the held-out features' distance, from where on the accuracy may not carry over
_METRES_IN_KM = 1000


def how_measured(run: Recognition) -> str:
    blocking = run.blocking
    sentences = {
        "rows": tr("Accuracy was measured on {folds} random folds of the known features."),
        "copies": tr(
            "Accuracy was measured on {folds} random folds, with copies and near-copies held out "
            "together, in {count} blocks."
        ),
        "given": tr(
            "Accuracy was measured on {folds} folds, with the features that share a value of "
            "“{field}” held out together, in {count} blocks."
        ),
        "map": tr(
            "Accuracy was measured on {folds} folds, with known features that lie close on the "
            "map held out together, in {count} blocks."
        ),
        "fields": tr(
            "Accuracy was measured on {folds} folds, with known features that are alike in their "
            "fields held out together, in {count} blocks."
        ),
    }
    field = block_field(run.values)
    folds = min(FOLDS, blocking.count)
    parts = [sentences[blocking.basis].format(folds=folds, count=blocking.count, field=field)]
    if field is not None and blocking.basis != "given":
        parts.append(tr("No value of “{field}” is in two blocks.").format(field=field))
    if blocking.held_out_gap is not None and blocking.new_gap is not None:
        message = tr(
            "The nearest feature learnt from is typically {held} from a held-out feature, and "
            "{new} from a feature to be predicted."
        )
        if blocking.area_assumed:
            message = tr(
                "The nearest feature learnt from is typically {held} from a held-out feature, and "
                "{new} from any place in the known features' area."
            )
        held = _length(run, blocking.held_out_gap)
        parts.append(message.format(held=held, new=_length(run, blocking.new_gap)))
    return " ".join(parts)


def why_not_measured(run: Recognition) -> str:
    """The cause, what to collect, and what the outputs then mean."""
    if run.blocking.measurable:
        return tr("There are too few known features to measure the accuracy.")
    cause = tr(
        "The features to be predicted differ from the known ones, in what is compared, far more "
        "than those differ among themselves. Add known features from among them."
    )
    if run.classes is None:
        return tr("The error cannot be measured, so RMSE is empty. {cause}").format(cause=cause)
    if run.blocking.lone_classes:
        cause = tr(
            "These classes are known from one place each, so nothing shows how they vary from "
            "place to place: {classes}. Add examples of each from other places: two more at least, "
            "and better ten."
        ).format(classes=lone_class_names(run))
    return tr(
        "The accuracy on new places cannot be measured, so ACCURACY is empty. {cause} Until then "
        "CONFIDENCE is kept low, and only ranks the predictions."
    ).format(cause=cause)


def lone_class_names(run: Recognition) -> str:
    return quoted_list([run.legend.labels[label] for label in run.blocking.lone_classes])


def too_far_warning(run: Recognition) -> str | None:
    """For features to be predicted that no folds of the known ones can stand for."""
    blocking = run.blocking
    if blocking.area_assumed or blocking.held_out_gap is None or blocking.new_gap is None:
        return None
    if blocking.new_gap <= _FAR * blocking.held_out_gap:
        return None
    message = tr(
        "The features to be predicted are typically {new} from the known ones, further than any "
        "could be held out, so they may fare worse. Add known features of each class among them."
    )
    return message.format(new=_length(run, blocking.new_gap))


def _length(run: Recognition, distance: float) -> str:
    ground = run.training.ground
    if ground is None or not ground.in_metres:
        return tr("{distance} layer units").format(distance=number(distance, 2))
    if distance < _METRES_IN_KM:
        return tr("{distance} m").format(distance=number(distance, 2))
    return tr("{distance} km").format(distance=number(distance / _METRES_IN_KM, 2))
