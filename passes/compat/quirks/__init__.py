"""The rules that `-tf-shape-inference` uses in place of the true ones, where TensorFlow's pass is vaguer."""

from irtool.opdefs.families import Families
from irtool.opdefs.parts import Registry

FAMILIES = Families(__name__, __path__[0])

quirk = Registry("quirk", {"tf": FAMILIES}.get)
