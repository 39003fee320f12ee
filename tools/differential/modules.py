"""A sample written as a one-op module, in which each operand is constant, static, partly known or unranked."""

from random import Random

import numpy as np

from irtool import ir
from irtool.syntax.op_forms import is_registered, op_form
from tools.differential.drawing import partial_shape
from tools.differential.samples import HANDLES, Operand, Sample
from tools.mlir_text import MODULE_HEADER, attribute_text, dense_text, type_text

_NEED_A_SUBTYPE = ("EmptyTensorList", "TensorListReserve", "VarHandleOp")
_INDEX_DTYPES = ("i32", "i64")
_MAX_CONSTANT_ELEMENTS = 64


def write_module(sample: Sample, random: Random) -> str:
    """The argument for operand 2, if it is not computed, is `%v2`."""
    function = _Function(random)
    types = [function.add_operand(f"%v{position}", operand) for position, operand in enumerate(sample.operands())]
    results = [
        type_text(None, dtype, port.is_ref) for port in sample.signature.results for dtype in sample.dtypes(port)
    ]
    if sample.op in _NEED_A_SUBTYPE:
        held = type_text(None, sample.attributes.get("element_dtype") or sample.attributes["dtype"])
        results = [f"tensor<*x!tf_type.{sample.result_dtypes()[0]}<{held}>>"]
    operands = ", ".join(f"%v{position}" for position in range(len(types)))
    returned = ", ".join(f"%r#{position}" for position in range(len(results)))
    attributes, result_types = _attributes(sample, random), ", ".join(results)
    op_type = f"({', '.join(types)}) -> ({result_types})"
    return "\n".join([
        MODULE_HEADER,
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
            held = type_text(self._shape(operand.held_shape), held_dtype)
            handle = f"!tf_type.{dtype}" + f"<{held}>" * (self.random.random() < 0.8)
            return self._argument(name, type_text(self._shape(()), dtype, True) if is_ref else f"tensor<{handle}>")
        is_steering = dtype in (*_INDEX_DTYPES, "i1") and array.size <= 16
        may_be_constant = not is_ref and not dtype.startswith("q") and array.size <= _MAX_CONSTANT_ELEMENTS
        if may_be_constant and self.random.random() < (0.6 if is_steering else 0.1):
            return self._constant(name, array, dtype)
        is_vector = dtype in _INDEX_DTYPES and array.ndim == 1 and array.size > 1
        if is_vector and is_steering and may_be_constant and self.random.random() < 0.2:
            return self._packed(name, array, dtype)
        return self._argument(name, type_text(self._shape(array.shape), dtype, is_ref))

    def _shape(self, sizes: tuple[int, ...]) -> ir.StaticShape:
        if self.random.random() >= self.vagueness:
            return sizes
        return self.random.choice((partial_shape(self.random, sizes),) * 2 + ((None,) * len(sizes), None))

    def _argument(self, name: str, type: str) -> str:
        self.arguments.append(f"{name}: {type}")
        return type

    def _constant(self, name: str, array: np.ndarray, dtype: str) -> str:
        type = type_text(array.shape, dtype)
        self.lines.append(f'  {name} = "tf.Const"() {{value = {dense_text(array, dtype)}}} : () -> {type}')
        return type

    def _packed(self, name: str, array: np.ndarray, dtype: str) -> str:
        """A vector of which some elements are constants."""
        names, scalar = [f"{name}_{position}" for position in range(array.size)], type_text((), dtype)
        for each, element in zip(names, array, strict=True):
            self._constant(each, element, dtype) if self.random.random() < 0.6 else self._argument(each, scalar)
        type, scalars = type_text(array.shape, dtype), ", ".join([scalar] * array.size)
        self.lines.append(f'  {name} = "tf.Pack"({", ".join(names)}) {{axis = 0 : i64}} : ({scalars}) -> {type}')
        return type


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
            written[name] = attribute_text(value, signature.attributes[name])
    return ", ".join(f"{name} = {text}" for name, text in written.items())


def _is_default(sample: Sample, name: str) -> bool:
    default = sample.signature.defaults.get(name)
    return default is not None and bool(default == sample.attributes[name])
