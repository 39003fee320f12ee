"""Compares the shape rules with TensorFlow's pass and with real execution, op by op."""
