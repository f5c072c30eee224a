"""All that knows QGIS: the provider, and the Processing tools built from their specs."""
