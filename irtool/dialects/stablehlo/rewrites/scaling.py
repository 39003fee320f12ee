"""Folding a scale for each feature, such as that of a batch normalization, into the weights before it."""

from typing import cast

from irtool import ir
from irtool.dialects.stablehlo.attributes import body_of, fields_of, read_convolution
from irtool.dialects.stablehlo.ops.compatibility import dtype
from irtool.dialects.stablehlo.rewrites.matching import (
    attribute,
    hlo_pattern,
    is_static,
    made_by,
    sizes_of,
)
from irtool.opdefs.arrays import array_of, constant_from, without_repeats
from irtool.rewrite import Rewriter, constant_of
from irtool.rewrite.constants import constant_over
from irtool.values import Array, np

_PRODUCTS = "convolution dot_general"


def _vector(value: ir.Value, axis: int) -> Array | None:
    """The finite floats of a constant, or of its broadcast, if they vary along this axis only."""
    broadcast = made_by(value, "broadcast_in_dim")
    constant = constant_of(broadcast.operands[0] if broadcast else value)
    if not isinstance(constant, ir.DenseAttr):
        return None
    array = without_repeats(array_of(constant))
    axes = attribute(broadcast, "broadcast_dimensions") if broadcast else range(array.ndim)
    line = array[tuple([slice(None) if each == axis else slice(1) for each in axes])]
    if not array.size or not np.isfinite(line).all() or (array != line).any():
        return None
    return np.broadcast_to(line.ravel(), sizes_of(value)[axis])


def _features(product: ir.Operation) -> tuple[int, int] | None:
    """The axis of the result, and that of the weights, which hold the features."""
    if product.name == "stablehlo.convolution":
        axes = read_convolution(body_of(product.attributes["dimension_numbers"], "conv"))
        return axes.output.feature, axes.kernel.feature
    numbers = fields_of(product.attributes["dot_dimension_numbers"], "dot")
    paired = numbers["rhs_batching_dimensions"] + numbers["rhs_contracting_dimensions"]
    free = [axis for axis in range(len(sizes_of(product.operands[1]))) if axis not in paired]
    is_plain = free and len(product.operands) == 2 and "algorithm" not in product.attributes
    return (len(sizes_of(product.results[0])) - 1, free[-1]) if is_plain else None


def _has_one_use(value: ir.Value) -> bool:
    return len(value.users) == 1


@hlo_pattern("multiply")
def fold_scale(op: ir.Operation, rewriter: Rewriter) -> ir.Value | None:
    """`(x * w + a - b) * scale` becomes `x * (w * scale) + (a - b) * scale`."""
    value, shifts = op.operands[0], []
    while _has_one_use(value) and (shift := made_by(value, "add subtract")):
        value = shift.operands[0]
        shifts.append(shift)
    product, (result,) = made_by(value, _PRODUCTS), op.results
    if product is None or not _has_one_use(value) or dtype(result) not in ("f32", "f64"):
        return None
    kernel = product.operands[1]
    constant, axes = constant_of(kernel), _features(product) if is_static(result, value, kernel) else None
    if (
        axes is None
        or not isinstance(constant, ir.DenseAttr)
        or not _has_one_use(kernel)
        or dtype(kernel) != dtype(result)
    ):
        return None
    if not all(is_static(each.operands[1]) for each in (op, *shifts)):
        return None
    scale, *terms = [_vector(each.operands[1], axes[0]) for each in (op, *shifts)]
    if scale is None or any(term is None for term in terms):
        return None
    signs = [1 if shift.name == "stablehlo.add" else -1 for shift in shifts]
    with np.errstate(all="ignore"):
        weights = (array_of(constant).swapaxes(axes[1], -1) * scale).swapaxes(axes[1], -1)
        bias = sum(map(np.multiply, cast(list[Array], terms), signs)) * scale
    if not np.isfinite(weights).all() or not np.isfinite(bias).all():
        return None
    rewriter.set_operands(
        product, [product.operands[0], rewriter.before(product).constant(constant_over(weights, dtype(result)))]
    )
    return _shifted(value, bias, axes[0], rewriter.before(op)) if shifts else value


def _shifted(value: ir.Value, bias: Array, axis: int, rewriter: Rewriter) -> ir.Value:
    vector = rewriter.constant(constant_from(bias, dtype(value)))
    spread = rewriter.create(
        "stablehlo.broadcast_in_dim", [vector], {"broadcast_dimensions": [axis]}, types=[value.type]
    )
    return rewriter.create("stablehlo.add", [value, spread]).results[0]


@hlo_pattern("add")
def merge_biases(op: ir.Operation, rewriter: Rewriter) -> ir.Value | None:
    """Add two biases together, but only right after a product, whose own rounding error is as large as the change."""
    first, (result,) = made_by(op.operands[0], "add"), op.results
    product = first and made_by(first.operands[0], _PRODUCTS)
    if not first or not product or not _has_one_use(op.operands[0]) or dtype(result) not in ("f32", "f64"):
        return None
    axes = _features(product) if is_static(*product.operands, *first.operands, *op.operands, result) else None
    a, b = [axes and _vector(each.operands[1], axes[0]) for each in (first, op)]
    return None if axes is None or a is None or b is None else _shifted(first.operands[0], a + b, axes[0], rewriter)


PATTERNS = (fold_scale, merge_biases)
