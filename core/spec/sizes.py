"""The parameters of the tools that limit the size of a class."""

from ..text import tr
from .tool import Parameter

MIN_SIZE = Parameter(
    "MIN_SIZE",
    "number",
    tr("Smallest class size"),
    tr("No class has fewer features than this, or a smaller sum of the size field."),
    optional=True,
    minimum=0,
)
SIZE_FIELD = Parameter(
    "SIZE_FIELD",
    "field",
    tr("Size field (none: count features)"),
    tr(
        "Such as population or workload. A class's size is then the sum of this field. It does "
        "not pull the centres; for that, choose it as the weight field too."
    ),
    optional=True,
)
