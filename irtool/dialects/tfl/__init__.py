"""TensorFlow Lite's ops. irtool reads and prints them, and knows nothing else of them."""

from irtool.opdefs.dialect import Dialect

DIALECT = Dialect("tfl")
