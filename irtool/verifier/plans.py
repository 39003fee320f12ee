"""What there is to check about the ops of one name, and the cases of them that have passed."""

from irtool import ir
from irtool.opdefs.declaration import declaration_of
from irtool.opdefs.definition import OpDef, Trait
from irtool.opdefs.registry import definition_of, dialect_of
from irtool.shapes.errors import ShapeError
from irtool.structure.queries import has_trait
from irtool.verifier import declared, implied
from irtool.verifier.checks import (
    CHECKS_OF_CASES,
    Check,
    InvalidOpError,
    invalid,
    is_graph_node,
    module_memos,
    types_of,
)
from irtool.verifier.dialect_attributes import check_dialect_attributes, has_dialect_attributes

_CHECKS_BY_TRAIT = {Trait.SYMBOL: implied.check_symbol, Trait.SYMBOL_TABLE: implied.check_symbol_table}


class Plan:
    """The checks for the ops of one name. Those marked `once_per_case` run once for all ops of one case.

    A case is an op's attributes and types, with its constant operands and its regions' signatures if a check may read
    them.
    """

    def __init__(self, definition: OpDef) -> None:
        traits, own = definition.traits, definition.verify
        self.is_isolated = Trait.ISOLATED in traits
        # In a module, and perhaps in the region of an op that we do not know, the order of ops means nothing.
        self.is_ordered = definition.is_defined and Trait.SYMBOL_TABLE not in traits
        self.is_transparent = self.is_ordered and not self.is_isolated
        self._is_terminator = Trait.TERMINATOR in traits
        self._declaration = declaration_of(definition.name)
        self._check_of_case = own if own in CHECKS_OF_CASES else None
        self._has_cases = bool(self._declaration or self._check_of_case)
        self._checks_of_op: list[Check] = [check for trait, check in _CHECKS_BY_TRAIT.items() if trait in traits]
        if own and not self._check_of_case:
            self._checks_of_op.append(own)
        if not definition.is_defined and (dialect := dialect_of(definition.name)) and dialect.is_complete:
            self._checks_of_op.append(_refuse_unknown_op)
        self._passed: set[object] = set()
        self._passed_as_nodes: set[object] = set()
        self._plain_attributes: set[ir.DictAttr] = set()

    def check(self, op: ir.Operation) -> None:
        if self._is_terminator and (op.next or op.results or op.regions):
            implied.check_terminator(op)
        try:
            if self._has_cases:
                self._check_case(op)
            for check in self._checks_of_op:
                check(op)
        except ShapeError as error:
            raise invalid(op, str(error)) from None
        except ir.Error as error:
            if error.diagnostics[0].file:
                raise
            raise invalid(op, error.diagnostics[0].message) from None
        if op.attributes is not ir.NO_ATTRIBUTES and op.attributes not in self._plain_attributes:
            if has_dialect_attributes(op.attributes):
                check_dialect_attributes(op)
            else:
                self._plain_attributes.add(op.attributes)

    def _check_case(self, op: ir.Operation) -> None:
        parts: list[object] = [op.attributes, len(op.operands), len(op.regions)]
        for value in op.operands:
            parts.append(value.type)
        for value in op.results:
            parts.append(value.type)
        if self._check_of_case:
            for value in op.operands:
                parts.append(_attributes_if_constant(value))
            for region in op.regions:
                parts.append(_outline(region))
        case = tuple(parts)
        if case in self._passed or (case in self._passed_as_nodes and is_graph_node(op)):
            return
        (self._passed if self._passes(op) else self._passed_as_nodes).add(case)

    def _passes(self, op: ir.Operation) -> bool:
        """Raises for an invalid op.

        Gives False if the op is invalid to MLIR, but a graph's node that the runtime loads.
        """
        if self._declaration:
            declared.check_structure(op, self._declaration)
        try:
            if self._declaration:
                declared.check_constraints(op, self._declaration)
            if self._check_of_case:
                self._check_of_case(op)
        except InvalidOpError:
            from irtool.verifier.graph_nodes import is_loadable_node

            if not is_loadable_node(op):
                raise
            return False
        return True


def _refuse_unknown_op(op: ir.Operation) -> None:
    from difflib import get_close_matches

    dialect = dialect_of(op.name)
    assert dialect
    place = f"dialect ('{dialect.name}') that does not allow unknown operations"
    message = f"unregistered operation '{op.name}' found in {place}"
    close = get_close_matches(op.name, dialect.ops, 1, cutoff=0.85)
    raise InvalidOpError(op, f"{message}; did you mean '{close[0]}'?" if close else message)


def _attributes_if_constant(value: ir.Value) -> ir.DictAttr | None:
    owner = value.owner
    return owner.attributes if isinstance(owner, ir.Operation) and has_trait(owner, Trait.CONSTANT) else None


def _outline(region: ir.Region) -> tuple[object, ...]:
    """What each block takes, and how it ends."""
    parts: list[object] = []
    for block in region.blocks:
        last = block.last
        parts += [types_of(block.arguments), last and last.name, last and types_of(last.operands)]
    return tuple(parts)


class Plans:
    """The plan for each op name. Plans are kept with the module, so verifying it again checks only the new cases."""

    def __init__(self) -> None:
        self._by_name: dict[str, Plan] = {}

    def of(self, name: str) -> Plan:
        plan = self._by_name.get(name)
        if plan is None:
            # A plugin may replace a definition or a check between two verifications.
            definition, memos = definition_of(name), module_memos()
            key = (definition, definition.verify)
            plan = self._by_name[name] = memos[key] = memos.get(key) or Plan(definition)
        return plan
