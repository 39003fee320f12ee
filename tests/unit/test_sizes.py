"""Symbolic sizes agree with plain arithmetic at every value of their symbols."""

import itertools
import operator
import random

import pytest

from irtool.shapes import (
    UNKNOWN,
    Expr,
    Handle,
    Requirements,
    ShapeError,
    Tensor,
    all_of,
    as_size,
    below,
    broadcast_dims,
    differs,
    divisible,
    equal,
    equals,
    exact_quotient,
    less_equal,
    maximum,
    minimum,
    plain,
    same,
    select,
)
from irtool.shapes.dims import for_positive_sizes, substitute, total
from irtool.shapes.equalities import Equalities
from irtool.shapes.lattice import forget_newer, join, meet
from irtool.shapes.magnitude import magnitude
from irtool.shapes.polynomial import (
    MAX_EXPRESSION_ATOMS,
    MAX_SYMBOLS,
    Named,
    bounds,
    calls_within,
    new_symbol,
    next_serial,
)
from irtool.shapes.spelling import definition_of_alias, spell

a, b, c = (new_symbol(name) for name in "abc")
POINTS = [dict(zip("abc", point, strict=True)) for point in itertools.product((0, 1, 2, 7), repeat=3)]


def text(dim):
    return spell(dim, lambda symbol: symbol.name)


def is_named(dim):
    return isinstance(dim, Expr) and any(isinstance(call, Named) for call in calls_within(dim))


def real_broadcast(*sizes):
    if len(set(sizes) - {1}) > 1 or min(sizes) < 0:
        raise ArithmeticError
    return next((size for size in sizes if size != 1), 1)


def value_at(dim, point):
    return eval(text(dim), {"broadcast": real_broadcast}, point)


OPERATIONS = [
    *((each, each) for each in (operator.add, operator.sub, operator.mul, operator.floordiv, operator.mod)),
    (lambda x, y: total([x, y]), operator.add),
    (minimum, min),
    (maximum, max),
    (broadcast_dims, real_broadcast),
    (lambda x, y: select(below(x, y), x + 1, y), lambda x, y: x + 1 if x < y else y),
    (lambda x, y: select(differs(x, 2), y, x), lambda x, y: y if x != 2 else x),
]


def random_size(rng, depth):
    """A size, and its true value at each point where it has one."""
    if depth == 0 or rng.random() < 0.15:
        leaf = rng.choice([a, b, c, a, b, c, -3, -1, 0, 1, 2, 3, 4])
        return leaf, {index: value_at(leaf, point) for index, point in enumerate(POINTS)}
    (left, lefts), (right, rights) = random_size(rng, depth - 1), random_size(rng, depth - 1)
    symbolic, real = rng.choice(OPERATIONS)
    values = {}
    for index in lefts.keys() & rights.keys():
        try:
            values[index] = real(lefts[index], rights[index])
        except ArithmeticError:
            continue
    return (symbolic(left, right), values) if values else (left, lefts)


@pytest.mark.parametrize("seed", range(4))
def test_expressions_bounds_and_comparisons_hold(seed):
    rng = random.Random(seed)
    for _ in range(100):
        (size, values), (other, others) = random_size(rng, 3), random_size(rng, 2)
        if UNKNOWN in (size, other) or is_named(size):
            continue
        code = compile(text(size), "size", "eval")
        usual = for_positive_sizes(size)
        usual_code = code if usual is UNKNOWN or is_named(usual) else compile(text(usual), "size", "eval")
        low, high = bounds(size)
        is_at_most, is_equal = less_equal(size, other), equal(size, other)
        for index, value in values.items():
            assert eval(code, {"broadcast": real_broadcast}, POINTS[index]) == value, text(size)
            if all(POINTS[index].values()):
                assert eval(usual_code, {"broadcast": real_broadcast}, POINTS[index]) == value, text(size)
            assert low <= value <= high, text(size)
            assert abs(value) <= magnitude(size), text(size)
            if index in others:
                assert is_at_most in (None, value <= others[index]), (text(size), text(other))
                assert is_equal in (None, value == others[index]), (text(size), text(other))
        index = rng.choice(sorted(values))
        assert substitute(size, lambda symbol, index=index: POINTS[index][symbol.name]) == values[index], text(size)


