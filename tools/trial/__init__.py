"""Export real architectures afresh, and hold the gate to what TensorFlow does with them."""
