"""Reductions by a primitive, or by any elementwise code on several arrays together."""

from collections.abc import Sequence

from irtool.values import Array, Code, Elementwise, np
from irtool.values.dense import DENSE
from irtool.values.form import Sizes
from irtool.values.windows import Combine

Reducer = Elementwise | Code
"""Code takes an element of each array twice, and gives one of each."""


def combiner(reducer: Reducer) -> Combine:
    if isinstance(reducer, Elementwise):
        return lambda a, b: [DENSE.map(reducer, a[0], b[0])]
    return lambda a, b: reducer.mapped(*a, *b)


def reduced(reducer: Reducer, inputs: Sequence[Array], initials: Sequence[Array], axes: Sizes) -> list[Array]:
    kept = [size for axis, size in enumerate(inputs[0].shape) if axis not in axes]
    if not inputs[0].size:
        return [np.broadcast_to(initial, kept) for initial in initials]
    combine = combiner(reducer)
    if isinstance(reducer, Elementwise):
        return [*combine(initials, [DENSE.reduce(reducer, inputs[0], axes, None)])]
    rows = [np.moveaxis(x, sorted(axes), range(len(axes))).reshape(-1, *kept) for x in inputs]
    while (length := len(rows[0])) > 1:  # Join neighbours, which keeps their order.
        pairs = combine([x[: length - 1 : 2] for x in rows], [x[1::2] for x in rows])
        rows = [np.concatenate([pair, x[-1:]]) if length % 2 else pair for pair, x in zip(pairs, rows, strict=True)]
    return [*combine(initials, [x[0, ...] for x in rows])]
