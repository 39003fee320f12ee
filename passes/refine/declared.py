"""Facts and the types that the file declares for them."""

from irtool import ir
from irtool.analysis import Origin
from irtool.opdefs.conversion import is_ref, tensor_of, upper_bounds
from irtool.shapes import UNKNOWN, Dim, ShapeError, Tensor, at_most, brief, format_shape, require
from irtool.shapes.lattice import compatible, meet
from irtool.shapes.magnitude import note_shape
from irtool.shapes.polynomial import new_symbol


def with_symbols(fact: Tensor, value: ir.Value) -> Tensor:
    """`fact` with a new symbol for each unknown size. A ref variable gets none: its sizes may change between reads."""
    if not fact.shape or UNKNOWN not in fact.shape or is_ref(value.type):
        return fact
    sizes: list[Dim] = [
        new_symbol(origin=Origin(value, axis)) if size is UNKNOWN else size for axis, size in enumerate(fact.shape)
    ]
    note_shape(tuple(sizes))
    return Tensor(tuple(sizes), *fact[1:])


def filled_from(new: Tensor, old: Tensor) -> Tensor:
    """`new`, with the rank and the sizes that it lacks taken from another fact about the same tensor."""
    if new.shape is None:
        return new if old.shape is None else new._replace(shape=old.shape)
    if old.shape is None or len(new.shape) != len(old.shape) or UNKNOWN not in new.shape:
        return new
    sizes = zip(new.shape, old.shape, strict=True)
    return new._replace(shape=tuple([before if size is UNKNOWN else size for size, before in sizes]))


def meet_declared(fact: Tensor, type: ir.Type) -> Tensor:
    stated = tensor_of(type)
    try:
        met = meet(fact, stated)
    except ShapeError:
        raise ShapeError(contradiction(fact, stated)) from None
    for size, bound in zip(met.shape or (), upper_bounds(type), strict=False):
        if bound is not None and size is not UNKNOWN:
            require(at_most(size, bound), f"Size {brief(size)} is past the declared bound {bound}")
    return met


def contradiction(fact: Tensor, stated: Tensor) -> str:
    if compatible(fact.shape, stated.shape) and fact.subtypes and stated.subtypes:
        fact, stated = fact.subtypes[0], stated.subtypes[0]
    return f"Shape {format_shape(fact.shape)} contradicts the declared shape {format_shape(stated.shape)}"
