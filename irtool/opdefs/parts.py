"""The functions that serve ops: rules, evaluators, verifiers. Each kind is a module or a package in a dialect's folder.

A package's modules are its families. Its `index.tsv` says which family to import for an op, and only saves time:
when it has no answer that holds and its checksum is not the sources', every family is imported.
"""

import os
from binascii import crc32
from collections.abc import Callable, Iterable
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

from irtool import plugins
from irtool.opdefs.op_table import OpTable

Function = TypeVar("Function", bound=Callable[..., Any])

DIALECTS_PACKAGE = "irtool.dialects"
DIALECTS_FOLDER = os.path.join(os.path.dirname(os.path.dirname(__file__)), "dialects")


@cache
def built_in_dialects() -> frozenset[str]:
    return frozenset(name for name in os.listdir(DIALECTS_FOLDER) if name.isidentifier() and name[0] != "_")


def full_name(op: str) -> str:
    return op if "." in op else f"tf.{op}"


class Families:
    """A package of modules that register functions. `named_after` is a folder whose lists of ops they may use."""

    def __init__(self, package: str, folder: str, named_after: str) -> None:
        self.package = package
        self.folder = folder
        self.index = OpTable(os.path.join(folder, "index.tsv"))
        self._sources = dict.fromkeys(filter(os.path.isdir, (folder, named_after)))
        self._has_index = os.path.exists(self.index.path)
        self._is_complete = False
        self._imported: set[str] = set()

    def names(self) -> list[str]:
        return [name.removesuffix(".py") for name in _python_files(self.folder) if name != "__init__.py"]

    def checksum(self) -> str:
        checksum = 0
        for folder in self._sources:
            for name in _python_files(folder):
                with open(os.path.join(folder, name), "rb") as file:
                    checksum = crc32(file.read(), checksum)
        return f"{checksum:08x}"

    def import_indexed(self, op: str) -> None:
        family = self.index.row(op) if self._has_index else None
        if family and family not in self._imported and os.path.exists(os.path.join(self.folder, f"{family}.py")):
            import_module(f"{self.package}.{family}")
            self._imported.add(family)

    def import_unindexed(self) -> None:
        if not self._is_complete and not (self._has_index and self.index.heading.endswith(self.checksum())):
            self.import_all()
        self._is_complete = True

    def import_all(self) -> None:
        for family in self.names():
            import_module(f"{self.package}.{family}")


def _python_files(folder: str) -> Iterable[str]:
    return sorted(name for name in os.listdir(folder) if name.endswith(".py"))


class Registry:
    """Call it with op names to get a decorator. One string may hold many names, separated by white space."""

    def __init__(self, module_name: str) -> None:
        self.module_name = module_name
        self.built_in: dict[str, Callable[..., Any]] = {}
        self.users: dict[str, Callable[..., Any]] = {}
        self._families: dict[str, Families | None] = {}

    def __call__(self, *names: str) -> Callable[[Function], Function]:
        def register(function: Function) -> Function:
            for op in map(full_name, " ".join(names).split()):
                if self.built_in.setdefault(op, function) is not function:
                    raise ValueError(f"{op} is registered twice among the {self.module_name}")
            return function

        return register

    def override(self, *names: str) -> Callable[[Function], Function]:
        """The decorator for users, whose functions displace built-in ones."""
        plugins.load_installed()  # First, so that an installed plugin does not displace this function later.

        def register(function: Function) -> Function:
            self.users.update(dict.fromkeys(map(full_name, " ".join(names).split()), function))
            return function

        return register

    def find(self, op: str) -> Callable[..., Any] | None:
        plugins.load_installed()
        return self.users.get(op) or self.built_in.get(op) or self._load(op)

    def families(self, dialect: str) -> Families | None:
        """None if the dialect has no such package. If it has one module instead, that is imported."""
        if dialect not in built_in_dialects():
            return None
        if dialect not in self._families:
            name, path = self._home(dialect)
            if os.path.exists(f"{path}.py"):
                import_module(name)
            rules = os.path.join(DIALECTS_FOLDER, dialect, "rules")
            self._families[dialect] = Families(name, path, rules) if os.path.isdir(path) else None
        return self._families[dialect]

    def ops(self, dialect: str) -> list[str]:
        """Every op of a dialect that has a built-in function. It imports them all."""
        if families := self.families(dialect):
            families.import_all()
        return sorted(op for op in self.built_in if op.startswith(f"{dialect}."))

    def _home(self, dialect: str) -> tuple[str, str]:
        """The name and the path of the module or package that serves a dialect."""
        name = f"{DIALECTS_PACKAGE}.{dialect}.{self.module_name}"
        return name, os.path.join(DIALECTS_FOLDER, dialect, self.module_name)

    def _load(self, op: str) -> Callable[..., Any] | None:
        if families := self.families(op.partition(".")[0]):
            families.import_indexed(op)
            if op not in self.built_in:
                families.import_unindexed()
        return self.built_in.get(op)


rule = Registry("rules")
"""Registers a shape rule.

Positional parameters take the operands, as `Tensor`s; a variadic operand of an op with a signature is one list.
Keyword-only parameters take the attributes of those names, as plain values; `result_dtypes` takes the dtype of
each result, and `declared` what each one's type says.
It returns a list with a `Shape` (or a `Tensor`, for a handle) per result, or one that stands for all.
"""

evaluator = Registry("evaluators")
"""Registers the computation of an op's small results, which have been inferred already.

Its parameters are a rule's, and `results`. It returns the flat elements (a list of them for several results), or None.
"""

verifier = Registry("verifiers")
"""Registers an op's own check, which runs after those that its definition implies."""
