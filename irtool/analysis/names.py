"""A name for each symbol."""

import keyword
import re
from collections.abc import Iterable, Mapping, Sequence

from irtool import ir
from irtool.analysis.inputs import Input
from irtool.analysis.invocation import Origin
from irtool.shapes import Element, Expr
from irtool.shapes.polynomial import Symbol


class SymbolNames:
    """Names symbols when they are first shown, so that the numbers in the names have no gaps."""

    def __init__(self, inputs: Mapping[ir.Value, Input]) -> None:
        self._inputs = inputs
        self._taken = set[str]()
        self._serials: dict[str, int] = {}

    def __call__(self, symbol: Symbol) -> str:
        """The user's name, or `image_0` for an input's first size, or `n1` for the first that only a run decides.

        `i1` counts the iterations of a loop.
        """
        if symbol.name is None:
            source, origin = self.input_of(symbol), symbol.origin
            if source and isinstance(origin, Origin):
                stem = re.sub(r"\W+|^(?=\d)", "_", source.names[0], flags=re.ASCII)
                symbol.name = self._unused(f"{stem}_{origin.axis}", separator="_")
            elif isinstance(origin, Origin) and origin.axis is None:
                symbol.name = self._unused("i", separator="")
            else:
                symbol.name = self._unused("n", separator="")
        return symbol.name

    def reserve(self, names: Iterable[str]) -> None:
        """Keep the names that the user has given from any other symbol."""
        self._taken.update(names)

    def input_of(self, symbol: Symbol) -> Input | None:
        """The input of which `symbol` is a size, if it is one."""
        origin = symbol.origin
        return self._inputs.get(origin.value) if isinstance(origin, Origin) and origin.axis is not None else None

    def _unused(self, stem: str, separator: str) -> str:
        name = stem
        while name in self._taken or name in ("i", "n") or is_reserved(name):
            self._serials[stem] = self._serials.get(stem, 0) + 1
            name = f"{stem}{separator}{self._serials[stem]}"
        self._taken.add(name)
        return name


def symbols_in(sizes: Sequence[Element] | None) -> list[Symbol]:
    """Oldest first."""
    symbols = {symbol for size in sizes or () if isinstance(size, Expr) for symbol in size.symbols}
    return sorted(symbols, key=lambda symbol: symbol.serial)


def is_reserved(name: str) -> bool:
    """Whether a symbol of this name would spoil the Python expressions that sizes are shown as."""
    return keyword.iskeyword(name) or name in ("min", "max", "broadcast")
