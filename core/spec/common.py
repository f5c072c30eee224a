"""The parameters, outputs and results that tools share."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from ..text import tr
from .class_names import CLASS_NAMES
from .tool import Job, Output, Parameter, ScalarResult, Tool, Values

LARGEST_INTEGER = 2**31 - 1  # QGIS reads anything larger as 0
_CLUSTERING_TAGS = (
    *("clusters", "clustering", "cluster analysis", "grouping", "classes", "classify"),
    *("classification", "unsupervised", "taxonomy", "таксономия", "кластеризация"),
)

INPUT = Parameter(
    "INPUT", "layer", tr("Input layer"), tr("Points, lines, polygons or a plain table.")
)
FIELDS = Parameter(
    "FIELDS",
    "fields",
    tr("Fields to compare (none: use location)"),
    tr(
        "Features are compared on these fields. Text that holds numbers is read as numbers, "
        "and other text as categories. With no fields, features are compared by location."
    ),
    optional=True,
)
CATEGORY_FIELDS = Parameter(
    "CATEGORY_FIELDS",
    "fields",
    tr("Fields to compare as categories"),
    tr("Fields that count as categories whatever they hold, such as land-use codes."),
    optional=True,
)
LOCATION_SHARE = Parameter(
    "LOCATION_SHARE",
    "number",
    tr("Share of location beside the fields (0 to 1)"),
    tr(
        "With fields: location's share of the total variance. 0 uses the fields alone and 1 "
        "location alone. Values between give classes that are both alike and close together."
    ),
    default=0.0,
    minimum=0,
    maximum=1,
)
SCALING = Parameter(
    "SCALING",
    "choice",
    tr("Scaling of fields"),
    tr(
        "Puts fields with different units on one scale. A log scale suits amounts such as "
        "population, where a few features are far larger than the rest. Median and IQR resists "
        "outliers by drawing them in. Ranks keep only the order of the values."
    ),
    default="zscore",
    options={
        "zscore": tr("Z-score"),
        "range": tr("Range 0 to 1"),
        "robust": tr("Median and IQR"),
        "none": tr("None"),
        "log": tr("Z-score, with skewed fields on a log scale"),
        "ranks": tr("Ranks"),
    },
)
FIELD_WEIGHTS = Parameter(
    "FIELD_WEIGHTS",
    "weights",
    tr("Field weights"),
    tr("A weight multiplies its field's term in the distance. Fields not listed weigh 1."),
    optional=True,
    minimum=0,
)
METRIC = Parameter(
    "METRIC",
    "choice",
    tr("Distance measure"),
    tr("Euclidean is the straight line. Mahalanobis discounts fields that repeat each other."),
    default="euclidean",
    options={"euclidean": tr("Euclidean"), "mahalanobis": tr("Mahalanobis")},
)
ANY_METRIC = replace(
    METRIC,
    help=METRIC.help
    + " "
    + tr(
        "Manhattan adds the differences, Chebyshev takes the largest, and Hamming counts the "
        "fields that differ."
    ),
    options={
        **METRIC.options,
        "manhattan": tr("Manhattan"),
        "chebyshev": tr("Chebyshev"),
        "minkowski": tr("Minkowski"),
        "hamming": tr("Hamming"),
    },
)
POWER = Parameter(
    "POWER",
    "number",
    tr("Minkowski power"),
    tr("The exponent of the Minkowski distance: 1 is Manhattan and 2 is Euclidean."),
    default=2.0,
    minimum=1,
    maximum=20,
)
WEIGHT_FIELD = Parameter(
    "WEIGHT_FIELD",
    "field",
    tr("Weight field, such as population"),
    tr("A feature of weight w counts as w copies in centres and criteria."),
    holds="amounts",
    optional=True,
)
ID_FIELD = Parameter(
    "ID_FIELD",
    "field",
    tr("Name or ID field"),
    tr("The key by which other outputs name a feature. Without it they use the row number."),
    optional=True,
)
GROUP_FIELD = Parameter(
    "GROUP_FIELD",
    "field",
    tr("Cluster each group apart"),
    tr("Each value of this field is clustered by itself. Class counts are then per group."),
    optional=True,
)
MISSING = Parameter(
    "MISSING",
    "choice",
    tr("Features with a missing value"),
    tr("They are always kept in the output: without a class, or with the gap filled."),
    default="unclassified",
    options={"unclassified": tr("Stay unclassified"), "fill": tr("Take the field's mean or mode")},
)
PLANAR = Parameter(
    "PLANAR",
    "flag",
    tr("Measure in the layer's raw coordinates"),
    tr("Distances are then layer units on a flat map, not metres on the ground."),
    default=False,
)
SEED = Parameter(
    "SEED",
    "integer",
    tr("Random seed"),
    tr("The same data and seed always give the same classes."),
    default=0,
    minimum=0,
    maximum=LARGEST_INTEGER,
)
FIELD_NAME = Parameter(
    "FIELD_NAME",
    "text",
    tr("Name of the class field"),
    tr("If the layer has a field of this name already, the next free name is used."),
    default="CLASS_ID",
)
CLUSTERS = Parameter(
    "CLUSTERS",
    "integer",
    tr("Number of classes (0: choose for me)"),
    tr("With 0 the tool chooses the number, and the report shows the other candidates."),
    default=5,
    minimum=0,
    maximum=LARGEST_INTEGER,
)
MAX_CLUSTERS = Parameter(
    "MAX_CLUSTERS",
    "integer",
    tr("Most classes to try"),
    tr("When the tool chooses the number of classes, it tries from 2 up to this."),
    default=30,
    minimum=2,
    maximum=LARGEST_INTEGER,
)
NOISE_BELOW = Parameter(
    "MIN_SIZE",
    "number",
    tr("Smallest class (smaller ones are noise)"),
    tr(
        "A class with fewer features, or a smaller sum of the weight field, is noise: its features "
        "get no class, and NOISE is true. It does not count towards the number of classes."
    ),
    optional=True,
    minimum=0,
)
RESTARTS = Parameter(
    "RESTARTS",
    "integer",
    tr("Restarts"),
    tr("Runs from different starts; the best is kept. Left empty, small layers get many."),
    optional=True,
    minimum=1,
    maximum=LARGEST_INTEGER,
)

OUTPUT = Output(
    "OUTPUT",
    "features",
    tr("Classified"),
    tr(
        "Every input feature, with its class, its distance to the class centre and, where fields "
        "were compared, the class's label."
    ),
    by_default=True,
)
CENTROIDS = Output(
    "CENTROIDS",
    "table",
    tr("Class centroids"),
    tr("One point a class, with its label, size, spread and field means."),
    by_default=True,
)
OUTLINES = Output(
    "OUTLINES",
    "table",
    tr("Class outlines"),
    tr(
        "One polygon a class. Polygons are dissolved. Points get tiles where the classes divide up "
        "the map, and otherwise hulls."
    ),
)
REPORT = Output(
    "REPORT",
    "html",
    tr("Report"),
    tr("One self-contained page that says what each class is and how good the classes are."),
    in_dialog=True,
)
MODEL = Output(
    "MODEL",
    "json",
    tr("Saved model"),
    tr("The scaling, classes and labels, with which “Apply saved model” classifies new features."),
)

NUM_CLUSTERS = ScalarResult("NUM_CLUSTERS", "number", tr("Number of classes"))
CLASS_FIELD = ScalarResult("CLASS_FIELD", "text", tr("Name of the class field"))
UNCLASSIFIED = ScalarResult("UNCLASSIFIED", "number", tr("Features left unclassified"))
NUM_NOISE = ScalarResult("NUM_NOISE", "number", tr("Features that are noise"))
EXPLAINED = ScalarResult("EXPLAINED", "number", tr("Share of variance between classes"))


def distance(name: str, label: str, help: str, optional: bool = True) -> Parameter:
    """A length between features. QGIS's own kind of parameter would show it in degrees."""
    units = tr(
        "Scripts and models give it in metres on the ground, or in scaled units when fields are "
        "compared. The dialog and the log name the unit."
    )
    help = f"{help} {units}"
    return Parameter(name, "distance", label, help, optional=optional, above=0, length="compared")


