"""Runs a module on NumPy's arrays. It asks each op for its interface or its values, and never for its name."""

from irtool.interpreter.errors import LimitError, NoValuesError, RunError
from irtool.interpreter.limits import Limits
from irtool.interpreter.machine import Machine
from irtool.interpreter.observer import Observer
from irtool.interpreter.programs import Program, Site
from irtool.interpreter.world import World

__all__ = ["LimitError", "Limits", "Machine", "NoValuesError", "Observer", "Program", "RunError", "Site", "World"]
