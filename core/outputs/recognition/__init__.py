"""The outputs of a recognition run."""
