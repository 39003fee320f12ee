"""A sample written as a one-op module, in which each operand is constant, static, partly known or unranked."""

import json
from random import Random
from typing import Any

import numpy as np

from irtool import ir
from irtool.dialects.conversion import element_type
from irtool.dialects.dtypes import DTYPES_BY_REF_NAME
from irtool.syntax.op_forms import is_registered, op_form
from tools.differential.drawing import partial_shape
from tools.differential.samples import HANDLES, Operand, Sample

_REF_NAMES = {dtype: name for name, dtype in DTYPES_BY_REF_NAME.items()}
_INDEX_DTYPES = ("i32", "i64")
_MAX_CONSTANT_ELEMENTS = 64


def write_module(sample: Sample, random: Random) -> str:
    """The argument for operand 2, if it is not computed, is `%v2`."""
    function = _Function(random)
    types = [function.add_operand(f"%v{position}", operand) for position, operand in enumerate(sample.operands())]
    results = [_type(None, dtype, port.is_ref) for port in sample.signature.results for dtype in sample.dtypes(port)]
    operands = ", ".join(f"%v{position}" for position in range(len(types)))
    returned = ", ".join(f"%r#{position}" for position in range(len(results)))
    attributes, result_types = _attributes(sample, random), ", ".join(results)
    op_type = f"({', '.join(types)}) -> ({result_types})"
    return "\n".join([
        "module attributes {tf.versions = {producer = 2474 : i32}} {",
        f"func.func @main({', '.join(function.arguments)}) -> ({result_types}) {{",
        *function.lines,
        f'  %r:{len(results)} = "tf.{sample.op}"({operands}) {{{attributes}}} : {op_type}',
        f"  return {returned} : {result_types}",
        "}",
        *["func.func private @callee() {\n  return\n}"] * ("@callee" in attributes),
        "}",
    ])  # fmt: skip


class _Function:
    def __init__(self, random: Random) -> None:
        self.random = random
        self.arguments: list[str] = []
        self.lines: list[str] = []
        self.vagueness = random.choice((0, 0.3, 0.3, 0.7))

    def add_operand(self, name: str, operand: Operand) -> str:
        """Define `name`, and give its type."""
        dtype, array, held_dtype, is_ref = operand
        if dtype in HANDLES:
            held = _type(self._shape(array.shape[dtype == "variant" :]), held_dtype)
            handle = f"!tf_type.{dtype}" + f"<{held}>" * (self.random.random() < 0.8)
            return self._argument(name, _type(self._shape(()), dtype, True) if is_ref else f"tensor<{handle}>")
        is_steering = dtype in (*_INDEX_DTYPES, "i1") and array.size <= 16
        may_be_constant = not is_ref and not dtype.startswith("q") and array.size <= _MAX_CONSTANT_ELEMENTS
        if may_be_constant and self.random.random() < (0.6 if is_steering else 0.1):
            return self._constant(name, array, dtype)
        is_vector = dtype in _INDEX_DTYPES and array.ndim == 1 and array.size > 1
        if is_vector and is_steering and may_be_constant and self.random.random() < 0.2:
            return self._packed(name, array, dtype)
        return self._argument(name, _type(self._shape(array.shape), dtype, is_ref))

    def _shape(self, sizes: tuple[int, ...]) -> ir.StaticShape:
        if self.random.random() >= self.vagueness:
            return sizes
        return self.random.choice((partial_shape(self.random, sizes),) * 2 + ((None,) * len(sizes), None))

    def _argument(self, name: str, type: str) -> str:
        self.arguments.append(f"{name}: {type}")
        return type

    def _constant(self, name: str, array: np.ndarray, dtype: str) -> str:
        type = _type(array.shape, dtype)
        self.lines.append(f'  {name} = "tf.Const"() {{value = {_dense(array, dtype)}}} : () -> {type}')
        return type

    def _packed(self, name: str, array: np.ndarray, dtype: str) -> str:
        """A vector of which some elements are constants."""
        names, scalar = [f"{name}_{position}" for position in range(array.size)], _type((), dtype)
        for each, element in zip(names, array, strict=True):
            self._constant(each, element, dtype) if self.random.random() < 0.6 else self._argument(each, scalar)
        type, scalars = _type(array.shape, dtype), ", ".join([scalar] * array.size)
        self.lines.append(f'  {name} = "tf.Pack"({", ".join(names)}) {{axis = 0 : i64}} : ({scalars}) -> {type}')
        return type


def _type(shape: ir.StaticShape, dtype: str, is_ref: bool = False) -> str:
    return ir.TensorType(shape, ir.NamedType(f"!tf_type.{_REF_NAMES[dtype]}") if is_ref else element_type(dtype)).text


def _dense(array: np.ndarray, dtype: str) -> str:
    return f"dense<{_literal(array.tolist()) if array.size else ''}> : {_type(array.shape, dtype)}"


def _literal(value: Any) -> str:
    match value:
        case list():
            return f"[{', '.join(map(_literal, value))}]"
        case bytes():
            return (
                '"'
                + "".join(chr(byte) if chr(byte).isalnum() and byte < 128 else f"\\{byte:02X}" for byte in value)
                + '"'
            )
        case complex():
            return f"({value.real:e}, {value.imag:e})"
        case float():
            return f"{value:.17e}"
    return json.dumps(value)


def _attributes(sample: Sample, random: Random) -> str:
    """As the importer writes them, but now and then without those that have their default value."""
    signature, written = sample.signature, {}
    implied, properties = set(), op_form(f"tf.{sample.op}").properties
    if is_registered(f"tf.{sample.op}"):
        for side, ports in (("operand", signature.operands), ("result", signature.results)):
            implied |= {port.type for port in ports} | {port.length for port in ports}
            if f"{side}SegmentSizes" in properties:
                sizes = ", ".join(str(len(sample.dtypes(port))) for port in ports)
                written[f"{side}SegmentSizes"] = f"array<i32: {sizes}>"
    omits_defaults = random.random() < 0.1
    for name, value in sample.attributes.items():
        if name not in implied - properties and not (omits_defaults and _is_default(sample, name)):
            written[name] = _attribute(value, signature.attributes[name])
    return ", ".join(f"{name} = {text}" for name, text in written.items())


def _is_default(sample: Sample, name: str) -> bool:
    default = sample.signature.defaults.get(name)
    return default is not None and bool(default == sample.attributes[name])


def _attribute(value: Any, kind: str) -> str:
    match kind:
        case "int":
            return f"{value} : i64"
        case "float":
            return f"{min(max(value, -3e38), 3e38):e} : f32"
        case "bool":
            return _literal(value)
        case "string":
            return _literal(value.encode())
        case "type":
            return element_type(value).text
        case "shape":
            return f"#tf_type.shape<{'*' if value is None else 'x'.join('?' if n is None else str(n) for n in value)}>"
        case "tensor":
            return _dense(value, "f32")
        case "func":
            return f"@{value}"
    return f"[{', '.join(_attribute(item, kind[5:-1]) for item in value)}]"
