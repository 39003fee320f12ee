"""The element types that a checkpoint can hold, by the IR's names."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np

# The size in bytes and NumPy's name. Types of under eight bits take a whole byte.
_STORAGE = {
    **{f"i{bits}": (max(bits // 8, 1), f"int{bits}") for bits in (2, 4, 8, 16, 32, 64)},
    **{f"ui{bits}": (max(bits // 8, 1), f"uint{bits}") for bits in (2, 4, 8, 16, 32, 64)},
    **{f"f{bits}": (bits // 8, f"float{bits}") for bits in (16, 32, 64)},
    **{
        f"f8{kind}": (1, f"float8_{kind.lower()}") for kind in ("E5M2", "E4M3FN", "E4M3FNUZ", "E4M3B11FNUZ", "E5M2FNUZ")
    },
    **{f"qint{bits}": (bits // 8, f"int{bits}") for bits in (8, 16, 32)},
    **{f"quint{bits}": (bits // 8, f"uint{bits}") for bits in (8, 16)},
    "i1": (1, "bool"),
    "bf16": (2, "bfloat16"),
    "f4E2M1FN": (1, "float4_e2m1fn"),
    "complex<f32>": (8, "complex64"),
    "complex<f64>": (16, "complex128"),
}
ITEM_SIZES = {dtype: size for dtype, (size, _) in _STORAGE.items()}
DTYPES_BY_NUMPY_NAME = {name: dtype for dtype, (_, name) in _STORAGE.items() if not dtype.startswith("q")}


def numpy_dtype(dtype: str) -> "np.dtype[Any]":
    import numpy as np

    name = "object" if dtype == "string" else _STORAGE[dtype][1]
    if name not in np.sctypeDict:
        import ml_dtypes  # noqa: F401 - It teaches NumPy the names of the narrow types, and is slow to load.
    return np.dtype(name)
