"""Optimizers. A variable, its accumulators and a dense gradient all have one shape."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from irtool.dialects.tf.ops.checks import require_indices
from irtool.dialects.tf.signatures import find_signature
from irtool.opdefs.parts import full_name, rule, values
from irtool.shapes import Shape, Tensor, concat, content, merge, subshape
from irtool.values import Array, NoValues, fail_unless, np
from irtool.values.dense import check_indices
from irtool.values.dtypes import widened
from irtool.values.moving import turns
from irtool.values.optimizers import STEPS
from irtool.values.state import variable_of


def _optimizer(op: str) -> Callable[..., Shape]:
    """The signature tells the state from the gradient and the hyperparameters."""

    def update(*operands: Tensor) -> Shape:
        signature = find_signature(full_name(op))
        ports = list(zip(signature.operands if signature else (), operands, strict=True))
        named = {port.name: operand for port, operand in ports}
        shape = merge(*[content(operand).shape for port, operand in ports if port.is_ref or port.type == "resource"])
        gradient = named.get("grad") or named["delta"]
        if "indices" not in named:
            return merge(shape, gradient.shape)
        rows = merge(concat(named["indices"].dims(1), subshape(shape, 1)), gradient.shape)
        if shape == ():
            return shape
        require_indices(named["indices"], Tensor(shape).dim(0), rows)
        return concat((Tensor(shape).dim(0),), subshape(rows, 1))

    return update


Step = Callable[..., list[Array]]
"""From an op's operands, without any indices, to the new values of its variables."""


def _updating(op: str, step: Step) -> Callable[..., Any]:
    @wraps(step)
    def update(*operands: Array, **attributes: Any) -> Any:
        signature = find_signature(full_name(op))
        ports = list(zip(signature.operands if signature else (), operands, strict=True))
        variables = [variable_of(operand) for port, operand in ports if port.is_ref or port.type == "resource"]
        named = {port.name: operand for port, operand in ports[len(variables) :]}
        indices = named.pop("indices", None)
        for name, operand in named.items():
            fail_unless(name in ("grad", "delta") or operand.ndim == 0, f"{name} is not a scalar")
        if "ProximalAdagrad" in op or "SparseApplyFtrl" in op:
            _check_signs(named, may_stand_still=attributes.get("multiply_linear_by_lr", False))
        if "SparseApplyAdagradDA" in op and not named["lr"] * named["global_step"]:
            raise NoValues("with a step or a learning rate of 0, which the kernel divides by")
        old = [variable.read() for variable in variables]
        if indices is None:
            new = step(*map(widened, old), *named.values(), **attributes)
        else:
            new = _step_on_rows(partial(step, **attributes), old, named, indices)
        for variable, before, after in zip(variables, old, new, strict=True):
            variable.assign(np.asarray(after, before.dtype))
        return variables[0] if ports[0][0].is_ref else None

    return update


def _check_signs(named: dict[str, Array], *, may_stand_still: bool) -> None:
    fail_unless(named["lr"] > 0 or (may_stand_still and named["lr"] == 0), "lr is not positive")
    fail_unless(named.get("lr_power", 0) <= 0, "lr_power is positive")
    for name in "l1", "l2", "l2_shrinkage":
        fail_unless(named.get(name, 0) >= 0, f"{name} is negative")


def _step_on_rows(step: Step, old: list[Array], named: dict[str, Array], indices: Array) -> list[Array]:
    """A row that is named twice takes two steps."""
    fail_unless(old[0].ndim, "var must be at least 1 dimensional")
    if not indices.size:
        return old
    check_indices(indices, len(old[0]))
    new = [each.copy() for each in old]
    for turn in turns(indices):
        rows = indices[turn]
        given = {**named, "grad": named["grad"][turn]}.values()
        for state, stepped in zip(new, step(*[widened(each[rows]) for each in new], *given), strict=True):
            state[rows] = stepped
    return new


def _register(name: str, step: Step) -> None:
    for op in (f"{prefix}Apply{name}" for prefix in ("", "Sparse", "Resource", "ResourceSparse")):
        if find_signature(full_name(op)):
            rule(op)(_optimizer(op))
            values(op)(_updating(op, step))


for _name, _step in STEPS.items():
    _register(_name, _step)
