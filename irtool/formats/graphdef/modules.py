"""A whole GraphDef, MetaGraph or SavedModel as a module."""

from collections.abc import Iterable, Sequence

from irtool import ir
from irtool.formats.format import Content, Selection
from irtool.formats.graphdef.custom_ops import Use
from irtool.formats.graphdef.fetches import are_nodes, fetching_function, main_function
from irtool.formats.graphdef.functions import function_graph, library_function
from irtool.formats.graphdef.graphs import Graph
from irtool.formats.graphdef.library import Library
from irtool.formats.graphdef.messages import GraphError, Message
from irtool.formats.graphdef.meta_graphs import Model, read_model
from irtool.formats.graphdef.places import NO_LOCATION, Places
from irtool.formats.graphdef.references import needed_nodes, node_of
from irtool.formats.graphdef.setup import restore_keras_variables, setup_function, setup_op, setup_stages, stage_nodes
from irtool.formats.graphdef.signatures import (
    signature_functions,
    signature_names,
    signature_nodes,
    signature_uses,
    signatures_cover,
)
from irtool.formats.graphdef.variables import open_reassigned_variables


def import_content(content: Content, selection: Selection) -> tuple[ir.Module, Sequence[str]]:
    """The module, and the outputs that are left to pick from it: a signature's keys, or nodes inside functions."""
    model, outputs = read_model(content, selection.tags), selection.outputs
    try:
        if outputs and are_nodes(model.graph, outputs) and not signatures_cover(model.meta_graph, outputs):
            return _module(model, content.source, outputs, selection.with_state), ()
        return _module(model, content.source, (), selection.with_state), outputs
    except GraphError as error:
        raise ir.Error([ir.diagnose(content.source, error.position, "error", error.message)]) from None


def _module(model: Model, source: ir.Source, fetches: Sequence[str], with_state: bool) -> ir.Module:
    graph, meta_graph = model.graph, model.meta_graph
    places = Places(source, model.debug_info)
    if with_state:
        restore_keras_variables(model)
    stages = setup_stages(model) if with_state else []
    exported = [] if fetches else signature_names(meta_graph)
    entries = {*(exported or ["main"]), *(stage.function for stage in stages)}
    library = Library(model, entries, places, keeps_names=with_state)
    attributes: dict[str, ir.Attribute] = {"tf.versions": _versions(graph.versions)}
    if exported:
        attributes["tf_saved_model.semantics"] = ir.UNIT
        top_graph = Graph(library, graph.node, results=signature_uses(meta_graph))
        running = signature_nodes(top_graph, meta_graph)
    else:
        for_setup = [name for stage in stages for name in (*stage.targets, *stage.files)]
        nodes = needed_nodes(graph, [*fetches, *for_setup]) if fetches else graph.node
        top_graph = Graph(library, nodes, results=[Use(fetch, None) for fetch in fetches])
        running = top_graph.order(map(node_of, fetches), ()) if fetches else list(top_graph.nodes)
    setting_up = [node for stage in stages for node in stage_nodes(top_graph, stage)]
    kept = () if exported or fetches else library.functions
    graphs, called = _function_graphs(top_graph, [*running, *setting_up], kept)
    if exported:
        functions = signature_functions(top_graph, meta_graph)
    else:
        functions = [fetching_function(top_graph, fetches) if fetches else main_function(top_graph)]
    setup = [setup_function(top_graph, stage) for stage in stages]
    functions += [setup_op(stages), *(function for function, _ in setup)] if stages else []
    functions += [library_function(each, name in called) for name, each in graphs.items()]
    body = ir.Block()
    for function in functions:
        body.append(function)
    top = ir.Operation(
        "builtin.module", attributes=ir.DictAttr.of(attributes), regions=[ir.Region([body])], location=NO_LOCATION
    )
    module = ir.Module(top, places.source)
    if any(
        form.name == "tf.AssignVariableOp" for each in (top_graph, *graphs.values()) for form in each.forms.values()
    ):
        open_reassigned_variables(module, {stage.function for stage in stages})
    module.diagnostics += library.warnings.values()
    module.guessed_ops = {f"tf.{name}" for name in library.unknown_ops}
    if with_state:
        module.stored = ir.Stored(model.folder, model.checkpoint, [step for _, step in setup], meta_graph, graph)
    return module


def _function_graphs(top: Graph, running: Sequence[str], kept: Iterable[str]) -> tuple[dict[str, Graph], set[str]]:
    """The `kept` functions and all that they and the `running` nodes lead to, and which of them are called."""
    callees = [name for node in running for name in top.forms[node].callees]
    called, graphs = set(callees), {}
    pending = [*kept, *callees]
    for name in pending:
        if name not in graphs:
            graphs[name] = function_graph(top.library, name)
            callees = [callee for form in graphs[name].forms.values() for callee in form.callees]
            called.update(callees)
            pending += [*callees, *top.library.mentioned_by(name)]
    return graphs, called


def _versions(versions: Message) -> ir.Attribute:
    numbers = {name: ir.IntegerAttr(getattr(versions, name), ir.I32) for name in ("min_consumer", "producer")}
    bad = ir.ArrayAttr(tuple(ir.IntegerAttr(version, ir.I32) for version in versions.bad_consumers))
    return ir.DictAttr.of({"bad_consumers": bad, **numbers})
