"""`-view-op-graph`: the functions as Graphviz text on standard error, with their types on the edges."""

import sys
from collections.abc import Iterator
from io import TextIOWrapper

from irtool import ir
from irtool.formats import dot
from irtool.opdefs.definition import Trait
from irtool.structure.queries import has_trait, is_wrapper, unwrapped
from irtool.syntax.locations import node_name


def run(module: ir.Module, *, function: str = "") -> None:
    functions = [each for each in module.functions if ir.has_body(each) and function in ("", ir.symbol_name(each))]
    if function and not functions:
        raise ir.Error(f"no function is named '{function}'")
    drawing = _Drawing(module)
    text = dot.digraph(statement for each in functions for statement in drawing.function(each))
    if isinstance(sys.stderr, TextIOWrapper):  # Graphviz reads UTF-8, whatever the locale is.
        sys.stderr.flush()
        sys.stderr.buffer.write(text.encode())
        sys.stderr.buffer.flush()
    else:
        sys.stderr.write(text)


class _Drawing:
    def __init__(self, module: ir.Module) -> None:
        self.module = module
        self.identifiers: dict[ir.Operation | ir.Value, str] = {}

    def identifier(self, item: ir.Operation | ir.Value) -> str:
        return self.identifiers.setdefault(item, f"n{len(self.identifiers)}")

    def function(self, function: ir.Operation) -> Iterator[str]:
        yield f"subgraph cluster_{self.identifier(function)} {{"
        yield f"label={dot.label(f'@{ir.symbol_name(function)}')}"
        for op in function.walk():
            for argument in (each for region in op.regions for block in region.blocks for each in block.arguments):
                owner = "" if op is function else op.name
                yield f"{self.identifier(argument)} [label={dot.label(f'arg{argument.index}', owner)}, shape=ellipse]"
            if not _is_auxiliary(op):
                yield from self._op(op)
        yield "}"

    def _op(self, op: ir.Operation) -> Iterator[str]:
        callees = [f"@{mention.name}" for mention in ir.symbol_references(op.attributes)]
        yield f"{self.identifier(op)} [label={dot.label(op.name, node_name(self.module, op) or '', *callees)}]"
        for operand in map(unwrapped, op.operands):
            source = operand.owner if isinstance(operand.owner, ir.Operation) else operand
            if operand.type is not ir.CONTROL:
                yield f"{self.identifier(source)} -> {self.identifier(op)} [{_edge(operand.type)}]"
        for exit in (block.last for region in op.regions for block in region.blocks):
            if exit and not _is_auxiliary(exit):
                yield f"{self.identifier(exit)} -> {self.identifier(op)} [style=dotted]"


def _is_auxiliary(op: ir.Operation) -> bool:
    ends_a_wrapper = has_trait(op, Trait.TERMINATOR) and is_wrapper(op.parent)
    return ends_a_wrapper or is_wrapper(op) or has_trait(op, Trait.FUNCTION)


def _edge(type: ir.Type) -> str:
    text = type.text.replace("!tf_type.", "")
    if not isinstance(type, ir.TensorType):
        return f"label={dot.label(text)}"
    is_resolved = type.is_static or isinstance(type.element, ir.HandleType)
    status = "static" if is_resolved else "unranked" if type.shape is None else "unknown"
    return f"label={dot.label(' ' + text.removeprefix('tensor<').removesuffix('>'))}{dot.edge_style(status)}"
