"""Shape inference for TensorFlow's MLIR, without TensorFlow."""

__version__ = "0.1.0"
