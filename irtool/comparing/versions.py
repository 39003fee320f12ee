"""One version of a model, loaded once for all the functions and inputs that a comparison tries."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from irtool import ir
from irtool.analysis import Analysis
from irtool.comparing.proof.memory import Usage
from irtool.comparing.proof.nodes import Key
from irtool.comparing.proof.terms import Terms
from irtool.interpreter import Limits, Program, World
from irtool.reports.analyzing import analyze_verified
from irtool.running.loading import load_world
from irtool.values import Array
from irtool.values.dtypes import dtype_named
from irtool.values.state import Contents, Variable


class Version:
    """`given` has contents for variables in place of the stored ones, and `replaced` for constants likewise."""

    def __init__(self, module: ir.Module, specs: Sequence[str], limits: Limits) -> None:
        self.module = module
        self.program = Program(module)
        self.specs = specs
        self.limits = limits
        self.usage = Usage()
        self.common_keys: dict[Key, Key] = {}
        self.given: dict[Key, Array] = {}
        self.replaced: dict[ir.Operation, Array] = {}
        self._numbers: dict[Key, int | None] = {}

    @cached_property
    def analysis(self) -> Analysis:
        return analyze_verified(self.module, self.specs)

    @cached_property
    def loaded(self) -> World:
        return load_world(self.program, self.limits)

    def give(self, contents: Mapping[Key, Array]) -> None:
        self.given.update(contents)
        self._numbers.clear()

    def fresh_world(self) -> World:
        """As after loading. A table that a run may change is filled anew, and all else is shared."""
        resources = self.loaded.resources
        is_shareable = all(isinstance(resources.get(key), Variable | None) for key in self.usage.changed)
        is_shareable = is_shareable and all(
            key in self.usage.seen or isinstance(each, Variable) for key, each in resources.items()
        )
        world = self.loaded.fork() if is_shareable else load_world(self.program, self.limits)
        for key, array in self.given.items():
            world.resources[key] = Variable(key[1], dtype_named(array.dtype) or "", array)
        return world

    def stored_arrays(self, key: Key) -> list[Array] | None:
        """What the resource holds after loading: nothing if the file does not say, and None if we cannot tell."""
        if key in self.given:
            return [self.given[key]]
        resource = self.loaded.resources.get(key)
        return [] if resource is None else resource.arrays() if isinstance(resource, Contents) else None

    def stored_number(self, terms: Terms, key: Key) -> int | None:
        if key not in self._numbers:
            arrays, resource = self.stored_arrays(key), self.loaded.resources.get(key)
            number: int | None
            if arrays is None:
                number = terms.fresh()
            elif arrays and (key in self.given or isinstance(resource, Variable)):
                dtype = resource.dtype if isinstance(resource, Variable) else dtype_named(arrays[0].dtype) or ""
                number = terms.fresh() if dtype in ("resource", "variant") else terms.constant(arrays[0], dtype)
            else:
                parts = [terms.constant(each, each.dtype.name) for each in arrays]
                number = terms.number("table", *parts) if parts else None
            self._numbers[key] = number
        return self._numbers[key]
