"""From what a caller passes as an input or an attribute to what rules see."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import index
from typing import Any

from irtool.opdefs.dtypes import DTYPES_BY_NUMBER
from irtool.shapes import UNKNOWN, Dim, Handle, Shape, Tensor, tracked_count

SEQUENCES = (tuple, list)
_TEXTS = (str, bytes)
_SCALARS = (int, float, complex, *_TEXTS)

_DTYPES = {
    **{dtype: dtype for dtype in DTYPES_BY_NUMBER.values()},
    **{f"int{bits}": f"i{bits}" for bits in (2, 4, 8, 16, 32, 64)},
    **{f"uint{bits}": f"ui{bits}" for bits in (2, 4, 8, 16, 32, 64)},
    **{f"float{bits}": f"f{bits}" for bits in (16, 32, 64)},
    **dict.fromkeys(("str", "bytes", "object"), "string"),
    "bool": "i1",
    "int": "i32",
    "half": "f16",
    "bfloat16": "bf16",
    "float": "f32",
    "double": "f64",
    "complex": "complex<f64>",
    "complex64": "complex<f32>",
    "complex128": "complex<f64>",
}


class PartialValue:
    """An integer tensor of which some elements are known, such as `PartialValue([None, 28, 28])`.

    None is an unknown element, and -1 is the number -1. Nested lists give a higher rank.
    """

    def __init__(self, elements: Any) -> None:
        self.elements = elements

    def __repr__(self) -> str:
        return f"PartialValue({self.elements!r})"


class HandleOf:
    """A resource or variant that holds tensors of these shapes: one for a variable or a list, several for a queue.

    `dtype` is that of all of them, or a list with that of each.
    """

    def __init__(self, *shapes: Sequence[int | None] | None, dtype: Any = None) -> None:
        self.shapes = shapes
        self.dtype = dtype

    def __repr__(self) -> str:
        return f"HandleOf({', '.join(map(repr, self.shapes))}, dtype={self.dtype!r})"


def as_tensor(given: Any, dtype: str) -> Tensor:
    """An input. It has `dtype` unless it says otherwise itself."""
    if given is None or isinstance(given, SEQUENCES):
        return Tensor(as_shape(given), dtype)
    if hasattr(given, "tolist"):
        return _from_array(given)
    if isinstance(given, _SCALARS):
        return Tensor(
            (), dtype or as_dtype(type(given).__name__), (_as_text(given) if isinstance(given, _TEXTS) else given,)
        )
    if isinstance(given, PartialValue):
        return _from_nested(given.elements, dtype or "i64")
    if isinstance(given, HandleOf):
        return Tensor((), dtype or "resource", None, _as_handle(given))
    raise TypeError(f"expected a shape, a NumPy value, a PartialValue or a HandleOf, but got {type(given).__name__}")


def as_shape(sizes: Any) -> Shape:
    if sizes is None:
        return None
    return tuple([size if type(size) is int and size >= 0 else _as_size(size) for size in sizes])


def _as_size(size: Any) -> Dim:
    if size is None or index(size) == -1:
        return UNKNOWN
    if size < 0:
        raise ValueError(f"a size must be None, -1 or at least 0, but is {size}")
    return index(size)


@lru_cache(maxsize=256)
def as_dtype(dtype: Any) -> str:
    """The IR's spelling of a dtype that is given by a name, a NumPy dtype, a scalar type or anything with a `name`."""
    name = dtype if isinstance(dtype, str) else dtype.__name__ if isinstance(dtype, type) else dtype.name
    if getattr(dtype, "kind", None) in ("S", "U", "T"):  # NumPy's names of these include their length.
        return "string"
    if (spelled := _DTYPES.get(name.rstrip("_"))) is None:
        raise ValueError(f"unknown dtype {name!r}")
    return spelled


def _as_handle(handle: HandleOf) -> Handle:
    dtypes = handle.dtype if isinstance(handle.dtype, SEQUENCES) else [handle.dtype] * len(handle.shapes)
    if len(dtypes) != len(handle.shapes):
        raise ValueError(f"a handle of {len(handle.shapes)} shapes has {len(dtypes)} dtypes")
    pairs = zip(handle.shapes, dtypes, strict=True)
    return Handle(tuple([Tensor(as_shape(shape), "" if dtype is None else as_dtype(dtype)) for shape, dtype in pairs]))


def _from_array(array: Any) -> Tensor:
    shape, dtype = tuple(array.shape), as_dtype(array.dtype)
    if tracked_count(shape, dtype) is None:
        return Tensor(shape, dtype)
    elements = array.ravel().tolist()
    return Tensor(shape, dtype, tuple(map(_as_text, elements) if dtype == "string" else elements))


def _from_nested(nested: Any, dtype: str) -> Tensor:
    shape, elements = [], [nested.tolist() if hasattr(nested, "tolist") else nested]
    while elements and isinstance(elements[0], SEQUENCES):
        shape.append(len(elements[0]))
        if any(len(row) != shape[-1] for row in elements):
            raise ValueError("the rows of a PartialValue must have one length")
        elements = [element for row in elements for element in row]
    return Tensor(tuple(shape), dtype, tuple([UNKNOWN if element is None else index(element) for element in elements]))


def _as_text(text: Any) -> str:
    if not isinstance(text, _TEXTS):
        raise TypeError(f"expected a string, but got {type(text).__name__}")
    return text.decode(errors="surrogateescape") if isinstance(text, bytes) else text


def _as_bool(flag: Any) -> bool:
    if flag not in (False, True):
        raise TypeError(f"expected True or False, but got {flag!r}")
    return bool(flag)


def _as_constant(value: Any) -> Tensor:
    if isinstance(value, SEQUENCES):
        raise TypeError("expected a NumPy value, but got a list")
    return as_tensor(value, "")


def _as_plain(value: Any) -> Any:
    """An attribute of no declared kind, as the IR would give it to a rule."""
    if isinstance(value, SEQUENCES):
        return tuple([UNKNOWN if item is None else _as_plain(item) for item in value])
    if hasattr(value, "tolist") and not isinstance(value, type):
        return _from_array(value) if value.shape else _as_plain(value.tolist())
    return _as_text(value) if isinstance(value, bytes) else value


_CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "int": index,
    "float": float,
    "bool": _as_bool,
    "string": _as_text,
    "func": _as_text,
    "type": as_dtype,
    "shape": as_shape,
    "tensor": _as_constant,
}


def as_attribute(value: Any, kind: str | None) -> Any:
    """An attribute of the kind that the op's signature gives, such as `list(int)`."""
    if kind is None:
        return _as_plain(value)
    if kind in _CONVERTERS:
        return _CONVERTERS[kind](value)
    return tuple(map(_CONVERTERS[kind[5:-1]], value))
