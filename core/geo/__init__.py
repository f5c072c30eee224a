"""Where features stand on the ground, where the map is cut, and which features are neighbours."""
