"""Conditions on sizes and their normal form, against plain arithmetic at every point of a grid."""

import itertools
import operator
import random

import pytest

from irtool.shapes import (
    Condition,
    Requirements,
    ShapeError,
    all_of,
    any_of,
    at_most,
    broadcast_dims,
    broadcastable,
    ceil_div,
    differs,
    divide_evenly,
    divisible,
    empty_unless,
    equals,
    implies,
    maximum,
    minimum,
    negation,
    require,
    same,
    select,
)
from irtool.shapes.phrasing import spell_condition
from irtool.shapes.polynomial import new_symbol
from irtool.shapes.solving.budget import Budget
from irtool.shapes.solving.normal_form import NormalForm
from irtool.shapes.solving.search import conflict_among, is_refuted, sizes_that_fit
from irtool.shapes.solving.simplest import add_in_stages, drop_implied, input_size, simplest_conditions, simplest_size
from irtool.shapes.spelling import spell

h, w, b, data = (new_symbol(name) for name in ("h", "w", "b", "data"))
FUNCTIONS = {"broadcast": lambda x, y: y if x == 1 else x}


def name(symbol):
    return symbol.name


def is_input(symbol):
    return symbol is not data.atom


def form_of(*claims):
    return NormalForm(is_input, [(claim, position) for position, claim in enumerate(claims)])


def simplest_form(*claims):
    form = form_of()
    add_in_stages(form, [(claim, position) for position, claim in enumerate(claims)])
    drop_implied(form)
    return form


def simplest(*claims):
    form = simplest_form(*claims)
    return {spell_condition(condition, name): source for condition, source in simplest_conditions(form)}


def test_a_rule_states_its_conditions():
    with Requirements() as stated:
        require(all_of(at_most(3, h), equals(w, h)), "unused")
        divide_evenly(h, 4)
        broadcast_dims(b, 5)
        empty_unless(at_most(7, h))
    assert [spell_condition(each, name) for each in stated.necessary()] == [
        "w == h",
        "h >= 3",
        "h % 4 == 0",
        "b in (1, 5)",
    ]
    assert stated.for_nonempty_result == [at_most(7, h)]
    assert not stated.data_decides
    with pytest.raises(ShapeError, match="too short"):
        require(at_most(h + 1, h), "too short")


