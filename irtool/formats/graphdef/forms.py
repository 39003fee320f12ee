"""What a node becomes in the IR, apart from its name and its inputs."""

import struct
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

from irtool import ir
from irtool.formats.graphdef.attributes import has_kind, kind_of
from irtool.formats.graphdef.definitions import Definition
from irtool.formats.graphdef.messages import GraphError, Message
from irtool.formats.graphdef.types import handle_holding, shape_of
from irtool.opdefs.conversion import dtype_of, tensor_of
from irtool.syntax.op_forms import is_registered, op_form

SOURCE = "tf_executor.NextIteration.Source"

EXECUTOR_OPS = {
    **{ref + op: f"tf_executor.{op}" for op in ("Switch", "Merge", "Enter", "Exit") for ref in ("", "Ref")},
    **{op: f"tf_executor.{op}" for op in ("_SwitchN", "LoopCond", "ControlTrigger")},
    **dict.fromkeys(("NextIteration", "RefNextIteration"), SOURCE),
}
FUNCTIONAL_OPS = {prefix + op: op for op in ("If", "Case", "While") for prefix in ("", "Stateless")}
_SCALAR = ir.ShapeAttr(())
# Up to this version of GraphDef, a Placeholder's empty shape meant an unknown one.
_LAST_VERSION_WITHOUT_SCALAR_PLACEHOLDERS = 21


class Form(NamedTuple):
    """`inputs` has the dtype of each data input, if that is known. `ports` has the positions of each named output."""

    name: str
    attributes: ir.DictAttr
    inputs: Sequence[str] | None
    outputs: Sequence[ir.TensorType]
    ports: Mapping[str, range]
    callees: Sequence[str] = ()
    """The functions of the library that the node names."""


def form_of(
    node: Message, given: dict[str, ir.Attribute], definition: Definition, callee: ir.Attribute | None, producer: int
) -> Form:
    """`given` has the node's attributes. `callee` is the function that the node's op names, if it is one."""
    attributes = _completed(node, given, definition)
    inputs, outputs = (
        [definition.types(port, attributes) for port in side] for side in (definition.operands, definition.results)
    )
    types = list(chain(*outputs))
    if callee:
        name = "tf.LegacyCall"
        attributes = {"_disable_call_shape_inference": ir.BoolAttr(False), **attributes, "f": callee}
    else:
        if node.op == "Placeholder":
            attributes["shape"] = _placeholder_shape(node, attributes["shape"], producer)
        if node.op in FUNCTIONAL_OPS and (count := len(recorded_shapes(node.attr, "output_shapes"))) not in (
            0,
            len(types),
        ):
            raise GraphError(f"attribute 'output_shapes' has {count} shapes for {len(types)} outputs")
        types = _stated_types(node, attributes, types)
        name = EXECUTOR_OPS.get(node.op) or f"tf.{FUNCTIONAL_OPS.get(node.op, node.op)}"
        _adapt(node.op, name, attributes, definition)
        for key, groups in (("operandSegmentSizes", inputs), ("resultSegmentSizes", outputs)):
            if key in op_form(name).properties:
                attributes[key] = ir.DenseArrayAttr(ir.I32, struct.pack(f"<{len(groups)}i", *map(len, groups)))
    ports = {port.name: span for port, span in zip(definition.results, spans(map(len, outputs)), strict=True)}
    dtypes = [tensor_of(type).dtype for type in chain(*inputs)]
    return Form(name, ir.DictAttr.of(attributes), dtypes, types, ports)


def spans(lengths: Iterable[int]) -> list[range]:
    return [range(*span) for span in pairwise(accumulate(lengths, initial=0))]


def _completed(node: Message, given: dict[str, ir.Attribute], definition: Definition) -> dict[str, ir.Attribute]:
    """The attributes, checked against the definition, with the omitted ones at their defaults."""
    for name, kind in definition.kinds.items():
        if name in given:
            if not has_kind(node.attr[name], kind):
                found = kind_of(node.attr[name])
                raise GraphError(f"attribute '{name}' must be of type {kind}, but is {found or 'empty'}")
        elif name not in definition.defaults:
            raise GraphError(f"attribute '{name}' is missing")
        elif (default := definition.defaults[name]) is not None:
            given[name] = default
    return given


def _placeholder_shape(node: Message, stated: ir.Attribute, producer: int) -> ir.Attribute:
    """Old graphs had no way to state a partly known shape, except in `_output_shapes`."""
    is_legacy = stated is _SCALAR and producer <= _LAST_VERSION_WITHOUT_SCALAR_PLACEHOLDERS
    if "shape" in node.attr and not is_legacy:
        return stated
    return ir.ShapeAttr(next(iter(recorded_shapes(node.attr)), None))


def _stated_types(
    node: Message, attributes: Mapping[str, ir.Attribute], types: list[ir.TensorType]
) -> list[ir.TensorType]:
    """The result types, for the ops whose types are part of their meaning. Inference gives all the others.

    The `output_shapes` of a loop or a branch are not among them: no kernel checks those, and a loop that was rewritten
    for a gradient has its body's there, although it may not run the body.
    """
    match node.op, attributes.get("value" if node.op.endswith("Const") else "shape"):
        case "Const" | "HostConst", ir.ElementsAttr(type=ir.TensorType() as type):
            if dtype_of(type.element) != dtype_of(types[0].element):
                raise GraphError(f"the dtype is {types[0].element}, but the value is a {type}")
            return [type]
        case "Placeholder" | "PlaceholderV2", ir.ShapeAttr(shape=shape):
            return [types[0].with_shape(shape)]
        case "VarHandleOp", ir.ShapeAttr(shape=shape):
            return [ir.TensorType((), handle_holding("resource", shape, node.attr["dtype"].type))]
        case "LoopCond" | "Merge" | "RefMerge", _:
            return [*types[:-1], types[-1].with_shape(())]
        case "EmptyTensorList" | "TensorListReserve", _:
            return [ir.TensorType((), handle_holding("variant", None, node.attr["element_dtype"].type))]
    return types


def recorded_shapes(attributes: Message, name: str = "_output_shapes") -> list[ir.StaticShape]:
    return list(map(shape_of, attributes[name].list.shape)) if name in attributes else []


def with_recorded_shapes(form: Form, node: Message) -> Form:
    """`_output_shapes` goes stale when a graph is edited, so this is only for ops whose shapes cannot be inferred."""
    shapes = recorded_shapes(node.attr)
    if len(shapes) != len(form.outputs):
        return form
    return form._replace(outputs=list(map(ir.TensorType.with_shape, form.outputs, shapes)))


def _adapt(op: str, name: str, attributes: dict[str, ir.Attribute], definition: Definition) -> None:
    """Add the attributes that the dialect has and the registry lacks, and drop those that the types imply."""
    if op in FUNCTIONAL_OPS:
        attributes["is_stateless"] = ir.BoolAttr(op != FUNCTIONAL_OPS[op])
    if name == "tf.While" and attributes["output_shapes"] is not ir.ArrayAttr(()):
        attributes["shape_invariant"] = ir.UNIT
    if name.startswith("tf.") and is_registered(name):
        implied = {port.type for port in (*definition.operands, *definition.results)}
        # A count implies one length, but not two.
        for ports in (definition.operands, definition.results):
            lengths = {port.length for port in ports if port.length}
            implied = implied | lengths if len(lengths) == 1 else implied - lengths
        for key in implied.difference(op_form(name).properties):
            attributes.pop(key, None)
