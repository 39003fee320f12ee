"""Libraries that are imported when first used. NumPy alone would double the time of a run that needs only shapes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any


class LazyModule:
    def __init__(self, name: str) -> None:
        self.__name = name

    def __getattr__(self, attribute: str) -> Any:
        found = getattr(import_module(self.__name), attribute)
        setattr(self, attribute, found)
        return found


if TYPE_CHECKING:
    import numpy as np
else:
    np = LazyModule("numpy")

ml_dtypes: Any = LazyModule("ml_dtypes")
special: Any = LazyModule("scipy.special")
linalg: Any = LazyModule("scipy.linalg")

Array = Any
"""A NumPy array or, in a function that takes `xp`, whatever that form uses for one. Nothing ever writes to one."""

__all__ = ["Array", "LazyModule", "linalg", "ml_dtypes", "np", "special"]
