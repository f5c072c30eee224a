"""Where features stand on the ground, where the map is cut, and which features are neighbours.

ellipsoid, ground    coordinates in which distances are metres
cuts, sheet          where a map is cut open, and where its coordinates are on the globe
mending              shapes that are invalid, or torn by that cut
locations            the one point at which a shape stands
contacts, contiguity which polygons are neighbours: in a plane, and on the globe
triangulation, natural_neighbours    which points are neighbours
tiling/              polygons that tile an area by class
"""
