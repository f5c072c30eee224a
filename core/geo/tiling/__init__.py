"""Polygons that tile an area by class, with no gaps and no overlaps.

points, polygons   the two ways in
plane, albers      the plane in which the work is done, and the way back to the layer's map
voronoi, extent    the cells of points, and the area that the points themselves cover
merging            small patches join the neighbour that they are most like
voting, smoothing  tendrils go, and borders become curves
reviving           patches that were worth keeping come back at full size
faces              lines become polygons, and polygons become tiles
"""
