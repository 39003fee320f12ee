"""Conditions written as Python boolean expressions."""

from collections.abc import Iterator
from typing import cast

from irtool.shapes.conditions import Condition, Junction, Operator, Relation
from irtool.shapes.dims import equal, is_at_least_unless_empty
from irtool.shapes.polynomial import Expr, constant_term
from irtool.shapes.spelling import Namer, spell, spell_operand, spell_remainder_comparison


def spell_condition(condition: Condition | bool, name: Namer) -> str:
    """It can be evaluated for any sizes of at least 1."""
    if isinstance(condition, bool):
        return str(condition)
    if isinstance(condition, Relation):
        return _spell_relation(condition, name)
    if condition.needs_all:
        parts = [spell_condition(part, name) for part in condition.parts]
        return " and ".join(f"({part})" if " or " in part else part for part in parts)
    return " or ".join(_spell_cases(condition.parts, name))


def _spell_cases(cases: tuple[Condition, ...], name: Namer) -> Iterator[str]:
    """Equalities with one left side are written as one `in`."""
    choices: dict[str, list[str]] = {}
    others = []
    for case in cases:
        if isinstance(case, Relation) and (sides := _sides_of_equality(case, name)):
            left, right = sides[::-1] if sides[1] in choices else sides
            choices.setdefault(left, []).append(right)
        else:
            text = spell_condition(case, name)
            others.append(f"({text})" if isinstance(case, Junction) else text)
    for left, rights in choices.items():
        yield f"{left} == {rights[0]}" if len(rights) == 1 else f"{left} in ({', '.join(rights)})"
    yield from others


def _sides_of_equality(relation: Relation, name: Namer) -> tuple[str, str] | None:
    operator, left, right = relation
    if operator is Operator.EQUALS:
        return (spell(right, name), str(left)) if isinstance(left, int) else (spell(left, name), spell(right, name))
    if operator is Operator.DIVISIBLE and isinstance(right, int):
        offset = constant_term(left)
        return f"{spell_operand(cast(Expr, left - offset), name)} % {abs(right)}", str(-offset % abs(right))
    return None


def _spell_relation(relation: Relation, name: Namer) -> str:
    operator, left, right = relation
    if sides := _sides_of_equality(relation, name):
        return " == ".join(sides)
    if operator is Operator.DIVISIBLE:
        remainder = f"{spell_operand(left, name)} % {spell_operand(right, name)}"
        if is_at_least_unless_empty(right, 1):
            return f"{remainder} == 0"
        return f"{spell(left, name)} == 0 or ({spell(right, name)} != 0 and {remainder} == 0)"
    gap = right - left if operator in (Operator.AT_MOST, Operator.DIFFERS) else None
    if isinstance(gap, Expr) and (text := spell_remainder_comparison(gap, operator, name)):
        return text
    is_swapped = isinstance(left, int)  # The number goes last.
    first, second = (spell(side, name) for side in ((right, left) if is_swapped else (left, right)))
    if operator is not Operator.BROADCASTABLE:
        return f"{first} {'>=' if is_swapped and operator is Operator.AT_MOST else operator} {second}"
    if isinstance(left, int) or _is_never_one(right):
        return f"{first} in (1, {second})"
    if _is_never_one(left):
        return f"{second} in (1, {first})"
    return f"{first} == {second} or 1 in ({first}, {second})"


def _is_never_one(size: int | Expr) -> bool:
    return equal(size, 1) is False or is_at_least_unless_empty(size, 2)
