"""A sample written as the call of an example row."""

from collections.abc import Callable
from typing import Any

import numpy as np

from irtool.opdefs.signature import Port
from tools.differential.samples import HANDLES, Operand, Sample
from tools.examples.tensors import is_inexact, row_name

Speller = Callable[[Port, str, np.ndarray], str]
"""Gives the text for an operand, from its port, its dtype and its elements."""

_MAX_LITERAL_ELEMENTS = 12


def as_literal(port: Port, dtype: str, array: np.ndarray) -> str:
    if not array.size:
        return as_spec(dtype, array)
    elements = array.astype(float).round(6) if array.dtype.kind == "f" else array
    return f"{row_name(dtype)}({_python(elements.tolist())})"


def as_spec(dtype: str, array: np.ndarray) -> str:
    return f"{row_name(dtype)}[{','.join(map(str, array.shape))}]"


def as_similar(port: Port, dtype: str, array: np.ndarray) -> str:
    """Drawn from the range of the sample's own elements, unless they are few."""
    if array.size <= _MAX_LITERAL_ELEMENTS or dtype == "string":
        return as_literal(port, dtype, array)
    return as_spec(dtype, array) + f"({array.real.min():g},{array.real.max():g})" * (dtype != "i1")


def as_drawn(port: Port, dtype: str, array: np.ndarray) -> str:
    """Data is drawn afresh. What may steer the op, such as a scalar or an index, keeps its elements."""
    is_data = array.ndim > 0 and dtype != "string" and (is_inexact(dtype) or port.type in ("T", "dtype"))
    return as_spec(dtype, array) if is_data else as_similar(port, dtype, array)


def as_fractions(port: Port, dtype: str, array: np.ndarray) -> str:
    """Most functions are defined between 0 and 1, and that is where rates and momenta lie."""
    return f"{as_spec(dtype, array)}(.1,.9)" if is_inexact(dtype) else as_similar(port, dtype, array)


def as_edges(port: Port, dtype: str, array: np.ndarray) -> str:
    """With NaN, infinities and zeros among the floats."""
    is_data = array.ndim > 0 and is_inexact(dtype) and not dtype.startswith("complex")
    return f"{as_spec(dtype, array)}.edges" if is_data else as_similar(port, dtype, array)


def call_of(sample: Sample, speller: Speller, makes_handles: bool) -> str:
    """Handles are variables and lists if the row `makes_handles`, and otherwise Placeholders."""
    statements: list[str] = []
    reads: list[str] = []

    def operand_text(port: Port, operand: Operand) -> str:
        dtype, array, held_dtype, is_ref = operand
        name, shape = f"v{len(statements)}", _python(list(array.shape))
        if is_ref and not makes_handles:
            return f"VariableV2(dtype={row_name(dtype)}, shape={shape})"
        if dtype in HANDLES and not makes_handles:
            return f"Placeholder(dtype={dtype}, shape=[])"
        elements = speller(port._replace(type="T") if held_dtype else port, held_dtype or dtype, array)
        if dtype == "variant":
            return f"TensorListFromTensor({elements}, {_python(list(operand.held_shape))})"
        if dtype == "resource":
            statements.append(f"{name} = variable({elements})")
            reads.append(f"read({name})")
        elif is_ref:
            statements.append(f"{name} = ref({elements})")
        return name if dtype == "resource" or is_ref else elements

    signature, operands, arguments = sample.signature, iter(sample.operands()), []
    for port, arrays in zip(signature.operands, sample.arrays, strict=True):
        texts = ", ".join(operand_text(port, next(operands)) for _ in arrays)
        arguments.append(f"[{texts}]" if port.length else texts)
    implied = {port.length for port in signature.operands}
    implied |= {port.type for port, arrays in zip(signature.operands, sample.arrays, strict=True) if arrays}
    for name, value in sample.attributes.items():
        if name not in implied and (name not in signature.defaults or repr(signature.defaults[name]) != repr(value)):
            arguments.append(f"{name}={_attribute(value, signature.attributes[name])}")
    call = f"{sample.op}({', '.join(arguments)})"
    return "; ".join([*statements, ", ".join([call, *reads])])


def _attribute(value: Any, kind: str) -> str:
    if kind.startswith("list"):
        return f"[{','.join(_attribute(item, kind[5:-1]) for item in value)}]"
    if kind == "tensor":
        return as_similar(Port("", ""), "f32", value)
    return row_name(value) if kind == "type" else "lambda: ()" if kind == "func" else _python(value)


def _python(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_python, value))}]"
    if isinstance(value, bytes) and value.isascii():
        value = value.decode()
    is_plain_text = isinstance(value, str) and value.isprintable() and not {*value} & {*"\\\"'"}
    return f'"{value}"' if is_plain_text else repr(value)