@pytest.mark.parametrize(
    ("size", "spelled"),
    [
        ((a + b) * (a - b), "a * a - b * b"),
        (a * b * 12 // (b * 4), "3 * a"),
        (((a + 1) // 2 + 1) // 2, "(a + 3) // 4"),
        ((4 * a + 6) // 2, "2 * a + 3"),
        (minimum(a, a + 1, 5), "min(5, a)"),
        (broadcast_dims(broadcast_dims(a, b), a), "broadcast(a, b)"),
        (broadcast_dims(a, 5), "5"),
        (broadcast_dims(b, maximum(b, 1 - a)), "b"),
        (plain(as_size(a - 2) + 2), "a"),
        (broadcast_dims(a, minimum(a, 1)), "a"),
        (4 * a // (4 * b), "a // b"),
        (maximum((maximum(a // 5 - 1, 0) + 1) // 2 - 1, 0), "max(0, a // 10 - 1)"),
        (maximum((maximum(a - 3, 0) + 4) // 2 - 1, 0), "max(0, (a + 1) // 2 - 2) + 1"),
        (maximum(a // 80 - 1, 0) // 4, "max(0, (a + 240) // 320 - 1)"),
        (broadcast_dims((a + 15) // 16, 2 * ((a + 31) // 32)), "2 * ((a + 31) // 32)"),
        (select(below(a, 10), a + (10 - a), minimum(a, 10)), "10"),
        (select(below(10, a), minimum(a, 10), a), "min(10, a)"),
        (select(below(10, a), 10, a), "min(10, a)"),
        (select(below(a, b), 3 * b, 3 * a), "max(3 * a, 3 * b)"),
        (broadcast_dims(a - a // 2, (a + 1) // 2), "(a + 1) // 2"),
        (minimum(a, 7 * ((a + 6) // 7)), "a"),
        (select(equals(a, b), a, b), "b"),
        (select(below(a, 10), 2 * a, a), "(2 * a if a <= 9 else a)"),
        (select(equals(a, 0), b, a), "(b if a <= 0 else a)"),
        (select(divisible(a, 4), a, b), "(a if a % 4 == 0 else b)"),
        (select(all_of(below(a, 3), differs(b, c)), 1, 2), "(1 if a <= 2 and b != c else 2)"),
        (select(below(a, 5), select(below(a, 9), b, c), 7), "(b if a <= 4 else 7)"),
        (-(-a // 3), "(a + 2) // 3"),
        (a + (4 - a % 4) % 4, "4 * ((a + 3) // 4)"),
        (for_positive_sizes(maximum(16 * a, 1 - a) // maximum(a, 1)), "16"),
        (minimum(16, a + maximum(0, 16 - a)), "16"),
        (total([minimum(a, 1), maximum(a - 1, 0)]), "a"),
    ],
)
def test_canonical_forms(size, spelled):
    assert text(size) == spelled


def test_a_large_expression_gets_a_name_and_stays_exact():
    size, expected = a, 1
    for _ in range(150):
        size, expected = maximum(size * b // (c + 1), size - b) + 1, max(expected * 2 // 3, expected - 2) + 1
    assert size.weight <= MAX_EXPRESSION_ATOMS
    assert substitute(size, lambda symbol: {"a": 1, "b": 2, "c": 2}[symbol.name]) == expected
    assert magnitude(size) >= expected
    named = []
    spell(size, lambda symbol: named.append(definition_of_alias(symbol)) or "n")
    assert any(isinstance(definition, Expr) for definition in named)


def test_long_division_ends_when_the_remainder_is_long_enough_to_get_a_name():
    divisor = sum(new_symbol() * new_symbol() for _ in range(20))
    assert exact_quotient(divisor * a, divisor) == a
    assert exact_quotient(divisor * a + 1, divisor) is None
    assert exact_quotient(a * a * b * c, a + divisor + a * a) is None


def test_an_expression_in_too_many_symbols_becomes_unknown():
    assert sum(new_symbol() for _ in range(MAX_SYMBOLS + 1)) is UNKNOWN


def test_broadcast_is_spelled_with_two_arguments():
    assert text(broadcast_dims(c, broadcast_dims(a, b))) == "broadcast(broadcast(a, b), c)"


def test_a_size_is_never_found_to_be_zero_because_an_equality_has_no_other_solution():
    equalities = Equalities()
    equalities.learn([(33 * b, 32 * b), (a + c, a)])
    assert equalities.resolve(Tensor((b, c))).shape == (b, c)


def test_a_value_that_may_be_negative_is_not_a_size():
    assert Tensor((2,), "i32", (a - 1, as_size(a - 1))).as_shape() == (UNKNOWN, as_size(a - 1))


def test_same_collects_what_it_requires():
    with Requirements() as required:
        assert same(b, a) is a
        assert same(c, 4) == 4
    assert required.equalities == [(b, a), (c, 4)]
    with pytest.raises(ShapeError):
        same(a, a + 1)


def test_equalities_are_used_and_undone():
    equalities = Equalities()
    equalities.learn([(c, b + 1)])
    equalities.learn([(b, a), (2 * a, 8)])
    assert equalities.resolve(Tensor((a, b, c))).shape == (4, 4, 5)
    with pytest.raises(ShapeError):
        equalities.learn([(c, 6)])
    equalities.undo(1)
    assert equalities.resolve(Tensor((a, b, c))).shape == (a, b, b + 1)


def test_a_long_chain_of_equalities_needs_no_recursion():
    symbols = [new_symbol() for _ in range(5000)]
    equalities = Equalities()
    equalities.learn(reversed(list(itertools.pairwise(symbols))))
    assert equalities.resolve_dim(symbols[-1]) is symbols[0]


def test_join_keeps_what_both_say():
    assert join(Tensor((2,), "i32", (a, 3)), Tensor((2,), "i32", (a, 4))) == Tensor((2,), "i32", (a, UNKNOWN))
    assert join(Tensor((a, 2)), Tensor((b, 2))).shape == (UNKNOWN, 2)
    assert join(Tensor((2,)), Tensor((2, 1))).shape is None


def test_an_empty_slot_gives_way_but_another_kind_of_handle_does_not():
    empty, filled = (Tensor((), "variant", None, Handle((), "list", (item,))) for item in (None, Tensor((a,))))
    assert join(empty, filled) == filled
    assert join(filled, Tensor((), "variant", None, Handle((), "optional", (None,)))).handle == Handle()


def test_meet_refuses_a_conflict():
    assert meet(Tensor((a, UNKNOWN), "f32"), Tensor((UNKNOWN, 3), "f32")).shape == (a, 3)
    with pytest.raises(ShapeError):
        meet(Tensor((2,), "f32"), Tensor((3,), "f32"))


def test_newer_symbols_are_forgotten():
    serial = next_serial()
    assert forget_newer(Tensor((a, a + new_symbol())), serial).shape == (a, UNKNOWN)
