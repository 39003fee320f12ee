"""What the patterns ask of ops and values."""

from collections.abc import Callable, Sequence
from typing import Any

from irtool import ir
from irtool.dialects.stablehlo.definitions import prefixed
from irtool.opdefs.conversion import plain_value
from irtool.rewrite import Pattern, Rewriter, pattern, producer
from irtool.rewrite.patterns import PatternFunction
from irtool.verifier.types import shape, static


def hlo_pattern(names: str) -> Callable[[PatternFunction], Pattern]:
    return pattern(prefixed("stablehlo", names))


def made_by(value: ir.Value, names: str) -> ir.Operation | None:
    return producer(value, *prefixed("stablehlo", names).split())


def is_static(*values: ir.Value) -> bool:
    return all(value.type.is_static for value in values if isinstance(value.type, ir.TensorType))


def sizes_of(value: ir.Value) -> tuple[int, ...]:
    """The sizes of a value that `is_static`."""
    return static(shape(value)) or ()


def attribute(op: ir.Operation, name: str, default: Any = None) -> Any:
    return plain_value(op.attributes[name]) if name in op.attributes else default


def replacement(
    op: ir.Operation,
    rewriter: Rewriter,
    name: str,
    operands: Sequence[ir.Value],
    regions: Sequence[ir.Region | ir.Block] = (),
    **attributes: Any,
) -> ir.Operation:
    """A new op with the results of `op`, and with the attributes that other dialects gave it, such as shardings."""
    foreign = {key: value for key, value in op.attributes.items() if "." in key}
    return rewriter.create(
        f"stablehlo.{name}", operands, foreign | attributes, types=ir.types_of(op.results), regions=regions
    )
