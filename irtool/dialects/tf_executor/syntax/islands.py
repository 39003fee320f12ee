"""The custom forms of graphs, of islands and of their terminators."""

from collections.abc import Sequence

from irtool import ir
from irtool.syntax.context import Reader, TypedOperands
from irtool.syntax.dialect import Builder, Form, Wrapping
from irtool.syntax.forms import implied_terminator, terminator, terminator_operands
from irtool.syntax.op_printer import Body, OpText, Printer
from irtool.syntax.tokens import Token

GRAMMAR = """
form: GRAPH region attributes -> graph
    | ISLAND controls region attributes -> island
    | ISLAND controls "wraps" generic [location] -> wrapping_island
    | FETCH typed_operands attributes -> fetch
controls: -> empty | "(" operands ")"
"""


def control_operands(reader: Reader, keyword: Token, names: Sequence[str]) -> list[ir.Value]:
    return reader.typed(keyword, names, [ir.CONTROL] * len(names))


def are_controls(values: list[ir.Value]) -> bool:
    return all(value.type is ir.CONTROL for value in values)


def graph(reader: Reader, keyword: Token, region: ir.Region, attributes: ir.DictAttr) -> ir.Operation:
    types = ir.types_of(implied_terminator(keyword, region, "tf_executor.fetch", is_strict=True).operands)
    results = types[: types.index(ir.CONTROL)] if ir.CONTROL in types else types
    return reader.build(keyword, (), results, attributes, [region])


def print_graph(printer: Printer, op: ir.Operation) -> OpText | None:
    fetched = terminator_operands(op, "tf_executor.fetch")
    if fetched is None or op.operands or ir.CONTROL in ir.types_of(op.results):
        return None
    count = len(op.results)
    if ir.types_of(fetched[:count]) != ir.types_of(op.results) or not are_controls(fetched[count : count + 1]):
        return None
    return [" ", Body(op.regions[0]), printer.dictionary(op.attributes)]


def island(
    reader: Reader, keyword: Token, controls: list[str], region: ir.Region, attributes: ir.DictAttr
) -> ir.Operation:
    types = ir.types_of(implied_terminator(keyword, region, "tf_executor.yield").operands)
    return reader.build(
        keyword, control_operands(reader, keyword, controls), [*types, ir.CONTROL], attributes, [region]
    )


def print_island(printer: Printer, op: ir.Operation) -> OpText | None:
    yielded = terminator_operands(op, "tf_executor.yield")
    if yielded is None or not _has_implied_types(op, yielded):
        return None
    controls = f"({printer.operands(op.operands)})" if op.operands else ""
    return [controls + " ", Body(op.regions[0]), printer.dictionary(op.attributes)]


def _has_implied_types(op: ir.Operation, yielded: list[ir.Value]) -> bool:
    results = op.results
    if len(results) != len(yielded) + 1 or results[-1].type is not ir.CONTROL:
        return False
    for index, value in enumerate(yielded):
        if value.type is not results[index].type:
            return False
    return not op.operands or are_controls(op.operands)


def wrapping_island(
    reader: Reader, keyword: Token, controls: list[str], op: ir.Operation, location: str | None
) -> ir.Operation:
    op.location = location
    return wrap(reader, op, controls, keyword.start)


def wrap(reader: Reader, op: ir.Operation, controls: list[str], island_position: int) -> ir.Operation:
    """The island of `tf_executor.island wraps op`. It and its yield have the op's location."""
    position, location = op.position, op.location
    block = ir.Block()
    block.append(op)
    block.append(ir.Operation("tf_executor.yield", op.results, (), ir.NO_ATTRIBUTES, (), (), position, location))
    operands = reader.operands(controls, [ir.CONTROL] * len(controls), island_position) if controls else []
    types = [result.type for result in op.results]
    types.append(ir.CONTROL)
    regions = (ir.Region((block,)),)
    return ir.Operation("tf_executor.island", operands, types, ir.NO_ATTRIBUTES, regions, (), position, location)


def unwrap(outer: ir.Operation) -> ir.Operation | None:
    """The op of an island that only passes on its results, if the three ops have one location."""
    if outer.attributes is not ir.NO_ATTRIBUTES or len(outer.regions) != 1:
        return None
    blocks = outer.regions[0].blocks
    if len(blocks) != 1 or blocks[0].arguments:
        return None
    op, last = blocks[0].first, blocks[0].last
    if not op or not last or op.next is not last or last.operands != op.results:
        return None
    location = outer.location
    if not (op.location == location == last.location and (location or op.position == outer.position == last.position)):
        return None
    is_plain = last.name == "tf_executor.yield" and last.attributes is ir.NO_ATTRIBUTES and not op.successors
    return op if is_plain and _has_implied_types(outer, last.operands) else None


def fetch(reader: Reader, keyword: Token, operands: TypedOperands, attributes: ir.DictAttr) -> ir.Operation:
    return terminator(reader, keyword, attributes, operands)


def print_fetch(printer: Printer, op: ir.Operation) -> OpText:
    return printer.typed_operands(op.operands) + printer.dictionary(op.attributes)


BUILDERS: list[Builder] = [graph, island, wrapping_island, fetch]
FORMS = [
    Form("GRAPH", "graph", print_graph, regions=1),
    Form("ISLAND", "island", print_island, regions=1, wrapping=Wrapping(wrap, unwrap)),
    Form("FETCH", "fetch yield", print_fetch, results=False),
]
