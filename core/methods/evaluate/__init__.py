"""Evaluating the classes that a layer already has."""
