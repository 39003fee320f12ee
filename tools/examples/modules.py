"""A row as the text of an MLIR module, with the arrays to feed to its `main`."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from irtool.syntax.op_forms import is_registered, op_form
from tools.examples.calls import Function, Node, Value, flat
from tools.examples.tensors import NAMES, Literal, RowError, Spec, as_python, is_inexact
from tools.mlir_text import MODULE_HEADER, attribute_text, dense_text, type_text

_FUNCTIONAL = re.compile(r"(Stateless)?(If|Case|While)")
_OPERAND = re.compile(r"(%\w+) = (\w+[\[(].*?)(?: as (tensor<.*>))?")
_STATEMENT = re.compile(r'(?:"(?:[^"\\]|\\.)*"|[^;"])+')


class Written(NamedTuple):
    text: str
    feeds: list[np.ndarray]


def tensorflow_module(functions: Sequence[Function], is_compiled: bool = False) -> Written:
    feeds = [node.attributes["value"].array for node in functions[-1].nodes if node.is_fed]
    return Written("\n".join([MODULE_HEADER, *[_function_text(each, is_compiled) for each in functions], "}"]), feeds)


def _function_text(function: Function, is_compiled: bool) -> str:
    names = {value: f"%{value.owner}" for value in function.arguments}
    types = {value: type_text(spec.shape, spec.dtype) for value, spec in function.arguments.items()}
    arguments, lines = list(function.arguments), []

    def listed(table: dict[Value, str], values: Sequence[Value]) -> str:
        return ", ".join(table[value] for value in values)

    for node in function.nodes:
        operands, results = list(flat(node.operands)), list(flat(node.results))
        for value in results:
            names[value] = f"%{node.name}" + f"#{value.index}" * (len(results) > 1)
            types[value] = _result_type(node, value)
        if node.is_fed:
            arguments += results
            continue
        defined = f"%{node.name}:{len(results)} = " if results else ""
        op = f'"{op_name(node)}"({listed(names, operands)}) {{{_attributes(node)}}}'
        lines.append(f"  {defined}{op} : ({listed(types, operands)}) -> ({listed(types, results)})")
    header = ", ".join(f"{names[value]}: {types[value]}" for value in arguments)
    returned = listed(types, function.results)
    marks = " attributes {tf._XlaMustCompile = true}" * is_compiled
    return "\n".join([
        f"func.func {'private ' * (function.name != 'main')}@{function.name}({header}) -> ({returned}){marks} {{",
        *lines,
        f"  return {listed(names, function.results)} : {returned}" if returned else "  return",
        "}",
    ])  # fmt: skip


def op_name(node: Node) -> str:
    return f"tf.{match[2] if (match := _FUNCTIONAL.fullmatch(node.op)) else node.op}"


def _result_type(node: Node, value: Value) -> str:
    """Unranked, except where the type is a part of the op's meaning."""
    attributes = node.attributes
    match node.op:
        case "Const" | "HostConst":
            return type_text(attributes["value"].array.shape, value.dtype)
        case "VarHandleOp":
            return f"tensor<!tf_type.resource<{type_text(attributes['shape'], attributes['dtype'])}>>"
        case "EmptyTensorList" | "TensorListReserve":
            return f"tensor<!tf_type.variant<{type_text(None, attributes['element_dtype'])}>>"
    return type_text(None, value.dtype, value.is_ref)


def _attributes(node: Node) -> str:
    """As the importer writes them: without those that the types imply."""
    name, signature, written, implied = op_name(node), node.signature, {}, set()
    if is_registered(name):
        properties = op_form(name).properties
        sides = (("operand", signature.operands, node.operands), ("result", signature.results, node.results))
        for side, ports, groups in sides:
            lengths = {port.length for port in ports if port.length}
            implied |= {port.type for port in ports}
            implied = implied | lengths if len(lengths) == 1 else implied - lengths
            if f"{side}SegmentSizes" in properties:
                written[f"{side}SegmentSizes"] = f"array<i32: {', '.join(str(len(group)) for group in groups)}>"
        implied -= {*properties}
    if match := _FUNCTIONAL.fullmatch(node.op):
        written["is_stateless"] = "true" if match[1] else "false"
    if name == "tf.While" and node.attributes["output_shapes"]:
        written["shape_invariant"] = "unit"
    for key, value in node.attributes.items():
        if key not in implied:
            written[key] = _attribute_text(value, signature.attributes[key])
    return ", ".join(f"{key} = {text}" for key, text in written.items())


def _attribute_text(value: object, kind: str) -> str:
    if isinstance(value, Literal):
        return _constant_text(value)
    if isinstance(value, Function):
        return f"@{value.name}"
    if isinstance(value, list):
        return f"[{', '.join(_attribute_text(item, kind[5:-1]) for item in value)}]"
    return attribute_text(value, kind)


def _constant_text(literal: Literal) -> str:
    if is_inexact(literal.dtype) and literal.array.size:  # Decimals cannot spell NaN or an infinity.
        return f'dense<"0x{literal.array.tobytes().hex()}"> : {type_text(literal.array.shape, literal.dtype)}'
    return dense_text(literal.array, literal.dtype)


def mlir_module(call: str, result_types: Callable[[str], list[str]]) -> Written:
    """For a row that is written in MLIR. `result_types` parses a module, and looks at the last op before its return."""
    arguments, feeds, lines, functions = [], [], [], []
    for statement in map(str.strip, _STATEMENT.findall(call)):
        if not (match := _OPERAND.fullmatch(statement)):
            (functions if statement.startswith("func.func") else lines).append(statement)
            continue
        name, operand, vague_type = match[1], _operand(match[2]), match[3]
        array = operand.drawn(len(feeds)) if isinstance(operand, Spec) else operand.array
        type, defined = type_text(array.shape, operand.dtype), f"{name}_static" if vague_type else name
        if isinstance(operand, Spec):
            arguments.append(f"{defined}: {type}")
            feeds.append(array)
        else:
            lines.append(f"{defined} = stablehlo.constant {_constant_text(operand)}")
        if vague_type:
            lines.append(f"{name} = stablehlo.convert {defined} : ({type}) -> {vague_type}")
    if not lines or lines[-1].startswith("%"):
        raise RowError("a row must end with an op whose results have no name")

    def text(types: list[str]) -> str:
        defined = f"%results:{len(types)} = " if types else ""
        returned = ", ".join(f"%results#{index}" for index in range(len(types)))
        return "\n".join([
            *functions,
            f"func.func @main({', '.join(arguments)}) -> ({', '.join(types)}) {{",
            *lines[:-1],
            defined + lines[-1],
            f'"func.return"({returned}) : ({", ".join(types)}) -> ()',
            "}",
        ])  # fmt: skip

    return Written(text(result_types(text([]))), feeds)


def _operand(text: str) -> Spec | Literal:
    try:
        operand: Spec | Literal = eval(as_python(text), dict(NAMES))
    except (SyntaxError, NameError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise RowError(f"{text}: {error}") from None
    return operand
