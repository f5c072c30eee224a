"""Best sites: location-allocation, by least total distance or by cover."""
