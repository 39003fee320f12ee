"""What an op becomes in a graph, apart from its name and its inputs."""

from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from irtool import ir
from irtool.formats.graphdef.attributes import Attributes
from irtool.formats.graphdef.definitions import Definition, registered_definition, stated_definition
from irtool.formats.graphdef.export.attributes import AttributeWriter, Inexpressible, tensor_type
from irtool.formats.graphdef.export.originals import Originals
from irtool.formats.graphdef.forms import EXECUTOR_OPS, FUNCTIONAL_OPS
from irtool.formats.graphdef.messages import GraphError, Message, message_class
from irtool.formats.graphdef.references import OUTPUT_NAMES
from irtool.formats.graphdef.wire import LEAST_VIEWED, Contents
from irtool.opdefs.conversion import dtype_of, element_type, is_ref, plain_value
from irtool.opdefs.signature import Port, port_lengths
from irtool.verifier.checks import MIXED_DTYPES

_OTHER_DIALECTS = {"arith.constant": "Const", "tensor.cast": "Identity"}
_ROUTING_OPS = {name: op for op, name in EXECUTOR_OPS.items() if not op.startswith("Ref")}
_ONLY_IN_THE_IR = (
    *("is_stateless", "shape_invariant", "operandSegmentSizes", "resultSegmentSizes", "arg_attrs", "res_attrs"),
    *("no_inline", "device", "_output_shapes", "_class", OUTPUT_NAMES, MIXED_DTYPES),
)
_RENAMED = {"callee": "f", "strtemplate": "template"}
_FALSE = ir.BoolAttr(False)


class NodeForm(NamedTuple):
    """`encoded` is a NodeDef with the op, the device and the attributes, except for these two:

    `colocated` has the entries of `_class`, which name nodes. `weights` is the `value` of a large constant.
    `outputs` has each result as a function refers to it, such as `output:0`. It is empty if those are not known.
    """

    op: str
    encoded: bytes
    outputs: Sequence[str]
    colocated: Sequence[str] = ()
    weights: ir.DenseAttr | None = None
    shared_name: ir.Attribute | None = None


