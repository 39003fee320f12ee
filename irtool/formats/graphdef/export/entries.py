"""An entry function as nodes of the top-level graph, with Placeholders for its arguments and names for its results."""

from collections.abc import Sequence
from typing import NamedTuple

from irtool import ir
from irtool.formats.graphdef.export.attributes import Inexpressible, tensor_type
from irtool.formats.graphdef.export.bodies import Body, Context
from irtool.formats.graphdef.export.effects import Access
from irtool.formats.graphdef.export.nodes import Node, NodeOutput, valid_name
from irtool.opdefs.conversion import plain_value
from irtool.structure.marks import FETCH_ANY, OUTPUT_NAMES
from irtool.structure.queries import entry_tensors
from irtool.verifier.dialect_attributes import port_attributes
from irtool.verifier.types import shapes_agree


class Entry(NamedTuple):
    """`inputs` and `outputs` go by their keys in a signature. `targets` are the nodes to run for their effects."""

    function: ir.Operation
    nodes: Sequence[Node]
    inputs: dict[str, NodeOutput]
    outputs: dict[str, NodeOutput]
    targets: Sequence[Node]
    placeholders: dict[str, NodeOutput]
    """The inputs that are ops, and not arguments."""


def entry_of(context: Context, function: ir.Operation, *, named_by_keys: bool = False, target: str = "") -> Entry:
    """Nodes take the names of the tensors that were fed and fetched, unless they are `named_by_keys`.

    `target` names one node that is to run all the effects.
    """
    try:
        return _entry(context, function, named_by_keys, target)
    except Inexpressible as error:
        raise context.refusal(function, error) from None


def _entry(context: Context, function: ir.Operation, named_by_keys: bool, target: str) -> Entry:
    types = ir.function_type(function)
    input_keys, fed = _names(function, "argument", "inputs", named_by_keys)
    output_keys, fetched = _names(function, "result", "outputs", named_by_keys)
    fed = [name or f"input_{index}" for index, name in enumerate(fed)]
    feeds = [_feed(context, name, type) for name, type in zip(fed, types.inputs, strict=True)]
    arguments = [NodeOutput(nodes[-1], 0, type) for nodes, type in zip(feeds, types.inputs, strict=True)]
    body = Body(context, function, arguments)
    if FETCH_ANY in function.attributes and body.ordered is Access.WRITES:
        raise Inexpressible(
            "passes have joined the nodes that assign variables with the rest, so that fetching any node would run "
            "them; name the nodes to keep with --output"
        )
    targets = _targets(body, [target] if target else entry_tensors(function, "control_outputs"))
    # A session runs only what a fetch needs. The sinks of a graph that was not touched are there to be fetched.
    is_as_read = body.ordered < Access.ACTS and (FETCH_ANY in function.attributes or set(targets) >= set(body.must_run))
    results = _named_results(body, fetched, () if is_as_read else body.must_run)
    if not results and not targets and not is_as_read:
        targets = [body.add(valid_name(ir.symbol_name(function) or ""), "NoOp", (), body.must_run)]
    inputs = _by_key(input_keys, arguments, types.inputs)
    nodes = [*(node for nodes in feeds for node in nodes), *body.nodes]
    return Entry(
        function,
        nodes,
        inputs,
        _by_key(output_keys, results, types.results),
        targets,
        {each.node.name: each for each in body.placeholders},
    )


def _by_key(keys: Sequence[str], tensors: Sequence[NodeOutput], types: Sequence[ir.Type]) -> dict[str, NodeOutput]:
    named: dict[str, NodeOutput] = {}
    for index, (key, tensor, type) in enumerate(zip(keys, tensors, types, strict=True)):
        key = key or tensor.in_graph()
        named[f"{key}_{index}" if key in named else key] = tensor._replace(type=type)
    return named


