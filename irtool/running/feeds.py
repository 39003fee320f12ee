"""The arrays that a user feeds, matched to inputs and checked against their types."""

from collections.abc import Mapping, Sequence
from typing import Any

from irtool import ir
from irtool.analysis.inputs import Input
from irtool.interpreter import RunError
from irtool.opdefs.arrays import dtype_of_value
from irtool.opdefs.conversion import tensor_of
from irtool.running.entries import EntryPoint
from irtool.shapes import Tensor, format_shape
from irtool.values import Array, NoValues, np, numpy_dtype
from irtool.values.dtypes import as_array, dtype_named, is_inexact, widened

Feeds = Mapping[str, Any] | Sequence[Any]


def fed_arrays(entry: EntryPoint, feeds: Feeds) -> dict[ir.Value, Array]:
    """For an input that is a variable, the array is what it holds."""
    by_name = {key: each for place, each in enumerate(entry.inputs) for key in (str(place), f"arr_{place}")}
    by_name |= {name: each for each in entry.inputs for name in each.names}
    arrays: dict[ir.Value, Array] = {}
    for key, given in feeds.items() if isinstance(feeds, Mapping) else enumerate(feeds):
        input = by_name.get(str(key))
        if input is None or input.value in arrays:
            problem = "is fed twice" if input else "is not an input"
            names = ", ".join(each.names[0] for each in entry.inputs) or "none"
            message = f"'{key}' {problem}; the inputs of @{ir.symbol_name(entry.function)} are {names}"
            raise ir.Error([ir.Diagnostic("error", message, entry.module.source.name)])
        arrays[input.value] = _checked(entry, input, given)
    return arrays


def held_by(value: ir.Value) -> Tensor:
    """The type of an input, or that of the contents of one that is a variable."""
    tensor = tensor_of(value.type)
    if tensor.dtype == "resource" and tensor.subtypes:
        return tensor.subtypes[0]
    return tensor if isinstance(value.type, ir.TensorType) else Tensor((), dtype_of_value(value))


def _checked(entry: EntryPoint, input: Input, given: Any) -> Array:
    wanted = held_by(input.value)
    try:
        array = np.asarray(given, object if wanted.dtype == "string" else None)
        array = _converted(array, dtype_named(array.dtype) or "" if wanted.dtype == "resource" else wanted.dtype)
    except (TypeError, ValueError, NoValues) as error:
        raise _refusal(entry, input, f"takes elements of {wanted.dtype}, but {error}") from None
    sizes = array.shape if wanted.shape is None or wanted.dtype == "resource" else wanted.shape
    if len(sizes) != array.ndim or any(isinstance(a, int) and a != b for a, b in zip(sizes, array.shape, strict=True)):
        raise _refusal(entry, input, f"has the shape {format_shape(sizes)}, but is fed {format_shape(array.shape)}")
    return array


def _converted(array: Array, dtype: str) -> Array:
    """Floats may be rounded, as a literal is. Nothing else may change its value."""
    target = numpy_dtype(dtype)
    if dtype == "string":
        if not all(isinstance(each, str | bytes) for each in array.flat):
            raise ValueError("is fed something else")
        return as_array(np.frompyfunc(_encoded, 1, 1)(array), target)
    if array.dtype == target:
        return array
    if array.dtype.name.startswith("void") and array.itemsize == target.itemsize:
        return array.view(target)  # That is how NumPy saves the types of `ml_dtypes`.
    wide = widened(array)
    if wide.dtype.kind not in ("biufc" if target.kind == "c" else "biuf") or target.hasobject:
        raise ValueError(f"is fed {array.dtype}")
    with np.errstate(all="ignore"):
        converted = wide.astype(target)
    if not is_inexact(dtype) and not np.array_equal(widened(converted), wide):
        raise ValueError(f"is fed values of {array.dtype} that it cannot hold")
    return converted


def _encoded(text: str | bytes) -> bytes:
    return text.encode("utf-8", "surrogateescape") if isinstance(text, str) else bytes(text)


def _refusal(entry: EntryPoint, input: Input, problem: str) -> RunError:
    message = f"the input '{input.names[0]}' {problem}"
    return RunError([ir.diagnose(entry.module.source, entry.function.position, "error", message)])
