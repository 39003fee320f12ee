"""XLA's reductions and sorts."""

from collections.abc import Sequence
from typing import Any

from irtool import ir
from irtool.dialects.tf.ops.handles import each_unchanged
from irtool.dialects.tf.ops.verifying import attribute
from irtool.dialects.tf.ops.xla import without_distinct_axes
from irtool.opdefs.common_rules import Operand, merged, unchanged
from irtool.opdefs.parts import exact_dtypes, rule, values, verifier
from irtool.shapes import (
    Shape,
    Tensor,
)
from irtool.values import Array, Runtime, fail_unless, np
from irtool.values.floats import total_order_keys
from irtool.values.reducing import reduced
from irtool.values.sorting import sorted_order
from irtool.verifier.checks import expect, find_function, invalid, once_per_case
from irtool.verifier.declared import grouped
from irtool.verifier.types import (
    constant_shape,
    element,
    expect_rank,
    listed,
    shape,
    static,
)

rule("XlaSort")(unchanged)
rule("XlaVariadicSort")(each_unchanged)


@rule("XlaKeyValueSort")
def key_value_sort(keys: Tensor, values: Tensor) -> list[Shape]:
    return [keys.shape, values.shape]


@values("XlaKeyValueSort XlaSort")
def sorted_by_keys(*operands: Array) -> list[Array]:
    keys = operands[0]
    fail_unless(keys.ndim and keys.shape == operands[-1].shape, "The operands must have one shape, with an axis")
    order = total_order_keys(keys).argsort(kind="stable")
    return [np.take_along_axis(x, order, -1) for x in operands]


@values("XlaVariadicSort")
@exact_dtypes
def sorted_by_function(inputs: list[Array], dimension: Array, *, comparator: str, runtime: Runtime) -> list[Array]:
    axis = dimension.item()
    fail_unless(-1 <= axis < inputs[0].ndim, f"The operands have no axis {axis}")
    rows = [x.swapaxes(axis, -1) for x in inputs]
    order = sorted_order(rows, runtime.function(comparator))
    return [np.take_along_axis(x, order, -1).swapaxes(axis, -1) for x in rows]


@rule("XlaReduce XlaVariadicReduce XlaVariadicReduceV2")
def reduce(inputs: Operand, initial: Operand, *, dimensions_to_reduce: Sequence[int]) -> Shape:
    shape = merged(inputs)
    return None if shape is None else without_distinct_axes(shape, dimensions_to_reduce)


@values("XlaReduce XlaVariadicReduce XlaVariadicReduceV2")
@exact_dtypes
def reduce_values(
    inputs: Any, initials: Any, *, dimensions_to_reduce: Sequence[int], reducer: str, runtime: Runtime
) -> list[Array]:
    if not isinstance(inputs, list):
        inputs, initials = [inputs], [initials]
    fail_unless(all(each.ndim == 0 for each in initials), "An initial value must be a scalar")
    return reduced(runtime.function(reducer), inputs, initials, dimensions_to_reduce)


def named_function(op: ir.Operation, name: str, if_missing: str) -> ir.Operation:
    function = find_function(op, op.attributes[name])
    if function is None:
        raise invalid(op, if_missing)
    return function


def _expect_one_block(op: ir.Operation, name: str) -> None:
    regions = named_function(op, name, f"No {name}").regions
    expect(op, regions and len(regions[0].blocks) == 1, f"{name} has more than one block")


def _expect_one_shape(op: ir.Operation, inputs: Sequence[ir.Value], name: str) -> None:
    first, *others = (static(shape(each)) for each in inputs)
    for index, sizes in enumerate(others, 1):
        if first is not None and sizes not in (None, first):
            other = f"different than the shape of {name}[0]: {listed(first)}"
            raise invalid(op, f"{name}[{index}] has shape [{listed(sizes or ())}] {other}")


@verifier("XlaVariadicReduce")
@once_per_case
def verify_variadic_reduce(op: ir.Operation) -> None:
    dtypes = {element(each.type) for each in grouped(op)[0]}
    expect(op, dtypes, "No input")
    expect(op, len(dtypes) == 1, "This version is limited to operands of the same dtype")


@verifier("XlaVariadicReduceV2")
def verify_variadic_reduce_v2(op: ir.Operation) -> None:
    inputs, starts = grouped(op)
    expect(op, inputs, "No inputs")
    if len(inputs) != len(starts):
        raise invalid(op, f"Number of inputs ({len(inputs)}) is different than number of init_values ({len(starts)})")
    _expect_one_shape(op, inputs, "inputs")
    sizes = static(shape(inputs[0]))
    if sizes is not None and len(attribute(op, "dimensions_to_reduce")) > len(sizes):
        raise invalid(op, "Invalid dimensions_to_reduce argument to XlaVariadicReduceV2")
    for index, start in enumerate(starts):
        expect_rank(op, start, 0, f"init_values[{index}] must be a scalar but got [{listed(shape(start) or ())}]")
    _expect_one_block(op, "reducer")


@verifier("XlaVariadicSort")
def verify_variadic_sort(op: ir.Operation) -> None:
    *inputs, axis = op.operands
    expect(op, inputs, "No inputs")
    _expect_one_shape(op, inputs, "input")
    expect(op, not constant_shape(axis), "dimension must be a scalar")
    _expect_one_block(op, "comparator")
