"""What an op becomes in a graph, apart from its name and its inputs."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from irtool import ir
from irtool.formats.graphdef.attributes import Attributes, has_kind
from irtool.formats.graphdef.definitions import OP_NAME, Definition, registered_definition, stated_definition
from irtool.formats.graphdef.export.attributes import AttributeWriter, Inexpressible, tensor_type
from irtool.formats.graphdef.export.derived import derive_from_ports, derive_from_types, require_dtypes, shapes_of
from irtool.formats.graphdef.export.effects import Access, Accesses
from irtool.formats.graphdef.export.originals import Originals
from irtool.formats.graphdef.forms import EXECUTOR_OPS, FUNCTIONAL_OPS
from irtool.formats.graphdef.messages import GraphError, Message, message_class
from irtool.formats.graphdef.wire import LEAST_VIEWED, Contents
from irtool.opdefs.conversion import is_ref, plain_value
from irtool.opdefs.registry import definition_of
from irtool.structure.marks import OUTPUT_NAMES
from irtool.syntax.op_forms import is_registered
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
    """`function_name` has the library's name for a symbol."""

    def __init__(
        self,
        originals: Originals,
        function_name: Callable[[ir.SymbolRefAttr], str],
        accesses: Accesses,
    ) -> None:
        self.attributes = AttributeWriter(function_name)
        self._originals = originals
        self._function_name = function_name
        self._accesses = accesses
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
            self._require_callees(op)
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

    def _require_callees(self, op: ir.Operation) -> None:
        """The attributes of a gradient and of an unknown op may name an op instead, and private ones anything."""
        is_free = op.name == "tf.SymbolicGradient" or not definition_of(op.name).is_defined
        for name, attribute in () if is_free else op.attributes.items():
            for symbol in () if name.startswith("_") or "._" in name else ir.symbol_references(attribute):
                if self._accesses.call_graph.symbol(op, symbol) is None:
                    raise Inexpressible(f"there is no function @{symbol.name}")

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
            return "PartitionedCall" if self._accesses.of(op) is Access.NONE else "StatefulPartitionedCall"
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
            if is_registered(f"tf.{op}") or not re.fullmatch(OP_NAME, op, re.ASCII):
                raise Inexpressible("TensorFlow's runtime has no such op")
            names = plain_value(given[OUTPUT_NAMES]) if OUTPUT_NAMES in given else ()
            return self._encode(op, given, names, results)
        operands = list(map(tensor_type, inputs))
        derive_from_ports(given, definition, definition.operands, operands, given.get("operandSegmentSizes"))
        lengths = derive_from_ports(given, definition, definition.results, results, given.get("resultSegmentSizes"))
        derive_from_types(op, given, definition, operands, results)
        require_dtypes(given, definition, [*operands, *results])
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
        form = self._encode(op, given, names, results if is_opaque else ())
        _require_kinds(form, definition)
        return form._replace(shared_name=shared_name)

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
            kept["_output_shapes"] = shapes_of(recorded)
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


def _require_kinds(form: NodeForm, definition: Definition) -> None:
    for name, value in message_class("NodeDef").FromString(form.encoded).attr.items():
        if name in definition.kinds and not has_kind(value, definition.kinds[name]):
            raise Inexpressible(f"attribute '{name}' must be of type {definition.kinds[name]}")
