"""The ops that run other code, and the ways into and out of that code."""

from collections.abc import Iterator, Sequence

from irtool import ir
from irtool.opdefs.definition import Trait
from irtool.opdefs.interfaces import Branch, Call, Interface, Jump, Loop, Route, Wrapper
from irtool.opdefs.registry import definition_of

Body = ir.Region | ir.Operation | None
"""What a call, a branch or a loop runs: a region, or a function. None stands for a function that is missing."""

Edge = tuple[ir.Block, Sequence[ir.Value] | None]


def has_trait(op: ir.Operation | ir.Block | None, trait: Trait) -> bool:
    return isinstance(op, ir.Operation) and trait in definition_of(op.name).traits


def interface_of(op: ir.Operation | ir.Block | None) -> Interface | None:
    """None for a block too, so that the owner of any value can be passed."""
    return definition_of(op.name).interface if isinstance(op, ir.Operation) else None


def is_wrapper(op: ir.Operation | ir.Block | None) -> bool:
    return isinstance(interface_of(op), Wrapper)


def is_control_flow(op: ir.Operation | ir.Block | None) -> bool:
    return isinstance(interface_of(op), Call | Branch | Loop)


def route_of(op: ir.Operation | ir.Block | None) -> str:
    """The role of a node of TF1 control flow, and "" for any other op."""
    interface = interface_of(op)
    return interface.role if isinstance(interface, Route) else ""


def passed_span(op: ir.Operation) -> slice:
    """Which operands a call, a branch or a loop hands to the code that it runs."""
    interface = interface_of(op)
    if isinstance(interface, Call):
        return slice(interface.leading_operands, len(op.operands) - interface.own_operands)
    return slice(1 if isinstance(interface, Branch) else 0, len(op.operands))


def passed_operands(op: ir.Operation) -> list[ir.Value]:
    return op.operands[passed_span(op)]


def blocks_of(body: Body) -> list[ir.Block]:
    region = body.regions[0] if isinstance(body, ir.Operation) else body
    return region.blocks if region else []


def exits_of(body: Body) -> list[ir.Operation]:
    """The terminators that leave the body, and do not jump to another of its blocks."""
    return [block.last for block in blocks_of(body) if block.last and not block.last.successors]


def returns(function: ir.Operation) -> list[ir.Operation]:
    return [exit for exit in exits_of(function) if has_trait(exit, Trait.RETURN)]


def yielded(region: ir.Region) -> list[ir.Value]:
    """What a region of one block gives back. One with more blocks has no single answer, and yields nothing."""
    terminator = region.blocks[0].last if len(region.blocks) == 1 else None
    return terminator.operands if terminator else []


def loop_ties(loop: ir.Operation) -> list[tuple[list[ir.Value], list[ir.Value]]]:
    """For each value that a `RegionLoop` hands on: the arguments and results that stand for it, and what they get."""
    first, last = loop.regions[0], loop.regions[-1]
    if first is last:
        columns = zip(loop.body.arguments[1:], loop.results, loop.operands[3:], yielded(last), strict=True)
        return [([argument, result], [initial, then]) for argument, result, initial, then in columns]
    state = zip(loop.body.arguments, loop.operands, yielded(last), strict=True)
    forwarded = zip(last.blocks[0].arguments, loop.results, yielded(first)[1:], strict=True)
    return [
        *[([argument], [initial, then]) for argument, initial, then in state],
        *[([argument, result], [given]) for argument, result, given in forwarded],
    ]


def wrapped_values(wrapper: ir.Operation) -> list[ir.Value]:
    """The values that a wrapper's results stand for. An island has one result more, and a graph may fetch more."""
    if len(wrapper.regions) == 1:
        return yielded(wrapper.regions[0])
    return [value for region in wrapper.regions for value in yielded(region)]


def forwarded_from(value: ir.Value) -> ir.Value | None:
    """The value inside a wrapper that this result of it is."""
    owner = value.owner
    if not isinstance(owner, ir.Operation) or not owner.regions or not is_wrapper(owner):
        return None
    inner = wrapped_values(owner)
    return inner[value.index] if value.index < len(inner) else None


