"""What an op does besides giving results."""

from typing import ClassVar, NamedTuple


class _Facts(NamedTuple):
    uses_state: bool = False
    """It reads, makes or changes state, or the outside world."""
    writes: bool = False
    """It may change state or the outside world."""
    reshapes_variables: bool = False
    allocates: bool = False
    """It makes new state each time, or stands for an input, so two of them are never merged."""
    is_deterministic: bool = True
    """It gives the same for the same operands and state."""
    is_stateful: bool = False
    """TensorFlow's runtime runs it even if nothing needs its results, and never folds it."""
    is_pure_to_compiler: bool = False
    """TensorFlow's compiler removes and merges it, whatever it does and runs."""
    is_kept: bool = False
    """TensorFlow's compiler keeps it even if its results are unused."""


class Effects(_Facts):
    """The effects of the op itself, without those of the ops in its regions and callees.

    Test a field instead of comparing with one of the constants, which few ops match exactly.
    """

    NONE: ClassVar["Effects"]
    READS: ClassVar["Effects"]
    ALLOCATES: ClassVar["Effects"]
    WRITES: ClassVar["Effects"]
    ANY: ClassVar["Effects"]


Effects.NONE = Effects()
Effects.READS = Effects(uses_state=True)
Effects.ALLOCATES = Effects(uses_state=True, allocates=True)
Effects.WRITES = Effects(uses_state=True, writes=True, is_deterministic=False, is_stateful=True)
Effects.ANY = Effects.WRITES._replace(reshapes_variables=True)
