"""The minimum spanning tree and the dendrogram."""
