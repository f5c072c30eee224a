"""Connects the tool to the pipeline, which has a kind of run for it."""

from ...run.dispatch import Run
from ...run.evaluate import evaluate_layer

METHOD: Run = evaluate_layer
