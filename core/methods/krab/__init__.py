"""KRAB: classes of any shape."""
