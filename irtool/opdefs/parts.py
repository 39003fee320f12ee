"""The functions that serve an op, and the decorators that register them. An op has all of its own in one family."""

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any, ClassVar, TypeVar

from irtool import plugins
from irtool.opdefs.families import Families, families_of

Function = TypeVar("Function", bound=Callable[..., Any])


def full_name(op: str) -> str:
    return op if "." in op else f"tf.{op}"


def full_names(*names: str) -> list[str]:
    """One string may hold many names, separated by white space."""
    return [full_name(name) for name in " ".join(names).split()]


class Part:
    """One kind of function, such as rules. `homes` has the modules that have registered one for each op."""

    all: ClassVar[list["Part"]] = []

    def __init__(self, name: str, families: Callable[[str], Families | None] = families_of) -> None:
        self.name = name
        self.families = families
        self.homes: dict[str, tuple[str, ...]] = {}
        self._imported: set[str] = set()
        Part.all.append(self)

    def note_home(self, ops: list[str]) -> None:
        """Record that the module which is being imported serves these ops."""
        frame: FrameType = sys._getframe()
        while frame.f_code.co_name != "<module>" and frame.f_back:
            frame = frame.f_back
        home = (frame.f_globals["__name__"],)
        for op in ops:
            self.homes[op] = self.homes.get(op, ()) + home

    def import_for(self, op: str) -> None:
        if op not in self._imported:
            if families := self.families(op.partition(".")[0]):
                families.import_for(op, self.name)
            self._imported.add(op)

    def ops(self, dialect: str) -> list[str]:
        """Every op of a dialect that has a built-in function. It imports them all."""
        if families := self.families(dialect):
            families.import_all()
        return sorted(op for op in self.homes if op.startswith(f"{dialect}."))

    def family_of(self, op: str) -> str | None:
        self.import_for(op)
        return self.homes[op][0].rpartition(".")[2] if op in self.homes else None


class Registry(Part):
    """A part of which an op has at most one. Call it with op names to get a decorator."""

    def __init__(self, name: str, families: Callable[[str], Families | None] = families_of) -> None:
        super().__init__(name, families)
        self.built_in: dict[str, Callable[..., Any]] = {}
        self.users: dict[str, Callable[..., Any]] = {}

    def __call__(self, *names: str) -> Callable[[Function], Function]:
        def register(function: Function) -> Function:
            ops = full_names(*names)
            for op in ops:
                if self.built_in.setdefault(op, function) is not function:
                    raise ValueError(f"{op} is registered twice with @{self.name}")
            self.note_home(ops)
            return function

        return register

    def override(self, *names: str) -> Callable[[Function], Function]:
        """The decorator for users, whose functions displace built-in ones."""
        plugins.load_installed()  # First, so that an installed plugin does not displace this function later.

        def register(function: Function) -> Function:
            self.users.update(dict.fromkeys(full_names(*names), function))
            return function

        return register

    def find(self, op: str) -> Callable[..., Any] | None:
        plugins.load_installed()
        found = self.users.get(op) or self.built_in.get(op)
        if found is None:
            self.import_for(op)
        return found or self.built_in.get(op)


rule = Registry("rule")
"""Registers a shape rule.

Positional parameters take the operands, as `Tensor`s; a variadic operand of an op with a signature is one list.
Keyword-only parameters take the attributes of those names, as plain values; `result_dtypes` takes the dtype of
each result, and `declared` what each one's type says.
It returns a list with a `Shape` (or a `Tensor`, for a handle) per result, or one that stands for all.
"""

values = Registry("values")
"""Registers what an op computes. Its rule has accepted the operands already, so it checks no sizes.

Its parameters are a rule's, with arrays for operands, and it returns an array or a list of them. `results` takes what
the rule gave. A function that takes `xp` uses only those primitives, and so it serves shape arithmetic too.
"""

partial_values = Registry("partial_values")
"""Registers what is known of small results where the operands are no arrays, such as the length of a list.

Its parameters are a rule's, and `results`. It returns the flat elements (a list of them for several results), or None.
"""

extremes = Registry("extremes")
"""Registers the computation of an op's `Tensor.element_range`. Its parameters are those of `partial_values`."""

verifier = Registry("verifier")
"""Registers an op's own check, which runs after those that its definition implies."""

accepted_shapes = Registry("accepted_shapes")
"""Registers, for an op whose verifier refuses some true types, the shapes to which its operands must be cast.

It takes the op, its operands' shapes, its result's shape and the facts, and returns a shape for each operand.
"""

kernel_check = Registry("kernel_check")
"""Registers what yields an op's faults, from its attributes alone. It is given only ops that fit their signatures."""


def exact_dtypes(function: Function) -> Function:
    """Marks a value function that needs narrow operands as they are, such as one that reads their bits."""
    vars(function)["has_exact_dtypes"] = True
    return function


def approximate(function: Function) -> Function:
    """Marks a value function whose rounding differs by machine. It is folded in double precision, which hides that."""
    vars(function)["is_approximate"] = True
    return function
