"""The tool for a collective of decision rules."""

from ...spec.recognition import recognition_tool
from ...spec.tool import Parameter
from ...text import tr

MEMBERS = {
    "potential": tr("Potential functions"),
    "simplification": tr("Limiting simplifications"),
    "gmdh": tr("GMDH polynomials"),
    "centre": tr("Nearest centre"),
    "neighbours": tr("Nearest neighbours"),
}


def _method() -> object:
    from .wiring import METHOD

    return METHOD


TOOL = recognition_tool(
    id="collective",
    name=tr("Predict classes by several methods (collective of rules)"),
    job="predict",
    page="methods/recognition.md#collective-of-decision-rules",
    help=tr(
        "Use it when some features have a known class and you do not know which method suits "
        "them, or expect different methods to suit different parts of the data.\n\n"
        "It trains several rules, measures where each is most often right, and lets that one "
        "decide there. The field DECIDED_BY names the rule, so that its region can be mapped. "
        "A saved model contains the training rows."
    ),
    tags=("ensemble", "committee", "competence", "voting", "коллектив решающих правил"),
    method=_method,
    example="""
        >>> heights = [[metres] for metres in range(0, 1000, 25)]
        >>> cover = ["meadow"] * 20 + ["forest"] * 20
        >>> core.collective(heights, cover).predict([[110], [890]]).tolist()
        ['meadow', 'forest']
    """,
    by_distance=True,
    parameters=(
        Parameter(
            "MEMBERS",
            "choices",
            tr("Members"),
            tr("The rules in the collective. Each tunes itself."),
            default=tuple(MEMBERS),
            options=MEMBERS,
        ),
        Parameter(
            "DECISION",
            "choice",
            tr("How they decide"),
            tr("The locally most accurate rule decides alone, or all vote by local accuracy."),
            default="regions",
            options={"regions": tr("Regions of competence"), "voting": tr("Weighted voting")},
        ),
    ),
)
