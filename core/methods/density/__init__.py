"""Dense groups with the noise left out: DBSCAN and HDBSCAN."""
