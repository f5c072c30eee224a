"""The tool that evaluates classes which a layer already has."""

from __future__ import annotations

from dataclasses import replace

from ...errors import TaxonomyError
from ...spec.class_names import CLASS_NAMES
from ...spec.common import (
    CENTROIDS,
    EXPLAINED,
    FIELDS,
    ID_FIELD,
    INPUT,
    NUM_CLUSTERS,
    NUM_NOISE,
    REPORT,
    UNCLASSIFIED,
    WEIGHT_FIELD,
    space_parameters,
)
from ...spec.tool import Parameter, ScalarResult, Tool, Values
from ...text import tr


def _check(values: Values) -> None:
    if values["CLASS_FIELD"] in (*values["FIELDS"], *values["CATEGORY_FIELDS"]):
        message = tr(
            "The class field “{field}” is also among the fields to compare, which would flatter "
            "the classes. Take it off that list."
        )
        raise TaxonomyError(message.format(field=values["CLASS_FIELD"]))


def _method() -> object:
    from .wiring import METHOD

    return METHOD


TOOL = Tool(
    id="evaluate",
    name=tr("Evaluate classes (silhouette, Rand index)"),
    job="review",
    page="results.md#evaluate-classes",
    group="understanding",
    help=tr(
        "Use it when a layer already has classes, from any tool or from official zones, and you "
        "want to know what each class is like, how distinct the classes are, or how well they "
        "agree with another classification.\n\n"
        "It gives the same labels, centroids and report as the clustering tools, with the "
        "silhouette, pseudo-F and Wilks' lambda. With a reference field it sets the two "
        "classifications side by side: their scores, the classes that match, a map of where they "
        "disagree, and the adjusted Rand index."
    ),
    tags=(
        *("evaluate", "silhouette", "rand", "quality", "compare", "manova", "cluster", "оценка"),
        *("validate", "describe", "profiles", "agreement"),
    ),
    basic=("INPUT", "CLASS_FIELD", "FIELDS", "LOCATION_SHARE", "WEIGHT_FIELD", "REFERENCE_FIELD"),
    parameters=(
        INPUT,
        Parameter(
            "CLASS_FIELD",
            "field",
            tr("Class field"),
            tr(
                "Each value is a class. Features where it is NULL or blank are left out, and are "
                "counted as noise if a NOISE field after it is true."
            ),
            suggested="CLASS_ID",
        ),
        FIELDS,
        Parameter(
            "REFERENCE_FIELD",
            "field",
            tr("Reference field"),
            tr("Other classes to compare with, such as known types or last year's classes."),
            optional=True,
        ),
        *space_parameters(any_metric=True),
        WEIGHT_FIELD,
        ID_FIELD,
        Parameter(
            "INDEPENDENT",
            "flag",
            tr("The classes were made without the compared data"),
            tr(
                "The report then gives a p-value for the difference between the classes. Leave it "
                "off for classes found by clustering these fields: they always look significant."
            ),
            default=False,
        ),
        CLASS_NAMES,
    ),
    outputs=(CENTROIDS, replace(REPORT, by_default=True)),
    results=(
        NUM_CLUSTERS,
        UNCLASSIFIED,
        NUM_NOISE,
        EXPLAINED,
        ScalarResult("SILHOUETTE", "number", tr("Mean silhouette")),
        ScalarResult("PSEUDO_F", "number", tr("Pseudo-F")),
        ScalarResult("WILKS_LAMBDA", "number", tr("Wilks' lambda")),
        ScalarResult("ADJUSTED_RAND", "number", tr("Adjusted Rand index")),
        ScalarResult("AGREEMENT", "number", tr("Share of features in matched classes")),
    ),
    method=_method,
    check=_check,
)
