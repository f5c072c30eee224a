"""What a run tells about its classes: summaries, layers, saved models and the report."""
