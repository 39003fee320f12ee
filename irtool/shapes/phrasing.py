"""Conditions written as Python boolean expressions."""

from irtool.shapes.conditions import Condition, Junction, Operator, Relation
from irtool.shapes.dims import less_equal, unless_empty
from irtool.shapes.polynomial import Expr
from irtool.shapes.spelling import Namer, spell, spell_operand


def spell_condition(condition: Condition | bool, name: Namer) -> str:
    """It can be evaluated for any sizes of at least 1."""
    if isinstance(condition, bool):
        return str(condition)
    if isinstance(condition, Relation):
        return _spell_relation(condition, name)
    parts = [spell_condition(part, name) for part in condition.parts]
    if condition.needs_all:
        return " and ".join(f"({part})" if " or " in part else part for part in parts)
    is_nested = [isinstance(part, Junction) for part in condition.parts]
    return " or ".join(f"({part})" if nested else part for part, nested in zip(parts, is_nested, strict=True))


def _spell_relation(relation: Relation, name: Namer) -> str:
    operator, left, right = relation
    if operator is Operator.DIVISIBLE:
        return _spell_divisible(left, right, name)
    is_swapped = isinstance(left, int)  # The number goes last.
    first, second = (spell(side, name) for side in ((right, left) if is_swapped else (left, right)))
    if operator is not Operator.BROADCASTABLE:
        return f"{first} {'>=' if is_swapped and operator is Operator.AT_MOST else operator} {second}"
    if isinstance(left, int) or isinstance(right, int):
        return f"{first} in (1, {second})"
    return f"{first} == {second} or 1 in ({first}, {second})"


def _spell_divisible(dividend: int | Expr, divisor: int | Expr, name: Namer) -> str:
    remainder = f"{spell_operand(dividend, name)} % {spell_operand(divisor, name)}"
    if isinstance(divisor, int) or less_equal(1, unless_empty(divisor)):
        return f"{remainder} == 0"
    return f"{spell(dividend, name)} == 0 or ({spell(divisor, name)} != 0 and {remainder} == 0)"
