"""The values of StableHLO's small results: the arithmetic on sizes that feeds the `dynamic_` ops."""
