"""Which users take a value at its refined type, and which get it cast back."""

from collections.abc import Collection

from irtool import ir
from irtool.opdefs.definition import Trait
from irtool.opdefs.interfaces import Branch, Call, Loop, Wrapper
from irtool.opdefs.registry import definition_of
from irtool.structure.queries import interface_of

from .eras import Era
from .op_sets import ALWAYS_CAST_BACK, DEVICE_CALLS, STRICT_PREFIXES, UNFOLLOWED, is_arithmetic


class Tolerance:
    def __init__(self, era: Era) -> None:
        self._era = era
        self._tolerant_by_name: dict[str, bool] = {}

    def tolerates(self, user: ir.Operation) -> bool:
        """Whether TensorFlow lets an operand of `user` change its type."""
        is_tolerant = self._tolerant_by_name.get(user.name)
        if is_tolerant is None:
            is_tolerant = self._tolerant_by_name[user.name] = self._is_tolerant(user.name)
        return is_tolerant and (user.next is not None or not _yields_fixed_types(user))

    def may_need_cast(self, op: str, names: Collection[str]) -> bool:
        """Whether an op of this name can need a cast, in a module whose ops have these `names`."""
        traits = definition_of(op).traits
        if self._is_tolerant(op):
            return Trait.TERMINATOR in traits and not UNFOLLOWED.isdisjoint(names)
        return Trait.RETURN not in traits

    def _is_tolerant(self, op: str) -> bool:
        if is_arithmetic(op):
            return self._era.arithmetic_takes_refined_operands
        return Trait.ACCEPTS_REFINED_OPERANDS in definition_of(op).traits and op not in ALWAYS_CAST_BACK

    def needs_cast(self, value: ir.Value, user: ir.Operation) -> bool:
        """TensorFlow never casts an argument back; we do where the IR would be invalid."""
        if self.tolerates(user) or Trait.RETURN in definition_of(user.name).traits:
            return False
        return isinstance(value.owner, ir.Operation) or _is_strict(user)


def _yields_fixed_types(terminator: ir.Operation) -> bool:
    """Whether its parent's results must have its operands' very types, and the pass leaves those results alone."""
    parent = terminator.parent
    if parent is None or parent.name not in UNFOLLOWED:
        return False
    wrapper = interface_of(parent)
    return isinstance(wrapper, Wrapper) and wrapper.exact_types


def _is_strict(user: ir.Operation) -> bool:
    """Whether a verifier would refuse `user` with a sharper operand."""
    definition = definition_of(user.name)
    if isinstance(definition.interface, Branch | Call | Loop):
        return definition.interface.exact_types and user.name not in DEVICE_CALLS
    if Trait.TERMINATOR in definition.traits or Trait.SAME_SHAPES in definition.traits:
        return True
    return bool(user.successors) or user.name.startswith(STRICT_PREFIXES)
