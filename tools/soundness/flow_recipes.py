"""Recipes for branches, loops and calls."""

from collections.abc import Callable

from tools.soundness.builder import Builder, Recipe, RejectedError
from tools.soundness.program import Block, Statement, Value

MAX_DEPTH = 3

_CARRIED_ROLES = ("data", "data", "data", "size", "ints", "list", "variable", "dataset", "optional")


def carried(b: Builder, most: int) -> list[Value]:
    """Some values to pass into or out of a block."""
    if b.depth >= MAX_DEPTH or not b.chance(1 / (1 + b.depth)):
        raise RejectedError
    roles = [role for role in _CARRIED_ROLES if any(value.role == role for value in b.visible)]
    return [b.pick(role) for role in b.random.choices(roles, k=b.random.randint(1, most))]


def add_structure(b: Builder, op: str, operands: list[Value], blocks: list[Block], like: list[Value]) -> list[Value]:
    results = [b.new_value(value.dtype, value.role) for value in like]
    attributes = {"shape_invariant": b.chance(0.5)} if op == "While" else {}
    form = b.one_of("functions functions exact indirect" if op == "Call" else "functions functions regions jumps jumps")
    return b.add(Statement(op, [*operands], attributes, results, blocks, form))


def predicate(b: Builder, flag: Value) -> Value:
    result = b.op("ToBool", flag)
    result.declared = "tensor<i1>"
    return result


def branch(b: Builder) -> None:
    like, is_case = carried(b, 3), b.chance(0.25)
    selector = b.op("Reshape", b.size(-1), []) if is_case else predicate(b, b.flag())
    selector.declared = selector.declared or "tensor<i32>"
    blocks = []
    for choice in range(b.random.randint(2, 3)) if is_case else (1, 0):
        taken = b.inner([], [world for world in b.worlds if int(world.values[selector] or 0) == choice])
        taken.grow(b.random.randint(0, 3))
        taken.block.returns = [value if b.chance(0.25) else taken.pick(value.role) for value in like]
        blocks.append(taken.block)
    add_structure(b, "Case" if is_case else "If", [selector], blocks, like)


def counted_loop(
    b: Builder, state: list[Value], iterations: Value, fill: Callable[[Builder], list[Value]]
) -> list[Value]:
    """`fill` builds the body, whose first parameter is the counter, and gives the next state."""
    state = [b.constant(0), *state]
    condition, body = b.inner(state), b.inner(state)
    condition.grow(b.chance(0.15))
    condition.block.returns = [predicate(condition, condition.op("Less", condition.block.parameters[0], iterations))]
    next_state = fill(body)
    body.block.returns = [body.op("AddV2", body.block.parameters[0], 1), *next_state]
    return add_structure(b, "While", state, [condition.block, body.block], state)[1:]


def iteration_count(b: Builder) -> Value:
    return b.size() if b.chance(0.5) else b.op("Minimum", b.size(), 3)


def loop(b: Builder) -> None:
    def fill(body: Builder) -> list[Value]:
        body.grow(b.random.randint(0, 4))
        return [_next_value(body, value, body.block.parameters) for value in body.block.parameters[1:]]

    counted_loop(b, carried(b, 4), iteration_count(b), fill)


def _next_value(b: Builder, value: Value, state: list[Value]) -> Value:
    """The same, another of the loop's values, something new, or the same but larger or smaller."""
    match b.random.randrange(6), value.role:
        case 0, _:
            return value
        case 1, _:
            return b.random.choice([other for other in state if other.role == value.role])
        case 2, "data" | "ints" if b.rank(value):
            return b.op("ConcatV2", [value, b.pick(value.role, [b.rank(value)])], b.axis(value))
        case 3, "data" | "ints" if b.rank(value):
            return b.op("StridedSlice", value, [b.random.randint(0, 1)], [0], [b.random.randint(1, 2)], end_mask=1)
        case 2 | 3, "size":
            return b.op(b.one_of("AddV2 Maximum Minimum Mul"), value, b.size())
        case 2 | 3 | 4, "list":
            return b.op("TensorListPushBack", value, b.pick("data"), role="list")
        case 4, "data":
            return b.op("AddV2", value, b.pick("data"))
    return b.pick(value.role)


def call(b: Builder) -> None:
    """A new function, which is often called again with other operands."""
    arguments = carried(b, 3)
    callee = b.inner(arguments, is_closed=True)
    callee.grow(b.random.randint(1, 5))
    callee.block.returns = carried_out(callee)
    add_structure(b, "Call", arguments, [callee.block], callee.block.returns)
    b.shared.functions.append(callee.block)
    for _ in range(b.random.randrange(3)):
        b.attempt(call_again)


def carried_out(b: Builder) -> list[Value]:
    values = [value for value in b.visible if value.role in _CARRIED_ROLES][-5:]
    return b.random.sample(values, b.random.randint(1, min(3, len(values))))


def call_again(b: Builder) -> None:
    if not b.shared.functions:
        raise RejectedError
    function = b.random.choice(b.shared.functions[-2:])
    add_structure(b, "Call", [b.pick(value.role) for value in function.parameters], [function], function.returns)


def recurse(b: Builder) -> None:
    """`f(n, state)` is `f(n - 1, next state)` while `n` is positive, and then the state."""
    arguments = [b.op("Minimum", b.size(), 3), *carried(b, 2)]
    callee = b.inner(arguments, is_closed=True)
    depth, *state = callee.block.parameters
    selector = predicate(callee, callee.op("Greater", depth, 0))
    deeper, last = callee.inner([]), callee.inner([])
    deeper.grow(b.random.randint(0, 2))
    operands = [deeper.op("Sub", depth, 1), *[_next_value(deeper, value, state) for value in state]]
    last.block.returns, deeper.block.returns, callee.block.returns = (
        state,
        *([b.new_value(value.dtype, value.role) for value in state] for _ in range(2)),
    )
    deeper.block.statements.append(Statement("Call", [*operands], {}, list(deeper.block.returns), [callee.block]))
    branches = [deeper.block, last.block]
    callee.block.statements.append(Statement("If", [selector], {}, list(callee.block.returns), branches, "functions"))
    add_structure(b, "Call", arguments, [callee.block], state)


FLOW_RECIPES: list[Recipe] = [branch, branch, loop, loop, loop, call, call, call_again, recurse]
