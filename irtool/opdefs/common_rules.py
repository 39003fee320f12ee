"""Rules that many families share."""

from collections.abc import Callable
from functools import cached_property

from irtool.shapes import INTEGER_DTYPES, UNKNOWN, Dim, Dims, Shape, Tensor, broadcast, concat, merge, same, subshape

Operand = Tensor | list[Tensor]

_ANY = "*"
_BATCH = "..."


def unchanged(first: Tensor, *others: Operand) -> Tensor:
    """The shape and handle of the first operand. The solver also carries facts backward through this rule."""
    # An integer tensor's `handle` says how its elements were computed, and the op may change them.
    return first if first.handle is None or first.dtype not in INTEGER_DTYPES else Tensor(first.shape)


def scalar(*operands: Operand) -> Shape:
    return ()


def unknown(*operands: Operand) -> Shape:
    return None


def broadcasting(x: Tensor, y: Tensor, *others: Operand) -> Shape:
    return broadcast(x.shape, y.shape)


def merged(*operands: Operand) -> Shape:
    """The one shape that all the operands must have."""
    return merge(*[tensor.shape for tensor in flattened(*operands)])


def flattened(*operands: Operand) -> list[Tensor]:
    return [tensor for operand in operands for tensor in (operand if isinstance(operand, list) else [operand])]


def scalars(*operands: Operand) -> None:
    """Require rank 0 of each operand."""
    for tensor in flattened(*operands):
        tensor.dims(0)


def fixed(pattern: str) -> Callable[..., Shape | list[Shape]]:
    """The rule that a pattern such as `[n,4] [n] [] * -> [?] [n,2]` spells: operand shapes, then result shapes.

    A size is a number, `?`, or a name that stands for one size throughout. A leading `...` stands for the same batch
    sizes throughout, and `*` is any shape. A variadic operand takes one shape for all its tensors, operands past the
    last shape are not checked, and a lone result stands for all.
    """
    shapes = _Pattern(pattern)
    return lambda *operands: shapes.apply(operands)


class _Pattern:
    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def sides(self) -> list[list[list[str] | None]]:
        return [[_spelled_sizes(shape) for shape in side.split()] for side in self.text.split("->")]

    def apply(self, operands: tuple[Operand, ...]) -> Shape | list[Shape]:
        expected, produced = self.sides
        found = _Bindings()
        for sizes, operand in zip(expected, operands, strict=False):
            for tensor in flattened(operand) if sizes is not None else ():
                found.match(sizes or [], tensor)
        results = [None if sizes is None else found.shape(sizes) for sizes in produced]
        return results[0] if len(results) == 1 else results


def _spelled_sizes(shape: str) -> list[str] | None:
    return None if shape == _ANY else [size for size in shape[1:-1].split(",") if size]


class _Bindings:
    """What the names and the `...` of a pattern stand for."""

    def __init__(self) -> None:
        self.named: dict[str, Dim] = {}
        self.batch: Shape = None

    def match(self, sizes: list[str], tensor: Tensor) -> None:
        dims: Dims
        if sizes[:1] == [_BATCH]:
            sizes = sizes[1:]
            shape = tensor.at_least(len(sizes))
            batch_rank = len(shape or ()) - len(sizes)
            self.batch = merge(self.batch, subshape(shape, 0, batch_rank))
            dims = subshape(shape, batch_rank) or ()
        else:
            dims = tensor.dims(len(sizes))
        for size, dim in zip(sizes, dims, strict=False):
            if size != "?":
                self.named[size] = same(self.size(size), dim)

    def size(self, size: str) -> Dim:
        return int(size) if size.isdigit() else self.named.get(size, UNKNOWN)

    def shape(self, sizes: list[str]) -> Shape:
        if sizes[:1] == [_BATCH]:
            return concat(self.batch, self.shape(sizes[1:]))
        return tuple(map(self.size, sizes))


def slots_of(handle: Tensor, kind: str) -> tuple[Tensor | None, ...]:
    return handle.handle.slots if handle.handle and handle.handle.kind == kind else ()
