"""Covers: the fewest sites that bring features within a radius, or the most weight for a count."""
