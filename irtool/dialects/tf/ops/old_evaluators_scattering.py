"""SparseToDense."""

from irtool.dialects.tf.ops.gathering import coordinates_in
from irtool.opdefs.parts import values
from irtool.shapes import Tensor
from irtool.values import Array, Form


@values("SparseToDense")
def sparse_to_dense(
    indices: Array, shape: Array, items: Array, default: Array, *, results: list[Tensor], xp: Form
) -> Array:
    count, depth = (*xp.sizes(indices), 1, 1)[:2]
    coordinates = coordinates_in(xp.reshape(indices, (count, depth)), xp)
    return xp.scatter(None, xp.broadcast_to(default, xp.sizes(results[0])), coordinates, items)
