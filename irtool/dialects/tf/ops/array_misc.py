"""The less common array, math and debugging ops."""

import re

from irtool.opdefs.common_rules import fixed, unchanged
from irtool.opdefs.parts import rule
from irtool.shapes import UNKNOWN, Shape, ShapeError, Tensor, same

_WIDTHS = re.compile(r"(complex<)?[a-z]+(\d+)")
_FINGERPRINT_BYTES = {"farmhash64": 8}
# By `tensor_debug_mode`.
_SUMMARY_LENGTHS = {2: 2, 3: 5, 4: 11, 5: 10, 8: 3}

rule("DataFormatDimMap DataFormatVecPermute")(unchanged)
rule("Cross")(fixed("[...,3] [...,3] -> [...,3]"))
rule("DebugNanCount")(fixed("-> [1]"))


@rule("Bitcast")
def bitcast(tensor: Tensor, *, result_dtypes: list[str]) -> Shape:
    if tensor.shape is None or not tensor.dtype or not result_dtypes[0]:
        return None
    source, target = byte_width(tensor.dtype), byte_width(result_dtypes[0])
    if source >= target:
        return tensor.shape if source == target else (*tensor.shape, source // target)
    tensor.at_least(1)
    same(tensor.shape[-1], target // source)
    return tensor.shape[:-1]


def byte_width(dtype: str) -> int:
    match = _WIDTHS.match(dtype)
    if match is None:
        raise ShapeError(f"Cannot bitcast type {dtype}, which has no fixed size")
    return max(int(match[2]) // 8, 1) * (2 if match[1] else 1)


@rule("Fingerprint")
def fingerprint(data: Tensor, method: Tensor) -> Shape:
    data.at_least(1)
    method.dims(0)
    (name,) = method.value or (UNKNOWN,)
    if isinstance(name, str) and name not in _FINGERPRINT_BYTES:
        raise ShapeError(f"Unsupported method: {name}")
    return data.dim(0), _FINGERPRINT_BYTES[name] if isinstance(name, str) else UNKNOWN


@rule("DebugNumericSummary")
def numeric_summary(tensor: Tensor) -> Shape:
    """Fourteen statistics, and then the sizes."""
    return (UNKNOWN if tensor.shape is None else 14 + len(tensor.shape),)


@rule("DebugNumericSummaryV2")
def numeric_summary_v2(tensor: Tensor, *, tensor_debug_mode: int) -> Shape:
    return (_SUMMARY_LENGTHS[tensor_debug_mode],) if tensor_debug_mode in _SUMMARY_LENGTHS else None
