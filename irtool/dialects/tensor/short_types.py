"""Holes that spell an op's types in short, where the rest follow from those shown."""

from collections.abc import Callable, Sequence

from irtool import ir
from irtool.syntax.context import Reader
from irtool.syntax.op_printer import Printer
from irtool.syntax.template_fields import Draft, Field

Types = Sequence[ir.Type]
Shorten = Callable[[Types, Types], Types]
"""Takes the types of the operands and of the results, and gives those to show."""
Expand = Callable[[Types, int], tuple[Types, Types]]
"""Takes the types shown and the number of operands, and gives all types. It raises ValueError if it cannot."""


def short_types(
    shorten: Shorten, expand: Expand, or_signature: bool = False, grammar: str = "separated{type}"
) -> Field:
    """With `or_signature`, the whole signature stands where the short form does not say all."""

    def read(reader: Reader, draft: Draft, shown: Types | ir.Type | None) -> None:
        types = [] if shown is None else [shown] if isinstance(shown, ir.Type) else shown
        if or_signature and len(types) == 1 and isinstance(types[0], ir.FunctionType):
            draft.operand_types, draft.result_types = types[0].inputs, types[0].results
        else:
            draft.operand_types, draft.result_types = expand(types, len(draft.operands))

    def write(printer: Printer, op: ir.Operation) -> str | None:
        operands, results = ir.types_of(op.operands), ir.types_of(op.results)
        shown = shorten(operands, results)
        try:
            is_whole = tuple(map(list, expand(shown, len(operands)))) == (operands, results)
        except ValueError:
            is_whole = False
        if is_whole:
            return ", ".join([printer.values.types[type] for type in shown])
        return printer.signature(op.operands, op.results) if or_signature else None

    return Field(grammar, read, write)


def implied_result(type: ir.Type) -> Field:
    def read(reader: Reader, draft: Draft, _: None) -> None:
        draft.result_types = [type]

    return Field("", read, lambda printer, op: "" if ir.types_of(op.results) == [type] else None)


def only(types: Types) -> ir.Type:
    if len(types) != 1:
        raise ValueError(f"expected one type, but got {len(types)}")
    return types[0]


def results_alone(operands: Types, results: Types) -> Types:
    return results
