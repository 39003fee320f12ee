"""What there is to check about the ops of one name, and the cases of them that have passed."""

from irtool import ir
from irtool.opdefs.definition import OpDef, Trait
from irtool.opdefs.registry import definition_of
from irtool.shapes.errors import ShapeError
from irtool.verifier import implied
from irtool.verifier.checks import CHECKS_OF_CASES, Check, constant_of, invalid

_CHECKS_BY_TRAIT = {Trait.SYMBOL: implied.check_symbol, Trait.SYMBOL_TABLE: implied.check_symbol_table}


class Plan:
    """A case is an op's attributes and types, with its constant operands if it has a check that may read them."""

    def __init__(self, definition: OpDef) -> None:
        traits, own = definition.traits, definition.verify
        self.is_isolated = Trait.ISOLATED in traits
        # In a module, and perhaps in the region of an op that we do not know, the order of ops means nothing.
        self.is_ordered = definition.is_defined and Trait.SYMBOL_TABLE not in traits
        self.is_transparent = self.is_ordered and not self.is_isolated
        self._is_terminator = Trait.TERMINATOR in traits
        self._of_each_case: list[Check] = [implied.check_counts] if definition.signature else []
        self._of_each_op: list[Check] = [check for trait, check in _CHECKS_BY_TRAIT.items() if trait in traits]
        self._reads_constants = own in CHECKS_OF_CASES
        if own:
            (self._of_each_case if own in CHECKS_OF_CASES else self._of_each_op).append(own)
        self._passed: set[tuple[object, ...]] = set()

    def check(self, op: ir.Operation) -> None:
        if self._is_terminator and (op.next or op.results or op.regions):
            implied.check_terminator(op)
        try:
            if self._of_each_case:
                self._check_case(op)
            for check in self._of_each_op:
                check(op)
        except ShapeError as error:
            raise invalid(op, str(error)) from None
        except ir.Error as error:
            if error.diagnostics[0].file:
                raise
            raise invalid(op, error.diagnostics[0].message) from None

    def _check_case(self, op: ir.Operation) -> None:
        parts: list[object] = [op.attributes, len(op.operands), len(op.regions)]
        for value in op.operands:
            parts.append(value.type)
        for value in op.results:
            parts.append(value.type)
        if self._reads_constants:
            parts += map(constant_of, op.operands)
        case = tuple(parts)
        if case not in self._passed:
            for check in self._of_each_case:
                check(op)
            self._passed.add(case)


class Plans(dict[str, Plan]):
    def __missing__(self, name: str) -> Plan:
        plan = self[name] = Plan(definition_of(name))
        return plan
