"""What the recognition tools share."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from ..errors import TaxonomyError
from ..text import tr
from . import common
from .class_names import CLASS_NAMES
from .tool import Job, Parameter, ScalarResult, Tool, Values

_TAGS = (
    *("recognition", "supervised", "classify", "classification", "classifier", "prediction"),
    *("training", "machine learning", "land cover", "landcover", "land use", "habitats"),
    "распознавание",
)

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
VALIDATION = Parameter(
    "VALIDATION",
    "choice",
    tr("How accuracy is measured"),
    tr(
        "Known features often come in clumps, such as the points of one parcel. By default they "
        "are held out in blocks, so that they are as far from the rest as the features to be "
        "predicted are. Random folds test a feature against its own neighbours, and can flatter. "
        "The same folds tune the rule and set CONFIDENCE."
    ),
    default="matched",
    options={"matched": tr("Like the features to be predicted"), "random": tr("Random folds")},
)
BLOCK_FIELD = Parameter(
    "BLOCK_FIELD",
    "field",
    tr("Hold out together (parcel or site id)"),
    tr(
        "Known features that share a value here are held out together when accuracy is measured. "
        "With a training layer, the field of this name is read from that layer."
    ),
    optional=True,
)
TRAINING_BLOCK_FIELD = Parameter(
    "TRAINING_BLOCK_FIELD",
    "field",
    tr("Hold out together, in the training layer"),
    tr("Choose the parcel or site id here if the input layer has no field of that name."),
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


def block_field(values: Values) -> str | None:
    return values["TRAINING_BLOCK_FIELD"] or values["BLOCK_FIELD"] or None


def _check(values: Values) -> None:
    if "TARGET_FIELD" in values and not (values["TARGET_FIELD"] or values["TRAINING_FIELD"]):
        raise TaxonomyError(tr("Choose the field with the known classes (TARGET_FIELD)."))
    for name in ("TRAINING_FIELD", "TRAINING_BLOCK_FIELD"):
        if values.get(name) and values["TRAINING"] is None:
            message = tr("{parameter} needs a training layer. Choose one, or clear it.")
            raise TaxonomyError(message.format(parameter=name))


def recognition_tool(
    *,
    id: str,
    name: str,
    job: Job,
    page: str,
    help: str,
    tags: tuple[str, ...],
    method: Callable[[], object],
    example: str,
    parameters: tuple[Parameter, ...],
    by_distance: bool,
    basic: tuple[str, ...] = (),
    results: tuple[ScalarResult, ...] = (),
) -> Tool:
    """Only a recogniser that goes `by_distance` has a use for a metric and field weights."""
    idle = () if by_distance else ("METRIC", "FIELD_WEIGHTS")
    honesty = tr(
        "The accuracy in the log and the report is measured on known features that were held "
        "out from scaling, tuning and fitting, in blocks if they come in clumps."
    )
    return Tool(
        id=id,
        name=name,
        job=job,
        page=page,
        group="recognition",
        help=f"{help}\n\n{honesty}",
        tags=(*tags, *_TAGS),
        basic=(
            "INPUT",
            "TARGET_FIELD",
            *basic,
            "FIELDS",
            "TRAINING",
            "TRAINING_FIELD",
            "BLOCK_FIELD",
        ),
        parameters=(
            common.INPUT,
            TARGET_FIELD,
            common.FIELDS,
            TRAINING,
            TRAINING_FIELD,
            BLOCK_FIELD,
            TRAINING_BLOCK_FIELD,
            *parameters,
            VALIDATION,
            *(p for p in common.space_parameters() if p.name not in idle),
            common.ID_FIELD,
            common.SEED,
            FIELD_NAME,
            CLASS_NAMES,
        ),
        outputs=(OUTPUT, common.CENTROIDS, REPORT, common.MODEL),
        results=(ACCURACY, *results, common.CLASS_FIELD, common.UNCLASSIFIED),
        method=method,
        example=example,
        check=_check,
    )
