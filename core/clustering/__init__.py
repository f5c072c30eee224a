"""One clustering method a file: a space in, a partition out."""
