"""The numbers of what branches and loops give, and of the state that they leave."""

from collections.abc import Callable, Hashable, Sequence

from irtool import ir
from irtool.comparing.proof.builder import Builder
from irtool.comparing.proof.memory import Memory
from irtool.comparing.proof.nodes import Label, Ref
from irtool.comparing.proof.plain_ops import is_cast_of_shape
from irtool.interpreter import Site
from irtool.opdefs.interfaces import Branch, Call
from irtool.structure.queries import Body, blocks_of, interface_of, passed_operands, underlying
from irtool.structure.tasks import Task

Refs = list[Ref]
NumberBody = Callable[[Refs], Task[Refs]]

_WORLD = "world"
_MOST_NESTED_CALLS = 4


def number_branch(
    builder: Builder, site: Site, op: ir.Operation, operands: Refs, bodies: Sequence[NumberBody]
) -> Task[Refs]:
    """Each result is a choice among those of the branches, unless they all give the same."""
    selector, *passed = operands
    interface = interface_of(op)
    is_boolean = isinstance(interface, Branch) and interface.is_boolean
    known = builder.terms.constants.get(selector.number)
    if known is not None and known.shape == ():
        index = (0 if known.item() else 1) if is_boolean else known.item()
        return (yield from bodies[index if 0 <= index < len(bodies) else -1](passed))

    choice, before = (is_boolean, selector.number), builder.memory()
    outcomes: list[tuple[Refs, Memory]] = []
    for index, body in enumerate(bodies):
        builder.restore(before)
        with builder.body() as executed:
            results = yield body(passed)
        builder.adopt(executed, choice, len(bodies), index)
        outcomes.append((results, builder.memory()))

    keys = list({key: None for _, memory in outcomes for key in memory.held})
    rows = []
    for results, memory in outcomes:
        builder.restore(memory)
        rows.append([*results, *[builder.contents(key, site) for key in keys], memory.world])
    columns = list(zip(*rows, strict=True))
    inputs = [selector, *[each for column in columns if _differ(column) for each in column]]
    builder.escape(inputs)
    node = builder.node("op", Label("branch"), builder.terms.number(choice, *_numbers(inputs)), inputs, site, op)
    chosen = [
        Ref(builder.terms.number("chosen", choice, *_numbers(column)), node, port) if _differ(column) else column[0]
        for port, column in enumerate(columns)
    ]
    count = len(op.results)
    builder.restore(Memory(dict(zip(keys, chosen[count:-1], strict=True)), chosen[-1]))
    return chosen[:count]


def number_loop(
    builder: Builder, site: Site, op: ir.Operation, operands: Refs, bodies: Sequence[NumberBody]
) -> Task[Refs]:
    """What the body hands back unchanged is used as it came. All else is *carried*, under a name for its place."""
    invariant = _invariant_places(site, len(operands), *site.program.calls.bodies(op))
    varying = [place for place in range(len(operands)) if place not in invariant]
    names = {place: name for name, place in enumerate(varying)}
    usage = builder.start.usage
    keys = {key: builder.start.common_keys.get(key, key) for key in sorted(usage.written - usage.escaped)}

    def by_name(state: Refs) -> dict[Hashable, Ref]:
        found: dict[Hashable, Ref] = {name: state[place] for place, name in names.items()}
        found.update((name, builder.contents(key, site)) for key, name in keys.items())
        return found | {_WORLD: builder.world}

    starts, before, first_access = by_name(operands), builder.memory(), len(builder.accesses)
    with builder.body() as executed:
        carried = {name: builder.leaf("given", site, "carried", builder.depth, name) for name in starts}
        builder.restore(Memory({key: carried[name] for key, name in keys.items()}, carried[_WORLD]))
        state = [carried[names[place]] if place in names else each for place, each in enumerate(operands)]
        goes_on, *forwarded = yield bodies[0](state)
        state, at_exit = forwarded or state, builder.memory()
        ends = by_name((yield bodies[1](state)))

    changed = {name for name in starts if ends[name].number != carried[name].number}
    touched = {keys.get(access.key) for access in builder.accesses[first_access:]}
    used = [name for name in starts if isinstance(name, int) or name in touched or name in changed]
    inputs = [goes_on, *[side[name] for name in used for side in (starts, ends)]]
    builder.escape([*inputs, *[each for each in forwarded if each not in operands]])
    number = builder.terms.number("loop", builder.depth, tuple(used), *_numbers(inputs))
    builder.adopt(executed, number)
    builder.executed.ops.add(number)  # It may never end.
    node = builder.node("op", Label("loop"), number, [*inputs, *forwarded], site, op)

    def final(ref: Ref, port: int = -1) -> Ref:
        return Ref(builder.terms.number("final", number, ref.number), node, port)

    left = {key: final(at_exit.held[key]) for key, name in keys.items() if name in touched}
    held = {key: ref for key, ref in left.items() if at_exit.held[key] != carried[keys[key]] or keys[key] in changed}
    builder.restore(Memory({**before.held, **held}, final(at_exit.world) if _WORLD in changed else before.world))
    invariants = {each.number for place, each in enumerate(operands) if place not in names}
    return [each if each.number in invariants else final(each, port) for port, each in enumerate(state)]


def _numbers(refs: Sequence[Ref]) -> list[int]:
    return [each.number for each in refs]


def _differ(refs: Sequence[Ref]) -> bool:
    return len({*_numbers(refs)}) > 1


def _invariant_places(site: Site, count: int, condition: Body, body: Body) -> set[int]:
    """The places in a loop's state at which both its bodies hand back what they were given."""
    blocks = [*blocks_of(condition), *blocks_of(body)]
    if len(blocks) != 2 or blocks[0].last is None or blocks[1].last is None:
        return set()
    yields = [blocks[0].last.operands[1:] or blocks[0].arguments, blocks[1].last.operands]
    sides = list(zip(yields, [block.arguments for block in blocks], strict=True))
    if any(len(values) != count for side in sides for values in side):
        return set()
    return {
        place for place in range(count) if all(_origin(site, given[place]) is taken[place] for given, taken in sides)
    }


def _origin(site: Site, value: ir.Value, depth: int = 0) -> ir.Value:
    """The value that identities, casts of shape and calls hand on as this one."""
    while isinstance(op := (value := underlying(value)).owner, ir.Operation):
        if is_cast_of_shape(op):
            value = op.operands[0]
            continue
        callee = site.program.calls.bodies(op)[0] if isinstance(interface_of(op), Call) else None
        blocks = blocks_of(callee) if depth < _MOST_NESTED_CALLS else []
        if len(blocks) != 1 or blocks[0].last is None:
            break
        inner = _origin(site, blocks[0].last.operands[value.index], depth + 1)
        if inner.owner is not blocks[0]:
            break
        value = passed_operands(op)[inner.index]
    return value