def forwarded_to(value: ir.Value) -> list[ir.Value]:
    """The results of wrappers that are this value."""
    results = []
    for user in dict.fromkeys(value.users):
        wrapper = user.parent if user.next is None else None
        if wrapper and is_wrapper(wrapper):
            inner = wrapped_values(wrapper)
            if value.index < len(inner) and inner[value.index] is value and _is_used_once(value):
                results += wrapper.results[value.index : value.index + 1]  # A wide op's results need no search.
            else:
                results += [result for result, each in zip(wrapper.results, inner, strict=False) if each is value]
    return results


def _is_used_once(value: ir.Value) -> bool:
    return len(value.users) == 1


def underlying(value: ir.Value, *, through_casts: bool = False) -> ir.Value:
    """The value that wrappers and identities hand on as this one."""
    while True:
        owner = value.owner
        hands_on = has_trait(owner, Trait.IDENTITY) or (through_casts and has_trait(owner, Trait.CAST))
        if hands_on and isinstance(owner, ir.Operation) and value.index < len(owner.operands):
            value = owner.operands[value.index]
        elif inner := forwarded_from(value):
            value = inner
        else:
            return value


def scope_of(item: ir.Operation | ir.Block) -> ir.Block | None:
    """The innermost block around `item` that is not a wrapper's."""
    block = item.block if isinstance(item, ir.Operation) else item
    while block and (parent := block.parent) and is_wrapper(parent):
        block = parent.block
    return block


def function_around(item: ir.Operation | ir.Block) -> ir.Operation | None:
    parent = item.parent
    while parent and not has_trait(parent, Trait.FUNCTION):
        parent = parent.parent
    return parent


def inputs_of(op: ir.Operation) -> list[ir.Value]:
    """The operands of `op` and of everything inside it."""
    return [operand for inner in op.walk() for operand in inner.operands] if op.regions else op.operands


def edges(block: ir.Block) -> Iterator[Edge]:
    """Each successor with the values passed to it, or None where the terminator's definition does not say."""
    terminator = block.last
    if terminator is None or not terminator.successors:
        return
    jump = interface_of(terminator)
    start = jump.own_operands if isinstance(jump, Jump) else 0
    for target in terminator.successors:
        stop = start + len(target.arguments)
        yield target, terminator.operands[start:stop] if isinstance(jump, Jump) else None
        start = stop


def back_edge(value: ir.Value) -> ir.Value | None:
    """For the output of a TF1 loop's source, the value that its sink sends round."""
    source = value.owner
    if not isinstance(source, ir.Operation) or value.index or route_of(source) != "source":
        return None
    return next((sink.operands[1] for sink in source.results[1].users if route_of(sink) == "sink"), None)


def constant_of(value: ir.Value) -> ir.Attribute | None:
    """The attribute of the constant op that gives `value`, if one does."""
    owner = value.owner
    if isinstance(owner, ir.Operation) and not owner.operands and Trait.CONSTANT in definition_of(owner.name).traits:
        return owner.attributes.get("value")
    return None


def unwrapped(value: ir.Value) -> ir.Value:
    """The value that this one is, inside all the wrappers that hand it on, such as islands."""
    while inner := forwarded_from(value):
        value = inner
    return value


def entry_functions(module: ir.Module) -> list[ir.Operation]:
    return [function for function in module.functions if ir.is_public(function) and ir.has_body(function)]


def is_private(symbol: ir.Operation) -> bool:
    """A symbol may also be `nested`, which is neither public nor private."""
    return symbol.attributes.get("sym_visibility") is ir.StringAttr("private")


def entry_tensors(function: ir.Operation, side: str) -> list[str]:
    """The names of the tensors that an imported graph's function has as its "inputs" or its "outputs"."""
    entry = function.attributes.get("tf.entry_function")
    listed = entry.get(side) if isinstance(entry, ir.DictAttr) else None
    return listed.value.split(",") if isinstance(listed, ir.StringAttr) and listed.value else []


def symbol_table_around(op: ir.Operation) -> ir.Operation | None:
    table = op.parent
    while table and not has_trait(table, Trait.SYMBOL_TABLE):
        table = table.parent
    return table


def graphs_in(root: ir.Operation) -> list[ir.Operation]:
    return [op for op in root.walk() if op.regions and has_trait(op, Trait.GRAPH) and is_wrapper(op)]
