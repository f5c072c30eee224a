"""The parameters of the tools that limit the size of a class."""

from ..errors import TaxonomyError
from ..text import tr
from .tool import Parameter, Values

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
    holds="amounts",
    optional=True,
)
MAX_SIZE = Parameter(
    "MAX_SIZE",
    "number",
    tr("Largest class size"),
    tr("No class has more features than this, or a larger sum of the size field."),
    optional=True,
    above=0,
)
SECOND_SIZE_FIELD = Parameter(
    "SECOND_SIZE_FIELD",
    "field",
    tr("Second size field"),
    tr("Such as sales beside visits. Its sums are made equal too, within the tolerance."),
    holds="amounts",
    optional=True,
)


def check_size_order(values: Values) -> None:
    least = values["MIN_SIZE"]
    most = values["MAX_SIZE"]
    if least is not None and most is not None and least > most:
        message = tr(
            "The smallest size (MIN_SIZE, {least:.15g}) is above the largest (MAX_SIZE, "
            "{most:.15g}). Swap them."
        )
        raise TaxonomyError(message.format(least=least, most=most))
