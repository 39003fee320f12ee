"""Whether two versions of a model have one interface and compute the same, and where they part."""
