"""The potential functions tool."""

from ...spec.recognition import recognition_tool
from ...spec.tool import Parameter
from ...text import tr


def _method() -> object:
    from .wiring import METHOD

    return METHOD


TOOL = recognition_tool(
    id="potential",
    name=tr("Predict classes (potential functions)"),
    job="predict",
    page="methods/recognition.md#potential-functions",
    help=tr(
        "Use it when some features have a known class, such as surveyed plots, and you want the "
        "rest classified as accurately as possible. It follows borders of any shape, and is the "
        "one to try first.\n\n"
        "Each known feature spreads a potential that fades with distance, and a feature takes the "
        "class whose potential is highest. A saved model contains the training rows."
    ),
    tags=("kernel", "aizerman", "потенциальные функции"),
    method=_method,
    example="""
        >>> heights = [[metres] for metres in range(0, 1000, 25)]
        >>> cover = ["meadow"] * 20 + ["forest"] * 20
        >>> core.potential(heights, cover).predict([[110], [890]]).tolist()
        ['meadow', 'forest']
    """,
    by_distance=True,
    parameters=(
        Parameter(
            "KERNEL",
            "choice",
            tr("Shape of the potential"),
            tr("How the potential fades with the distance r. The second reaches further."),
            default="gaussian",
            options={"gaussian": tr("exp(−α r²)"), "cauchy": tr("1 / (1 + α r²)")},
        ),
        Parameter(
            "LEARNING",
            "choice",
            tr("Learning rule"),
            tr(
                "The plain sum gives every known feature the same charge. The other two adjust "
                "the charges: on each error, or by how far the potential is from its target."
            ),
            default="residuals",
            options={
                "sum": tr("Plain sum"),
                "errors": tr("Correct the errors"),
                "residuals": tr("Correct the residuals"),
            },
        ),
        Parameter(
            "ALPHA",
            "number",
            tr("Steepness α (empty: choose for me)"),
            tr(
                "A potential reaches about 1/√α: in metres on the ground, or in scaled units "
                "when fields are compared. Left empty, it is chosen by validation."
            ),
            optional=True,
            above=0,
            maximum=1e15,
        ),
        Parameter(
            "DAMPING",
            "number",
            tr("Damping λ"),
            tr("Each residual is divided by this before it is added to a charge."),
            default=2.0,
            above=0.5,
        ),
        Parameter(
            "PASSES",
            "integer",
            tr("Most passes over the known features"),
            tr("Training stops sooner if more passes do not help on held-out features."),
            default=12,
            minimum=1,
            maximum=1000,
        ),
    ),
)