def space_parameters(any_metric: bool = False) -> tuple[Parameter, ...]:
    """The parameters that say how features are compared."""
    metric = (ANY_METRIC, POWER) if any_metric else (METRIC,)
    return (LOCATION_SHARE, CATEGORY_FIELDS, SCALING, FIELD_WEIGHTS, *metric, MISSING, PLANAR)


def clustering_tool(
    *,
    id: str,
    name: str,
    job: Job,
    page: str,
    help: str,
    tags: tuple[str, ...],
    method: Callable[[], object],
    example: str,
    basic: tuple[str, ...],
    parameters: tuple[Parameter, ...],
    outputs: tuple[Output, ...] = (),
    criterion: str | None = None,
    any_metric: bool = False,
    check: Callable[[Values], None] | None = None,
) -> Tool:
    """A tool with the method's own parameters and outputs, and all the common ones."""
    if CLUSTERS in parameters and MAX_CLUSTERS not in parameters:
        parameters = (*parameters, MAX_CLUSTERS)  # CLUSTERS=0 chooses a count up to this
    if any(parameter.length and parameter.name in basic for parameter in parameters):
        label = tr("Number of classes, if no distance is given (0: choose for me)")
        parameters = tuple(replace(p, label=label) if p is CLUSTERS else p for p in parameters)
    results = [NUM_CLUSTERS, CLASS_FIELD, UNCLASSIFIED, EXPLAINED]
    if NOISE_BELOW in parameters:
        results.append(NUM_NOISE)
    if criterion is not None:
        results.append(ScalarResult("CRITERION", "number", criterion))
    return Tool(
        id=id,
        name=name,
        job=job,
        page=page,
        group="clustering",
        help=help,
        tags=(*tags, *_CLUSTERING_TAGS),
        basic=(INPUT.name, *basic),
        parameters=(
            INPUT,
            *parameters,
            FIELDS,
            *space_parameters(any_metric),
            WEIGHT_FIELD,
            GROUP_FIELD,
            ID_FIELD,
            FIELD_NAME,
            CLASS_NAMES,
        ),
        outputs=(OUTPUT, CENTROIDS, *outputs, OUTLINES, REPORT, MODEL),
        results=tuple(results),
        method=method,
        check=check,
        example=example,
    )
