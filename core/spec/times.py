"""The parameter of the tools whose features happen at a time."""

from ..text import tr
from .tool import Parameter

TIME_FIELD = Parameter(
    "TIME_FIELD",
    "field",
    tr("Date field"),
    tr(
        "Dates, or dates with times, also as text. Each class then gets a first and a last date, "
        "and the layers follow the temporal controller."
    ),
    holds="dates",
    optional=True,
)
