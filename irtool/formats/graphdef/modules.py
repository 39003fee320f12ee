"""A whole GraphDef or SavedModel as a module."""

import os

from irtool import ir
from irtool.formats.graphdef.functions import library_function, main_function
from irtool.formats.graphdef.graphs import Graph
from irtool.formats.graphdef.library import Library
from irtool.formats.graphdef.messages import GraphError, Message, file_error, new_message, read_message
from irtool.formats.graphdef.places import NO_LOCATION, Places
from irtool.formats.graphdef.signatures import signature_functions, signature_names

_SAVED_MODEL_FILES = ("saved_model.pb", "saved_model.pbtxt")
_DEBUG_INFO_FILE = os.path.join("debug", "saved_model_debug_info.pb")


def import_file(path: str) -> ir.Module:
    if os.path.isdir(path):
        found = [file for name in _SAVED_MODEL_FILES if os.path.exists(file := os.path.join(path, name))]
        if not found:
            raise file_error(path, "the folder is not a SavedModel: it has no saved_model.pb or saved_model.pbtxt")
        path = found[0]
    graph, meta_graph, places = (_read_saved_model if os.path.basename(path) in _SAVED_MODEL_FILES else _read_graph)(
        path
    )
    try:
        return _module(graph, meta_graph, places)
    except GraphError as error:
        raise ir.Error([ir.diagnose(places.source, error.position, "error", error.message)]) from None


def _read_graph(path: str) -> tuple[Message, Message, Places]:
    graph, source = read_message(path, "GraphDef")
    return graph, new_message("MetaGraphDef"), Places(source, graph.debug_info)


def _read_saved_model(path: str) -> tuple[Message, Message, Places]:
    """Of several graphs, the first that is tagged for serving."""
    model, source = read_message(path, "SavedModel")
    if not model.meta_graphs:
        raise file_error(path, "the SavedModel holds no graph")
    meta_graph = max(model.meta_graphs, key=lambda each: "serve" in each.meta_info_def.tags)
    debug_info, beside = meta_graph.graph_def.debug_info, os.path.join(os.path.dirname(path), _DEBUG_INFO_FILE)
    if os.path.exists(beside):
        debug_info, _ = read_message(beside, "GraphDebugInfo")
    return meta_graph.graph_def, meta_graph, Places(source, debug_info)


def _module(graph: Message, meta_graph: Message, places: Places) -> ir.Module:
    if not graph.node and not graph.library.function:
        raise GraphError("the file holds no nodes and no functions")
    exported = signature_names(meta_graph)
    library = Library(graph, meta_graph.meta_info_def.stripped_op_list.op, {*exported} or {"main"}, places)
    attributes: dict[str, ir.Attribute] = {"tf.versions": _versions(graph.versions)}
    if exported:
        attributes["tf_saved_model.semantics"] = ir.UNIT
        functions = _with_callees(library, signature_functions(library, meta_graph))
    else:
        functions = [main_function(Graph(library, graph.node))]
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
