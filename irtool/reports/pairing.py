"""Which functions, inputs and outputs of two versions of a model stand for each other."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from irtool import ir
from irtool.analysis import Analysis
from irtool.reports.ports import signature_keys, tensor_name
from irtool.structure.marks import FETCH_ANY, OUTPUT_NAMES
from irtool.structure.queries import is_wrapper, returns


class Port(NamedTuple):
    """An input or an output. `key` is what callers name it by: a SavedModel's key, or a node of a GraphDef.

    `position` is among the function's arguments or results. It is None for a Placeholder, and for a node that is
    fetched from the middle of a graph. `value` is None if the function has no body.
    """

    key: str | None
    position: int | None
    type: ir.Type
    value: ir.Value | None


class PortPairs(NamedTuple):
    """`pairs` has each new port with its old one, in the old order. Without `is_by_key`, they go by position."""

    pairs: list[tuple[Port, Port]]
    added: list[Port]
    gone: list[Port]
    is_by_key: bool


class FunctionPair(NamedTuple):
    function: ir.Operation
    old_function: ir.Operation
    inputs: PortPairs
    outputs: PortPairs


class Pairing(NamedTuple):
    pairs: list[FunctionPair]
    gone: list[ir.Operation]


def pair_versions(new: Analysis, old: Analysis) -> Pairing:
    """Each public function of the old version with its successor, if it has one."""
    functions, old_functions = _public_functions(new), _public_functions(old)
    by_name = {ir.symbol_name(function): function for function in functions}
    by_lasting_name = {_lasting_name(function): function for function in functions}
    pairing = Pairing([], [])
    for before in old_functions:
        if function := by_name.get(ir.symbol_name(before)) or by_lasting_name.get(_lasting_name(before)):
            pairing.pairs.append(pair_functions(new, function, old, before))
        else:
            pairing.gone.append(before)
    return pairing


def pair_functions(new: Analysis, function: ir.Operation, old: Analysis, before: ir.Operation) -> FunctionPair:
    """Ports go by key if the callers of both versions name them in the same way, and otherwise by position."""
    inputs, old_inputs = _inputs(new, function), _inputs(old, before)
    outputs, old_outputs = _outputs(new, function), _outputs(old, before)
    if FETCH_ANY in function.attributes and FETCH_ANY in before.attributes:
        outputs += _inner_nodes(new, function, {port.key for port in old_outputs} - {port.key for port in outputs})
    is_alike = _is_signature(function) == _is_signature(before)
    return FunctionPair(
        function, before, _paired(inputs, old_inputs, is_alike), _paired(outputs, old_outputs, is_alike)
    )


def _public_functions(analysis: Analysis) -> list[ir.Operation]:
    """The public functions, including those that are declared without a body."""
    inner = {entry.function for entry in analysis.entries} - {entry.function for entry in analysis.exported}
    return [function for function in analysis.module.functions if ir.is_public(function) and function not in inner]


def _lasting_name(function: ir.Operation) -> object:
    """A function's name without its number, since TensorFlow numbers traced functions anew in each export."""
    exported = function.attributes.get("tf_saved_model.exported_names")
    return exported or re.sub(r"^(__inference_.*_)\d+$", r"\1", ir.symbol_name(function) or "")


def _is_signature(function: ir.Operation) -> bool:
    """Whether its keys are a SavedModel's, and not the names of nodes."""
    type = ir.function_type(function)
    keys = signature_keys(function, "arg_attrs", len(type.inputs))
    return any(keys + signature_keys(function, "res_attrs", len(type.results)))


def _inputs(analysis: Analysis, function: ir.Operation) -> list[Port]:
    types = ir.function_type(function).inputs
    keys = signature_keys(function, "arg_attrs", len(types))
    values = function.body.arguments if ir.has_body(function) else [None] * len(types)
    ports = list(map(Port, keys, range(len(types)), types, values))
    fed = [value for value, each in analysis.inputs.items() if each.function is function]
    return ports + [Port(tensor_name(analysis.module, value), None, value.type, value) for value in fed[len(types) :]]


def _outputs(analysis: Analysis, function: ir.Operation) -> list[Port]:
    types = ir.function_type(function).results
    keys = signature_keys(function, "res_attrs", len(types))
    exits = returns(function) if ir.has_body(function) else []
    values = exits[0].operands if exits else [None] * len(types)
    if exits and FETCH_ANY in function.attributes:
        keys = [tensor_name(analysis.module, value) for value in exits[0].operands]
        # A pass may have replaced the node, and a writer then gives its name to what stands in for it.
        if isinstance(names := function.attributes.get(OUTPUT_NAMES), ir.ArrayAttr):
            keys = [each.value.removesuffix(":0") for each in names.items if isinstance(each, ir.StringAttr)] or keys
    return list(map(Port, keys, range(len(types)), types, values))


def _inner_nodes(analysis: Analysis, function: ir.Operation, keys: set[str | None]) -> Iterator[Port]:
    """A node that gains a user is no longer a result of `@main`, but a session can still fetch it."""
    for op in function.walk() if keys else ():
        for value in () if is_wrapper(op) else op.results:
            if (key := tensor_name(analysis.module, value)) and key in keys:
                yield Port(key, None, value.type, value)


def _paired(ports: Sequence[Port], old_ports: Sequence[Port], are_keys_alike: bool) -> PortPairs:
    by_key, old_by_key = ({port.key: port for port in each if port.key} for each in (ports, old_ports))
    declared, old_declared = ([port for port in each if port.position is not None] for each in (ports, old_ports))
    if by_key and old_by_key and (are_keys_alike or by_key.keys() == old_by_key.keys()):
        # If only a function's Placeholders have names, its arguments still go by position.
        has_keys = any(port.key for port in (*declared, *old_declared))
        unnamed = _by_position([], []) if has_keys else _by_position(declared, old_declared)
        if unnamed.added or unnamed.gone:
            return unnamed
        pairs = [*unnamed.pairs, *[(by_key[key], port) for key, port in old_by_key.items() if key in by_key]]
        added = [port for key, port in by_key.items() if key not in old_by_key]
        return PortPairs(pairs, added, [port for key, port in old_by_key.items() if key not in by_key], True)
    if len(ports) != len(old_ports) and len(declared) == len(old_declared):
        return _by_position(declared, old_declared)  # Without names, nothing tells which Placeholder a pass removed.
    return _by_position(ports, old_ports)


def _by_position(ports: Sequence[Port], old_ports: Sequence[Port]) -> PortPairs:
    pairs = list(zip(ports, old_ports, strict=False))
    return PortPairs(pairs, list(ports[len(pairs) :]), list(old_ports[len(pairs) :]), False)
