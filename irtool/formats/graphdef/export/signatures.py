"""The SignatureDefs of entry functions."""

from collections.abc import Iterator, Sequence
from typing import Any

from irtool import ir
from irtool.formats.graphdef.export.attributes import dtype_number, shape_fields, tensor_type
from irtool.formats.graphdef.export.entries import Entry
from irtool.formats.graphdef.export.graphs import Graph
from irtool.formats.graphdef.export.nodes import NodeOutput
from irtool.formats.graphdef.messages import Message, message_class
from irtool.formats.graphdef.signatures import SPARSE_PARTS
from irtool.formats.graphdef.types import shape_of

_PREDICT = "tensorflow/serving/predict"


def signature_defs(graph: Graph, entries: Sequence[Entry]) -> Iterator[tuple[str, Message]]:
    originals = graph.library.context.originals.meta_graph.signature_def
    for entry in entries:
        exported = entry.function.attributes.get("tf_saved_model.exported_names")
        name = ir.symbol_name(entry.function) or ""
        if isinstance(exported, ir.ArrayAttr):
            keys = [each.value for each in exported.items if isinstance(each, ir.StringAttr)]
        else:
            is_default = len(entries) == 1 or (
                name == "main" and not graph.library.context.module.lookup("serving_default")
            )
            keys = ["serving_default" if is_default else name]
        for key in keys:
            original = originals[key] if key in originals else message_class("SignatureDef")(method_name=_PREDICT)
            inputs = entry.inputs | ({} if exported else entry.placeholders)
            signature = message_class("SignatureDef")(
                method_name=original.method_name,
                inputs=_infos(graph, inputs, original.inputs),
                outputs=_infos(graph, entry.outputs, original.outputs),
                defaults={each: original.defaults[each] for each in original.defaults if each in inputs},
            )
            yield key, signature


def _infos(graph: Graph, tensors: dict[str, NodeOutput], originals: Message) -> dict[str, Any]:
    """The parts of a sparse or ragged tensor are put together again, if they are all there."""
    infos, left = {}, dict(tensors)
    for key in originals:
        if (whole := _info(graph, key, originals[key], tensors)) is not None:
            infos[key], used = whole
            for each in used:
                left.pop(each, None)
    return infos | {key: _plain(graph, tensor, None) for key, tensor in left.items()}


def _info(graph: Graph, key: str, original: Message, tensors: dict[str, NodeOutput]) -> tuple[Any, list[str]] | None:
    """The TensorInfo in the form of the original, and the keys of the tensors in it."""
    if original.HasField("composite_tensor"):
        composite = original.composite_tensor
        parts = [_info(graph, f"{key}.{index}", each, tensors) for index, each in enumerate(composite.components)]
        if len(found := [part for part in parts if part]) < len(parts):
            return None
        fields = {"type_spec": composite.type_spec, "components": [info for info, _ in found]}
        return {"composite_tensor": fields}, [each for _, used in found for each in used]
    if original.HasField("coo_sparse"):
        keys = {part: f"{key}.{part}" for part in SPARSE_PARTS}
        if not all(each in tensors for each in keys.values()):
            return None
        names = {f"{part}_tensor_name": graph.tensor_name(tensors[each]) for part, each in keys.items()}
        return {"coo_sparse": names, "dtype": original.dtype, "tensor_shape": original.tensor_shape}, [*keys.values()]
    if key not in tensors:
        return None
    stated = shape_of(original.tensor_shape) if original.HasField("tensor_shape") else None
    return _plain(graph, tensors[key], stated), [key]


def _plain(graph: Graph, tensor: NodeOutput, stated: ir.StaticShape) -> dict[str, Any]:
    """Until shapes are inferred, a result's type says less than the signature that was read."""
    type = tensor_type(tensor.type)
    shape = stated if type.shape is None else type.shape
    if shape and stated and len(shape) == len(stated):
        shape = tuple(other if size is None else size for size, other in zip(shape, stated, strict=True))
    return {"name": graph.tensor_name(tensor), "dtype": dtype_number(type.element), "tensor_shape": shape_fields(shape)}
