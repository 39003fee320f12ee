"""The NumPy dtype that holds each of the IR's element types."""

from functools import cache
from typing import Any

from irtool.values.lazy import Array, ml_dtypes, np
from irtool.values.outcomes import NoValues, fail_unless
from irtool.values.quantized_types import quantized

_NARROW_FLOATS = {
    "f16": "float16",
    "bf16": "bfloat16",
    **{
        f"f{bits}{kind}": f"float{bits}_{kind.lower()}"
        for bits, kinds in (
            (8, "E3M4 E4M3 E4M3B11FNUZ E4M3FN E4M3FNUZ E5M2 E5M2FNUZ E8M0FNU"),
            (6, "E2M3FN E3M2FN"),
            (4, "E2M1FN"),
        )
        for kind in kinds.split()
    },
}
_NARROW_INTEGERS = {"i2": "int2", "i4": "int4", "ui2": "uint2", "ui4": "uint4"}
_OWN_NAMES = {
    **_NARROW_FLOATS,
    **_NARROW_INTEGERS,
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"ui{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    "i1": "bool",
    "f32": "float32",
    "f64": "float64",
    "complex<f32>": "complex64",
    "complex<f64>": "complex128",
    "string": "object",
}
_NUMPY_NAMES = {
    **_OWN_NAMES,
    **{f"qint{bits}": f"int{bits}" for bits in (8, 16, 32)},
    **{f"quint{bits}": f"uint{bits}" for bits in (8, 16)},
    **{f"si{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    "index": "int64",
    # Tuples and tokens have no dtype. Like handles, they are objects in arrays of rank 0.
    **dict.fromkeys(("resource", "variant", ""), "object"),
}
_DTYPES_BY_NUMPY_NAME = {name: dtype for dtype, name in _OWN_NAMES.items()}

ITEM_SIZES = {
    dtype: max(int("".join(filter(str.isdigit, name.partition("_")[0])) or 8) // 8, 1)
    for dtype, name in _NUMPY_NAMES.items()
    if name != "object"
}
"""The bytes that an element of each numeric type takes. One of under eight bits takes a whole byte."""

NARROW_DTYPES = frozenset({*_NARROW_FLOATS, *_NARROW_INTEGERS})
"""Kernels compute in a wider type, and round each result to one of these."""


@cache
def numpy_dtype(dtype: str) -> "np.dtype[Any]":
    """Strings are objects of `bytes`."""
    if stored := quantized(dtype):
        dtype = stored.stored_dtype
    if dtype not in _NUMPY_NAMES:
        raise NoValues(f"with elements of {dtype}")
    name = _NUMPY_NAMES[dtype]
    found: np.dtype[Any] = np.dtype(getattr(ml_dtypes, name) if dtype in NARROW_DTYPES and dtype != "f16" else name)
    return found


@cache
def dtype_named(dtype: "np.dtype[Any]") -> str | None:
    """The IR's name for a dtype of NumPy's. Objects count as strings."""
    return _DTYPES_BY_NUMPY_NAME.get(dtype.name)


def is_float(dtype: str) -> bool:
    return dtype in _NARROW_FLOATS or dtype in ("f32", "f64")


def is_inexact(dtype: str) -> bool:
    return is_float(dtype) or dtype.startswith("complex")


def widened(array: Array) -> Array:
    """An array of a narrow type in the type that kernels compute in. Any other array is kept."""
    dtype = dtype_named(array.dtype) if isinstance(array, np.ndarray) else None
    if dtype not in NARROW_DTYPES:
        return array
    return array.astype(np.float32 if dtype in _NARROW_FLOATS else np.uint8 if dtype in ("ui2", "ui4") else np.int8)


def doubled(array: Array) -> Array:
    """An array of floats or of complex numbers in double precision. Any other array is kept."""
    wide = widened(array)
    return wide.astype(np.promote_types(wide.dtype, np.float64), copy=False) if wide.dtype.kind in "fc" else wide


def check_same_precision(array: Array, dtype: str) -> None:
    """For an op between real and complex numbers."""
    is_same = np.finfo(array.dtype).bits == np.finfo(numpy_dtype(dtype)).bits
    fail_unless(is_same, "The input and the result differ in precision")


def boxed(item: object) -> Array:
    """An array of rank 0 that holds one object: a string, a variable, a list. `array.item()` gives it back."""
    array = np.empty((), object)
    array[()] = item
    return array


def as_array(outcome: Any, dtype: "np.dtype[Any]") -> Array:
    """What a function gave, rounded or wrapped to a dtype. NumPy gives scalars in place of arrays of rank 0."""
    if not isinstance(outcome, np.ndarray):
        outcome = boxed(outcome) if dtype.hasobject else np.asarray(outcome)
    return outcome if outcome.dtype == dtype else outcome.astype(dtype)
