"""An array in one line, for people."""

from irtool.values import Array, np
from irtool.values.dtypes import widened

_SHOWN_ELEMENTS = 6
_SHOWN_BYTES = 24


def summary(array: Array, dtype: str) -> str:
    """As in `f32 [2, 3]  from -1.5 to 2  [0.25, -1.5, ...]`."""
    return "  ".join(filter(None, summary_columns(array, dtype)))


def summary_columns(array: Array, dtype: str) -> tuple[str, str, str]:
    """Its type, its range and its first elements."""
    type = f"{dtype} {'[...]' if array.shape is None else list(array.shape)}".lstrip()
    if not isinstance(array, np.ndarray) or (array.dtype.hasobject and dtype != "string") or not array.size:
        return type, "", ""
    array = widened(array)
    first = [spell(element) for element in array.flat[:_SHOWN_ELEMENTS]]
    if array.ndim == 0:
        return type, "", first[0]
    return type, _range_of(array), f"[{', '.join(first)}{', ...' if array.size > len(first) else ''}]"


def spell(element: object) -> str:
    if isinstance(element, bytes):
        return repr(element[:_SHOWN_BYTES])[1:] + ("..." if len(element) > _SHOWN_BYTES else "")
    if isinstance(element, float | complex | np.inexact):
        return f"{element:.6g}"
    return str(element).lower() if isinstance(element, bool | np.bool_) else str(element)


def _range_of(array: Array) -> str:
    if array.dtype.kind not in "iuf" or array.size <= _SHOWN_ELEMENTS:
        return ""
    nans = int(np.count_nonzero(array != array))
    if nans == array.size:
        return "all NaN"
    return f"from {spell(np.nanmin(array))} to {spell(np.nanmax(array))}" + (f", {nans:,} NaN" if nans else "")
