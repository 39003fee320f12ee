"""What the solver does at each kind of op. An op with no visitor is plain: see `CompatSolver.infer`."""

from irtool import ir
from irtool.opdefs.definition import Trait
from irtool.opdefs.interfaces import Branch, Call, Loop, Route, Wrapper
from irtool.opdefs.parts import rule
from irtool.opdefs.registry import definition_of

from . import branches, calls, casts, loops, regions
from .op_sets import CASTS, UNFOLLOWED, is_arithmetic
from .quirks.visits import datasets, lists, variables, xla
from .solver import CompatSolver, Visitor

_SINGLE_OPS: dict[str, Visitor] = {
    **dict.fromkeys(CASTS, casts.cast),
    **datasets.VISITORS,
    **lists.VISITORS,
    **variables.VISITORS,
    **xla.VISITORS,
}


def visitor_of(op: str) -> Visitor | None:
    if op not in UNFOLLOWED and (visitor := _structural_visitor(op)):
        return visitor
    if op in rule.users:
        return None
    return casts.arithmetic if is_arithmetic(op) else _SINGLE_OPS.get(op)


def _structural_visitor(op: str) -> Visitor | None:
    definition = definition_of(op)
    interface = definition.interface
    if isinstance(interface, Call):
        return calls.receive_results if interface.exact_types else calls.call
    if isinstance(interface, Branch | Loop) and interface.exact_types:
        return _keep_declared_types
    if isinstance(interface, Branch):
        return branches.functional_branches if interface.functions else branches.region_branches
    if isinstance(interface, Loop):
        return loops.functional_loop if interface.functions else loops.region_loop
    if isinstance(interface, Wrapper):
        return regions.exact_wrapper if interface.exact_types else regions.lenient_wrapper
    if isinstance(interface, Route) and interface.role == "sink":
        return regions.next_iteration
    return calls.return_ if Trait.RETURN in definition.traits else None


def _keep_declared_types(solver: CompatSolver, op: ir.Operation) -> None:
    pass
