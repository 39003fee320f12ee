"""Export real architectures afresh, and hold the gate to what TensorFlow does with them."""

import os

# oneDNN's convolutions give their input's shape when the result is empty. TensorFlow's own kernels are the truth.
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"
