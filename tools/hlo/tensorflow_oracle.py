"""What TensorFlow says of a module. Unlike jaxlib, it knows quantized types."""

import tensorflow as tf

from tools.verdicts import complaint


def printed(text: str) -> tuple[str, str]:
    """The module as TensorFlow prints it, or else its complaint."""
    problem = complaint(text)
    return "" if problem else str(tf.mlir.experimental.run_pass_pipeline(text, "")), problem
