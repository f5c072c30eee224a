"""Solves covers on a sparse matrix of sites and features, and knows nothing of distances."""
