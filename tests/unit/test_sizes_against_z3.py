"""Z3 proves, for all sizes, that simplifying changes neither a size nor the inputs that conditions admit."""

import operator
import random
from functools import reduce

import pytest
import z3

from irtool import shapes
from irtool.shapes import UNKNOWN
from irtool.shapes.conditions import Junction, Operator
from irtool.shapes.functions import Choice, Minimum
from irtool.shapes.polynomial import Annotation, Maximum, Quotient, Symbol, bounds, new_symbol
from irtool.shapes.solving.normal_form import NormalForm
from irtool.shapes.solving.simplest import add_in_stages, drop_implied, input_size, simplest_conditions

SIZES = [new_symbol(name) for name in "hw"]
VARIABLES = [z3.Int(name) for name in "hw"]


def least(a, b):
    return z3.If(a <= b, a, b)


def greatest(a, b):
    return z3.If(a <= b, b, a)


def term(dim):
    """Every divisor is a positive number, for which Z3's `/` and `%` are Python's."""
    if isinstance(dim, int):
        return z3.IntVal(dim)
    return z3.Sum([reduce(operator.mul, map(atom_term, atoms), z3.IntVal(factor)) for atoms, factor in dim.terms])


def atom_term(atom):
    if isinstance(atom, Symbol):
        return z3.Int(atom.name)
    arguments = list(map(term, atom.arguments))
    if isinstance(atom, Choice):
        return z3.If(arguments[0] >= 0, *arguments[1:])
    if isinstance(atom, Annotation):
        return arguments[0]
    return reduce({Quotient: operator.truediv, Minimum: least, Maximum: greatest}[type(atom)], arguments)


RELATIONS = {
    Operator.EQUALS: (shapes.equals, operator.eq),
    Operator.DIFFERS: (shapes.differs, operator.ne),
    Operator.AT_MOST: (shapes.at_most, operator.le),
    Operator.DIVISIBLE: (shapes.divisible, lambda a, b: a % b == 0),
    Operator.BROADCASTABLE: (shapes.broadcastable, lambda a, b: z3.Or(a == b, a == 1, b == 1)),
}


def formula(claim):
    if isinstance(claim, bool):
        return z3.BoolVal(claim)
    if isinstance(claim, Junction):
        return (z3.And if claim.needs_all else z3.Or)(list(map(formula, claim.parts)))
    return RELATIONS[claim.operator][1](term(claim.left), term(claim.right))


def random_size(rng, depth):
    """The same computation in our algebra and in Z3's."""
    if depth == 0:
        leaf = rng.choice([*SIZES, SIZES[0], SIZES[0], rng.randint(-2, 9)])
        return leaf, term(leaf)
    (a, x), (b, y) = random_size(rng, depth - 1), random_size(rng, rng.randrange(depth))
    step, shift = rng.choice([2, 2, 3, 4, 8]), rng.randint(-4, 7)
    match rng.randrange(10):
        case 0:
            return shapes.total([a, b]), x + y
        case 1:
            return a - b, x - y
        case 2:
            return a * step, x * step
        case 3:
            return a % step, x % step
        case 4:
            return shapes.minimum(a, b), least(x, y)
        case 5:
            return shapes.maximum(a, b), greatest(x, y)
        case 6:
            return shapes.maximum(a + shift, 0), greatest(x + shift, 0)
        case 7:
            claim, truth = random_condition(rng, rng.randrange(2))
            return shapes.select(claim, a, b), z3.If(truth, x, y)
    return (a + shift) // step, (x + shift) / step


def random_condition(rng, depth):
    kind = rng.choice([*RELATIONS, Operator.AT_MOST])
    (a, x), (b, y) = random_size(rng, depth), random_size(rng, depth)
    if kind is Operator.DIVISIBLE:
        b = y = rng.choice([2, 3, 4])
    ours, theirs = RELATIONS[kind]
    return ours(a, b), theirs(x, y)


def verdict(claim, smallest):
    """True if it is proved, None if Z3 gives up, and otherwise sizes that refute it."""
    solver = z3.SimpleSolver()
    solver.set(rlimit=200_000)
    solver.add(*[each >= smallest for each in VARIABLES], z3.Not(claim))
    outcome = solver.check()
    return True if outcome == z3.unsat else None if outcome == z3.unknown else str(solver.model())


def check_size(rng):
    (size, truth), (other, other_truth) = random_size(rng, 3), random_size(rng, 2)
    if UNKNOWN in (size, other):
        return None
    low, high = bounds(size)
    claims = [term(size) == truth]
    claims += [truth >= low] if isinstance(low, int) else []
    claims += [truth <= high] if isinstance(high, int) else []
    for ours, theirs in ((shapes.less_equal, operator.le), (shapes.equal, operator.eq)):
        if (answer := ours(size, other)) is not None:
            claims.append(theirs(truth, other_truth) == answer)
    return verdict(z3.And(claims), smallest=0)


def check_conditions(rng):
    claims, truths = zip(*[random_condition(rng, rng.randint(1, 2)) for _ in range(rng.randint(1, 3))], strict=True)
    if any(claim is None for claim in claims):
        return None
    form = NormalForm(lambda symbol: True)
    add_in_stages(form, [(claim, None) for claim in claims])
    drop_implied(form)
    runs = z3.And(truths)
    if form.is_impossible:
        return verdict(z3.Not(runs), smallest=1)
    stated = [formula(condition) for condition, _ in simplest_conditions(form)]
    stated += [term(size) == term(input_size(form, size.atom)) for size in SIZES]
    size, truth = random_size(rng, 2)
    is_kept = size is UNKNOWN or z3.Implies(runs, term(form.domain.simplify(size)) == truth)
    return verdict(z3.And(z3.And(stated) == runs, is_kept), smallest=1)


@pytest.mark.parametrize(("check", "count"), [(check_size, 120), (check_conditions, 50)])
def test_z3_finds_no_counterexample(check, count):
    verdicts = {seed: check(random.Random(seed)) for seed in range(count)}
    assert not {seed: sizes for seed, sizes in verdicts.items() if isinstance(sizes, str)}
    assert list(verdicts.values()).count(True) > 0.8 * count


def test_z3_refutes_a_wrong_simplification():
    assert isinstance(verdict(term(2 * (SIZES[0] // 2)) == VARIABLES[0], smallest=1), str)
