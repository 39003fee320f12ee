"""A name for each symbol."""

import keyword
import re
from collections.abc import Iterable, Mapping, Sequence

from irtool import ir
from irtool.analysis.inputs import STATED_SIZES, Input, argument_attributes
from irtool.analysis.invocation import Origin
from irtool.shapes import Element, Expr
from irtool.shapes.polynomial import Symbol
from irtool.shapes.spelling import definition_of_alias


class SymbolNames:
    """Names symbols when they are first shown, so that the numbers in the names have no gaps."""

    def __init__(self, inputs: Mapping[ir.Value, Input]) -> None:
        self._inputs = inputs
        self._taken = set[str]()
        self._serials: dict[str, int] = {}
        self._taken_in: dict[ir.Operation, set[str]] = {}
        """Two functions never share an input, so each can have its own `image_0`."""

    def __call__(self, symbol: Symbol) -> str:
        """The user's name, or `image_0` for an input's first size, or `n1` for the first that only a run decides.

        `i1` counts the iterations of a loop.
        """
        if symbol.name is None:
            source, origin = self.input_of(symbol), symbol.origin
            if source and isinstance(origin, Origin):
                stem = re.sub(r"\W+|^(?=\d)", "_", source.names[0], flags=re.ASCII)
                wanted = _stated_name(source, origin.axis) or f"{stem}_{origin.axis}"
                symbol.name = self._unused_in(source.function, wanted)
            elif isinstance(origin, Origin) and origin.axis is None:
                symbol.name = self._numbered("i")
            else:
                symbol.name = self._numbered("n")
        return symbol.name

    def name_all(self, sizes: Sequence[Element] | None) -> None:
        """Fix the names of these sizes' symbols now, so that they do not depend on what is shown later."""
        for symbol in symbols_in(sizes):
            if definition_of_alias(symbol) is None:
                self(symbol)

    def reserve(self, names: Iterable[str]) -> None:
        """Keep the names that the user has given from any other symbol."""
        self._taken.update(names)

    def input_of(self, symbol: Symbol) -> Input | None:
        """The input of which `symbol` is a size, if it is one."""
        origin = symbol.origin
        return self._inputs.get(origin.value) if isinstance(origin, Origin) and origin.axis is not None else None

    def _unused_in(self, function: ir.Operation, wanted: str) -> str:
        taken = self._taken_in.setdefault(function, set())
        name = wanted
        while name in taken or name in self._taken:
            name = f"{wanted}_{self._next_serial(wanted)}"
        taken.add(name)
        return name

    def _numbered(self, stem: str) -> str:
        while (name := f"{stem}{self._next_serial(stem)}") in self._taken:
            pass
        return name

    def _next_serial(self, stem: str) -> int:
        self._serials[stem] = self._serials.get(stem, 0) + 1
        return self._serials[stem]


def _stated_name(source: Input, axis: int | None) -> str | None:
    """What the model's author calls a size, if that is a plain name."""
    stated = argument_attributes(source.function, source.position).get(STATED_SIZES)
    size = dict(enumerate(stated.items)).get(axis) if isinstance(stated, ir.ArrayAttr) and axis is not None else None
    name = size.value if isinstance(size, ir.StringAttr) else ""
    return name if name.isascii() and name.isidentifier() and not is_reserved(name) else None


def symbols_in(sizes: Sequence[Element] | None) -> list[Symbol]:
    """The symbols in these sizes, oldest first."""
    symbols = {symbol for size in sizes or () if isinstance(size, Expr) for symbol in size.symbols}
    return sorted(symbols, key=lambda symbol: symbol.serial)


def is_reserved(name: str) -> bool:
    """Whether a symbol of this name would spoil the Python expressions that sizes are shown as."""
    return keyword.iskeyword(name) or name in ("min", "max", "broadcast")