class Forms:
    """`function_name` has the library's name for a symbol, and `is_stateful` says whether its function is."""

    def __init__(
        self,
        originals: Originals,
        function_name: Callable[[ir.SymbolRefAttr], str],
        is_stateful: Callable[[ir.Operation], bool],
    ) -> None:
        self.attributes = AttributeWriter(function_name)
        self._originals = originals
        self._function_name = function_name
        self._is_stateful = is_stateful
        self._known: dict[tuple[object, ...], NodeForm] = {}

    def of(
        self, op: ir.Operation, inputs: Sequence[ir.Type], outputs: Sequence[ir.Type], original: Message
    ) -> NodeForm:
        """`original` is the node that the op's location names, if the graph that was read has one."""
        name = self._op_name(op, outputs, original)
        stated = self._originals.attributes_by_op.get(name)
        attributes = op.attributes
        if original is not None and original.op == name and len(inputs) == _data_count(original):
            stated = frozenset(original.attr)
        elif "_read_only_resource_inputs" in attributes:  # It lists positions, which may have moved.
            attributes = attributes.updated({"_read_only_resource_inputs": None})
        key = (op.name, name, attributes, stated, len(inputs), *inputs, *outputs)
        if key not in self._known:
            given = {
                _RENAMED.get(key, key) if op.name in ("func.call", "tf.StringFormat") else key: value
                for key, value in attributes.items()
            }
            if op.name == "tf.LegacyCall":
                self._known[key] = self._legacy_call(name, given, outputs, stated)
            else:
                self._known[key] = self._new(name, given, inputs, outputs, stated)
        return self._known[key]

    def made(self, op: str, inputs: Sequence[ir.Type], outputs: Sequence[ir.Type], **given: object) -> NodeForm:
        """For a node that no op stands for."""
        attributes = ir.DictAttr.of(given)
        key = (op, attributes, len(inputs), *inputs, *outputs)
        if key not in self._known:
            self._known[key] = self._new(op, dict(attributes.items()), inputs, outputs, None)
        return self._known[key]

    def _op_name(self, op: ir.Operation, outputs: Sequence[ir.Type], original: Message) -> str:
        dialect, _, name = op.name.partition(".")
        if op.name == "tf.LegacyCall" and isinstance(callee := op.attributes.get("f"), ir.SymbolRefAttr):
            return self._function_name(callee)
        if dialect == "tf":
            is_stateless = name in FUNCTIONAL_OPS and op.attributes.get("is_stateless") is ir.BoolAttr(True)
            return f"Stateless{FUNCTIONAL_OPS[name]}" if is_stateless else name
        if routing := _ROUTING_OPS.get(op.name):
            was_plain = original is not None and original.op == routing
            is_ref_op = f"Ref{routing}" in EXECUTOR_OPS and is_ref(outputs[0]) and not was_plain
            return f"Ref{routing}" if is_ref_op else routing
        if op.name == "func.call":
            return "StatefulPartitionedCall" if self._is_stateful(op) else "PartitionedCall"
        if op.name not in _OTHER_DIALECTS:
            raise Inexpressible("a graph holds only TensorFlow's ops")
        return _OTHER_DIALECTS[op.name]

    def _legacy_call(
        self, function: str, given: dict[str, ir.Attribute], outputs: Sequence[ir.Type], stated: frozenset[str] | None
    ) -> NodeForm:
        del given["f"]
        flag = "_disable_call_shape_inference"
        if given.get(flag) is _FALSE and flag not in (stated or ()):
            del given[flag]
        return self._encode(function, given, [f"{name}:0" for name in self.result_names(function, len(outputs))], ())

    def result_names(self, function: str, count: int) -> list[str]:
        original = self._originals.functions.get(function)
        if original is not None and len(original.signature.output_arg) == count:
            return [each.name for each in original.signature.output_arg]
        return [f"irtool_result_{index}" for index in range(count)]

    def _new(
        self,
        op: str,
        given: dict[str, ir.Attribute],
        inputs: Sequence[ir.Type],
        outputs: Sequence[ir.Type],
        stated: frozenset[str] | None,
    ) -> NodeForm:
        """A default is left out unless it is among `stated`, since an older TensorFlow may not know the attribute."""
        results = list(map(tensor_type, outputs))
        if "_entry_function" in given and op == "XlaCallModule":
            raise Inexpressible("its StableHLO module is deserialized")
        definition = self._definition(op)
        if definition is None:
            names = plain_value(given[OUTPUT_NAMES]) if OUTPUT_NAMES in given else ()
            return self._encode(op, given, names, results)
        operands = list(map(tensor_type, inputs))
        _derive(given, definition, definition.operands, operands, given.get("operandSegmentSizes"))
        lengths = _derive(given, definition, definition.results, results, given.get("resultSegmentSizes"))
        _derive_from_types(op, given, definition, operands, results)
        shared_name = given.get("shared_name") or definition.defaults.get("shared_name")
        for name in definition.kinds:
            if name not in given and name not in definition.defaults:
                raise Inexpressible(f"it needs the attribute '{name}'")
            if stated is not None and name not in stated and given.get(name) is definition.defaults.get(name):
                given.pop(name, None)
        ports = zip(definition.results, lengths, strict=True)
        names = [f"{port.name}:{index}" for port, length in ports for index in range(length)]
        # TensorFlow infers no shapes through a call or a custom op, and converters need them.
        is_opaque = op.endswith("PartitionedCall") or registered_definition(op) is None
        return self._encode(op, given, names, results if is_opaque else ())._replace(shared_name=shared_name)

    def _definition(self, op: str) -> Definition | None:
        if (definition := registered_definition(op)) or op not in self._originals.op_defs:
            return definition
        try:
            return stated_definition(self._originals.op_defs[op], Attributes({}, Contents()))
        except GraphError as error:
            raise Inexpressible(error.message) from None

    def _encode(
        self, op: str, given: dict[str, ir.Attribute], names: Sequence[str], recorded: Sequence[ir.TensorType]
    ) -> NodeForm:
        kept = {name: value for name, value in given.items() if name not in _ONLY_IN_THE_IR}
        if any(type.shape is not None for type in recorded):
            kept["_output_shapes"] = _shapes(recorded)
        value, weights = kept.get("value"), None
        if op == "Const" and isinstance(value, ir.DenseAttr) and _is_large(value):
            weights = value
            del kept["value"]
        device, colocated = given.get("device"), given.get("_class")
        node = message_class("NodeDef")(
            op=op, device=device.value if isinstance(device, ir.StringAttr) else "", attr=self.attributes.values(kept)
        )
        groups = colocated.items if isinstance(colocated, ir.ArrayAttr) else ()
        classes = tuple(each.value for each in groups if isinstance(each, ir.StringAttr))
        encoded = node.SerializeToString(deterministic=True)
        return NodeForm(op, encoded, tuple(names), classes, weights)


