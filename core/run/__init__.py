"""The pipeline: prepare a layer, and then cluster, recognise, evaluate or apply a model."""
