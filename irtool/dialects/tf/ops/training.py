"""Optimizers. A variable, its accumulators and a dense gradient all have one shape."""

from collections.abc import Callable

from irtool.dialects.tf.ops.checks import require_indices
from irtool.dialects.tf.ops.variables import content
from irtool.dialects.tf.signatures import find_signature
from irtool.opdefs.parts import full_name, rule
from irtool.shapes import Shape, Tensor, concat, merge, subshape

_SPARSE = "Adadelta Adagrad AdagradDA AdagradV2 CenteredRMSProp Ftrl FtrlV2 Momentum ProximalAdagrad RMSProp"
_SPARSE += " ProximalGradientDescent"
_DENSE = f"{_SPARSE} AdaMax Adam AddSign GradientDescent PowerSign"

_ON_REFS = [*[f"Apply{name}" for name in _DENSE.split()], *[f"SparseApply{name}" for name in _SPARSE.split()]]
_ONLY_ON_RESOURCES = ["ApplyAdamWithAmsgrad", "ApplyKerasMomentum", "SparseApplyKerasMomentum"]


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


for _op in [*_ON_REFS, *[f"Resource{name}" for name in _ON_REFS + _ONLY_ON_RESOURCES]]:
    rule(_op)(_optimizer(_op))