def _is_large(constant: ir.DenseAttr) -> bool:
    return not isinstance(constant.stored, tuple) and len(constant.stored) >= LEAST_VIEWED


def _data_count(node: Message) -> int:
    return sum(not text.startswith("^") for text in node.input)


def _dtype(type: ir.TensorType) -> ir.Attribute:
    return ir.TypeAttr(element_type(dtype_of(type.element)))


def _shapes(types: Sequence[ir.TensorType]) -> ir.ArrayAttr:
    return ir.ArrayAttr(tuple(ir.ShapeAttr(type.shape) for type in types))


def _derive(
    given: dict[str, ir.Attribute],
    definition: Definition,
    ports: Sequence[Port],
    types: Sequence[ir.TensorType],
    segments: ir.Attribute | None,
) -> Sequence[int]:
    """Set the attributes that the operands or the results imply, such as `T` and `N`. Gives each port's length."""
    lengths = plain_value(segments) if segments else port_lengths(ports, len(types), _lengths_in(given, ports))
    if lengths is None or len(lengths) != len(ports) or sum(lengths) != len(types):
        raise Inexpressible("its operands or results do not fit TensorFlow's definition of it")
    remaining = iter(types)
    for port, length in zip(ports, lengths, strict=True):
        dtypes = list(map(_dtype, islice(remaining, length)))
        if port.length == port.type:
            given[port.type] = ir.ArrayAttr(tuple(dtypes))
            continue
        if port.length:
            given[port.length] = ir.IntegerAttr(length)
        if port.type in definition.kinds and dtypes:
            given[port.type] = dtypes[0]
    return list(lengths)


def _lengths_in(given: Mapping[str, ir.Attribute], ports: Sequence[Port]) -> dict[str, object]:
    return {port.length: plain_value(given[port.length]) for port in ports if port.length in given}


def _derive_from_types(
    op: str,
    given: dict[str, ir.Attribute],
    definition: Definition,
    operands: Sequence[ir.TensorType],
    results: Sequence[ir.TensorType],
) -> None:
    """The attributes that the dialect says by a shape, or by what a handle holds."""
    handles = [type.element for type in (*results, *operands) if isinstance(type.element, ir.HandleType)]
    if held := next((subtype for handle in handles for subtype in handle.subtypes), None):
        if op == "VarHandleOp":
            given.setdefault("dtype", _dtype(held))
            given.setdefault("shape", ir.ShapeAttr(held.shape))
        elif "element_dtype" in definition.kinds:
            given.setdefault("element_dtype", _dtype(held))
    if op in ("Placeholder", "PlaceholderV2") and (results[0].shape is not None or "shape" not in given):
        given["shape"] = ir.ShapeAttr(results[0].shape)
    elif op == "PlaceholderWithDefault":
        given.setdefault("shape", ir.ShapeAttr(results[0].shape))
    elif op in FUNCTIONAL_OPS:
        given["output_shapes"] = _output_shapes(given.get("output_shapes"), results)


def _output_shapes(stated: ir.Attribute | None, results: Sequence[ir.TensorType]) -> ir.Attribute:
    """With none, TensorFlow takes a loop to keep the shapes of its inputs."""
    listed = stated.items if isinstance(stated, ir.ArrayAttr) else ()
    if stated and len(listed) in (0, len(results)) and all(type.shape is None for type in results):
        return stated
    return _shapes(results)
