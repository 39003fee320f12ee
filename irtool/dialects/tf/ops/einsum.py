"""Einsum."""

import re

from irtool import ir
from irtool.opdefs.parts import approximate, rule, values, verifier
from irtool.shapes import (
    UNKNOWN,
    Dim,
    Dims,
    Enforcer,
    Shape,
    ShapeError,
    Tensor,
    any_of,
    broadcast,
    concat,
    equals,
    is_enforced,
    less_equal,
    require,
    require_to_run,
    same,
)
from irtool.values import Array, np, products
from irtool.values.dense import DENSE
from irtool.verifier.checks import expect, once_per_case

_TERM = re.compile(r"([^.,>-]*+)(\.\.\.)?([^.,>-]*+)")


@rule("Einsum")
def einsum(inputs: list[Tensor], *, equation: str) -> Shape:
    left, arrow, output = equation.partition("->")
    terms = left.split(",")
    require(bool(arrow), f"Expecting exactly one '->' in einsum equation: {equation}")
    require(len(terms) == len(inputs) <= 2, f"Expected {len(terms)} inputs for equation {equation}, of at most 2")
    sizes: dict[str, Dim] = {}
    batch: Shape = ()
    for term, operand in zip(terms, inputs, strict=True):
        batch = broadcast(batch, _read_term(term, operand, sizes))
    before, ellipsis, after = _parts(output)
    require(bool(ellipsis) or not batch, f"The output of {equation} has no ellipsis for the broadcast dimensions")
    require({*before, *after} <= {*sizes}, f"The output of {equation} has a label that no input has")
    return concat(_labelled(before, sizes), batch if ellipsis else (), _labelled(after, sizes))


@values("Einsum")
@approximate
def contraction(inputs: list[Array], *, equation: str, results: list[Tensor]) -> Array:
    if not all(operand.size for operand in inputs):
        return np.zeros(DENSE.sizes(results[0]), inputs[0].dtype)
    left, _, output = equation.partition("->")
    terms = [_axis_labels(term, operand.ndim) for term, operand in zip(left.split(","), inputs, strict=True)]
    labels = _axis_labels(output, len(results[0].shape or ()))
    if len(inputs) == 1:
        return products.arranged(*products.simplified(inputs[0], terms[0], labels), labels)
    return products.contracted(inputs[0], terms[0], inputs[1], terms[1], labels)


def _axis_labels(term: str, rank: int) -> list[str | int]:
    """The axes of the ellipsis are numbered from its end."""
    before, _, after = _parts(term)
    return [*before, *range(len(before + after) - rank, 0), *after]


def _parts(term: str) -> tuple[str, ...]:
    """The labels before the ellipsis, the ellipsis if there is one, and the labels after it."""
    match = _TERM.fullmatch(term)
    if match is None:
        raise ShapeError(f"Invalid einsum subscripts: {term}")
    return match.groups("")


def _read_term(term: str, operand: Tensor, sizes: dict[str, Dim]) -> Shape:
    """Note the size of each label in `sizes`, and give the sizes that the ellipsis stands for."""
    before, ellipsis, after = _parts(term)
    labels = before + after
    shape = operand.at_least(len(labels)) if ellipsis else operand.dims(len(labels))
    dims = (UNKNOWN,) * len(labels) if shape is None else shape
    end = len(dims) - len(after)
    for label, size in zip(labels, dims[: len(before)] + dims[end:], strict=True):
        sizes[label] = _shared_size(sizes[label], size) if label in sizes else size
    return None if shape is None else shape[len(before) : end]


def _shared_size(earlier: Dim, size: Dim) -> Dim:
    """The size of a label that occurs again. If the `earlier` size is 0, the kernel does not compare the two.

    XLA stretches a size of 1.
    """
    if earlier != size and not is_enforced(Enforcer.SHAPE_FUNCTION | Enforcer.CPU_KERNEL):
        return (broadcast((earlier,), (size,)) or (UNKNOWN,))[0]
    if less_equal(1, earlier):
        return same(earlier, size)
    if earlier != size:
        fits = any_of(equals(earlier, 0), equals(earlier, size))
        require_to_run(fits, "Dimensions must be equal, but are {} and {}", earlier, size)
    return size if less_equal(2, size) else earlier


def _labelled(labels: str, sizes: dict[str, Dim]) -> Dims:
    return tuple(sizes[label] for label in labels)


@verifier("Einsum")
@once_per_case
def verify_einsum(op: ir.Operation) -> None:
    expect(op, len(op.operands) in (1, 2), "must have 1 or 2 operands")
