"""MLIR in the generic form, written a line at a time."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tools.soundness.program import Value


class Ref(NamedTuple):
    """An SSA value."""

    name: str
    type: str


Scope = dict[Value, Ref]


class Lines:
    """`results` has, for a location and an op's name, the program's values that the op's first results stand for."""

    def __init__(self, serials: Iterator[int], results: dict[tuple[str, str], list[str]]) -> None:
        self.serials, self.results = serials, results
        self.lines: list[str] = []

    def region(self, parameters: Sequence[Ref] = ()) -> str:
        return "\n".join(["{", *[f"^bb0({typed(parameters)}):"] * bool(parameters), *self.lines, "}"])

    def fresh(self, types: Sequence[str]) -> list[Ref]:
        return [Ref(f"%t{next(self.serials)}", type) for type in types]

    def emit(
        self, op: str, operands: Sequence[Ref], types: Sequence[str], extra: str = "", names: Sequence[Value] = ()
    ) -> list[Ref]:
        """`extra` is the regions and attributes."""
        results = self.fresh(types)
        defined = f"{names_of(results)} = " if results else ""
        location = f' loc("{names[0].name}")' if names else ""
        if names:
            self.results[names[0].name, op] = [value.name for value in names]
        line = (
            f'{defined}"{op}"({names_of(operands)}){extra} : ({types_of(operands)}) -> ({types_of(results)}){location}'
        )
        self.lines += [f"  {part}" for part in line.split("\n")]
        return results


def vague_types(values: Sequence[Value]) -> list[str]:
    return [value.vague_type for value in values]


def names_of(refs: Sequence[Ref]) -> str:
    return ", ".join(ref.name for ref in refs)


def types_of(refs: Sequence[Ref]) -> str:
    return ", ".join(ref.type for ref in refs)


def typed(refs: Sequence[Ref]) -> str:
    return ", ".join(f"{ref.name}: {ref.type}" for ref in refs)
