"""Quantized types. The dialect is here for their bytecode encoding."""

from irtool.opdefs.dialect import Dialect

DIALECT = Dialect("quant")
