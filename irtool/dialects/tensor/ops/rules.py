"""The shapes of the results of those of the `tensor` dialect's ops that stand among StableHLO's."""

from irtool.opdefs.common_rules import scalar, unchanged
from irtool.opdefs.parts import rule
from irtool.shapes import UNKNOWN, Shape, Tensor, element_count, merge, replace_dim, require, same, total

rule("tensor.cast")(unchanged)
rule("tensor.dim tensor.extract tensor.rank")(scalar)


@rule("tensor.from_elements")
def from_elements(*elements: Tensor, declared: list[Tensor]) -> Shape:
    return declared[0].shape


@rule("tensor.empty tensor.generate")
def empty(*sizes: Tensor, declared: list[Tensor]) -> Shape:
    dims, given = declared[0].shape or (), iter(sizes)
    require(len(sizes) == dims.count(UNKNOWN), "Expected an operand for each dynamic size")
    return tuple([next(given).scalar() if size is UNKNOWN else size for size in dims])


@rule("tensor.splat")
def splat(element: Tensor, *sizes: Tensor, declared: list[Tensor]) -> Shape:
    return empty(*sizes, declared=declared)


@rule("tensor.concat")
def concat(*inputs: Tensor, dim: int) -> Shape:
    others = merge(*[each.shape and replace_dim(each.shape, dim, UNKNOWN) for each in inputs])
    return others and replace_dim(others, dim, total(each.dim(dim) for each in inputs))


@rule("tensor.reshape")
def reshape(source: Tensor, shape: Tensor) -> Shape:
    sizes = shape.ints()
    same(element_count(source.shape), element_count(sizes))
    return sizes
