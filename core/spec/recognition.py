"""What the recognition tools share."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from ..errors import TaxonomyError
from ..text import tr
from . import common
from .tool import Parameter, ScalarResult, Tool, Values

TARGET_FIELD = Parameter(
    "TARGET_FIELD",
    "field",
    tr("Field with the known classes"),
    tr(
        "The tool learns from the features that have a value here, and predicts it for all. "
        "With a training layer, the field of this name is read from that layer."
    ),
    optional=True,
)
TRAINING = Parameter(
    "TRAINING",
    "layer",
    tr("Training layer (none: learn from the input)"),
    tr("Features whose class is known. It needs the same fields as the input, in any CRS."),
    optional=True,
)
# A dialog's field list shows one layer, so the training layer has a list of its own.
TRAINING_FIELD = Parameter(
    "TRAINING_FIELD",
    "field",
    tr("Field with the known classes in the training layer"),
    tr("Choose it here if the input layer has no field of that name."),
    optional=True,
    parent="TRAINING",
)
FIELD_NAME = replace(
    common.FIELD_NAME, label=tr("Name of the predicted field"), default="PREDICTED"
)
OUTPUT = replace(
    common.OUTPUT,
    help=tr(
        "Every input feature, with PREDICTED and, for classes, CONFIDENCE: the estimated chance "
        "that the prediction is right."
    ),
)
REPORT = replace(
    common.REPORT,
    help=tr("One self-contained page with the accuracy, the mistakes and the rule learned."),
)
ACCURACY = ScalarResult("ACCURACY", "number", tr("Share of held-out features classified correctly"))


def target_field(values: Values) -> str:
    return str(values["TRAINING_FIELD"] or values["TARGET_FIELD"])


def _check(values: Values) -> None:
    if "TARGET_FIELD" in values and not (values["TARGET_FIELD"] or values["TRAINING_FIELD"]):
        raise TaxonomyError(tr("Choose the field with the known classes (TARGET_FIELD)."))
    if values.get("TRAINING_FIELD") and values["TRAINING"] is None:
        raise TaxonomyError(tr("TRAINING_FIELD needs a training layer. Choose one, or clear it."))


def recognition_tool(
    *,
    id: str,
    name: str,
    help: str,
    tags: tuple[str, ...],
    method: Callable[[], object],
    example: str,
    parameters: tuple[Parameter, ...],
    by_distance: bool,
    results: tuple[ScalarResult, ...] = (),
) -> Tool:
    """Only a recogniser that goes `by_distance` has a use for a metric and field weights."""
    idle = () if by_distance else ("METRIC", "FIELD_WEIGHTS")
    honesty = tr(
        "The accuracy in the log and the report is measured on known features that were held "
        "out from scaling, tuning and fitting."
    )
    return Tool(
        id=id,
        name=name,
        group="recognition",
        help=f"{help}\n\n{honesty}",
        tags=(*tags, "supervised", "classification", "predict", "training", "распознавание"),
        parameters=(
            common.INPUT,
            TARGET_FIELD,
            common.FIELDS,
            TRAINING,
            TRAINING_FIELD,
            *parameters,
            *(p for p in common.space_parameters() if p.name not in idle),
            common.ID_FIELD,
            common.SEED,
            FIELD_NAME,
        ),
        outputs=(OUTPUT, common.CENTROIDS, REPORT, common.MODEL),
        results=(ACCURACY, *results, common.CLASS_FIELD, common.UNCLASSIFIED),
        method=method,
        example=example,
        check=_check,
    )
