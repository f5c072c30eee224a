"""Kinds of space whose distances are not between points. `choice.py` says which a run has."""
