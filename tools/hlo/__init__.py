"""Testers of the StableHLO dialect against jaxlib. They need `jax`, and `exports` also `flax` and `keras`."""
