"""Division as C does it."""

from irtool.values.lazy import Array, np
from irtool.values.outcomes import fail_unless


def truncated_quotient(x: Array, y: Array) -> Array:
    """Integers round toward zero."""
    if x.dtype.kind not in "iu":
        return x / y
    fail_unless(y.all(), "Integer division by zero")
    return (x - np.fmod(x, y)) // y
