"""A SavedModel's signatures, each as an exported function that holds the part of the graph which it needs."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from irtool import ir
from irtool.formats.graphdef.bodies import build_function
from irtool.formats.graphdef.custom_ops import Use
from irtool.formats.graphdef.graphs import Graph
from irtool.formats.graphdef.messages import GraphError, Message
from irtool.formats.graphdef.references import TensorId, needed_nodes, node_of
from irtool.formats.graphdef.types import element_of, shape_of
from irtool.opdefs.conversion import dtype_of, element_type

# The signatures that name a model's initialiser and its training op, and compute nothing.
_INTERNAL = ("__saved_model_init_op", "__saved_model_train_op")

SPARSE_PARTS = ("indices", "values", "dense_shape")

Made = TypeVar("Made")


class _Endpoint(NamedTuple):
    """One tensor that a signature takes or gives. A sparse or ragged input or output has several."""

    key: str
    reference: str
    dtype: str | None = None
    shape: ir.StaticShape = None
    is_sparse_part: bool = False


class _Signature(NamedTuple):
    name: str
    inputs: Sequence[_Endpoint]
    outputs: Sequence[_Endpoint]


def signature_names(meta_graph: Message) -> list[str]:
    return sorted(name for name in meta_graph.signature_def if name not in _INTERNAL)


def signatures_cover(meta_graph: Message, names: Sequence[str]) -> bool:
    """Whether each name is the key of a signature's output, or a node that such an output needs."""
    outputs = _all_endpoints(meta_graph, "outputs")
    keys = {end.key for end in outputs}
    needed = {node.name for node in needed_nodes(meta_graph.graph_def, [end.reference for end in outputs])}
    return all(name in keys or node_of(name) in needed for name in names)


def signature_uses(meta_graph: Message) -> list[Use]:
    return [Use(end.reference, end.dtype) for side in ("inputs", "outputs") for end in _all_endpoints(meta_graph, side)]


def _all_endpoints(meta_graph: Message, side: str) -> list[_Endpoint]:
    signatures = [meta_graph.signature_def[name] for name in signature_names(meta_graph)]
    return [end for signature in signatures for end in _endpoints(getattr(signature, side))]


def signature_nodes(graph: Graph, meta_graph: Message) -> list[str]:
    """The nodes that at least one signature runs."""
    return list(dict.fromkeys(node for nodes in _for_each(graph, meta_graph, _nodes) for node in nodes))


def signature_functions(graph: Graph, meta_graph: Message) -> list[ir.Operation]:
    return list(_for_each(graph, meta_graph, _function))


def _for_each(graph: Graph, meta_graph: Message, make: Callable[[Graph, _Signature], Made]) -> Iterator[Made]:
    for name in signature_names(meta_graph):
        signature = meta_graph.signature_def[name]
        try:
            yield make(graph, _Signature(name, _endpoints(signature.inputs), _endpoints(signature.outputs)))
        except GraphError as error:
            raise GraphError(f"signature '{name}': {error.message}", error.position) from None


def _endpoints(infos: Message) -> list[_Endpoint]:
    endpoints = []
    pending = [(key, infos[key]) for key in sorted(infos, reverse=True)]
    while pending:
        key, info = pending.pop()
        shape = shape_of(info.tensor_shape) if info.HasField("tensor_shape") else None
        if info.HasField("composite_tensor"):
            pending += [(f"{key}.{index}", part) for index, part in enumerate(info.composite_tensor.components)][::-1]
        elif info.HasField("coo_sparse"):
            rank = None if shape is None else len(shape)
            for part, sizes in zip(SPARSE_PARTS, ((None, rank), (None,), (rank,)), strict=True):
                reference = getattr(info.coo_sparse, f"{part}_tensor_name")
                endpoints.append(_Endpoint(f"{key}.{part}", reference, shape=sizes, is_sparse_part=True))
        else:
            endpoints.append(_Endpoint(key, info.name, dtype_of(element_of(info.dtype)) if info.dtype else None, shape))
    return endpoints


def _roots(graph: Graph, signature: _Signature) -> tuple[list[str], set[TensorId]]:
    """The nodes to start from, and the fed tensors to stop at."""
    fed = {graph.resolve_one(end.reference) for end in signature.inputs}
    fetches = [graph.resolve_one(end.reference) for end in signature.outputs]
    return [node for node, port in fetches if (node, port) not in fed], fed


def _nodes(graph: Graph, signature: _Signature) -> list[str]:
    nodes = graph.order(*_roots(graph, signature))
    graph.library.count_tensors(len(nodes))
    return nodes


def _function(graph: Graph, signature: _Signature) -> ir.Operation:
    name, inputs, outputs = signature
    feeds = [_feed(graph, end) for end in inputs]
    fetches = [graph.resolve_one(end.reference) for end in outputs]
    roots, _ = _roots(graph, signature)
    tensors = {"inputs": inputs, "outputs": outputs, "control_outputs": ()}
    listed = {side: ir.StringAttr(",".join(end.reference for end in ends)) for side, ends in tensors.items()}
    attributes: dict[str, ir.Attribute] = {
        "sym_name": ir.StringAttr(name),
        "tf.entry_function": ir.DictAttr.of(listed),
        "tf_saved_model.exported_names": ir.ArrayAttr((ir.StringAttr(name),)),
        **{key: _index_paths(ends) for key, ends in (("arg_attrs", inputs), ("res_attrs", outputs)) if ends},
    }
    return build_function(graph, attributes, feeds, fetches, roots)


def _feed(graph: Graph, end: _Endpoint) -> tuple[TensorId, ir.Type]:
    """The signature may know more of the shape than the node does, as any tensor can be fed."""
    node, port = graph.resolve_one(end.reference)
    type = graph.forms[node].outputs[port]
    shape = type.shape if end.shape is None else end.shape
    if end.is_sparse_part and shape and type.shape and len(shape) == len(type.shape):
        shape = tuple(own if size is None else size for size, own in zip(shape, type.shape, strict=True))
    return (node, port), ir.TensorType(shape, element_type(dtype_of(type.element)))


def _index_paths(ends: Sequence[_Endpoint]) -> ir.ArrayAttr:
    paths = [ir.ArrayAttr((ir.StringAttr(end.key),)) for end in ends]
    return ir.ArrayAttr(tuple(ir.DictAttr.of({"tf_saved_model.index_path": path}) for path in paths))
