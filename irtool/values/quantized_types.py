"""The element types `!quant.uniform<…>`. An array of one holds the stored integers."""

import re
from functools import lru_cache
from typing import NamedTuple

from irtool.values.lazy import Array, np

_QUANTIZED = re.compile(r"!quant\.uniform<(\w+(?:<[^>]*>)?):(\w+)(?::(\d+))?,\s*(.*)>")


class Quantized(NamedTuple):
    """`storage` includes any limits. `axis` is None for one scale for the whole tensor."""

    storage: str
    expressed: str
    axis: int | None
    parameters: tuple[str, ...]
    """Each is a scale, with `:` and the zero point unless that is 0."""

    @property
    def integer(self) -> str:
        """The signless type that holds an element."""
        return "i" + self.storage.partition("<")[0][1:]

    @property
    def stored_dtype(self) -> str:
        return f"u{self.integer}" if self.storage.startswith("u") else self.integer

    @property
    def computed_dtype(self) -> str:
        """The floats to compute in, which round no stored integer."""
        return "f64" if self.expressed == "f64" or self.integer == "i32" else "f32"

    def dequantized(self, stored: Array) -> Array:
        scales, zero_points = self._parameters(stored.ndim)
        return (stored.astype(np.int64) - zero_points).astype(scales.dtype) * scales

    def quantize(self, numbers: Array) -> Array:
        """The integers to store, in 64 bits. Ties go to the even one."""
        scales, zero_points = self._parameters(numbers.ndim)
        width, limits = int(self.integer[1:]), re.findall(r"-?\d+", self.storage)[1:]
        least = 0 if self.storage.startswith("u") else -(2 ** (width - 1))
        low, high = map(int, limits) if limits else (least, least + 2**width - 1)
        steps = numbers.astype(scales.dtype) / scales + zero_points.astype(scales.dtype)
        return np.rint(np.nan_to_num(steps).clip(low, high)).astype(np.int64)

    def _parameters(self, rank: int) -> tuple[Array, Array]:
        """The scales and the zero points."""
        sizes = [-1 if axis == self.axis else 1 for axis in range(rank)]
        pairs = [parameter.partition(":") for parameter in self.parameters]
        scales = np.array(
            [float(scale) for scale, _, _ in pairs], np.float64 if self.computed_dtype == "f64" else np.float32
        )
        return scales.reshape(sizes), np.array([int(zero or 0) for _, _, zero in pairs]).reshape(sizes)


@lru_cache(maxsize=256)
def quantized(dtype: str) -> Quantized | None:
    match = _QUANTIZED.fullmatch(dtype)
    if match is None:
        return None
    storage, expressed, axis, parameters = match.groups()
    listed = tuple(parameter.strip() for parameter in parameters.strip("{}").split(","))
    return Quantized(storage, expressed, None if axis is None else int(axis), listed)
