"""Load a SavedModel in TensorFlow, and freeze its signature: what `irtool specialize` is timed beside."""

import sys

sys.modules["jax"] = None  # type: ignore[assignment]  # TensorFlow would import it, which it does not for most users.

import tensorflow as tf  # noqa: E402
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2  # noqa: E402

model = tf.saved_model.load(sys.argv[1])
convert_variables_to_constants_v2(model.signatures["serving_default"])
