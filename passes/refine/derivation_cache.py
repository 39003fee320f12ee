"""Models repeat themselves, so each distinct case is derived once, up to a renaming of its sizes.

With untyped weights, every layer has symbols of its own. So the sizes that data decides are replaced by blanks, and
the case is derived for those. What holds for any blanks holds for these sizes. It is also all that can be said, if the
op only hands its blanks on.
"""

from typing import cast

from irtool import ir
from irtool.analysis import Analysis
from irtool.analysis.names import symbols_in
from irtool.opdefs.inferrer import Tensors
from irtool.shapes import Claim, Condition, Dim, Enforcer, Expr, Requirements, ShapeError, Tensor, as_size
from irtool.shapes.conditions import Junction, Relation, all_of, any_of
from irtool.shapes.dims import substitute
from irtool.shapes.lattice import expressions_in, map_expressions
from irtool.shapes.polynomial import Symbol, new_symbol, next_serial, of_atom

from .derivation import Case, Derivation, Types, derive


class DerivationCache:
    def __init__(self, analysis: Analysis, runners: Enforcer) -> None:
        self._analysis = analysis
        self._runners = runners
        self._derivations: dict[tuple[object, ...], Derivation] = {}
        self._templates: dict[tuple[object, ...], Derivation | None] = {}
        self._blanks: list[Dim] = []
        self._first_serial = next_serial()

    def derivation_of(self, op: ir.Operation, operands: Tensors, types: Types, known: Types) -> Derivation:
        """It takes the fields of a `Case`, since most calls find theirs and need not make one."""
        key = (op.name, op.attributes, op.properties, operands, types, known)
        derivation = self._derivations.get(key)
        if derivation is None:
            case = Case(op, operands, types, known)
            derivation = self._derivations[key] = self._from_template(case) or self._derive(case)
        return derivation

    def _derive(self, case: Case) -> Derivation:
        derivation = derive(self._analysis, case, self._runners)
        if derivation.failure is None:
            return derivation
        # A message shows sizes by name, and symbols get their names only when they are shown.
        for operand in case.operands:
            for symbol in symbols_in((*(operand.shape or ()), *(operand.value or ()))):
                self._analysis.names(symbol)
        return derive(self._analysis, case, self._runners)

    def _from_template(self, case: Case) -> Derivation | None:
        sizes = self._sizes_to_rename(case.operands)
        if not sizes:
            return None
        while len(self._blanks) < len(sizes):
            self._blanks.append(new_symbol())
        blanks = self._blanks[: len(sizes)]
        to_blanks = dict(zip(sizes, blanks, strict=True))
        blank_case = Case(case.op, tuple([_moved(each, to_blanks) for each in case.operands]), case.types, case.known)
        key = (case.op.name, case.op.attributes, case.op.properties, *blank_case[1:])
        if key not in self._templates:
            derived = derive(self._analysis, blank_case, self._runners)
            self._templates[key] = derived if _only_hands_on(derived, blanks) else None
        template = self._templates[key]
        try:
            return _filled(template, dict(zip(blanks, sizes, strict=True))) if template else None
        except ShapeError:
            return None

    def _sizes_to_rename(self, operands: Tensors) -> list[Dim]:
        """Simplest first, since a rule keeps the older of two equal symbols.

        None are renamed if elements depend on sizes, because whether those wrap around depends on the very symbols.
        """
        sizes: list[Expr] = []
        for operand in operands:
            shaped = [size for size in operand.shape or () if isinstance(size, Expr)]
            is_plain = operand.value is None and operand.handle is None and operand.element_range is None
            if not is_plain and len(expressions_in(operand)) > len(shaped):
                return []
            for size in shaped:
                # A blank may be 0 or 1, so it cannot stand for a size that is known to be more.
                if size.newest.serial > self._first_serial and size not in sizes and size.bounds[0] <= 0:
                    sizes.append(size)
        return [*sorted(sizes, key=lambda size: (size.weight, size.newest.serial))]


def _only_hands_on(derivation: Derivation, blanks: list[Dim]) -> bool:
    symbols = frozenset(symbols_in(blanks))
    sizes = [size for result in derivation.results for size in expressions_in(result)]
    return derivation.failure is None and all(size in blanks or symbols.isdisjoint(size.symbols) for size in sizes)


def _moved(fact: Tensor, sizes: dict[Dim, Dim]) -> Tensor:
    if not fact.shape:
        return fact
    return Tensor(tuple([sizes.get(size, size) for size in fact.shape]), *fact[1:])


def _filled(template: Derivation, sizes: dict[Dim, Dim]) -> Derivation:
    """Raises `ShapeError` if these sizes break a requirement."""
    results = [
        map_expressions(each, lambda size: as_size(sizes[size]) if size in sizes else size)
        if each.value or each.handle or each.element_range
        else _moved(each, sizes)
        for each in template.results
    ]
    stated = _filled_requirements(template.stated, sizes) if template.stated else None
    return Derivation(tuple(results), template.is_complete, stated, template.ranks, template.reads_results)


def _filled_requirements(template: Requirements, sizes: dict[Dim, Dim]) -> Requirements:
    stated = Requirements(template.runners)
    stated.data_decides = template.data_decides
    stated.equalities = [(_filled_size(a, sizes), _filled_size(b, sizes)) for a, b in template.equalities]
    for condition in template.conditions:
        claim = _filled_condition(condition, sizes)
        if claim is False:
            raise ShapeError
        stated.add(claim)
        if condition in template.reasons and isinstance(claim, Condition):
            stated.reasons[claim] = template.reasons[condition]
    for wish in template.for_nonempty_result:
        claim = wish if isinstance(wish, bool) else _filled_condition(wish, sizes)
        if claim is not True and claim is not None:
            stated.for_nonempty_result.append(claim)
    return stated


def _filled_size(size: Dim, sizes: dict[Dim, Dim]) -> Dim:
    if size in sizes or not isinstance(size, Expr):
        return sizes.get(size, size)
    return substitute(size, lambda symbol: as_size(sizes.get(of_atom(symbol), of_atom(symbol))))


def _filled_condition(condition: Condition, sizes: dict[Dim, Dim]) -> Claim:
    if isinstance(condition, Junction):
        return (all_of if condition.needs_all else any_of)(
            *[_filled_condition(part, sizes) for part in condition.parts]
        )
    operator, left, right = condition
    if all(side in sizes or isinstance(side, int) for side in (left, right)):
        a, b = cast("int | Expr", sizes.get(left, left)), cast("int | Expr", sizes.get(right, right))
        if _is_unrelated_symbol(a, b) or _is_unrelated_symbol(b, a):  # It is as undecided as it was for the blanks.
            return Relation(operator, a, b)
    return condition.substituted(lambda size: _filled_size(size, sizes))


def _is_unrelated_symbol(size: Dim, other: Dim) -> bool:
    if not isinstance(size, Expr) or not isinstance(size.atom, Symbol):
        return False
    return not isinstance(other, Expr) or size.atom not in other.symbols
