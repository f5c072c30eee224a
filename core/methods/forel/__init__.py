"""FOREL: classes within a radius."""
