"""Contiguous regions."""
