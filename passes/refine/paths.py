"""Every size that a fact has, wherever it stands: in the shape, among a few integer elements, or in what it holds."""

from collections.abc import Mapping

from irtool.shapes import INTEGER_DTYPES, UNKNOWN, Dim, Expr, Tensor, plain
from irtool.shapes.lattice import map_expressions

Path = tuple[object, ...]
"""Where one size stands in a fact."""

_MAX_ELEMENTS = 8  # Counters and shape vectors are short.


def sizes_in(fact: Tensor, within: Path = ()) -> list[tuple[Path, Dim]]:
    """The known sizes of a tensor, its elements if it is a few integers, and the same of what it holds."""
    is_counting = fact.dtype in INTEGER_DTYPES or fact.dtype == "i1"
    counters = fact.value if fact.value and is_counting and len(fact.value) <= _MAX_ELEMENTS else ()
    found: list[tuple[Path, Dim]] = []
    for axis, size in enumerate(fact.shape or ()):
        if isinstance(size, int | Expr):
            found.append(((*within, "shape", axis), size))
    for position, element in enumerate(counters):
        if isinstance(element, int | Expr):
            found.append(((*within, "value", position), plain(element) if isinstance(element, Expr) else int(element)))
    for position, slot in enumerate(fact.handle.slots if fact.handle else ()):
        if slot:
            found += sizes_in(slot, (*within, "slot", position))
    return found


def with_sizes(fact: Tensor, start: Tensor, sizes: Mapping[Path, Dim], within: Path = ()) -> Tensor:
    """`fact` with these sizes in their places, wherever it still has the form of `start`."""
    shape, value, handle = fact.shape, fact.value, fact.handle
    if shape and fact.rank == start.rank:
        shape = tuple([sizes.get((*within, "shape", axis), size) for axis, size in enumerate(shape)])
    if start.value and fact.shape == start.shape and any(path[:-1] == (*within, "value") for path in sizes):
        elements = enumerate(value or (UNKNOWN,) * len(start.value))
        value = tuple([sizes.get((*within, "value", position), element) for position, element in elements])
    if handle and start.handle and len(handle.slots) == len(start.handle.slots):
        slots = [
            with_sizes(slot, first, sizes, (*within, "slot", position)) if slot and first else slot
            for position, (slot, first) in enumerate(zip(handle.slots, start.handle.slots, strict=True))
        ]
        handle = handle._replace(slots=tuple(slots))
    return map_expressions(fact._replace(shape=shape, value=value, handle=handle), plain)
