"""MacQueen's clustering with two thresholds."""
