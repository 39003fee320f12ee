"""What the analysis knows of one op in one call: the code that it runs, and its contradiction."""

from collections.abc import Sequence

from irtool import ir
from irtool.analysis import Activation, Analysis, Finding, Invocation
from irtool.opdefs.interfaces import Branch, Loop
from irtool.structure.queries import interface_of, passed_operands

Body = ir.Region | Activation


class Calls:
    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self._callbacks = {op: each for module in analysis.embedded.values() for op, each in module.callbacks.items()}
        self._positions: dict[Invocation, dict[ir.Operation, list[int]]] = {}
        self._findings = {finding.op: finding for finding in reversed(analysis.findings)}
        self._failing: dict[ir.Operation, set[Invocation]] = {}
        for invocation in _invocations(analysis) if analysis.findings else ():
            for op, _ in invocation.findings:
                self._failing.setdefault(op, set()).add(invocation)

    def bodies(self, activation: Activation, op: ir.Operation) -> Sequence[Body]:
        """Its regions, or else the functions that it was found to run."""
        if op.regions:
            return [region for region in op.regions if region.blocks]
        invocation = activation.invocation
        if invocation not in self._positions:
            positions = self._positions[invocation] = {}
            for caller, position in invocation.callees:
                positions.setdefault(caller, []).append(position)
        callees = [activation.enter(op, position) for position in sorted(self._positions[invocation].get(op, ()))]
        return [callee for callee in callees if callee]

    def is_call(self, activation: Activation, op: ir.Operation) -> bool:
        """Whether it runs one function once: a call, an op that carries a module, or a call out of such a module."""
        return (op, 0) in activation.invocation.callees and not isinstance(interface_of(op), Branch | Loop)

    def arguments(self, call: ir.Operation) -> Sequence[ir.Value | None]:
        if call in self.analysis.embedded:
            return self.analysis.embedded[call].arguments
        return self._callbacks[call].operands if call in self._callbacks else passed_operands(call)

    def result_positions(self, call: ir.Operation) -> Sequence[int | None]:
        """For each result of the call, which of its callee's it is."""
        positions: dict[ir.Value, int]
        if call in self.analysis.embedded:
            positions = dict(zip(call.results, self.analysis.embedded[call].results, strict=False))
        else:
            results = self._callbacks[call].results if call in self._callbacks else call.results
            positions = {result: position for position, result in enumerate(results)}
        return [positions.get(result) for result in call.results]

    def finding(self, activation: Activation, op: ir.Operation) -> Finding | None:
        """The op's contradiction in this call. One that belongs to no call, as between requirements, counts in all."""
        if op in self._failing and activation.invocation not in self._failing[op]:
            return None
        return self._findings.get(op)


def entry_block(body: Body) -> ir.Block:
    return body.blocks[0] if isinstance(body, ir.Region) else body.function.body


def _invocations(analysis: Analysis) -> list[Invocation]:
    found = [entry.invocation for entry in analysis.entries]
    seen = set(found)
    for invocation in found:
        for callee, _ in invocation.callees.values():
            if callee not in seen:
                seen.add(callee)
                found.append(callee)
    return found
