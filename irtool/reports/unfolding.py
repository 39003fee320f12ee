"""Building the flow graph of a function."""

from collections.abc import Container, Iterator, Sequence
from functools import reduce
from itertools import chain, takewhile
from typing import NamedTuple

from irtool import ir
from irtool.analysis import Activation, Entry, Invocation
from irtool.opdefs.definition import Trait
from irtool.opdefs.interfaces import Branch, Loop
from irtool.reports.calls import Body, Calls, entry_block
from irtool.reports.flow import Flow, FlowGraph, Level, Role, Step, underneath
from irtool.reports.labels import Labels, plain_function_name, split_name
from irtool.reports.ports import output_keys
from irtool.shapes.lattice import join
from irtool.structure.marks import FETCH_ANY
from irtool.structure.queries import exits_of, has_trait, interface_of, is_wrapper, route_of, underlying
from irtool.structure.tasks import Task, run_tasks

MAX_REPEATED_VALUES = 100_000
"""Calls can multiply at each level. Once repeated calls have used this many values, each further one is one step."""

MAX_LEVELS = 48
"""Code that is nested deeper is shown at this level."""


class _Site(NamedTuple):
    """Where ops are being placed. `prefix` is the part of their names that is already in `path`."""

    activation: Activation
    flows: dict[ir.Value, Flow]
    inserted_casts: Container[ir.Operation]
    path: tuple[Level, ...] = ()
    prefix: Sequence[str] = ()
    is_skipped: bool = False
    is_repeat: bool = False

    def below(self, *levels: Level) -> "_Site":
        return self._replace(path=(*self.path, *levels)[:MAX_LEVELS]) if levels else self

    def flow(self, value: ir.Value) -> Flow:
        value = underneath(value, self.inserted_casts)
        if value not in self.flows:
            self.flows[value] = Flow(value, self.activation)
        return self.flows[value]

    def read(self, values: Sequence[ir.Value]) -> list[Flow]:
        return [self.flow(value) for value in values]


_Columns = list[tuple[Flow, ...]]
"""For each result of a body, what each of its exits gives."""


def unfold(calls: Calls, labels: Labels, activation: Activation, entry: Entry | None) -> FlowGraph:
    unfolder = _Unfolder(calls, labels)
    run_tasks(unfolder.function(activation))
    return FlowGraph(activation.function, entry, unfolder.steps, list(unfolder.seen.values())[1:])


