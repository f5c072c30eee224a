"""Distances along a network of roads, without a table of all pairs."""
