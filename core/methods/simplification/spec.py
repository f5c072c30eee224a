"""The limiting simplifications tool."""

from ...spec.common import LARGEST_INTEGER
from ...spec.recognition import recognition_tool
from ...spec.tool import Parameter
from ...text import tr


def _method() -> object:
    from .wiring import METHOD

    return METHOD


TOOL = recognition_tool(
    id="simplification",
    name=tr("Predict classes by a readable rule (limiting simplifications)"),
    job="predict",
    page="methods/recognition.md#limiting-simplifications",
    help=tr(
        "Use it when some features have a known class and you need a rule that people can read "
        "and check, such as “slope above 12 and rainfall up to 600: pasture”.\n\n"
        "It builds a short list of yes/no tests and drops those that do not earn their place. "
        "The report prints the rule and the fields that it needs, in their own units. A saved "
        "model holds the rule and no training rows."
    ),
    tags=("rules", "decision list", "explain", "предельные упрощения", "decision tree"),
    method=_method,
    example="""
        >>> heights = [[metres] for metres in range(0, 1000, 25)]
        >>> cover = ["meadow"] * 20 + ["forest"] * 20
        >>> core.simplification(heights, cover).predict([[110], [890]]).tolist()
        ['meadow', 'forest']
    """,
    by_distance=False,
    parameters=(
        Parameter(
            "PROPERTIES",
            "choices",
            tr("Kinds of test"),
            tr("Thresholds alone are the easiest to read, but draw only boxes."),
            default=("threshold", "linear", "ball"),
            options={
                "threshold": tr("Threshold on one field"),
                "linear": tr("Weighted sum of fields"),
                "ball": tr("Distance from a point"),
            },
        ),
        Parameter(
            "MAX_CLAUSES",
            "integer",
            tr("Most lines in the rule"),
            tr("Besides the last line, “otherwise”. Left empty, the rule is as long as pays."),
            optional=True,
            minimum=1,
            maximum=LARGEST_INTEGER,
        ),
    ),
)
