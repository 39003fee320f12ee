"""Sizes as people read them. Symbols have the names that every command uses, and long expressions get short ones."""

from collections import Counter
from collections.abc import Sequence
from itertools import count
from math import prod

from irtool.analysis import Analysis
from irtool.reports.series import Line, folded
from irtool.shapes import Condition, Dim, Expr, Shape, Unknown
from irtool.shapes.functions import Broadcast
from irtool.shapes.phrasing import spell_condition
from irtool.shapes.polynomial import Annotation, Atom, Call, Named, Symbol, call, calls_within, of_atom
from irtool.shapes.spelling import spell

_LONGEST_SIZE = 20
"""In characters, counting one for each symbol."""
_FEW_USES = 8


class SizeNames:
    """The names in one view. `S1`, `S2`... are given in the order of its `shapes`, whichever of them are then shown."""

    def __init__(self, analysis: Analysis, shapes: Sequence[Shape]) -> None:
        self._analysis = analysis
        self._uses = Counter(size for shape in shapes for size in shape or () if isinstance(size, Expr))
        taken = {symbol.name for size in self._uses for symbol in size.symbols}
        self._unused_names = (f"S{number}" for number in count(1) if f"S{number}" not in taken)
        self._names: dict[Symbol, str] = {}
        self._short: dict[Atom, Dim] = {}
        self._abbreviations: dict[Expr, Dim] = {}
        self._broadcasts: dict[tuple[int | Expr, ...], Expr] = {}
        self._meanings: dict[Symbol, Expr] = {}
        self._texts: dict[Expr, str] = {}
        self._used: set[Symbol] = set()
        self._undefined: list[Symbol] = []
        for size in self._uses:
            self.size(size)
        self.new_definitions()
        self._texts.clear()
        self._used.clear()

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
        """`S1 = 9 * n1 * n2` for each name that was first used since the last call, each after those that it uses."""
        lines = {}
        for symbol in self._undefined:  # Spelling one may add more.
            lines[symbol] = Line(self._names[symbol], spell(self._meanings[symbol], self._name))
        self._undefined = []
        ordered = [lines[symbol] for symbol in sorted(lines, key=lambda symbol: symbol.serial)]
        return [f"{line.name} = {line.expression}" for line in folded(ordered)]

    def _shorten_call(self, original: Call) -> Dim:
        arguments = [self._with_short_calls(argument) for argument in original.arguments]
        known = [argument for argument in arguments if isinstance(argument, int | Expr)]
        if isinstance(original, Annotation):
            return self._abbreviated(arguments[0])
        if len(known) < len(arguments) or not any(isinstance(argument, Expr) for argument in known):
            return of_atom(original)
        if not isinstance(original, Broadcast):
            return self._abbreviated(call(type(original), *known))
        # A broadcast that many shapes share gets a name, however short it is.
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
        if not is_forced and len(spell(size, lambda _: "s")) <= _LONGEST_SIZE:
            return size
        if isinstance(size.atom, Named):
            size = size.atom.arguments[0] if isinstance(size.atom.arguments[0], Expr) else size
        if size not in self._abbreviations:
            symbol = Symbol()
            self._meanings[symbol], self._abbreviations[size] = size, of_atom(symbol)
        return self._abbreviations[size]

    def _name(self, symbol: Symbol) -> str:
        if isinstance(symbol.origin, Call) and isinstance(symbol.origin.arguments[0], Expr):
            self._meanings[symbol] = symbol.origin.arguments[0]
        if symbol not in self._meanings:
            return self._analysis.names(symbol)
        if symbol not in self._names:
            self._names[symbol] = next(self._unused_names)
        if symbol not in self._used:
            self._used.add(symbol)
            self._undefined.append(symbol)
        return self._names[symbol]
