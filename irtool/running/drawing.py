"""Elements for the inputs and weights that nobody gave. They follow from the seed and the name alone."""

from collections.abc import Container, Sequence
from math import prod
from typing import NamedTuple
from zlib import crc32

from irtool import ir
from irtool.interpreter import LimitError, Limits, NoValuesError
from irtool.opdefs.conversion import tensor_of
from irtool.running.entries import EntryPoint
from irtool.running.sizes import Shapes
from irtool.shapes import Tensor, all_known
from irtool.values import Array, NoValues, boxed, np, numpy_dtype
from irtool.values.dtypes import as_array, is_inexact

_WORDS = (b"the", b"quick brown", b"fox", b"Jumps over it", b"a", b"lazy dog")


class Drawer(NamedTuple):
    """Draws arrays. Its integers are 0 and 1, which are valid as indices, masks and lengths alike."""

    seed: int
    integers: Sequence[int] = range(2)
    words: Sequence[bytes] = _WORDS
    limits: Limits = Limits()

    def inputs(self, entry: EntryPoint, shapes: Shapes, but: Container[ir.Value] = ()) -> dict[ir.Value, Array]:
        drawn = {}
        for each in entry.inputs:
            if each.value in but or not entry.needs(each):
                continue
            if (platform := entry.platform_index(each.value)) is not None:
                drawn[each.value] = np.asarray(platform, numpy_dtype(tensor_of(each.value.type).dtype))
            else:
                is_weight = tensor_of(each.value.type).dtype == "resource"
                drawn[each.value] = (self.weight if is_weight else self.input)(
                    each.names[0], shapes.tensor_for(each.value)
                )
        return drawn

    def input(self, name: str, tensor: Tensor) -> Array:
        random, sizes, dtype = self.start(name, tensor)
        if is_inexact(tensor.dtype):
            real = random.standard_normal(sizes, np.float32)
            return as_array(real + 1j * random.standard_normal(sizes) if dtype.kind == "c" else real, dtype)
        if tensor.dtype == "":
            return boxed(None)  # A token.
        choices = np.array(self.words, object) if tensor.dtype == "string" else np.asarray(self.integers)
        return as_array(random.choice(np.arange(2) if tensor.dtype == "i1" else choices, sizes), dtype)

    def weight(self, name: str, tensor: Tensor) -> Array:
        """Scaled so that activations neither die nor explode. Vectors are positive, since one may be a variance."""
        if not is_inexact(tensor.dtype):
            return self.input(name, tensor)
        random, sizes, dtype = self.start(name, tensor)
        uniform = random.random(sizes, np.float32)
        if len(sizes) < 2:
            return as_array(0.5 + 0.49 * uniform, dtype)
        uniform -= 0.5
        uniform *= (12 / max(prod(sizes[:-1]), 1)) ** 0.5
        return as_array(uniform, dtype)

    def start(self, name: str, tensor: Tensor) -> tuple["np.random.Generator", tuple[int, ...], Array]:
        """The generator, the sizes and the dtype for one array."""
        sizes = all_known(tensor.shape) or ()
        try:
            if tensor.dtype in ("resource", "variant"):
                raise NoValues
            dtype = numpy_dtype(tensor.dtype)
        except NoValues:
            raise NoValuesError(f"irtool cannot draw '{name}', which holds elements of {tensor.dtype}") from None
        if prod(sizes) * max(dtype.itemsize, 8) > self.limits.memory:
            raise LimitError(f"drawing '{name}' in the shape {list(sizes)} takes more memory than --max-memory allows")
        return np.random.default_rng([self.seed, crc32(name.encode("utf-8", "surrogateescape"))]), sizes, dtype
