"""The primitives in which the values of ops are written."""
