"""Moved to irtool.ir."""

from irtool.ir.floats import FLOAT_FORMATS, FloatFormat

__all__ = ["FLOAT_FORMATS", "FloatFormat"]
