"""The tool that applies a saved model."""

from dataclasses import replace

from ...spec.class_names import CLASS_NAMES
from ...spec.common import CLASS_FIELD, FIELD_NAME, INPUT, NUM_NOISE, OUTPUT, REPORT, UNCLASSIFIED
from ...spec.tool import Output, Parameter, ScalarResult, Tool
from ...text import tr


def _method() -> object:
    from .wiring import METHOD

    return METHOD


TOOL = Tool(
    id="apply",
    name=tr("Apply saved model"),
    job="review",
    page="models.md",
    group="understanding",
    help=tr(
        "Use it to put new features into classes that you found or taught earlier: next year's "
        "figures, or another region. The classes keep their numbers, labels and colours.\n\n"
        "The layer needs the fields that the model compares, under the same names and in the same "
        "units. It may be in another CRS. FOREL models take the first sphere that holds a feature, "
        "the other centre methods the nearest centre, and the tree methods and regions the "
        "nearest member. Size limits and adjacency are not applied again.\n\n"
        "The log names every field that has moved since the model was made, as incomes do with "
        "prices. The classes move with it, unless you use this layer's own means and spreads.\n\n"
        "UNUSUAL marks features unlike anything the model has seen: far from their class, or with "
        "a new category. Features in a new group are also left unclassified. A model that was "
        "made with noise left out marks new noise in NOISE.\n\n"
        "Models that take the nearest member (KRAB, spanning tree, hierarchical, nearest "
        "neighbour, regions) contain the values and locations of the rows they were made from, "
        "as those of potential functions and collectives can. Share them as you would the data."
    ),
    tags=(
        *("apply", "model", "predict", "assign", "classify", "reuse", "change", "drift"),
        *("taxonomy", "new data", "update"),
    ),
    basic=("INPUT", "MODEL", "RESCALE", "EARLIER_FIELD"),
    parameters=(
        INPUT,
        Parameter(
            "MODEL",
            "file",
            tr("Saved model"),
            tr("The JSON file that a clustering or recognition tool wrote as its saved model."),
        ),
        Parameter(
            "RESCALE",
            "flag",
            tr("Use this layer's own means and spreads"),
            tr(
                "High and low then mean high and low within this layer, which cancels inflation "
                "or other units. It also cancels real change that all features share, so use it "
                "only on a layer that is comparable as a whole, not on a part."
            ),
            default=False,
        ),
        Parameter(
            "EARLIER_FIELD",
            "field",
            tr("Field with the earlier classes"),
            tr("The classes that this model gave the same features before, to count the changes."),
            optional=True,
        ),
        replace(
            FIELD_NAME,
            help=tr("Left empty, it is CLASS_ID, or PREDICTED for a recogniser's model.")
            + f" {FIELD_NAME.help}",
            default=None,
            optional=True,
        ),
        CLASS_NAMES,
    ),
    outputs=(
        replace(OUTPUT, help=tr("Every input feature, with its class and UNUSUAL.")),
        Output(
            "CHANGES",
            "table",
            tr("Table of changes"),
            tr("With an earlier field: how many features went from each class to each other."),
        ),
        replace(
            REPORT,
            help=tr("One page with the classes then and now, and the fields that have moved."),
        ),
    ),
    results=(
        CLASS_FIELD,
        UNCLASSIFIED,
        NUM_NOISE,
        ScalarResult("NUM_MOVED", "number", tr("Fields that have moved")),
        ScalarResult("NUM_CHANGED", "number", tr("Features that have changed class")),
    ),
    method=_method,
)
