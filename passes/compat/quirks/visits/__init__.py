"""The single ops for which TensorFlow's pass looks beyond the operands: at users, producers or attached functions."""
