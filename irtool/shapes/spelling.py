"""Sizes written as Python integer expressions."""

from collections.abc import Callable
from functools import reduce
from typing import cast

from irtool.shapes.functions import Broadcast, Choice, Minimum, Wrapped
from irtool.shapes.polynomial import (
    Annotation,
    Atom,
    Expr,
    Maximum,
    Named,
    Quotient,
    Symbol,
    polynomial,
    terms_of,
)

Namer = Callable[[Symbol], str]

_MIRRORED = {"<=": ">="}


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
    return symbol.origin.arguments[0] if isinstance(symbol.origin, Named) else None


def _spell_atom(atom: Atom, name: Namer, stands_alone: bool) -> str:
    match atom:
        case Symbol():
            return name(atom)
        case Named():
            return name(atom.alias)
        case Annotation():
            return spell_operand(atom.arguments[0], name)
        case Wrapped():
            half = -int(atom.bounds[0])
            return f"(({spell(atom.arguments[0], name)} + {half}) % {2 * half} - {half})"
        case Quotient():
            text = " // ".join(spell_operand(argument, name) for argument in atom.arguments)
            return text if stands_alone else f"({text})"
        case Choice():
            test, then, otherwise = atom.arguments
            return f"({spell(then, name)} if {_spell_test(test, name)} else {spell(otherwise, name)})"
    arguments = [spell(argument, name) for argument in atom.arguments]
    if isinstance(atom, Broadcast):
        return reduce(lambda left, right: f"broadcast({left}, {right})", arguments)
    return f"{'min' if isinstance(atom, Minimum) else 'max'}({', '.join(arguments)})"


def _spell_test(test: int | Expr, name: Namer) -> str:
    """The text of `test >= 0`."""
    extreme = test.atom if isinstance(test, Expr) else None
    if not isinstance(extreme, Minimum | Maximum):
        return spell_comparison(test, "<=", name)
    first, *others = extreme.arguments
    if isinstance(extreme, Minimum):
        if others == [-first]:
            return spell_comparison(first, "==", name)
        parts = [_spell_test(each, name) for each in extreme.arguments]
        return " and ".join(f"({text})" if " or " in text else text for text in parts)
    if others == [-2 - first]:
        return spell_comparison(cast(Expr, first + 1), "!=", name)
    return " or ".join(_spell_test(each, name) for each in extreme.arguments)


def spell_comparison(gap: int | Expr, operator: str, name: Namer) -> str:
    """The text of `0 <= gap`, or the same with another operator, with no negative term and with a number last."""
    if remainder := spell_remainder_comparison(gap, operator, name):
        return remainder
    left = cast(Expr, polynomial([(monomial, -factor) for monomial, factor in terms_of(gap) if factor < 0]))
    right = cast(Expr, gap + left)
    if isinstance(left, Expr):
        return f"{spell(left, name)} {operator} {spell(right, name)}"
    return f"{spell(right, name)} {_MIRRORED.get(operator, operator)} {left}"


def spell_remainder_comparison(gap: int | Expr, operator: str, name: Namer) -> str | None:
    """`spell_comparison`, if it compares some `x % d` with a number. A size holds that as `x - d * (x // d)`."""
    for monomial, factor in terms_of(gap):
        quotient = monomial[0] if len(monomial) == 1 else None
        if isinstance(quotient, Quotient) and quotient.arguments[1] == abs(factor):
            dividend, sign = quotient.arguments[0], 1 if factor > 0 else -1
            number = gap * sign + dividend % abs(factor)
            if isinstance(number, int):
                shown = operator if sign > 0 else _MIRRORED.get(operator, operator)
                shown = "==" if (shown, number) == ("<=", 0) else shown
                return f"{spell_operand(dividend, name)} % {abs(factor)} {shown} {number}"
    return None


def spell_operand(dim: int | Expr, name: Namer) -> str:
    if isinstance(dim, int):
        return str(dim)
    return _spell_atom(dim.atom, name, stands_alone=False) if dim.atom else f"({spell(dim, name)})"
