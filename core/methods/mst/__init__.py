"""Classes cut from the minimum spanning tree."""
