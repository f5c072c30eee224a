"""The search for connected classes within size limits, on a graph of neighbours.

- `best.py` makes many runs and keeps the best. `most.py` first finds the highest count.
- `run.py` is one run: `merging.py` builds regions, and `moves.py` anneals their borders.
- `fines.py` draws the regions within their limits, and `connectivity.py` keeps them whole.
- `exchanges.py` meets limits that are too narrow for single moves.
- `windows.py` redraws many regions a few at a time, and `tendrils.py` trims regions of points.
"""
