"""The names and colours of classes, which every output shares."""
