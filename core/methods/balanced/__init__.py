"""K-means within size limits."""
