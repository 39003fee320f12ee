"""What `-refine-shapes` proves about a module, as records that passes and reports read."""

from irtool.analysis.activation import Activation
from irtool.analysis.inputs import Input
from irtool.analysis.invocation import Callee, Facts, Finding, Invocation, Origin, Requirement, Runs
from irtool.analysis.result import Analysis, Entry

__all__ = [
    "Activation",
    "Analysis",
    "Callee",
    "Entry",
    "Facts",
    "Finding",
    "Input",
    "Invocation",
    "Origin",
    "Requirement",
    "Runs",
]
