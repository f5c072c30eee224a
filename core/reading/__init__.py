"""Reads the values of fields as people keep them, or says why it cannot."""
