"""Users' own code: loading it, and saying where it failed."""

from irtool.plugins.faults import FAILURES, describe_crash, diagnostics_of, fault_in, misbehaved, suspects
from irtool.plugins.loading import load, load_installed

__all__ = [
    "FAILURES",
    "describe_crash",
    "diagnostics_of",
    "fault_in",
    "load",
    "load_installed",
    "misbehaved",
    "suspects",
]
