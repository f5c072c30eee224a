"""The sites with the least total distance: the p-median problem."""
