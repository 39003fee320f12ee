"""The own checks of TensorFlow's ops, by family."""
