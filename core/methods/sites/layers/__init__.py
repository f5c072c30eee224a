"""Reads the layers of sites, and writes the tool's own outputs."""
