"""A copy of a module that is being reduced."""

from typing import NamedTuple, cast

from irtool import ir, plugins
from irtool.analysis import Analysis
from irtool.opdefs.conversion import type_of
from irtool.pipeline.registry import passes_module


class CannotEdit(Exception):
    """The edit would leave no valid module."""


class Draft(NamedTuple):
    """`inferred` has the types that say more than the declared ones, as found in the module before any cut."""

    module: ir.Module
    inferred: dict[ir.Value, ir.Type]

    @staticmethod
    def of(module: ir.Module) -> "Draft":
        vague = [each for each in _results(module) if isinstance(each.type, ir.TensorType) and not each.type.is_static]
        analysis = _analyze(module) if vague else None
        types = {value: type_of(analysis[value], value.type) for value in vague} if analysis else {}
        return Draft(module, {value: type for value, type in types.items() if type is not value.type})

    def clone(self) -> "Draft":
        module = self.module.clone()
        twins = zip(_results(self.module), _results(module), strict=True) if self.inferred else ()
        return Draft(module, {twin: self.inferred[value] for value, twin in twins if value in self.inferred})

    def is_contradictory(self) -> bool:
        analysis = _analyze(self.module)
        return analysis is None or analysis.has_errors


def _results(module: ir.Module) -> list[ir.Value]:
    return [result for op in module.walk() for result in op.results]


def _analyze(module: ir.Module) -> Analysis | None:
    try:
        return cast(Analysis, passes_module("refine").analyze(module, ()))
    except plugins.FAILURES:  # A crash in a rule may be the very failure that is being reduced.
        return None
