"""Text to IR."""

from functools import cache
from typing import cast

from irtool import ir
from irtool.syntax import attribute_builder, location_builder, op_builder, type_builder
from irtool.syntax.context import Reader
from irtool.syntax.grammar import Grammar
from irtool.syntax.tokens import ReadError


@cache
def _grammar() -> Grammar:
    return Grammar(vars(type_builder) | vars(attribute_builder) | vars(location_builder) | vars(op_builder))


def new_reader(source: ir.Source, aliases: ir.Aliases | None = None) -> Reader:
    return Reader(source, _grammar(), aliases)


def read(source: ir.Source) -> ir.Module:
    """Raises `ir.Error`. Ops that are not inside one `module` are put in one."""
    reader = new_reader(source)
    reader.parse("file", 1 if source.text.startswith("\ufeff") else 0)
    module = ir.Module(_top_op(reader), source, "2021" if reader.syntaxes == {"2021"} else "today")
    module.aliases = reader.aliases
    module.resources = {section: dict(groups) for section, groups in reader.resources.items()}
    return module


def _top_op(reader: Reader) -> ir.Operation:
    if reader.scope.block is None:
        reader.scope.start_block()
    try:
        return ir.module_around(reader.scope.close())
    except ReadError as error:
        raise reader.located(error) from None


def parse_type(text: str) -> ir.Type:
    return cast(ir.Type, new_reader(ir.Source("<type>", text)).parse("type"))


def parse_attribute(text: str) -> ir.Attribute:
    return cast(ir.Attribute, new_reader(ir.Source("<attribute>", text)).parse("attribute"))
