"""Declared types that a run can contradict. The types after them were worked out from them, so they go too.

Whether a type is doubted depends on what is proved without it, and never on which run of the pass wrote it.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, cast

from irtool import ir
from irtool.analysis import Facts
from irtool.opdefs.conversion import shape_of, tensor_of, type_of
from irtool.opdefs.definition import Trait
from irtool.shapes import UNKNOWN, Shape, relax
from irtool.structure.aliases import Aliases, is_variable
from irtool.structure.queries import blocks_of, forwarded_to, has_trait, is_control_flow, route_of

from .assignments import reshaped_variables
from .context import Context, Premises
from .frame import Frame

# One variable can pass a new shape on to the next, which would take an attempt for each. After this many, all that are
# assigned unchecked lose their shapes at once.
_ATTEMPTS_WITH_SIZES = 4


class Attempt(NamedTuple):
    """The module as solved under one set of beliefs. `roots` lead to all the `frames`, whose `facts` are joined."""

    context: Context[Frame]
    roots: list[Frame]
    frames: list[Frame]
    facts: Facts


class Doubts:
    """Decides what to doubt. What is believed stays fixed during an attempt, which is thrown away if it refutes any."""

    def __init__(self, premises: Premises, solve: Callable[[], Attempt]) -> None:
        self.values: set[ir.Value] = set()
        self.warnings: dict[ir.Operation, str] = {}
        self._premises = premises
        self._solve = solve

    def settle(self) -> Attempt:
        """An attempt that bears out all that it believed. For most modules that is the first."""
        premises = self._premises
        attempt = self._grow(checks_variables=True)
        if not premises.reshaped:
            return attempt
        # What has now been proved without these variables may show that an assignment keeps a shape after all.
        before = premises.reshaped, premises.types, self.values, dict(self.warnings)
        premises.reshaped, premises.types, self.values = {}, self._found_types(attempt.facts), set()
        self._grow(checks_variables=True)
        reshaped = premises.reshaped
        premises.reshaped, premises.types, self.values, self.warnings = before
        if reshaped == premises.reshaped:
            return attempt
        premises.reshaped, premises.types, self.values = reshaped, {}, set()
        self._doubt(attempt.context, reshaped)
        return self._grow(checks_variables=False)

    def _found_types(self, facts: Facts) -> dict[ir.Value, ir.Type]:
        return {value: type_of(fact, value.type) for value, fact in facts.items() if not self.keeps_type(value)}

    def keeps_type(self, value: ir.Value) -> bool:
        """The type of a variable's handle defines the variable, so it stays even if it is doubted."""
        return value in self.values and tensor_of(value.type).dtype == "resource"

    def limits(self, frames: list[Frame]) -> dict[ir.Value, Shape]:
        """Later ops may teach more of a loop's result than its type can say, lest the types after it be doubted."""
        limits: dict[ir.Value, Shape] = {}
        for frame in frames:
            for result in frame.loop_results.keys() - self.values:
                shape = frame.facts[result].shape
                if (provable := _provable(frame, result, shape)) != shape:
                    limits[result] = relax(limits.get(result, provable), provable)
        return limits

    def _grow(self, *, checks_variables: bool) -> Attempt:
        attempts = 0
        while True:
            attempt, attempts = self._solve(), attempts + 1
            context, _, frames, facts = attempt
            keeps_sizes = attempts <= _ATTEMPTS_WITH_SIZES
            reshaped = reshaped_variables(context, frames, facts, keeps_sizes) if checks_variables else {}
            refuted = [each for each in (*context.contradicted, *_unproved_results(frames)) if each not in self.values]
            if not reshaped and not refuted:
                return attempt
            for value, warning in context.contradicted.items():
                self.warnings.setdefault(cast(ir.Operation, value.owner), warning)
            self._premises.reshaped.update(reshaped)
            self._doubt(context, [*refuted, *reshaped])

    def _doubt(self, context: Context[Frame], values: Iterable[ir.Value]) -> None:
        for value in _values_after(context, values):
            self.values.add(value)
            self._premises.types[value] = _without_shapes(value.type)


def _unproved_results(frames: list[Frame]) -> Iterator[ir.Value]:
    for frame in frames:
        for result, stated in zip(frame.loop_results, frame.premises.declared(frame.loop_results), strict=True):
            if _provable(frame, result, stated.shape) != stated.shape:
                yield result


def _provable(frame: Frame, result: ir.Value, shape: Shape) -> Shape:
    """`shape`, without a rank or a number that may be the body's alone: the loop, its operand and its body lack it.

    TensorFlow gives a loop that it rewrote for a gradient the shapes that the body returns, and those are wrong when
    the body never runs. Such a loop has a `shape_invariant`, and may still list those shapes in `output_shapes`.
    """
    loop = cast(ir.Operation, result.owner)
    if shape is None or "shape_invariant" not in loop.attributes or tensor_of(result.type).dtype == "resource":
        return shape
    blocks = blocks_of(frame.program.call_graph.bodies(loop)[1])
    arguments = frame.premises.declared(blocks[0].arguments[result.index : result.index + 1] if blocks else ())
    listed = loop.attributes.get("output_shapes")
    items = listed.items[result.index : result.index + 1] if isinstance(listed, ir.ArrayAttr) else ()
    written = shape_of(items[0].shape) if items and isinstance(items[0], ir.ShapeAttr) else shape
    if written is None or not arguments:
        return shape
    witnesses = [fact.shape for fact in (*arguments, *frame.loop_results[result]) if fact.shape is not None]
    suspect = {*enumerate(written)}.difference(*map(enumerate, witnesses))
    kept = [UNKNOWN if isinstance(size, int) and (axis, size) in suspect else size for axis, size in enumerate(shape)]
    return tuple(kept) if witnesses else None


def _values_after(context: Context[Frame], doubted: Iterable[ir.Value]) -> list[ir.Value]:
    """The doubted values, and those computed from them. What callers and embedded modules declare stands."""
    premises = context.premises
    fixed = {*context.inputs}
    fixed.update(formal for each in premises.analysis.embedded.values() for formal in each.function.body.arguments)
    targets: dict[ir.Value, list[ir.Value]] = {}
    values, call_graph = list(doubted), premises.program.call_graph
    ops = call_graph.ops_under(call_graph.functions) if any(map(is_variable, values)) else ()
    for target, sources in (*context.sources.items(), *Aliases(call_graph, ops).guesses.items()):
        for source in sources if target not in fixed else ():
            targets.setdefault(source, []).append(target)
    seen: set[ir.Value | ir.Operation] = set(values)
    for value in values:
        following = [*forwarded_to(value), *targets.get(value, ())]
        for user in value.users:
            if user not in seen and not _only_hands_on(user):
                seen.add(user)
                following += user.results
        for each in following:
            if each not in seen and isinstance(each.type, ir.TensorType):
                seen.add(each)
                values.append(each)
    return values


def _only_hands_on(op: ir.Operation) -> bool:
    """`Context.sources` says exactly where the operands of these ops go."""
    return is_control_flow(op) or bool(route_of(op)) or has_trait(op, Trait.TERMINATOR)


def _without_shapes(type: ir.Type) -> ir.Type:
    if not isinstance(type, ir.TensorType):
        return type
    if not isinstance(type.element, ir.HandleType):
        return ir.TensorType(None, type.element)
    subtypes = tuple([subtype.with_shape(None) for subtype in type.element.subtypes])
    shape = type.shape if type.element.kind == "resource" else None
    return ir.TensorType(shape, ir.HandleType(type.element.kind, subtypes))
