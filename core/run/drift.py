"""What `apply` does about fields that have moved since the model was made."""

from __future__ import annotations

from dataclasses import replace

from ..errors import TaxonomyError
from ..outputs.typology.drift import Drift
from ..outputs.wording import quoted_list
from ..progress import Progress
from ..space.coding import Coding, rescaled
from ..space.embedding import Embedding, Readings
from ..space.space import HAMMING
from ..text import tr

_FEWEST_TO_RESCALE = 20  # features; the means and spreads of fewer are mostly chance


def log_drifts(
    drifts: list[Drift], saved: Embedding, used: Embedding, recognises: bool, progress: Progress
) -> None:
    """`used` is the model's `saved` embedding, or that one on the layer's own scale."""
    if any(coding.distribution is None for coding in saved.codings):
        progress.info(
            tr(
                "This model is of format version 1, so only the means and spreads of its numbers "
                "are checked. Make it again for a full check."
            )
        )
    moved = [drift for drift in drifts if drift.moved]
    if drifts and not moved:
        progress.info(tr("No field has moved from the model's."))
    pairs = zip(saved.codings, used.codings, strict=True)
    on_own = {before.name for before, now in pairs if now is not before}
    evened_out = [drift for drift in moved if drift.field in on_own]
    if evened_out:
        message = tr("These fields have moved from the model's, and were rescaled: {fields}.")
        progress.info(message.format(fields="; ".join(drift.text for drift in evened_out)))
    left = [drift for drift in moved if drift not in evened_out]
    if not left:
        return
    message = tr(
        "These fields have moved from the model's, and the classes move with them: {fields}."
    )
    message = message.format(fields="; ".join(drift.text for drift in left))
    numbers = {coding.name for coding in saved.codings if _can_be_rescaled(coding)}
    if used is saved and any(drift.field in numbers for drift in left):
        remedy = tr(
            "If that comes of prices or units, or you want each feature's standing within this "
            "layer, turn on “Use this layer's own means and spreads” (RESCALE)."
        )
        if recognises:  # rescaling would force the samples' mix of classes on the layer
            remedy = tr(
                "That is as it should be if this layer has another mix of classes than the known "
                "features had. Only if it comes of prices or units, convert the fields or turn on "
                "“Use this layer's own means and spreads” (RESCALE)."
            )
        message = f"{message} {remedy}"
    progress.warn(message)


def on_own_scale(embedding: Embedding, readings: Readings, progress: Progress) -> Embedding:
    """The embedding with every number centred and spread as the model's rows were."""
    if not any(map(_can_be_rescaled, embedding.codings)):
        progress.info(tr("The model compares no numbers, so there is nothing to rescale."))
        return embedding
    if embedding.power == HAMMING:
        message = tr("This model counts equal values, which cannot be rescaled. Turn RESCALE off.")
        raise TaxonomyError(message)
    if readings.size < _FEWEST_TO_RESCALE:
        message = tr(
            "The means and spreads of only {count} features are mostly chance, and so are their "
            "classes. Turn RESCALE off, or apply the model to the whole layer."
        )
        progress.warn(message.format(count=readings.size))
    codings = []
    constant = []
    for coding in embedding.codings:
        progress(0)  # a chance to cancel
        own = _own_coding(coding, readings) if _can_be_rescaled(coding) else coding
        if own is None:
            constant.append(coding.name)
        codings.append(own or coding)
    if constant:
        message = tr("These fields are constant here, and keep the model's scale: {fields}.")
        progress.warn(message.format(fields=quoted_list(constant)))
    return replace(embedding, codings=codings)


def _can_be_rescaled(coding: Coding) -> bool:
    """A category, or a yes or no, means the same in any layer."""
    return coding.levels is None and coding.kind != "boolean"


def _own_coding(coding: Coding, readings: Readings) -> Coding | None:
    if coding.deviation is None:
        raise TaxonomyError(
            tr(
                "This model is of format version 1 and is not on z-scores, so it does not hold the "
                "spreads that RESCALE needs. Make the model again, or turn RESCALE off."
            )
        )
    return rescaled(coding, readings.variables[coding.name])
