"""irtool beside TensorFlow, in one run: `python -m benchmarks`."""
