"""The one spelling of a uniform quantized type, so that equal types compare equal and print as MLIR's do."""

import re

from irtool.ir.floats import FLOAT_FORMATS

_UNIFORM = r"!quant\.uniform<([su]?i|u)(\d\d?)(<-?\d+:-?\d+>)?:([\w:]+),([-+.\w:,{}]+)>"
_SCALE = r"(?<![^{,])(\d+\.\d*(?:[eE][-+]?\d+)?)(?::0(?!\d))?"


def canonical_quantized(text: str) -> str:
    """Drops a full storage range and zero points of 0. Any other form is kept as written."""
    match = re.fullmatch(_UNIFORM, "".join(text.split()), re.ASCII)
    if not match:
        return text
    sign, width, bounds, expressed, scales = match.groups("")
    sign = "u" if sign.startswith("u") else "i"
    count = 1 << int(width)
    lowest = -count // 2 if sign == "i" else 0
    if bounds == f"<{lowest}:{lowest + count - 1}>":
        bounds = ""
    double = FLOAT_FORMATS["f64"]
    scales = re.sub(_SCALE, lambda scale: double.spell(double.encode(float(scale[1]))), scales)
    return f"!quant.uniform<{sign}{width}{bounds}:{expressed}, {scales}>"
