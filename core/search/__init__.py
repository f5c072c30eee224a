"""Nearest centres, nearest neighbours and radius queries."""
