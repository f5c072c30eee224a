"""Whether classes on fields can be believed, and how they compare with earlier or other ones."""
