"""Analysing a function's body, to a fixed point if it is recursive."""

from irtool import ir
from irtool.opdefs.inferrer import Tensors
from irtool.shapes.lattice import forget_newer, join
from irtool.shapes.polynomial import next_serial
from irtool.structure.tasks import Task

from .context import Call, Context, Demands
from .frame import Frame, Summary
from .regions import run_region


def analyse_function(context: Context[Frame], function: ir.Operation, call: Call, is_root: bool = False) -> Task[Frame]:
    members = context.premises.programs[function].cycles.get(function)
    if members is None:
        frame = Frame(context, function, call[1], is_root)
        frame.summary = yield run_region(frame, function, function.regions[0], call[0])
        return frame
    cycle = _Cycle(context)
    context.open_cycles.update(dict.fromkeys(members, cycle.call))
    while cycle.has_changed:
        cycle.has_changed = False
        cycle.frames.clear()
        yield cycle.call(function, call)
    for member in members:
        del context.open_cycles[member]
    return cycle.frames[function]


class _Cycle:
    """Functions that call each other. Each has one summary, the join over all its calls, which grows until it holds."""

    def __init__(self, context: Context[Frame]) -> None:
        self.context = context
        self.serial = next_serial()
        self.has_changed = True
        self.frames: dict[ir.Operation, Frame] = {}
        self._arguments: dict[ir.Operation, Tensors] = {}
        self._results: dict[ir.Operation, Tensors] = {}
        self._demands: dict[ir.Operation, Demands] = {}

    def call(self, function: ir.Operation, call: Call) -> Task[Frame]:
        arguments, (needed, certain) = call
        self._include(self._arguments, function, arguments)
        before = self._demands.get(function, call[1])
        demands = self._demands[function] = Demands(before.needed & needed, before.certain & certain)
        self.has_changed |= demands != before
        frame = self.frames.get(function)
        if frame is None:
            frame = self.frames[function] = Frame(self.context, function, demands, False)
            frame.summary = self._summary(function)
            summary: Summary = yield run_region(frame, function, function.regions[0], self._arguments[function])
            if not summary.diverges:
                self._include(self._results, function, summary.results)
            frame.summary, frame.arguments = self._summary(function), ()
        return frame

    def _summary(self, function: ir.Operation) -> Summary:
        return Summary(self._results.get(function, ()), diverges=function not in self._results)

    def _include(self, table: dict[ir.Operation, Tensors], function: ir.Operation, facts: Tensors) -> None:
        facts = tuple([forget_newer(fact, self.serial) for fact in facts])
        joined = tuple(map(join, table.get(function, facts), facts))
        self.has_changed |= table.get(function) != joined
        table[function] = joined
