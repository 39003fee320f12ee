"""A module as a GraphDef, which has no signatures, checkpoint or assets beside it."""

from collections.abc import Iterator, Sequence

from google.protobuf import text_format

from irtool import ir
from irtool.formats.graphdef.export.bodies import Context
from irtool.formats.graphdef.export.entries import entry_of
from irtool.formats.graphdef.export.graphs import (
    MAX_MESSAGE_BYTES,
    Graph,
    cannot_write,
    functions_to_write,
    setup_functions,
)
from irtool.formats.graphdef.export.library import Library
from irtool.formats.graphdef.messages import new_message
from irtool.formats.graphdef.setup import TABLE_INITIALIZER
from irtool.formats.graphdef.wire import Bytes
from irtool.opdefs.conversion import plain_value
from irtool.structure.marks import FETCH_ANY
from irtool.syntax.locations import node_name


def graph_def_pieces(module: ir.Module) -> list[Bytes]:
    library = Library(module)
    context = library.context
    functions = functions_to_write(context)
    # Keys are what a signature's users know, but those of several signatures may clash.
    entries = [entry_of(context, function, named_by_keys=len(functions) == 1) for function in functions]
    is_whole_graph = any(FETCH_ANY in function.attributes for function in functions)
    for step, function in () if is_whole_graph else setup_functions(context):
        if _state_in(context, functions).isdisjoint(_state_in(context, [function])):
            continue
        if step.files:
            needed = "the variables in its checkpoint" if step.restores else "its assets"
            advice = ". irtool specialize freezes only those that nothing writes" if step.restores else ""
            raise cannot_write(module, f"a GraphDef would lack {needed}: write a SavedModel's folder{advice}")
        entries.append(entry_of(context, function, target=TABLE_INITIALIZER))
    if is_whole_graph or not functions:
        for function in context.module.functions:
            if not ir.is_public(function) and function not in context.accesses.call_graph.references:
                library.name_of(ir.SymbolRefAttr(ir.symbol_name(function) or ""))
    graph = Graph(library, entries)
    if not any(graph.scopes):
        raise cannot_write(module, "the graph would have no nodes")
    pieces = graph.encode()
    if (size := sum(map(len, pieces))) > MAX_MESSAGE_BYTES:
        reason = f"the graph has {size:,} bytes, and a GraphDef holds 2 GB: write a SavedModel's folder"
        raise cannot_write(module, reason)
    return pieces


def _state_in(context: Context, functions: Sequence[ir.Operation]) -> set[object]:
    """The variables and tables that these functions make handles to."""
    names = [(op, op.attributes.get("shared_name")) for op in context.accesses.call_graph.ops_under(functions)]
    return {plain_value(name) or node_name(context.module, op) for op, name in names if name}


def graph_def_text(module: ir.Module) -> Iterator[str]:
    """A field at a time, so that only one constant is in memory as text."""
    graph = new_message("GraphDef").FromString(b"".join(graph_def_pieces(module)))
    for node in graph.node:
        yield f"node {{\n{text_format.MessageToString(node, indent=2)}}}\n"
    graph.ClearField("node")
    yield text_format.MessageToString(graph)
