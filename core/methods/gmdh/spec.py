"""The GMDH tool."""

from ...spec.recognition import recognition_tool
from ...spec.tool import Parameter, ScalarResult
from ...text import tr


def _method() -> object:
    from .wiring import METHOD

    return METHOD


TOOL = recognition_tool(
    id="gmdh",
    name=tr("Predict numbers or classes (GMDH polynomials)"),
    job="predict",
    page="methods/recognition.md#gmdh",
    help=tr(
        "Use it to predict a number, such as yield or price, or a class, when you also want to "
        "know which fields matter and to have a formula.\n\n"
        "The group method of data handling fits a quadratic to every pair of fields, keeps those "
        "that do best on other rows, and builds further layers on them while the error falls. "
        "A saved model holds the polynomials and no training rows."
    ),
    tags=("gmdh", "regression", "polynomial", "ivakhnenko", "мгуа", "formula", "estimate"),
    method=_method,
    example="""
        >>> heights = [[metres] for metres in range(0, 1000, 25)]
        >>> cover = ["meadow"] * 20 + ["forest"] * 20
        >>> core.gmdh(heights, cover).predict([[110], [890]]).tolist()
        ['meadow', 'forest']
    """,
    by_distance=False,
    basic=("TASK",),
    parameters=(
        Parameter(
            "TASK",
            "choice",
            tr("What to predict"),
            tr("Whether the known values are classes, or amounts such as a yield."),
            default="classes",
            options={"classes": tr("Classes"), "number": tr("A number")},
        ),
        Parameter(
            "SURVIVORS",
            "integer",
            tr("Polynomials kept in each layer"),
            tr("The best of a layer feed the next one. More gives a wider, slower search."),
            default=6,
            minimum=1,
            maximum=50,
        ),
        Parameter(
            "MAX_LAYERS",
            "integer",
            tr("Most layers"),
            tr("Layers are added while the error falls. Fewer give a shorter formula."),
            default=10,
            minimum=1,
            maximum=50,
        ),
    ),
    results=(ScalarResult("RMSE", "number", tr("Root mean square error on held-out features")),),
)
