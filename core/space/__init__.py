"""From columns and geometry to points, a metric and a way to find a centre."""
