"""Saved models: writing them, checking them and applying them. docs/models.md has the format."""

from .class_rules import class_model
from .envelope import Assignment, Classes, Model, Rule, model_text
from .sections import Section

__all__ = ["Assignment", "Classes", "Model", "Rule", "Section", "class_model", "model_text"]
