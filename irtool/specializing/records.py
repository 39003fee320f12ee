"""What `irtool.specialize` returns."""

from typing import NamedTuple

from irtool import api, ir
from irtool.comparing.comparison import Comparison
from irtool.reports.records import SpelledShape


class OpenSizes(NamedTuple):
    """An input or an output whose shape is not all numbers."""

    function: str
    is_input: bool
    name: str
    shape: SpelledShape


class Specialization(NamedTuple):
    """`comparison` is with the original, and never has the verdict `differs`.

    It is of the output as it was read again if that `is_read_back`, and otherwise of `module`. Ops are those that
    compute: no constants, inputs, identities or loading code. Bytes are those of files, and None where there is none.
    """

    module: api.Module
    comparison: Comparison
    is_read_back: bool
    ops_before: int
    ops_after: int
    bytes_before: int | None
    bytes_after: int | None
    open_sizes: list[OpenSizes]
    warnings: list[ir.Diagnostic]
