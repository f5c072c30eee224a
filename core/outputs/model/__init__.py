"""Saved models: writing, checking and reading them. docs/models.md has the format."""
