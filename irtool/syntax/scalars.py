"""Moved to irtool.ir."""

from irtool.ir.scalars import MAX_INTEGER_WIDTH, Scalar, integer, scalar_named
from irtool.ir.types import scalar_of

__all__ = ["MAX_INTEGER_WIDTH", "Scalar", "integer", "scalar_named", "scalar_of"]
