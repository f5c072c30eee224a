"""Lines and polygons, compared by the gaps between them or by their ends."""
