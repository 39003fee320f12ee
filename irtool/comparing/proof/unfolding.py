"""Numbers a function's values, through its calls, branches and loops."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from irtool import ir
from irtool.comparing.proof.builder import Builder, Unprovable
from irtool.comparing.proof.control_flow import number_branch, number_loop
from irtool.comparing.proof.nodes import Label, Node, Ref
from irtool.comparing.proof.plain_ops import PlainOps
from irtool.interpreter import Site
from irtool.interpreter.schedules import Step
from irtool.opdefs.arrays import dtype_of_value
from irtool.opdefs.definition import Trait
from irtool.opdefs.interfaces import Branch, Call, EmbeddedCall, Loop, Route, Wrapper
from irtool.structure.queries import Body, blocks_of, has_trait, interface_of, passed_span
from irtool.structure.tasks import Task
from irtool.values import NoValues, np, numpy_dtype

Refs = list[Ref]


class Scope(NamedTuple):
    site: Site
    values: dict[ir.Value, Ref]


class Unfolder:
    """`placeholders` has the inputs that are not arguments, and `replaced` the constants that stand for others."""

    def __init__(
        self, builder: Builder, placeholders: Mapping[ir.Value, Ref], replaced: Mapping[ir.Operation, int]
    ) -> None:
        self._builder = builder
        self._terms = builder.terms
        self._placeholders = placeholders
        self._replaced = replaced
        self._active: set[ir.Operation] = set()
        self.plain_ops = PlainOps(builder)

    def call(self, site: Site, arguments: Refs) -> Task[Refs]:
        if site.function in self._active:
            raise Unprovable(f"@{ir.symbol_name(site.function)} calls itself")
        self._active.add(site.function)
        results: Refs = yield self._region(Scope(site, {}), site.function.regions[0], arguments)
        self._active.remove(site.function)
        return results

    def _body(self, scope: Scope, op: ir.Operation, body: Body, arguments: Refs) -> Task[Refs]:
        if isinstance(body, ir.Region):
            return self._region(scope, body, arguments)
        if body is None or not ir.has_body(body):
            raise Unprovable(f"{scope.site.describe(op)} calls a function that has no body")
        return self.call(scope.site.enter(op, body), arguments)

    def _region(self, scope: Scope, region: ir.Region, arguments: Refs) -> Task[Refs]:
        if len(region.blocks) > 1:
            return (yield from self._blocks(scope, region, arguments))
        return (yield from self._block(scope, region.blocks[0], arguments)) if region.blocks else []

    def _block(self, scope: Scope, block: ir.Block, arguments: Refs) -> Task[Refs]:
        try:
            schedule = scope.site.program.schedule(block)
        except NoValues as error:
            raise Unprovable(f"there are no values for a graph {error}") from None
        scope.values.update(zip(block.arguments, arguments, strict=False))
        has_routes = any(step.inner is not None or isinstance(interface_of(step.op), Route) for step in schedule.steps)
        was_ordered = self._builder.is_ordered
        self._builder.is_ordered |= has_routes
        yield from self._steps(scope, schedule.steps, ())
        self._builder.is_ordered = was_ordered
        return self._operands(scope, schedule.yielded)

    def _operands(self, scope: Scope, values: Sequence[ir.Value]) -> Refs:
        try:
            return [scope.values[value] for value in values]
        except KeyError:
            raise Unprovable("a block stands before one that it depends on") from None

    def _steps(self, scope: Scope, steps: Sequence[Step], guards: Sequence[Ref]) -> Task[None]:
        """`guards` are the values of a TF1 graph that must be alive for these steps to run."""
        for step in steps:
            op, interface = step.op, interface_of(step.op)
            if step.frame:
                yield from self._steps(scope, step.inner or (), ())
                continue
            if isinstance(interface, Wrapper):
                yield from self._island(scope, step)
                continue
            operands = self._operands(scope, step.operands)
            if op in self._replaced:
                results = self._guarded(scope, [self._builder.constant(self._replaced[op], scope.site, op)], guards)
            elif has_trait(op, Trait.INPUT) and op.results[0] in self._placeholders:
                results = self._guarded(scope, [self._placeholders[op.results[0]]], [*operands, *guards])
            elif isinstance(interface, Route):
                results = self._route(scope, op, operands, interface.role)
            elif isinstance(interface, Call | Branch | Loop | EmbeddedCall) or op in scope.site.program.callbacks:
                results = self._guarded(scope, (yield from self._control(scope, op, operands)), guards)
            elif op.regions or op in scope.site.program.calls.holder:
                results = yield from self._with_code(scope, op, operands, guards)
            else:
                results = self._guarded(scope, self.plain_ops.number(scope.site, op, operands), guards)
            scope.values.update(zip(op.results, results, strict=True))

    def _control(self, scope: Scope, op: ir.Operation, operands: Refs) -> Task[Refs]:
        site, interface = scope.site, interface_of(op)
        if isinstance(interface, Branch | Loop):
            bodies = [partial(self._body, scope, op, body) for body in site.program.calls.bodies(op)]
            number = number_branch if isinstance(interface, Branch) else number_loop
            return (yield from number(self._builder, site, op, operands, bodies))
        if isinstance(interface, EmbeddedCall):
            return (yield from self._embedded(site, op, operands))
        if isinstance(interface, Call):
            return (yield from self._body(scope, op, site.program.calls.bodies(op)[0], operands[passed_span(op)]))
        function, callback = site.program.callbacks[op]
        if function is None or not ir.has_body(function):
            raise Unprovable(f"{site.describe(op)} calls a function that has no body")
        given = dict(zip(op.operands, operands, strict=True))
        results = yield self.call(
            site.enter(op, function, site.program.outer), [*map(given.__getitem__, callback.operands)]
        )
        returned = dict(zip(callback.results, results, strict=False))
        return [returned.get(result) or self._builder.leaf("given", site, "token") for result in op.results]

    def _embedded(self, site: Site, op: ir.Operation, operands: Refs) -> Task[Refs]:
        try:
            program, embedded = site.program.embedded(op)
        except ir.Error:
            return self.plain_ops.ordered(site, op, operands, ())
        given, arguments = dict(zip(op.operands, operands, strict=True)), []
        for formal, operand in zip(embedded.function.body.arguments, embedded.arguments, strict=True):
            dtype = dtype_of_value(formal)
            if operand:
                arguments.append(given[operand])
            elif formal.index in embedded.dimensions:
                measured, axis = embedded.dimensions[formal.index]
                arguments.append(self._derived(site, ("size", axis, dtype), [given[measured]]))
            else:
                index = np.asarray(embedded.platform_index, numpy_dtype(dtype))
                arguments.append(self._builder.constant(self._terms.constant(index, dtype), site, None))
        results = yield self.call(site.enter(op, embedded.function, program), arguments)
        return [results[position] for position in embedded.results]

    def _with_code(self, scope: Scope, op: ir.Operation, operands: Refs, guards: Sequence[Ref]) -> Task[Refs]:
        """An op that runs regions or functions in a way of its own, as a reduction or a dataset does."""
        builder, site, code = self._builder, scope.site, []
        functions = [site.program.calls.symbol(op, each) for each in ir.symbol_references(op.attributes)]
        runner = None if interface_of(op) else Node("op", Label(op.name), -1, (), site, op)
        before, has_effects = builder.memory(), False
        for body in [*op.regions, *functions]:
            if isinstance(body, ir.Operation) and not has_trait(body, Trait.FUNCTION):
                code.append(builder.leaf("given", site, "symbol", body.name, body.attributes))
                continue
            with builder.body(is_ordered=True, runner=runner if isinstance(body, ir.Region) else None) as executed:
                formals = [each for block in blocks_of(body)[:1] for each in block.arguments]
                given = [builder.leaf("given", site, "argument", builder.depth, each.index) for each in formals]
                world = builder.world = builder.leaf("given", site, "carried", builder.depth, "world")
                results = yield self._body(scope, op, body, given)
            builder.escape(results)
            has_effects |= builder.world.number != world.number
            ran = frozenset(executed.ops)
            code.append(self._derived(site, ("code", builder.depth, ran), [*results, builder.world]))
        builder.restore(before)
        if has_effects:
            return self.plain_ops.ordered(site, op, operands, [*code, *guards])
        return self.plain_ops.number(site, op, operands, [*code, *guards])

    def _blocks(self, scope: Scope, region: ir.Region, arguments: Refs) -> Task[Refs]:
        """Blocks that jump to each other are the same only if they are the same block for block."""
        builder, site = self._builder, scope.site
        builder.escape(arguments)
        places = {block: place for place, block in enumerate(region.blocks)}
        with builder.body(is_ordered=True) as executed:
            for block, place in places.items():
                given = [
                    builder.leaf("given", site, "argument", builder.depth, place, each.index)
                    for each in block.arguments
                ]
                yielded = yield self._block(scope, block, given if place else arguments)
                if block.last:
                    targets = tuple(places[each] for each in block.last.successors)
                    jump = builder.leaf("given", site, "jump", targets, frozenset(executed.ops))
                    self.plain_ops.ordered(site, block.last, yielded, [jump])
        count = max(
            (len(block.last.operands) for block in places if block.last and not block.last.successors), default=0
        )
        return [self._derived(site, ("returned", port), [builder.world]) for port in range(count)]

    def _island(self, scope: Scope, step: Step) -> Task[None]:
        """A node of a TF1 graph. Its data operands tell by themselves whether it is dead, unless it has several ops."""
        uses = self._operands(scope, step.uses if len(step.inner or ()) > 1 else step.operands)
        world, first = self._builder.world, len(self._builder.nodes)
        with self._builder.body() as executed:
            yield from self._steps(scope, step.inner or (), uses)
        data = self._operands(scope, step.uses)
        self._builder.adopt(executed, frozenset(each.number for each in data))
        if self._builder.world is not world:
            self._builder.world = self._derived(scope.site, ("if alive",), [self._builder.world, *data])
        made = [Ref(node.number, node) for node in self._builder.nodes[first:][-1:]]
        scope.values[step.results[-1]] = self._derived(scope.site, ("done",), [*made, *data])

    def _route(self, scope: Scope, op: ir.Operation, operands: Refs, role: str) -> Refs:
        """A Source and its Sink are tied through the order of effects, which also counts the Sources."""
        if role in ("source", "sink"):
            return self.plain_ops.ordered(scope.site, op, operands, ())
        return self.plain_ops.number(scope.site, op, operands)

    def _guarded(self, scope: Scope, results: Refs, guards: Sequence[Ref]) -> Refs:
        if not guards:
            return results
        self._builder.escape(results)
        return [self._derived(scope.site, ("guarded",), [each, *guards]) for each in results]

    def _derived(self, site: Site, term: tuple[object, ...], inputs: Sequence[Ref]) -> Ref:
        """A value that is no op's own result."""
        number = self._terms.number(*term, *[each.number for each in inputs])
        return Ref(number, self._builder.node("given", Label(str(term[0])), number, inputs, site))
