"""Example rows: small uses of ops, with what TensorFlow or JAX gave for them. `docs/testing.md` has the format."""
