"""Refusing a misspelt op or attribute, which would be valid IR that means something else."""

from collections.abc import Iterable, Mapping
from functools import lru_cache

from irtool import ir
from irtool.opdefs.declaration import declaration_of
from irtool.opdefs.definition import OpDef
from irtool.opdefs.families import built_in_dialects
from irtool.opdefs.registry import definition_of, dialect_of
from irtool.syntax.op_forms import is_registered, op_form, registered_ops

_ON_ANY_OP = ("device",)


def check_op_name(name: str) -> None:
    """A custom op is known once it has a shape rule. Some dialects have no full list of ops, and allow any."""
    definition, dialect = definition_of(name), dialect_of(name)
    if definition.is_defined or dialect is None or is_registered(name) or definition.infer:
        return
    listed = registered_ops(dialect.name)
    if listed or (dialect.ops and dialect.name not in built_in_dialects()):
        near = _nearest(name, [*listed, *dialect.ops])
        hint = f"did you mean '{near}'?" if near else "give a custom op a shape rule, or `insert` an ir.Operation"
        raise ValueError(f"the dialect '{dialect.name}' has no op '{name}'; {hint}")


def check_attribute_names(name: str, attributes: Mapping[str, object], origin: ir.Operation | None) -> None:
    """A name with a dot or a leading underscore is free to use, and so is one that is copied from another op."""
    known = _attribute_names(definition_of(name))
    for key, value in attributes.items():
        if known is None or key in known or key in _ON_ANY_OP or key.startswith("_") or "." in key:
            continue
        sources = [origin, *(operand.owner for operand in origin.operands)] if origin else []
        if any(isinstance(op, ir.Operation) and key in op.attributes for op in sources):
            continue
        if near := _nearest(key, known):
            raise ValueError(f"'{name}' has no attribute '{key}'; did you mean '{near}'?")
        if not isinstance(value, ir.Attribute):
            names = ", ".join(sorted(known)) or "none"
            raise ValueError(f"'{name}' has no attribute '{key}'; it has: {names}. Start one of your own with '_'")


@lru_cache(maxsize=1024)
def _attribute_names(definition: OpDef) -> frozenset[str] | None:
    described = [each.attributes for each in (definition.signature, declaration_of(definition.name)) if each]
    return op_form(definition.name).properties.union(*described) if described else None


def _nearest(name: str, known: Iterable[str]) -> str | None:
    from difflib import get_close_matches

    # Without the dialect's prefix, which would make any two ops look alike.
    by_ending = {each.rpartition(".")[2].lower(): each for each in sorted(known)}
    matches = get_close_matches(name.rpartition(".")[2].lower(), by_ending, n=1, cutoff=0.7)
    return by_ending[matches[0]] if matches else None