def _names(function: ir.Operation, side: str, listed_as: str, named_by_keys: bool) -> tuple[list[str], list[str]]:
    """The key and the tensor of each argument or result. One that nothing states is empty."""
    keys = []
    for attributes in port_attributes(function, side):
        stated = attributes.get("tf_saved_model.index_path") or attributes.get("tf._user_specified_name")
        path = plain_value(stated) if stated else ()
        steps = path if isinstance(path, tuple) else (path,)
        keys.append("_".join(map(str, [listed_as[:-1], *steps] if steps and isinstance(steps[0], int) else steps)))
    tensors = entry_tensors(function, listed_as)
    if side == "result" and isinstance(names := function.attributes.get(OUTPUT_NAMES), ir.ArrayAttr):
        tensors = [each.value for each in names.items if isinstance(each, ir.StringAttr)]
    if len(tensors) != len(keys) or (named_by_keys and all(keys)):
        tensors = keys
    return keys, tensors


def _node_and_port(tensor: str) -> tuple[str, int]:
    node, _, port = tensor.rpartition(":")
    return (valid_name(node), int(port)) if node and port.isdecimal() and len(port) < 5 else (valid_name(tensor), 0)


def _feed(context: Context, tensor: str, type: ir.Type) -> list[Node]:
    """The last node is the one to feed. If it had a constant as its default, it keeps that."""
    name, port = _node_and_port(tensor)
    original = context.originals.node("", name)
    device = original.device if original is not None and original.op.startswith("Placeholder") else ""
    found = context.originals.default_of(name)
    if found and _fits(tensor_type(found[1].type), tensor_type(type)):
        source, value = found
        default = Node(source.name, context.forms.made("Const", (), [value.type], value=value, device=source.device))
        form = context.forms.made("PlaceholderWithDefault", [type], [type], device=device)
        return [default, Node(name, form, [NodeOutput(default, 0, type)])]
    return [Node(f"{name}_{port}" if port else name, context.forms.made("Placeholder", (), [type], device=device))]


def _fits(constant: ir.TensorType, type: ir.TensorType) -> bool:
    return constant.element is type.element and shapes_agree(constant.shape, type.shape)


def _targets(body: Body, names: Sequence[str]) -> list[Node]:
    """A NoOp takes the place of a node that passes have removed."""
    fetched = {node.name: node for node in body.must_run} if body.ordered < Access.ACTS else {}
    if len(names) == 1 and len(fetched) > 1:  # The one target node must run all the effects.
        fetched = {}
    return [fetched.get(name) or body.add(valid_name(name), "NoOp", (), body.must_run) for name in names]


def _named_results(body: Body, names: Sequence[str], effects: Sequence[Node]) -> list[NodeOutput]:
    """Each result as the tensor of its name, after the `effects`. An identity replaces a node that is gone."""
    ports = [
        _node_and_port(name) if name else (result.node.name, result.port)
        for name, result in zip(names, body.results, strict=True)
    ]
    by_node: dict[str, dict[int, NodeOutput]] = {}
    for index, result in enumerate(body.results):
        name, port = ports[index]
        if by_node.setdefault(name, {}).setdefault(port, result)[:2] != result[:2]:  # Two results ask for one name.
            ports[index] = name, _ = f"{name}_result_{index}", 0
            by_node[name] = {0: result}
    named: dict[str, Node] = {}
    for name, tensors in by_node.items():
        first = next(iter(tensors.values()))
        waits = [node for node in effects if any(each.node is not node for each in tensors.values())]
        if (
            first.node.name == name
            and not waits
            and all(each[:2] == (first.node, port) for port, each in tensors.items())
        ):
            named[name] = first.node
        else:
            inputs = [tensors.get(port, first) for port in range(max(tensors) + 1)]
            named[name] = body.add(name, "Identity" if len(inputs) == 1 else "IdentityN", inputs, waits)
    return [
        NodeOutput(named[name], port, result.type) for (name, port), result in zip(ports, body.results, strict=True)
    ]