class _Unfolder:
    def __init__(self, calls: Calls, labels: Labels) -> None:
        self.steps: list[Step] = []
        self.seen: dict[Invocation, Activation] = {}
        self._analysis = calls.analysis
        self._calls = calls
        self._labels = labels
        self._open: set[Invocation] = set()
        self._repeated = 0

    def function(self, activation: Activation) -> Task[None]:
        site = self._enter(_Site(activation, {}, self._analysis.inserted_casts), activation)
        for argument in activation.function.body.arguments:
            self._add(site, Role.INPUT, None, [], [argument])
        columns = yield self._run(site, activation)
        fetched = FETCH_ANY in activation.function.attributes
        for port, (key, column) in enumerate(zip(output_keys(activation.function), columns, strict=False)):
            step = self._add(site, Role.OUTPUT, None, list(column), [])
            output = Flow(column[0].value, activation)
            output.step, output.fact = step, reduce(join, [flow.fact for flow in column])
            step.outputs, step.key = (
                [output],
                key or (fetched and self._labels.of_value(output.value)) or f"result {port}",
            )

    def _add(
        self, site: _Site, role: Role, op: ir.Operation | None, inputs: list[Flow], values: Sequence[ir.Value]
    ) -> Step:
        step = Step(role, op, site.activation.function, site.path, len(self.steps))
        step.inputs, step.outputs, step.is_skipped = inputs, site.read(values), site.is_skipped
        step.node = self._labels.node(op) if op else None
        for flow in step.outputs:
            flow.step = step
        self.steps.append(step)
        if site.is_repeat:
            self._repeated += 1 + len(inputs) + len(values)
        return step

    def _enter(self, site: _Site, body: Body) -> _Site:
        if isinstance(body, ir.Region):
            return site
        is_repeat = self.seen.setdefault(body.invocation, body) is not body
        return site._replace(activation=body, flows={}, is_repeat=is_repeat)

    def _may_enter(self, body: Body) -> bool:
        if isinstance(body, ir.Region) or body.invocation not in self.seen:
            return True
        return body.invocation not in self._open and self._repeated < MAX_REPEATED_VALUES

    def _run(self, site: _Site, body: Body) -> Task[_Columns]:
        """Add the steps of a body. The caller has added those of its first block's arguments."""
        region = body if isinstance(body, ir.Region) else body.function.regions[0]
        if isinstance(body, Activation):
            self._open.add(body.invocation)
            self._add_finding(site, body.function)
        for block in region.blocks:
            for argument in block.arguments if block is not region.blocks[0] else ():
                self._add(site, Role.BRANCH, None, self._sources(site, argument), [argument])
            for op in _ops_in(block):
                if is_wrapper(op) or has_trait(op, Trait.TERMINATOR):
                    self._add_finding(site, op)
                elif op not in site.inserted_casts and (task := self._place(site, op)):
                    yield task
        if isinstance(body, Activation):
            self._open.remove(body.invocation)
        return list(zip(*[site.read(exit.operands) for exit in exits_of(region)], strict=False))

    def _sources(self, site: _Site, value: ir.Value) -> list[Flow]:
        return site.read(list(self._analysis.sources.get(value, ())))

    def _add_finding(self, site: _Site, op: ir.Operation) -> None:
        """A call, a wrapper or a terminator has no step of its own, so add one for its contradiction, if any."""
        if finding := self._calls.finding(site.activation, op):
            self._add(site, Role.OP, op, site.read(op.operands), []).finding = finding

    def _place(self, site: _Site, op: ir.Operation) -> Task[None] | None:
        parts = split_name(self._labels.node(op) or "")
        shared = takewhile(lambda pair: pair[0] == pair[1], zip(parts[:-1], site.prefix, strict=False))
        site = site.below(*map(Level, parts[len(list(shared)) : -1]))
        bodies = self._calls.bodies(site.activation, op)
        if not bodies or not all(map(self._may_enter, bodies)):
            self._plain(site, op, is_cut=bool(bodies))
            return None
        interface, is_call = interface_of(op), self._calls.is_call(site.activation, op)
        if is_call or isinstance(interface, Branch | Loop):
            self._add_finding(site, op)
        site = site._replace(prefix=parts)
        if is_call and isinstance(bodies[0], Activation):
            return self._call(site, op, bodies[0])
        written = self._labels.written(op.results[0]) if op.results and not parts[-1] else None
        site = site.below(Level(parts[-1] or (written or "").partition("#")[0], "control", op))
        if isinstance(interface, Loop) and len(bodies) == 2:
            return self._loop(site, op, *bodies)
        if isinstance(interface, Branch):
            return self._branches(site, op, bodies, interface.is_boolean)
        return self._with_own_code(site, op, bodies)

    def _plain(self, site: _Site, op: ir.Operation, is_cut: bool) -> None:
        finding, operands, route = self._calls.finding(site.activation, op), site.read(op.operands), route_of(op)
        if route == "trigger":  # It only orders other nodes.
            return
        if route and op.results:
            sources = self._sources(site, op.results[0]) or operands[:1]
            step = self._add(site, Role.BRANCH if route == "merge" else Role.FORWARD, op, sources, op.results)
            step.controls, step.finding = operands[1:2] if route == "switch" else (), finding
        elif has_trait(op, Trait.IDENTITY) and len(operands) == len(op.results) and not finding:
            for operand, result in zip(operands, op.results, strict=True):
                self._add(site, Role.FORWARD, op, [operand], [result])
        else:
            is_input = not operands and bool(op.results) and op.results[0] in self._analysis.inputs
            step = self._add(site, Role.INPUT if is_input else Role.OP, op, operands, op.results)
            step.finding, step.is_followed = finding, not is_cut

    def _receive(self, site: _Site, op: ir.Operation, body: Body, passed: Sequence[Flow | None]) -> None:
        for argument in entry_block(body).arguments:
            source = passed[argument.index] if argument.index < len(passed) else None
            self._add(site, Role.FORWARD if source else Role.GIVEN, op, [source] if source else [], [argument])

    def _call(self, site: _Site, op: ir.Operation, callee: Activation) -> Task[None]:
        site = site.below(Level(f"@{plain_function_name(callee.function)}", "call", op))
        inside = self._enter(site, callee)
        self._receive(inside, op, callee, [site.flow(value) if value else None for value in self._calls.arguments(op)])
        columns: _Columns = yield self._run(inside, callee)
        for result, position in zip(op.results, self._calls.result_positions(op), strict=True):
            column = columns[position] if position is not None and position < len(columns) else ()
            self._add(site, Role.FORWARD if len(column) == 1 else Role.BRANCH, op, list(column), [result])

    def _branches(self, site: _Site, op: ir.Operation, bodies: Sequence[Body], is_boolean: bool) -> Task[None]:
        operands, taken = site.read(op.operands), site.activation.invocation.taken.get(op)
        arrivals: list[list[Flow]] = [[] for _ in op.results]
        for position, body in enumerate(bodies):
            name = ("then", "else")[position] if is_boolean and position < 2 else f"case {position}"
            is_skipped = taken not in (None, position)
            inside = self._enter(site, body).below(Level(f"{name} (never runs)" if is_skipped else name, "body"))
            inside = inside._replace(is_skipped=site.is_skipped or is_skipped)
            self._receive(inside, op, body, operands[1:])
            columns: _Columns = yield self._run(inside, body)
            for arrived, column in zip(arrivals, () if is_skipped else columns, strict=False):
                arrived += column
        for result, arrived in zip(op.results, arrivals, strict=True):
            self._add(site, Role.BRANCH, op, arrived, [result]).controls = operands[:1]

    def _loop(self, site: _Site, op: ir.Operation, condition: Body, body: Body) -> Task[None]:
        initial, invariants = site.read(op.operands), _invariant_positions(body)
        states: list[Step] = []
        given: list[_Columns] = []
        for name, part in (("condition", condition), ("body", body)):
            inside = self._enter(site, part).below(Level(name, "body"))
            for argument in entry_block(part).arguments:
                role = Role.FORWARD if argument.index in invariants else Role.STATE
                states.append(self._add(inside, role, op, initial[argument.index : argument.index + 1], [argument]))
            given.append((yield self._run(inside, part)))
        conditions, returned = given
        for result in op.results:
            role = Role.FORWARD if result.index in invariants else Role.LOOP
            states.append(self._add(site, role, op, initial[result.index : result.index + 1], [result]))
            states[-1].controls = conditions[0] if conditions and role is Role.LOOP else ()
        for step in states:
            position = step.outputs[0].value.index
            if step.role is not Role.FORWARD and position < len(returned):
                step.inputs += returned[position]

    def _with_own_code(self, site: _Site, op: ir.Operation, bodies: Sequence[Body]) -> Task[None]:
        """An op that runs code without being a call, a branch or a loop, as a reduction or a dataset does."""
        returned: list[Flow] = []
        for body in bodies:
            name = "region" if isinstance(body, ir.Region) else f"@{plain_function_name(body.function)}"
            inside = self._enter(site, body).below(Level(name, "body"))
            self._receive(inside, op, body, ())
            columns: _Columns = yield self._run(inside, body)
            returned += [flow for column in columns for flow in column]
        step = self._add(site, Role.OP, op, site.read(op.operands), op.results)
        step.controls, step.finding = returned, self._calls.finding(site.activation, op)


def _ops_in(block: ir.Block) -> Iterator[ir.Operation]:
    """The ops, including those inside wrappers. Each wrapper comes after what it holds."""
    pending: list[tuple[Iterator[ir.Operation], ir.Operation | None]] = [(iter(block), None)]
    while pending:
        op = next(pending[-1][0], None)
        if op and op.regions and is_wrapper(op):
            pending.append((chain(*[inner for region in op.regions for inner in region.blocks]), op))
        elif op := op or pending.pop()[1]:
            yield op


def _invariant_positions(body: Body) -> set[int]:
    """Where a loop's body gives back its own argument."""
    exits = exits_of(body if isinstance(body, ir.Region) else body.function)
    columns = zip(entry_block(body).arguments, *[exit.operands for exit in exits], strict=False)
    return {argument.index for argument, *given in columns if all(underlying(value) is argument for value in given)}
