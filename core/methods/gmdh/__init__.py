"""The group method of data handling."""
