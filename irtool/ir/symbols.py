"""Symbols, and the functions that they name."""

from collections.abc import Iterator
from typing import Final, cast

from irtool.ir.attributes import ArrayAttr, Attribute, DictAttr, FuncAttr, StringAttr, SymbolRefAttr, TypeAttr
from irtool.ir.graph import Operation
from irtool.ir.types import FunctionType

MODULE: Final = "builtin.module"
FUNCTION: Final = "func.func"
_MAY_NAME_SYMBOLS: Final = (ArrayAttr, DictAttr, FuncAttr, SymbolRefAttr)


def symbol_name(op: Operation) -> str | None:
    name = op.attributes.get("sym_name")
    return name.value if isinstance(name, StringAttr) else None


def is_public(op: Operation) -> bool:
    visibility = op.attributes.get("sym_visibility")
    return not isinstance(visibility, StringAttr) or visibility.value == "public"


def symbol_table(module: Operation) -> dict[str, Operation]:
    """The symbols defined directly in a module, as they stand now."""
    return {name: op for op in module.body if (name := symbol_name(op)) is not None}


def resolve(table: dict[str, Operation], reference: Attribute | None) -> Operation | None:
    """What a symbol reference or `#tf_type.func` names, if anything."""
    if isinstance(reference, FuncAttr):
        reference = reference.symbol
    if not isinstance(reference, SymbolRefAttr):
        return None
    found = table.get(reference.name)
    for name in reference.nested:
        found = symbol_table(found).get(name) if found and found.name == MODULE else None
    return found


def symbol_references(attribute: Attribute) -> Iterator[SymbolRefAttr]:
    """Every symbol reference in an attribute, at any depth."""
    if isinstance(attribute, SymbolRefAttr):
        yield attribute
    elif isinstance(attribute, FuncAttr):
        yield attribute.symbol
        yield from symbol_references(attribute.attributes)
    elif isinstance(attribute, ArrayAttr):
        for item in attribute.items:
            if isinstance(item, _MAY_NAME_SYMBOLS):
                yield from symbol_references(item)
    elif isinstance(attribute, DictAttr):
        for _, item in attribute.entries:
            if isinstance(item, _MAY_NAME_SYMBOLS):
                yield from symbol_references(item)


def function_type(function: Operation) -> FunctionType:
    """The signature of a verified function."""
    return cast(FunctionType, cast(TypeAttr, function.attributes["function_type"]).value)


def set_function_type(function: Operation, signature: FunctionType) -> None:
    function.set_attribute("function_type", TypeAttr(signature))


def has_body(function: Operation) -> bool:
    return bool(function.regions and function.regions[0].blocks)
