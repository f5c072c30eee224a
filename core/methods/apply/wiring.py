"""Connects the tool to the pipeline, and to the tools whose models it must read."""

from functools import partial

from ...run.apply import apply_model
from ...run.dispatch import Run
from .. import all_tools

METHOD: Run = partial(apply_model, makers=all_tools())
