"""The parts of a layer's style: symbols, legend entries and labels on the map."""
