"""The custom forms of constants, arithmetic, comparisons and casts."""

from collections.abc import Sequence

from irtool import ir
from irtool.dialects.arith.syntax.modifiers import (
    PREDICATES,
    Modifier,
    choice,
    printed_modifiers,
    read_attribute,
    read_modifiers,
)
from irtool.dialects.func.syntax import function_constant
from irtool.syntax.context import Reader, custom_op_error
from irtool.syntax.dialect import DialectSyntax, Form, Past
from irtool.syntax.op_printer import OpText, Printer
from irtool.syntax.tokens import ReadError, Token

GRAMMAR = """
form: CONSTANT attributes typed_attribute -> constant
    | CONSTANT attributes symbol ":" function_type -> function_constant
    | ELEMENTWISE maybe{predicate} values modifiers attributes ":" separated{type} ["to" type] -> elementwise
predicate: (WORD | STRING) ","
modifiers: -> empty | modifiers modifier -> append
modifier: WORD ["<" separated{WORD} ">"]
"""

_CASTS = "bitcast extf extsi extui fptosi fptoui index_cast index_castui sitofp truncf trunci uitofp"
_ARITHMETIC = """
    addf addi addui_extended andi ceildivsi ceildivui cmpf cmpi divf divsi divui floordivsi maximumf maxnumf maxsi
    maxui minimumf minnumf minsi minui mulf muli mulsi_extended mului_extended negf ori remf remsi remui select shli
    shrsi shrui subf subi xori
"""
_CAST_OPS = frozenset(f"arith.{op}" for op in _CASTS.split())
_RENAMED_SINCE_2021 = {
    "andi": "and",
    "ori": "or",
    "xori": "xor",
    "divsi": "divi_signed",
    "divui": "divi_unsigned",
    "remsi": "remi_signed",
    "remui": "remi_unsigned",
    "ceildivsi": "ceildivi_signed",
    "floordivsi": "floordivi_signed",
    "shli": "shift_left",
    "shrsi": "shift_right_signed",
    "shrui": "shift_right_unsigned",
    "extf": "fpext",
    "truncf": "fptrunc",
    "extsi": "sexti",
    "extui": "zexti",
}


def _type_of(value: ir.Attribute | None) -> ir.Type | None:
    return ir.I1 if isinstance(value, ir.BoolAttr) else getattr(value, "type", None)


def constant(reader: Reader, keyword: Token, attributes: ir.DictAttr, value: ir.Attribute) -> ir.Operation:
    type = _type_of(value)
    if type is None:
        raise custom_op_error(keyword, "invalid kind of attribute specified")
    return reader.build(keyword, (), [type], attributes.updated({"value": value}))


def print_constant(printer: Printer, op: ir.Operation) -> OpText | None:
    if op.operands or ir.types_of(op.results) != [_type_of(op.attributes.get("value"))]:
        return None
    return f"{printer.dictionary(op.attributes, ['value'])} {printer.values.attributes[op.attributes['value']]}"


def _name_constant(op: ir.Operation, is_old: bool) -> list[str]:
    value = op.attributes.get("value")
    if isinstance(value, ir.BoolAttr):
        return ["true" if value.value else "false"]
    if isinstance(value, ir.IntegerAttr):
        return [f"c{value.value}" if value.type is ir.INDEX else f"c{value.value}_{value.type}"]
    return ["cst"]


def _implied_types(
    name: str, types: Sequence[ir.Type], target: ir.Type | None
) -> tuple[list[ir.Type], list[ir.Type]] | None:
    """The operand and result types of an op written with `: types [to target]`, or None if these do not suit it."""
    type = types[-1]
    if name in _CAST_OPS:
        return ([type], [target]) if target and len(types) == 1 else None
    if target:
        return None
    if name == "arith.select":
        return ([types[0] if len(types) == 2 else ir.I1, type, type], [type]) if len(types) <= 2 else None
    if name == "arith.addui_extended":
        return ([types[0]] * 2, [*types]) if len(types) == 2 else None
    if len(types) != 1:
        return None
    if name in PREDICATES:
        return [type] * 2, [_boolean_like(type)]
    return [type] * (1 if name == "arith.negf" else 2), [type] * (2 if name.endswith("_extended") else 1)


def _boolean_like(type: ir.Type) -> ir.Type:
    if isinstance(type, ir.ShapedType):
        return ir.ShapedType(type.name.replace(f"{type.element}>", "i1>"), type.shape, ir.I1)
    return type.with_element(ir.I1) if isinstance(type, ir.TensorType) else ir.I1


def elementwise(
    reader: Reader,
    keyword: Token,
    predicate: Token | None,
    operands: list[str],
    modifiers: list[Modifier],
    attributes: ir.DictAttr,
    types: list[ir.Type],
    target: ir.Type | None,
) -> ir.Operation:
    name = keyword.value
    implied = read_modifiers(name, modifiers)
    if predicate or name in PREDICATES:
        predicates = PREDICATES.get(name, [])
        if not predicate or reader.unquoted(predicate) not in predicates:
            raise ReadError(predicate or keyword, f"expected {' or '.join(predicates) or 'an SSA value'}")
        implied["predicate"] = ir.IntegerAttr(predicates.index(reader.unquoted(predicate)))
    signature = _implied_types(name, types, target)
    if signature is None:
        raise custom_op_error(keyword, "has the wrong types after its ':'")
    values = reader.typed(keyword, operands, signature[0])
    return reader.build(keyword, values, signature[1], attributes.updated(implied))


def print_elementwise(printer: Printer, op: ir.Operation) -> OpText | None:
    operands, results = op.operands, op.results
    if not operands or not results:
        return None
    shown = [operands[-1]]
    if op.name == "arith.select" and operands[0].type is not ir.I1:
        shown = [operands[0], results[0]]
    elif op.name == "arith.addui_extended":
        shown = results
    target = results[0].type if op.name in _CAST_OPS else None
    if _implied_types(op.name, ir.types_of(shown), target) != (ir.types_of(operands), ir.types_of(results)):
        return None
    predicate = choice(op.attributes.get("predicate"), PREDICATES.get(op.name, []), ir.I64)
    if op.name in PREDICATES and not predicate:
        return None
    modifiers = printed_modifiers(op)
    text = f" {predicate}, " if predicate else " "
    text += printer.operands(operands) + "".join(modifiers.values())
    text += printer.dictionary(op.attributes, [*modifiers, "predicate"] if predicate else modifiers)
    return f"{text} : {printer.types(shown)}" + (f" to {printer.types(results)}" if target else "")


SYNTAX = DialectSyntax(
    "arith",
    [Form("CONSTANT", "constant", print_constant), Form("ELEMENTWISE", _ARITHMETIC + _CASTS, print_elementwise)],
    grammar=GRAMMAR,
    builders=[constant, function_constant, elementwise],
    result_names={"arith.constant": _name_constant},
    read_attribute=read_attribute,
    past=Past(
        {f"arith.{op}": f"std.{_RENAMED_SINCE_2021.get(op, op)}" for op in f"constant {_ARITHMETIC} {_CASTS}".split()},
        is_new=True,
    ),
)
