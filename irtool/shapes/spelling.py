"""Sizes written as Python integer expressions."""

from collections.abc import Callable
from functools import reduce

from irtool.shapes.polynomial import Atom, Call, Expr, Symbol

Namer = Callable[[Symbol], str]


def spell(dim: int | Expr, name: Namer) -> str:
    if isinstance(dim, int):
        return str(dim)
    text = ""
    for monomial, coefficient in sorted(dim.terms, key=lambda term: term[1] < 0):
        factors = [str(abs(coefficient))] if abs(coefficient) != 1 or not monomial else []
        stands_alone = not factors and len(monomial) == 1 and (coefficient > 0 or bool(text))
        factors += [_spell_atom(atom, name, stands_alone) for atom in monomial]
        sign = (" - " if text else "-") if coefficient < 0 else (" + " if text else "")
        text += sign + " * ".join(factors)
    return text


def definition_of_alias(symbol: Symbol) -> int | Expr | None:
    """The long expression that `symbol` stands for in what `spell` writes, if it is such a name."""
    return symbol.origin.arguments[0] if isinstance(symbol.origin, Call) else None


def _spell_atom(atom: Atom, name: Namer, stands_alone: bool) -> str:
    if isinstance(atom, Symbol):
        return name(atom)
    if atom.alias:
        return name(atom.alias)
    if atom.function == "wrap":
        half = -int(atom.bounds[0])
        return f"(({spell(atom.arguments[0], name)} + {half}) % {2 * half} - {half})"
    if atom.function == "size":
        return spell_operand(atom.arguments[0], name)
    if atom.function == "//":
        text = " // ".join(spell_operand(argument, name) for argument in atom.arguments)
        return text if stands_alone else f"({text})"
    arguments = [spell(argument, name) for argument in atom.arguments]
    if atom.function == "broadcast":
        return reduce(lambda left, right: f"broadcast({left}, {right})", arguments)
    return f"{atom.function}({', '.join(arguments)})"


def spell_operand(dim: int | Expr, name: Namer) -> str:
    if isinstance(dim, int):
        return str(dim)
    return _spell_atom(dim.atom, name, stands_alone=False) if dim.atom else f"({spell(dim, name)})"
