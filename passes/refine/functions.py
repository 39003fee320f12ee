"""Analysing a function's body, to a fixed point if it is recursive."""

from irtool import ir
from irtool.opdefs.inferrer import Tensors
from irtool.shapes.lattice import forget_newer, join
from irtool.shapes.polynomial import next_serial
from irtool.structure.tasks import Task

from .context import Context
from .frame import Frame, Summary
from .regions import run_blocks


def analyse_function(
    context: Context[Frame], function: ir.Operation, arguments: Tensors, *, is_root: bool = False
) -> Task[Frame]:
    members = context.premises.programs[function].cycles.get(function)
    if members is None:
        frame = Frame(context, function, is_root=is_root)
        yield _run_body(frame, arguments)
        return frame
    cycle = _Cycle(context)
    context.open_cycles.update(dict.fromkeys(members, cycle.call))
    while True:
        cycle.has_changed = False
        cycle.frames.clear()
        yield cycle.call(function, arguments)
        if not cycle.has_changed:
            break
    for member in members:
        del context.open_cycles[member]
    return cycle.frames[function]


def _run_body(frame: Frame, arguments: Tensors) -> Task[None]:
    function = frame.function
    formals = function.body.arguments
    frame.define(function, formals, arguments)
    given = {formal: frame.facts[formal] for formal in formals}
    results = yield run_blocks(frame, function.regions[0], lambda: list(frame.facts), known=0)
    frame.arguments = frame.read(formals)
    # The arguments' types must go on admitting whatever the callers pass.
    frame.facts.update(given)
    frame.summary = Summary(results, frame.equalities.learned, frame.diverges)


class _Cycle:
    """Functions that call each other. Each has one summary, the join over all its calls, which grows until it holds."""

    def __init__(self, context: Context[Frame]) -> None:
        self.context = context
        self.serial = next_serial()
        self.has_changed = False
        self.frames: dict[ir.Operation, Frame] = {}
        self._arguments: dict[ir.Operation, Tensors] = {}
        self._results: dict[ir.Operation, Tensors] = {}

    def call(self, function: ir.Operation, arguments: Tensors) -> Task[Frame]:
        self._include(self._arguments, function, arguments)
        frame = self.frames.get(function)
        if frame is None:
            frame = self.frames[function] = Frame(self.context, function)
            frame.summary = self._summary(function)
            yield _run_body(frame, self._arguments[function])
            if not frame.summary.diverges:
                self._include(self._results, function, frame.summary.results)
            frame.summary, frame.arguments = self._summary(function), ()
        return frame

    def _summary(self, function: ir.Operation) -> Summary:
        return Summary(self._results.get(function, ()), diverges=function not in self._results)

    def _include(self, table: dict[ir.Operation, Tensors], function: ir.Operation, facts: Tensors) -> None:
        facts = tuple([forget_newer(fact, self.serial) for fact in facts])
        joined = tuple(map(join, table.get(function, facts), facts))
        self.has_changed |= table.get(function) != joined
        table[function] = joined
