"""Sorting by any comparator."""

from collections.abc import Iterator, Sequence

from irtool.values import Array, Code, np
from irtool.values.dtypes import widened


def sorted_order(inputs: Sequence[Array], comparator: Code) -> Array:
    """The stable order along the last axis. Most comparators agree with NumPy, and one run of them shows that."""

    def are_in_order(first: Array, second: Array) -> Array:
        """Of two equal elements the earlier comes first, so the later must be less to overtake it."""
        later, earlier = np.maximum(first, second), np.minimum(first, second)
        (overtakes,) = comparator.mapped(
            *[np.take_along_axis(x, each, -1) for x in inputs for each in (later, earlier)]
        )
        return overtakes == (first > second)

    for order in _likely_orders([*map(widened, inputs)]):
        if are_in_order(order[..., :-1], order[..., 1:]).all():
            return order
    order = np.array(order)
    for low, high in _sorting_network(order.shape[-1]):
        first, second = order[..., low], order[..., high]
        stays = are_in_order(first, second)
        order[..., low], order[..., high] = np.where(stays, first, second), np.where(stays, second, first)
    return order


def _likely_orders(inputs: Sequence[Array]) -> Iterator[Array]:
    yield inputs[0].argsort(kind="stable")
    yield inputs[0].shape[-1] - 1 - inputs[0][..., ::-1].argsort(kind="stable")[..., ::-1]
    yield from (np.lexsort(inputs[:keys][::-1]) for keys in range(2, len(inputs) + 1))


def _sorting_network(length: int) -> Iterator[tuple[Array, Array]]:
    """The pairs of places that each stage of a bitonic sort puts in order."""
    places = np.arange(length)
    for level in range(1, (length - 1).bit_length() + 1):
        for mask in (2**level - 1, *[2**bit for bit in reversed(range(level - 1))]):
            low = places[(places < places ^ mask) & (places ^ mask < length)]
            yield low, low ^ mask
