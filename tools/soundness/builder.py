"""Builds a block while running it in several worlds, so that what it keeps is valid for some input sizes."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field
from itertools import count
from random import Random
from typing import Any

import numpy as np

from tools.mlir_text import type_text
from tools.soundness.interpreter import RunError, Tensors, World, dtype_of
from tools.soundness.program import Activation, Block, Operand, Statement, Value

MAX_NAMES = 150

Recipe = Callable[["Builder"], object]


class RejectedError(Exception):
    """A recipe found nothing to work on, or made something that does not run."""


@dataclass
class Shared:
    """What all the builders of one program have in common."""

    random: Random
    recipes: list[Recipe]
    serials: Iterator[int] = field(default_factory=count)
    functions: list[Block] = field(default_factory=list)


class Builder:
    def __init__(self, shared: Shared, block: Block, worlds: list[World], visible: list[Value], depth: int) -> None:
        self.shared, self.random = shared, shared.random
        self.block, self.worlds, self.visible, self.depth = block, worlds, visible, depth

    def grow(self, count: int) -> None:
        """Apply this many recipes that work, unless the program has had its share of names."""
        for _ in range(5 * count):
            if not count or next(self.shared.serials) > MAX_NAMES:
                return
            count -= self.attempt(self.random.choice(self.shared.recipes))

    def attempt(self, recipe: Recipe) -> bool:
        statements, visible, worlds = len(self.block.statements), len(self.visible), self.worlds
        try:
            recipe(self)
        except RejectedError:
            del self.block.statements[statements:], self.visible[visible:]
            self.worlds = worlds
            return False
        return True

    def inner(
        self, arguments: Sequence[Value], worlds: list[World] | None = None, is_closed: bool = False
    ) -> "Builder":
        """A builder for a block whose parameters start as `arguments`."""
        parameters = [self.new_value(argument.dtype, argument.role) for argument in arguments]
        for parameter, argument in zip(parameters, arguments, strict=True):
            parameter.traced_shape = argument.traced_shape
        copies = list(map(copy, worlds or self.worlds))
        for world in copies:
            world.values = world.values | {p: world.values[a] for p, a in zip(parameters, arguments, strict=True)}
        block = Block(f"f{next(self.shared.serials)}", parameters, is_graph=self.chance(0.25))
        return Builder(self.shared, block, copies, ([] if is_closed else self.visible) + parameters, self.depth + 1)

    def new_value(self, dtype: str, role: str, declared: str = "") -> Value:
        return Value(f"v{next(self.shared.serials)}", dtype, role, declared)

    def add(self, statement: Statement, role: str = "") -> list[Value]:
        """Run a statement and keep it. Now and then one is kept that only some of the worlds survive."""
        outcomes = [(world, outputs) for world in self.worlds if (outputs := _outputs(world, statement)) is not None]
        if len(outcomes) < len(self.worlds) and not (len(outcomes) >= 2 and self.chance(0.4)):
            raise RejectedError
        statement.results = statement.results or [self._result(tensor, role) for tensor in outcomes[0][1]]
        for world, outputs in outcomes:
            world.values.update(zip(statement.results, outputs, strict=True))
        self.worlds = [world for world, _ in outcomes]
        for result in statement.results:
            result.traced_shape = self.shape(result)
        self.block.statements.append(statement)
        self.visible += statement.results * (statement.op != "Const" or self.chance(0.2))
        return statement.results

    def _result(self, tensor: Any, role: str) -> Value:
        dtype = dtype_of(tensor)
        roles = {"f32": ("data", "data"), "i32": ("ints", "size"), "i1": ("mask", "flag")}.get(dtype, ("other",) * 2)
        return self.new_value(
            dtype, role if role and dtype in ("resource", "variant") else roles[not tensor.shape.rank]
        )

    def ops(self, name: str, *operands: Any, role: str = "", **attributes: Any) -> list[Value]:
        """An operand that is not a value, or a list of values, becomes an i32 constant. `role` is for handles."""
        return self.add(Statement(name, list(map(self._operand, operands)), attributes), role)

    def op(self, name: str, *operands: Any, **attributes: Any) -> Value:
        return self.ops(name, *operands, **attributes)[0]

    def _operand(self, given: Any) -> Operand:
        is_values = isinstance(given, list) and given and isinstance(given[0], Value)
        return given if is_values or isinstance(given, Value) else self.constant(given)

    def constant(self, value: Any) -> Value:
        array = np.asarray(value) if isinstance(value, np.ndarray | np.generic) else np.array(value, np.int32)
        (result,) = self.add(Statement("Const", [], {"value": array}))
        result.declared = type_text(array.shape, result.dtype)
        return result

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def one_of(self, words: str) -> str:
        return self.random.choice(words.split())

    def pick(self, role: str, ranks: Sequence[int] | None = None) -> Value:
        """A visible value, more often a recent one."""
        fitting = [value for value in self.visible if value.role == role and (not ranks or self.rank(value) in ranks)]
        if not fitting:
            raise RejectedError
        return fitting[int(len(fitting) * self.random.random() ** 0.5)]

    def tensor(self, ranks: Sequence[int] = range(1, 5)) -> Value:
        """Data, or the kind of integers that shapes are computed from."""
        return self.pick("ints" if self.chance(0.3) else "data", ranks)

    def shape(self, value: Value) -> tuple[int, ...]:
        """In the first world. The others may differ, even in rank."""
        tensor: Any = self.worlds[0].values[value]
        return tuple(tensor._shape_tuple())

    def rank(self, value: Value) -> int:
        return len(self.shape(value))

    def axis(self, value: Value, extra: int = 0) -> int:
        rank = self.rank(value) + extra
        return self.random.randrange(-rank, rank)

    def dimension(self, value: Value, axis: int) -> Value:
        shape = self.op("Shape", value)
        if self.chance(0.2):
            return self.op("GatherV2", shape, axis % self.rank(value), 0)
        return self.op("StridedSlice", shape, [axis], [axis + 1], [1], shrink_axis_mask=1)

    def size(self, low: int = 0) -> Value:
        """An integer scalar: a constant from `low` up, a size of some tensor, or one computed earlier."""
        match self.random.randrange(4):
            case 0:
                return self.constant(self.random.randint(low, 4))
            case 1:
                value = self.pick("data", range(1, 6))
                return self.dimension(value, self.axis(value))
        return self.pick("size")

    def vector(self, length: int, low: int = 0, high: int = 4) -> Value:
        """An integer vector, of which some elements are constants between these bounds."""
        numbers = [self.random.randint(low, high) for _ in range(length)]
        if not length or self.chance(0.3):
            return self.constant(numbers)
        return self.op("Pack", [self.size(low) if self.chance(0.5) else self.constant(number) for number in numbers])

    def sizes(self) -> Value:
        """A vector to use as a shape."""
        return self.pick("ints", [1]) if self.chance(0.5) else self.vector(self.random.randint(1, 3))

    def flag(self) -> Value:
        if self.chance(0.3):
            return self.pick("flag")
        return self.op(self.one_of("Less LessEqual Greater GreaterEqual Equal NotEqual"), self.size(), self.size())


def _outputs(world: World, statement: Statement) -> Tensors | None:
    try:
        outputs = world.run(statement, Activation(""))
    except RunError:
        return None
    return None if any(tensor is None for tensor in outputs) else outputs
