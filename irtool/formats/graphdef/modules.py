"""A whole GraphDef, MetaGraph or SavedModel as a module."""

from collections.abc import Sequence

from irtool import ir
from irtool.formats.format import Content, Selection
from irtool.formats.graphdef.fetches import are_nodes, fetching_function, main_function
from irtool.formats.graphdef.functions import library_function
from irtool.formats.graphdef.library import Library
from irtool.formats.graphdef.messages import GraphError, Message
from irtool.formats.graphdef.meta_graphs import Model, read_model
from irtool.formats.graphdef.places import NO_LOCATION, Places
from irtool.formats.graphdef.signatures import signature_functions, signature_names, signatures_cover


def import_content(content: Content, selection: Selection) -> tuple[ir.Module, Sequence[str]]:
    """The module, and the outputs that are left to pick from it: a signature's keys, or nodes inside functions."""
    model, outputs = read_model(content, selection.tags), selection.outputs
    try:
        if outputs and are_nodes(model.graph, outputs) and not signatures_cover(model.meta_graph, outputs):
            return _module(model, content.source, outputs), ()
        return _module(model, content.source, ()), outputs
    except GraphError as error:
        raise ir.Error([ir.diagnose(content.source, error.position, "error", error.message)]) from None


def _module(model: Model, source: ir.Source, fetches: Sequence[str]) -> ir.Module:
    graph, meta_graph, debug_info = model
    places = Places(source, debug_info)
    exported = [] if fetches else signature_names(meta_graph)
    library = Library(graph, meta_graph.meta_info_def.stripped_op_list.op, {*exported} or {"main"}, places)
    attributes: dict[str, ir.Attribute] = {"tf.versions": _versions(graph.versions)}
    if exported:
        attributes["tf_saved_model.semantics"] = ir.UNIT
        functions = _with_callees(library, signature_functions(library, meta_graph))
    elif fetches:
        functions = _with_callees(library, [fetching_function(library, graph, fetches)])
    else:
        functions = [main_function(library, graph)]
        functions += [library_function(library, name) for name in library.functions]
    body = ir.Block()
    for function in functions:
        body.append(function)
    top = ir.Operation(
        "builtin.module", attributes=ir.DictAttr.of(attributes), regions=[ir.Region([body])], location=NO_LOCATION
    )
    module = ir.Module(top, places.source)
    module.diagnostics += library.warnings.values()
    return module


def _with_callees(library: Library, functions: list[ir.Operation]) -> list[ir.Operation]:
    """`functions`, and after them those of the library that they lead to."""
    left = {library.symbol_for(name): name for name in library.functions}
    for function in functions:
        for attributes in dict.fromkeys(op.attributes for op in function.walk()):
            named = [left.pop(symbol) for symbol in ir.symbol_references(attributes) if symbol in left]
            functions += [library_function(library, name) for name in named]
    return functions


def _versions(versions: Message) -> ir.Attribute:
    numbers = {name: ir.IntegerAttr(getattr(versions, name), ir.I32) for name in ("min_consumer", "producer")}
    bad = ir.ArrayAttr(tuple(ir.IntegerAttr(version, ir.I32) for version in versions.bad_consumers))
    return ir.DictAttr.of({"bad_consumers": bad, **numbers})