@pytest.mark.parametrize(
    ("claims", "expected"),
    [
        ([equals(2 * (h // 2**k // 2), h // 2**k) for k in (2, 1, 0)], {"h % 8 == 0": 0}),
        ([equals(2 * ceil_div(h, 2 ** (k + 1)), ceil_div(h, 2**k)) for k in (1, 0)], {"h % 4 == 0": 0}),
        ([equals(2 * ceil_div(h, 4), ceil_div(h, 2))], {"h % 4 in (0, 3)": 0}),
        ([at_most(5, h), at_most(1, ((h - 4) // 3 - 4) // 3), at_most(9, h)], {"h >= 25": 1}),
        ([equals(minimum(h, 512), h)], {"h <= 512": 0}),
        ([equals(b * (h // 4) * 8, b * 56)], {"h >= 28": 0, "h <= 31": 0}),
        ([divisible(b * 392, 512)], {"b % 64 == 0": 0}),
        ([divisible(25088 * b, 25089)], {"b % 25089 == 0": 0}),
        ([divisible(h + 1, 3), divisible(h, 2)], {"h % 6 == 2": 1}),
        ([divisible(12, h)], {"h in (1, 2, 3, 4, 6, 12)": 0}),
        ([differs(h, 3), at_most(h * h, 10**6)], {"h <= 1000": 1, "h != 3": 0}),
        ([implies(at_most(2, h), at_most(9, h))], {"h == 1 or h >= 9": 0}),
        ([equals(h + 1, w), at_most(w, 10)], {"h <= 9": 1, "w == h + 1": 0}),
        ([at_most(h, w + 5), at_most(h, w), equals(minimum(h, w), h)], {"h <= w": 1}),
        ([broadcastable(h, w), at_most(2, h)], {"h >= 2": 1, "w in (1, h)": 0}),
        ([equals(data, h - 3), at_most(data, 4)], {"h >= 3": 0, "h <= 7": 1}),
        ([at_most(h, data)], {}),
        ([equals(b * h * w, 12 * b * (h // 4) * (w // 3))], {"h % 4 == 0": 0, "w % 3 == 0": 0}),
        ([broadcastable(2 * ceil_div(h, 4), ceil_div(h, 2))], {"h in (1, 2) or h % 4 in (0, 3)": 0}),
        ([divisible(h * w, 16), equals(h * w // 16, 4)], {"h * w == 64": 1}),
    ],
)
def test_simplest_conditions_with_their_sources(claims, expected):
    assert simplest(*claims) == expected


def test_sizes_are_simplified_under_the_conditions():
    domain = form_of(divisible(h, 8), at_most(w, 512)).domain
    sizes = [8 * (h // 8), 4 * ceil_div(h, 8), minimum(w, 512), maximum(b * w, 1 - b) // maximum(b, 1)]
    assert [spell(domain.simplify(size), name) for size in sizes] == ["h", "h // 2", "w", "w"]


def test_a_conflict_names_only_the_conditions_in_it():
    claims = [at_most(3, w), divisible(h, 4), at_most(b, 9), at_most(h, 100), divisible(h + 1, 2)]
    assert form_of(*claims).is_impossible
    assert conflict_among(form_of(*claims), list(zip(claims, range(5), strict=True))) == ([1, 4], True)
    assert form_of(equals(33 * b, 32 * b)).is_impossible
    kept = broadcast_dims(w, b * w // h)
    assert form_of(divisible(b * w, h), equals(17 * kept, 16 * kept)).is_impossible
    assert not form_of(equals(33 * data, 32 * data)).is_impossible
    assert is_refuted(form_of(equals(h * w, 53), at_most(2, h), at_most(2, w)))


def test_nearest_and_smallest_sizes():
    claims = [equals((h // 4) * (w // 4), 49), divisible(b, 8)]
    form = form_of(*claims)
    assert sizes_that_fit(form, claims, {h.atom: 32, w.atom: 33, b.atom: 13}) == {h.atom: 31, w.atom: 31, b.atom: 16}
    assert sizes_that_fit(form, claims, {}) == {h.atom: 4, w.atom: 196, b.atom: 8}


def random_size(rng, depth, names):
    """A size, and a function that computes it from plain numbers."""
    if depth == 0 or rng.random() < 0.2:
        if rng.random() < 0.3:
            number = rng.choice([1, 2, 3, 5, 8, 12])
            return number, lambda point: number
        chosen = rng.choice(names)
        return {"h": h, "w": w}[chosen], lambda point: point[chosen]
    left, compute_left = random_size(rng, depth - 1, names)
    if rng.random() < 0.55:
        number, apply = rng.choice([2, 2, 3, 4]), rng.choice([operator.floordiv, operator.mod, operator.mul, ceil_div])
        return apply(left, number), lambda point: apply(compute_left(point), number)
    right, compute_right = random_size(rng, depth - 1, names)
    plain = [(each, each) for each in (operator.add, operator.add, operator.sub, operator.mul)]
    symbolic, real = rng.choice([*plain, (minimum, min), (maximum, max)])
    return symbolic(left, right), lambda point: real(compute_left(point), compute_right(point))


RELATIONS = [
    (equals, operator.eq),
    (differs, operator.ne),
    (at_most, operator.le),
    (at_most, operator.le),
    (divisible, lambda x, y: (x % y if y else x) == 0),
    (broadcastable, lambda x, y: x == y or 1 in (x, y)),
]


def random_claim(rng, names, depth=1):
    if depth and rng.random() < 0.3:
        (p, holds_p), (q, holds_q) = (random_claim(rng, names, depth - 1) for _ in range(2))
        if rng.random() < 0.5:
            return any_of(p, q), lambda point: holds_p(point) or holds_q(point)
        return negation(all_of(p, q)), lambda point: not (holds_p(point) and holds_q(point))
    (x, compute_x), (y, compute_y) = random_size(rng, 3, names), random_size(rng, 1, names)
    symbolic, real = rng.choice(RELATIONS)
    return symbolic(x, y), lambda point: real(compute_x(point), compute_y(point))


def check_against_brute_force(rng, names, values):
    claims, tests = zip(*[random_claim(rng, names) for _ in range(rng.randint(1, 3))], strict=True)
    if any(claim is None for claim in claims):
        return
    shown = [spell_condition(claim, name) for claim in claims]
    points = [
        {"h": 1, "w": 1} | dict(zip(names, at, strict=True)) for at in itertools.product(values, repeat=len(names))
    ]
    truth = [all(holds(point) for holds in tests) for point in points]
    form = form_of(*claims)
    if is_refuted(form, steps=20):
        assert not any(truth), shown
        return
    form = simplest_form(*claims)
    assert not form.is_impossible or not any(truth), shown
    texts = [spell_condition(condition, name) for condition, _ in simplest_conditions(form)]
    texts += [f"{size.atom.name} == {spell(input_size(form, size.atom), name)}" for size in (h, w)]
    code = compile(" and ".join(f"({text})" for text in texts), "conditions", "eval")
    assert form.is_impossible or [eval(code, FUNCTIONS, point) for point in points] == truth, (shown, texts)
    size, compute = random_size(rng, 3, names)
    simple = compile(spell(form.domain.simplify(size), name), "size", "eval")
    assert all(eval(simple, FUNCTIONS, point) == compute(point) for point in itertools.compress(points, truth)), shown
    if any(truth) and len(names) == 1 and not form.rest:
        found = sizes_that_fit(form, [claim for claim in claims if isinstance(claim, Condition)], {h.atom: 0})
        assert found[h.atom] == points[truth.index(True)]["h"], shown


@pytest.mark.parametrize(("names", "values"), [("h", [*range(1, 80), 1000, 10**6 + 1]), ("hw", range(1, 14))])
def test_the_normal_form_accepts_exactly_what_the_conditions_do(names, values):
    rng = random.Random(0)
    for _ in range(20):
        check_against_brute_force(rng, names, values)


def random_network(rng):
    """Conditions from a chain of broadcasts, reshapes and comparisons, and a function that says whether it runs."""
    sizes, claims, steps = [h, w, b], [], []
    for _ in range(rng.randint(2, 7)):
        step = rng.choice(["broadcast", "broadcast", "reshape", "pool", "same", "fits"])
        picks = [rng.randrange(len(sizes)) for _ in range(3)]
        x, y, z = (sizes[pick] for pick in picks)
        with Requirements() as stated:
            try:
                sizes.append(SYMBOLIC_STEPS[step](x, y, z))
            except ShapeError:
                continue
        claims += stated.necessary()
        steps.append((REAL_STEPS[step], picks))

    def runs(point):
        values = list(point)
        for compute, picks in steps:
            values.append(compute(*[values[pick] for pick in picks]))
            if values[-1] is None:
                return False
        return True

    return claims, runs


SYMBOLIC_STEPS = {
    "broadcast": lambda x, y, z: broadcast_dims(x, y),
    "reshape": lambda x, y, z: divide_evenly(x * y, maximum(z, 1)),
    "pool": lambda x, y, z: x // 2,
    "same": lambda x, y, z: same(x * y, 2 * z),
    "fits": lambda x, y, z: require(at_most(x + 1, y + z), "") or x,
}
REAL_STEPS = {
    "broadcast": lambda x, y, z: y if x == 1 else x if y in (1, x) else None,
    "reshape": lambda x, y, z: None if x * y % max(z, 1) else x * y // max(z, 1),
    "pool": lambda x, y, z: x // 2,
    "same": lambda x, y, z: x * y if x * y == 2 * z else None,
    "fits": lambda x, y, z: x if x < y + z else None,
}


def check_network(rng):
    claims, runs = random_network(rng)
    shown = [spell_condition(claim, name) for claim in claims]
    running = list(filter(runs, itertools.product(range(1, 7), repeat=3)))
    form = simplest_form(*claims)
    assert not (running and is_refuted(form, steps=20)), shown
    texts = [] if form.is_impossible else [spell_condition(each, name) for each, _ in simplest_conditions(form)]
    for text, point in itertools.product(texts, running):
        assert eval(text, FUNCTIONS, dict(zip("hwb", point, strict=True))), (shown, text, point)
    found = sizes_that_fit(form, claims, {size.atom: 3 for size in (h, w, b)})
    assert found is None or runs([found[size.atom] for size in (h, w, b)]), shown


def test_conditions_never_exclude_an_input_that_runs():
    for seed in range(30, 42):
        check_network(random.Random(seed))


def test_a_spent_budget_keeps_the_conditions_as_they_are():
    claims = [equals(w, h), divisible(w, 4), at_most(w, 9)]
    budget = Budget()
    form = NormalForm(is_input, [(claims[0], 0)], budget)
    budget.spend(10**6)
    form.add([(claim, 0) for claim in claims[1:]])
    assert [spell_condition(each, name) for each, _ in simplest_conditions(form)] == ["h % 4 == 0", "h <= 9"]
    assert not is_refuted(form)


def pyramid(size, levels):
    """Each level is added to the coarsest one, doubled as often as it takes."""
    return [
        broadcastable(ceil_div(size, 2**level), 2 ** (levels - level) * ceil_div(size, 2**levels))
        for level in range(levels - 1, 2, -1)
    ]


def test_a_pyramid_has_one_short_condition_for_each_axis():
    assert list(simplest(*pyramid(h, 5))) == ["h % 32 in (0, 25, 26, 27, 28, 29, 30, 31) or h <= 8"]
    assert list(simplest(equals(ceil_div(h, 32), 4 * ceil_div(h, 128)))) == ["(h + 31) % 128 <= 31"]


def test_anchors_for_every_cell_need_each_level_to_be_exact():
    anchors = sum(ceil_div(h, stride) * ceil_div(w, stride) for stride in (2, 4, 8))
    assert set(simplest(equals(anchors, 21 * ceil_div(h, 8) * ceil_div(w, 8)))) == {
        "h % 8 in (0, 7)",
        "w % 8 in (0, 7)",
    }


def test_two_spellings_of_one_length_are_one_size():
    thirds = h // 3 + (h + 1) // 3 + (h + 2) // 3
    assert simplest_size(form_of(), broadcast_dims(thirds, h)) == h
    either = broadcast_dims(h // 4, h // 3)
    assert simplest_size(form_of(), either) == either


def test_a_condition_on_a_choice_is_solved():
    assert list(simplest(divisible(select(divisible(h, 2), h, h + 1), 4))) == ["h % 4 in (0, 3)"]
    assert list(simplest(at_most(0, select(at_most(w, 4), -1, h - w)))) == ["w >= 5", "w <= h"]
