"""The binary ops of StableHLO and of `chlo`, with operands that broadcast."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from irtool import ir
from irtool.dialects.chlo import BINARY, BROADCASTING
from irtool.dialects.stablehlo.attributes import Axes
from irtool.dialects.stablehlo.definitions import prefixed
from irtool.dialects.stablehlo.ops.compatibility import dtype, expect_one_element
from irtool.dialects.stablehlo.ops.constraints import counted, in_range
from irtool.dialects.stablehlo.ops.shaping import broadcast_in_dim_values
from irtool.dialects.stablehlo.ops.verifying import expect_shapes, gives, inferred_shapes, verify
from irtool.opdefs.binding import bind
from irtool.opdefs.parts import rule, values
from irtool.shapes import Shape, ShapeError, Tensor, broadcast, broadcast_dims
from irtool.values import Array, Form
from irtool.values.dense import DENSE
from irtool.values.elementwise import SELECT, mapping


@rule(prefixed("chlo", BROADCASTING))
def broadcasting(lhs: Tensor, rhs: Tensor, *, broadcast_dimensions: Axes | None = None) -> Shape:
    """`broadcast_dimensions` places the axes of the operand of lower rank. Without it, they are the last ones."""
    if lhs.shape is None or rhs.shape is None or broadcast_dimensions is None or lhs.rank == rhs.rank:
        return broadcast(lhs.shape, rhs.shape)
    lower, higher = sorted((lhs.shape, rhs.shape), key=len)
    counted("", "broadcast_dimensions", broadcast_dimensions, len(lower))
    in_range("", "broadcast_dimensions", broadcast_dimensions, len(higher))
    sizes = list(higher)
    for axis, size in zip(broadcast_dimensions, lower, strict=True):
        sizes[axis] = broadcast_dims(sizes[axis], size)
    return tuple(sizes)


@rule("chlo.broadcast_select")
def broadcast_select(pred: Tensor, on_true: Tensor, on_false: Tensor) -> Shape:
    return broadcast(pred.shape, broadcast(on_true.shape, on_false.shape))


def _placed(x: Array, other: Array, axes: Axes | None, xp: Form) -> Array:
    """An operand with the rank of the other, if that is higher and `axes` say where its own axes go."""
    if not axes or len(xp.sizes(x)) >= len(xp.sizes(other)):
        return x
    sizes = dict(zip(axes, xp.sizes(x), strict=True))
    target = Tensor(tuple([sizes.get(axis, 1) for axis in range(len(xp.sizes(other)))]))
    return broadcast_in_dim_values(x, broadcast_dimensions=axes, results=[target], xp=xp)


def _broadcasting_values(name: str) -> Callable[..., Array]:
    """The values of the op of this name, after its operands have been aligned. They broadcast as NumPy's do."""
    function = values.find(f"chlo.{name}" if name in BINARY.split() else f"stablehlo.{name}")
    assert function
    taken = bind("", function).keywords

    def on_arrays(lhs: Array, rhs: Array, *, broadcast_dimensions: Axes | None = None) -> Array:
        return function(_placed(lhs, rhs, broadcast_dimensions, DENSE), _placed(rhs, lhs, broadcast_dimensions, DENSE))

    def on_primitives(
        lhs: Array,
        rhs: Array,
        *,
        broadcast_dimensions: Axes | None = None,
        operand_dtypes: list[str],
        result_dtypes: list[str],
        xp: Form,
        **attributes: Any,
    ) -> Array:
        given = {**attributes, "operand_dtypes": operand_dtypes, "result_dtypes": result_dtypes, "xp": xp}
        aligned = _placed(lhs, rhs, broadcast_dimensions, xp), _placed(rhs, lhs, broadcast_dimensions, xp)
        return function(*aligned, **{name: given[name] for name in taken if name in given})

    vars(on_arrays).update(vars(function))
    return on_primitives if "xp" in taken else on_arrays


for _name in BROADCASTING.split():
    values(f"chlo.{_name}")(_broadcasting_values(_name.removeprefix("broadcast_")))
values("chlo.broadcast_select")(mapping(SELECT))


def _check_broadcast(op: ir.Operation) -> None:
    """`chlo`'s own verifier accepts operands that cannot be broadcast. Only a run finds that fault."""
    try:
        shapes = inferred_shapes(op)
    except ShapeError:
        return
    expect_shapes(op, shapes)


_verify = partial(verify, shapes=_check_broadcast, dialect="chlo")
_verify(re.sub("broadcast_(compare|complex)", "", BROADCASTING))
_verify("broadcast_compare", lambda op: expect_one_element("", "Operands", *map(dtype, op.operands)))
_verify("broadcast_complex", gives("", lambda part: f"complex<{part}>"))
_verify("broadcast_select", lambda op: expect_one_element("", "on_true and on_false", *map(dtype, op.operands[1:])))
