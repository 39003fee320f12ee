"""Making a tensor from elements, sizes or other tensors."""

from irtool.opdefs.parts import rule, values
from irtool.shapes import UNKNOWN, Shape, Tensor, element_count, merge, replace_dim, require, same, total
from irtool.values import Array, Code, Form, np
from irtool.values.dense import DENSE
from irtool.values.moving import reshaped


@rule("tensor.from_elements")
def from_elements(*elements: Tensor, declared: list[Tensor]) -> Shape:
    return declared[0].shape


@values("tensor.from_elements")
def from_elements_values(*elements: Array, results: list[Tensor], xp: Form) -> Array:
    parts = [xp.reshape(element, (1,)) for element in elements] or [xp.zeros((0,), results[0].dtype)]
    return xp.reshape(xp.concatenate(parts, 0), xp.sizes(results[0]))


@rule("tensor.empty tensor.generate")
def empty(*sizes: Tensor, declared: list[Tensor]) -> Shape:
    dims, given = declared[0].shape or (), iter(sizes)
    require(len(sizes) == dims.count(UNKNOWN), "Expected an operand for each dynamic size")
    return tuple([next(given).scalar() if size is UNKNOWN else size for size in dims])


@values("tensor.empty")
def empty_values(*sizes: Array, results: list[Tensor]) -> Array:
    return DENSE.zeros(DENSE.sizes(results[0]), results[0].dtype)


@values("tensor.generate")
def generate(*sizes: Array, results: list[Tensor], regions: list[Code]) -> list[Array]:
    return regions[0].mapped(*np.indices(DENSE.sizes(results[0]), sparse=True))


@rule("tensor.splat")
def splat(element: Tensor, *sizes: Tensor, declared: list[Tensor]) -> Shape:
    return empty(*sizes, declared=declared)


@values("tensor.splat")
def splat_values(element: Array, *sizes: Array, results: list[Tensor]) -> Array:
    return np.broadcast_to(element, DENSE.sizes(results[0]))


@rule("tensor.concat")
def concat(*inputs: Tensor, dim: int) -> Shape:
    others = merge(*[each.shape and replace_dim(each.shape, dim, UNKNOWN) for each in inputs])
    return others and replace_dim(others, dim, total(each.dim(dim) for each in inputs))


@values("tensor.concat")
def concat_values(*inputs: Array, dim: int) -> Array:
    return np.concatenate(inputs, dim)


@rule("tensor.reshape")
def reshape(source: Tensor, shape: Tensor) -> Shape:
    sizes = shape.ints()
    same(element_count(source.shape), element_count(sizes))
    return sizes


values("tensor.reshape")(reshaped)
