"""What the values of ops are written in. Importing this imports no NumPy, and nor does a function that takes `xp`."""

from irtool.values.dtypes import boxed, numpy_dtype
from irtool.values.form import Elementwise, Form
from irtool.values.lazy import Array, np
from irtool.values.outcomes import NoValues, OpFails, fail_unless
from irtool.values.runtime import Code, Runtime

__all__ = [
    "Array",
    "Code",
    "Elementwise",
    "Form",
    "NoValues",
    "OpFails",
    "Runtime",
    "boxed",
    "fail_unless",
    "np",
    "numpy_dtype",
]
