"""What a piece of code needs in order to run, and where it cannot."""

from irtool import ir
from irtool.analysis import Finding, Invocation, Requirement, Runs
from irtool.shapes import Claim, implies


class Ledger:
    """Its entries assume that the code runs. The op around that code adds the condition for that, with `absorb`."""

    def __init__(self) -> None:
        self.requirements: dict[tuple[object, ...], Requirement] = {}
        self.findings: dict[tuple[ir.Operation, Runs], Finding] = {}
        self.calls: dict[tuple[Invocation, Runs], ir.Operation] = {}
        """Every invocation that an op led to, with those of its earlier visits."""
        self.undecided: set[ir.Operation] = set()
        """The ops that may fail on something that no requirement states."""

    def record(self, requirement: Requirement) -> None:
        """Of the requirements with one condition, the first stands for all."""
        key = (requirement.condition, requirement.is_sure, requirement.for_nonempty_result)
        self.requirements.setdefault(key, requirement)

    def note(self, finding: Finding) -> None:
        self.findings.setdefault((finding.op, finding.runs), finding)

    def absorb(self, inner: "Ledger", op: ir.Operation, guard: Claim = True, runs: Runs | None = None) -> None:
        """Take in the ledger of code that `op` runs if `guard` holds. None stands for a guard that data decides.

        How grave its contradictions are follows from the guard, unless `runs` says so.
        """
        runs = runs_under(guard) if runs is None else runs
        for finding in inner.findings.values():
            self.note(finding._replace(runs=max(runs, finding.runs)))
        for (callee, own), call in inner.calls.items():
            self.calls.setdefault((callee, max(runs, own)), call)
        if runs is Runs.NEVER or guard is False:
            return
        if inner.undecided:
            self.undecided.add(op)
        for requirement in inner.requirements.values():
            if guard is True or not requirement.is_sure:
                self.record(requirement)
                continue
            claim = None if guard is None else implies(guard, requirement.condition)
            if claim is None:
                self.undecided.add(op)
                self.record(requirement._replace(is_sure=False))
            elif claim is not True:
                self.record(requirement._replace(condition=claim))


def runs_under(guard: Claim) -> Runs:
    return Runs.ALWAYS if guard is True else Runs.NEVER if guard is False else Runs.MAYBE
