"""Shardy's ops, as one device runs them."""

from irtool.dialects.sdy import ANNOTATIONS, COMPUTATIONS
from irtool.dialects.stablehlo.definitions import prefixed
from irtool.dialects.stablehlo.ops.regions import converted
from irtool.opdefs.common_rules import unchanged
from irtool.opdefs.conversion import tensor_of
from irtool.opdefs.parts import rule, values
from irtool.shapes import Tensor
from irtool.values import Array, Code, NoValues

rule(prefixed("sdy", f"{ANNOTATIONS} sharding_group"))(unchanged)


@values(prefixed("sdy", f"{ANNOTATIONS} sharding_group"))
def whole_tensor(operand: Array, *, results: list[Tensor]) -> list[Array]:
    return [operand] * len(results)


@rule(prefixed("sdy", f"{COMPUTATIONS} constant"))
def as_declared(*operands: Tensor, declared: list[Tensor]) -> list[Tensor]:
    return list(declared)


@values(prefixed("sdy", COMPUTATIONS))
def computation_values(
    *operands: Array, operand_dtypes: list[str], declared: list[Tensor], regions: list[Code]
) -> list[Array]:
    """One device can run the region if it sees every tensor whole."""
    (code,) = regions
    inner = [*code.block.arguments, *(code.block.last.operands if code.block.last else ())]
    outer = [*[operand.shape for operand in operands], *[result.shape for result in declared]]
    if not all(tensor_of(value.type).shape in (None, shape) for value, shape in zip(inner, outer, strict=True)):
        raise NoValues("where a tensor is split among devices")
    return code(*converted(operands, operand_dtypes))
