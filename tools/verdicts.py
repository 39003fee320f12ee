"""What a worker asks of TensorFlow's verifier."""

import re

import tensorflow as tf


def complaint(text: str) -> str:
    """The first error, without its location. Empty if the module is valid."""
    try:
        tf.mlir.experimental.run_pass_pipeline(text, "")
    except tf.errors.OpError as error:
        found = re.search(r"error: (.*)", error.message)
        return found[1] if found else "(no message)"
    return ""
