"""Following calls in place."""

from __future__ import annotations

from sys import maxsize

from irtool import ir
from irtool.analysis.invocation import Callee, Invocation
from irtool.shapes import Tensor
from irtool.shapes.lattice import forget_newer, map_expressions


class Activation:
    """A function as one chain of calls reaches it, with every size in the terms of the entry function.

    `site` is the op of `caller` that runs it.
    """

    def __init__(self, callee: Callee, caller: Activation | None = None, site: ir.Operation | None = None) -> None:
        self.invocation: Invocation = callee.invocation
        self.function = callee.invocation.function
        self.caller = caller
        self.site = site
        self._callee = callee
        self._lifted: dict[Tensor, Tensor] = {}
        # A call that learns no equality leaves its callers' symbols as they are, so `lift` can skip a chain of them.
        self._nearest_learner: Activation = self
        self._oldest_skipped = maxsize
        if caller and not self.invocation.equalities.learned:
            self._nearest_learner = caller._nearest_learner
            self._oldest_skipped = min(self.invocation.serial, caller._oldest_skipped)

    def fact(self, value: ir.Value) -> Tensor:
        return self.lift(self.invocation.facts[value])

    def enter(self, op: ir.Operation, position: int = 0) -> Activation | None:
        """A call's callee, a branch, or a loop's condition (0) or body (1). None for a region, which is this one's.

        A recursive function can be entered without end.
        """
        callee = self.invocation.callees.get((op, position))
        return Activation(callee, self, op) if callee else None

    def lift(self, fact: Tensor) -> Tensor:
        """A fact of this function, in the entry function's terms."""
        passed: list[tuple[Activation, Tensor]] = []
        level: Activation | None = self if forget_newer(fact, self._oldest_skipped) != fact else self._nearest_learner
        while level:
            if fact in level._lifted:
                fact = level._lifted[fact]
                break
            passed.append((level, fact))
            fact = level.invocation.equalities.resolve(fact)
            if level.caller:
                fact = map_expressions(fact, level._callee.translate)
            level = level.caller
        for each, original in passed:
            each._lifted[original] = fact
        return fact
