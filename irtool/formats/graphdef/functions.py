"""The functions of a library, as functions of the IR."""

from collections.abc import Iterator
from contextlib import contextmanager

from irtool import ir
from irtool.formats.graphdef.bodies import build_function
from irtool.formats.graphdef.custom_ops import Use
from irtool.formats.graphdef.forms import recorded_shapes
from irtool.formats.graphdef.graphs import Graph
from irtool.formats.graphdef.library import Library
from irtool.formats.graphdef.messages import GraphError, Message
from irtool.formats.graphdef.types import element_of, handle_holding, shape_of
from irtool.opdefs.conversion import dtype_of, tensor_of


def function_graph(library: Library, name: str) -> Graph:
    with _blaming(library, name):
        return _graph(library, name, library.functions[name])


def library_function(graph: Graph, is_called: bool) -> ir.Operation:
    """The runtime ignores the shapes that a function was traced for, and they go stale when its graph is edited.

    So they are stated only if nothing calls it, and inference otherwise takes them from the callers.
    """
    library, name = graph.library, graph.function
    function = library.functions[name]
    with _blaming(library, name):
        results = _results(function)
        fetches = [graph.resolve_one(result.reference) for result in results]
        fetches += [tensor for node in sorted(function.control_ret.values()) for tensor in graph.resolve(f"^{node}")]
        types = _argument_types(function, with_shapes=not is_called)
        feeds = [((argument, 0), type) for argument, type in zip(graph.arguments, types, strict=True)]
        built = build_function(graph, _function_attributes(library, name, function), feeds, fetches, list(graph.nodes))
        for result, type in zip(results, ir.function_type(built).results, strict=True):
            if tensor_of(type).dtype != result.dtype:
                raise GraphError(f"a result must be {result.dtype}, but '{result.reference}' is a {type}")
        return built


@contextmanager
def _blaming(library: Library, name: str) -> Iterator[None]:
    """An error that names no node gets the function's name."""
    try:
        yield
    except GraphError as error:
        if error.node is not None:
            raise
        raise GraphError(f"function '{name}': {error.message}", library.places.position(name)) from None


def _graph(library: Library, name: str, function: Message) -> Graph:
    signature = function.signature
    for argument in (*signature.input_arg, *signature.output_arg):
        if argument.type_attr or argument.type_list_attr or argument.number_attr:
            raise GraphError(f"the type of '{argument.name}' makes it a template, and templates are not supported")
    arguments = [argument.name for argument in signature.input_arg]
    if len(set(arguments)) < len(arguments):
        raise GraphError("two arguments have the same name")
    return Graph(library, function.node_def, name, arguments, _results(function))


def _results(function: Message) -> list[Use]:
    for result in function.signature.output_arg:
        if result.name not in function.ret:
            raise GraphError(f"no tensor is given for the result '{result.name}'")
    return [Use(function.ret[each.name], dtype_of(element_of(each.type))) for each in function.signature.output_arg]


def _argument_types(function: Message, with_shapes: bool) -> list[ir.Type]:
    """The types that the function was traced for. For a variable, that of what it holds too."""
    listed = recorded_shapes(function.attr, "_input_shapes") if with_shapes else []
    types: list[ir.Type] = []
    for index, argument in enumerate(function.signature.input_arg):
        shapes = (recorded_shapes(function.arg_attr[index].attr) or listed[index : index + 1]) if with_shapes else []
        element = element_of(argument.type)
        if element is ir.HandleType("resource") and len(argument.handle_data) == 1 and argument.handle_data[0].dtype:
            held = argument.handle_data[0]
            element = handle_holding("resource", shape_of(held.shape) if with_shapes else None, held.dtype)
        types.append(ir.TensorType(shapes[0] if shapes else None, element))
    return types


def _function_attributes(library: Library, name: str, function: Message) -> dict[str, ir.Attribute]:
    attributes = library.attributes.convert_all(function.attr, "tf.")
    attributes["sym_name"] = ir.StringAttr(library.symbol_for(name).name)
    attributes["sym_visibility"] = ir.StringAttr("private")
    if function.signature.is_stateful:
        attributes["tf.signature.is_stateful"] = ir.UNIT
    if name in library.gradients:
        attributes["tf.gradient"] = library.symbol_for(library.gradients[name])
    of_arguments = tuple(
        ir.DictAttr.of(library.attributes.convert_all(function.arg_attr[index].attr, "tf."))
        for index in range(len(function.signature.input_arg))
    )
    if any(of_arguments):
        attributes["arg_attrs"] = ir.ArrayAttr(of_arguments)
    return attributes
