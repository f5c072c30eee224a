"""Zones: polygons that tile an area, from the classes that a layer already has."""
