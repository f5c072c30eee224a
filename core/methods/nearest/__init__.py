"""Nearest-neighbour clustering."""
