"""Which function serves which op. Built-in families are imported when one of their ops is first seen."""

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any, TypeVar

from irtool import plugins
from irtool.dialects.op_table import OpTable

Function = TypeVar("Function", bound=Callable[..., Any])


def full_name(op: str) -> str:
    return op if "." in op else f"tf.{op}"


class Registry:
    """Call it with op names to get a decorator. One string may hold many names, separated by white space."""

    def __init__(self, package: str) -> None:
        self.package = f"irtool.dialects.{package}"
        self.index = OpTable(f"{package}/index.tsv")
        self.functions: dict[str, Callable[..., Any]] = {}
        self.registrants: dict[str, list[str]] = {}

    def __call__(self, *names: str) -> Callable[[Function], Function]:
        registrant = sys._getframe(1).f_globals.get("__name__", "")
        is_built_in = registrant.startswith(self.package)
        if not is_built_in:
            plugins.load_installed()  # First, so that an installed plugin does not displace this function later.

        def register(function: Function) -> Function:
            for op in map(full_name, " ".join(names).split()):
                self.registrants.setdefault(op, []).append(registrant)
                # A family loaded late must not displace a user's rule.
                if op not in self.functions or not is_built_in:
                    self.functions[op] = function
            return function

        return register

    def find(self, op: str) -> Callable[..., Any] | None:
        plugins.load_installed()
        if op not in self.functions and (family := self.index.row(op)):
            import_module(f"{self.package}.{family}")
        return self.functions.get(op)


rule = Registry("rules")
"""Registers a shape rule.

Positional parameters take the operands, as `Tensor`s; a variadic operand of a TensorFlow op is one list.
Keyword-only parameters take the attributes of those names, as plain values; `result_dtypes` takes the dtype of
each result. It returns a list with a `Shape` (or a `Tensor`, for a handle) per result, or one that stands for all.
"""

evaluator = Registry("evaluators")
"""Registers the computation of an op's small results, which have been inferred already.

Its parameters are a rule's, and `results`. It returns the flat elements (a list of them for several results), or None.
"""

quirk = Registry("quirks")
"""Registers the rule that `-tf-shape-inference` uses for an op in place of the true one."""
