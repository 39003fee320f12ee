"""Sizes as people read them: short names for the inputs' sizes, and for long expressions."""

import re
from collections import Counter
from collections.abc import Sequence
from math import prod

from irtool.analysis import Analysis, Origin
from irtool.analysis.names import is_reserved, symbols_in
from irtool.opdefs.conversion import tensor_of
from irtool.shapes import Condition, Dim, Expr, Shape, Unknown
from irtool.shapes.functions import Broadcast
from irtool.shapes.phrasing import spell_condition
from irtool.shapes.polynomial import Annotation, Atom, Call, Named, Symbol, call, calls_within, of_atom
from irtool.shapes.spelling import spell

_LONGEST_SIZE = 20
_LONGEST_TERSE_SIZE = 10
_FEW_USES = 8


class SizeNames:
    """The names of one table or drawing. A symbol that the user or a diagnostic has named keeps its name.

    With `shortens_inputs`, an input's sizes are `b, h, w` and not `image_0, image_1, image_2`. For a narrow
    page, `is_terse` gives names to shorter expressions too.
    """

    def __init__(
        self, analysis: Analysis, shapes: Sequence[Shape], shortens_inputs: bool = True, is_terse: bool = False
    ) -> None:
        self._analysis = analysis
        self._shortens_inputs = shortens_inputs
        self._longest = _LONGEST_TERSE_SIZE if is_terse and shortens_inputs else _LONGEST_SIZE
        self._uses = Counter(size for shape in shapes for size in shape or () if isinstance(size, Expr))
        self._taken = {symbol.name for size in self._uses for symbol in size.symbols if symbol.name}
        self._counts: dict[str, int] = {}
        self._names: dict[Symbol, str] = {}
        self._short: dict[Atom, Dim] = {}
        self._abbreviations: dict[Expr, Dim] = {}
        self._broadcasts: dict[tuple[int | Expr, ...], Expr] = {}
        self._meanings: dict[Symbol, Expr] = {}
        self._texts: dict[Expr, str] = {}
        self._undefined: list[Symbol] = []

    def name_symbols(self, shape: Shape) -> None:
        for size in shape or ():
            for symbol in symbols_in([size]):
                self._name(symbol)

    def shape(self, shape: Shape) -> str:
        return "*" if shape is None else f"[{', '.join(map(self.size, shape))}]"

    def size(self, size: Dim) -> str:
        if not isinstance(size, Expr):
            return "?" if isinstance(size, Unknown) else str(size)
        if size not in self._texts:
            for inner in calls_within(size, self._short):
                self._short[inner] = self._shorten_call(inner)
            short = self._abbreviated(self._with_short_calls(size))
            self._texts[size] = "?" if isinstance(short, Unknown) else spell(short, self._name)
        return self._texts[size]

    def condition(self, condition: Condition) -> str:
        return spell_condition(condition, self._name)

    def new_definitions(self) -> list[str]:
        """`B = broadcast(b, b2)` for each name that has been used since the last call, each after those it uses."""
        texts = {}
        for symbol in self._undefined:  # Spelling one may add more.
            texts[symbol] = f"{self._names[symbol]} = {spell(self._meanings[symbol], self._name)}"
        self._undefined = []
        return [texts[symbol] for symbol in sorted(texts, key=lambda symbol: symbol.serial)]

    def _shorten_call(self, original: Call) -> Dim:
        arguments = [self._with_short_calls(argument) for argument in original.arguments]
        known = [argument for argument in arguments if isinstance(argument, int | Expr)]
        if isinstance(original, Annotation):
            return self._abbreviated(arguments[0])
        if len(known) < len(arguments) or not any(isinstance(argument, Expr) for argument in known):
            return of_atom(original)
        if not isinstance(original, Broadcast):
            return self._abbreviated(call(type(original), *known))
        # A broadcast that runs through a model is one size to its author.
        whole = of_atom(original)
        is_common = isinstance(whole, Expr) and self._uses[whole] > _FEW_USES
        short = self._abbreviated(call(Broadcast, *self._with_earlier_broadcast(known)), is_forced=is_common)
        if isinstance(short, Expr) and isinstance(short.atom, Symbol):
            self._broadcasts[tuple(known)] = short
        return short

    def _with_earlier_broadcast(self, parts: list[int | Expr]) -> list[int | Expr]:
        """A sum of many tensors adds one size at a time to a broadcast, which keeps them oldest first."""
        for position in {0, len(parts) - 2, len(parts) - 1}:
            if earlier := self._broadcasts.get((*parts[:position], *parts[position + 1 :])):
                return [earlier, parts[position]]
        return parts

    def _with_short_calls(self, size: int | Expr) -> Dim:
        if isinstance(size, int) or not size.depth:
            return size
        total: Dim = 0
        for monomial, coefficient in size.terms:
            factors = [self._short[atom] if isinstance(atom, Call) else of_atom(atom) for atom in monomial]
            total += prod(factors, start=coefficient)
        return total

    def _abbreviated(self, size: Dim, is_forced: bool = False) -> Dim:
        if not isinstance(size, Expr) or isinstance(size.atom, Symbol):
            return size
        if not is_forced and len(spell(size, self._likely_name)) <= self._longest:
            return size
        if isinstance(size.atom, Named):
            size = size.atom.arguments[0] if isinstance(size.atom.arguments[0], Expr) else size
        if size not in self._abbreviations:
            symbol = Symbol()
            self._meanings[symbol], self._abbreviations[size] = size, of_atom(symbol)
        return self._abbreviations[size]

    def _likely_name(self, symbol: Symbol) -> str:
        """A name of about the right length, for a symbol that may never be shown."""
        if self._analysis.names.input_of(symbol) and not self._shortens_inputs:
            return self._analysis.names(symbol)
        return self._names.get(symbol) or symbol.name or "s"

    def _name(self, symbol: Symbol) -> str:
        if symbol not in self._names:
            if isinstance(symbol.origin, Call) and isinstance(symbol.origin.arguments[0], Expr):
                self._meanings[symbol] = symbol.origin.arguments[0]
            if symbol in self._meanings:
                self._names[symbol] = self._unused(self._stem_of_meaning(symbol))
                self._undefined.append(symbol)
            elif self._shortens_inputs and not symbol.name and self._analysis.names.input_of(symbol):
                self._names[symbol] = self._unused(_letter(symbol))
            else:
                self._names[symbol] = self._analysis.names(symbol)
        return self._names[symbol]

    def _stem_of_meaning(self, symbol: Symbol) -> str:
        """`H` for what follows from heights alone."""
        names = {self._names.get(each, "s") for each in self._meanings[symbol].symbols}
        stems = {re.sub(r"\d+$", "", name).upper() for name in names}
        return stem if len(stems) == 1 and len(stem := stems.pop()) == 1 else "S"

    def _unused(self, stem: str) -> str:
        name = stem
        while name in self._taken or is_reserved(name):
            self._counts[stem] = self._counts.get(stem, 1) + 1
            name = f"{stem}{self._counts[stem]}"
        self._taken.add(name)
        return name


def _letter(symbol: Symbol) -> str:
    """By the usual layouts: a batch, then a length, or a height and a width."""
    origin = symbol.origin
    if not isinstance(origin, Origin) or origin.axis is None:
        return "s"
    shape = tensor_of(origin.value.type).shape or ()
    letters = {1: "b", 2: "bt", 3: "btc", 4: "bhwc", 5: "bdhwc"}.get(len(shape), "")
    if len(shape) == 3 and shape[2] == 3 and not isinstance(shape[0], int):
        letters = "hwc"
    elif len(shape) > 3 and isinstance(shape[1], int) and not isinstance(shape[-1], int):
        letters = "bc" + letters[1:-1]
    return letters[origin.axis : origin.axis + 1] or "s"
