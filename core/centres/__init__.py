"""Lloyd's iteration and its starts, on which several methods and checks build."""
