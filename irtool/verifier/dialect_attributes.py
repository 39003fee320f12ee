"""An attribute named `dialect.name` may stand on any op, and that dialect checks it."""

from collections.abc import Callable, Sequence
from typing import Any

from irtool import ir
from irtool.opdefs.parts import Registry
from irtool.verifier.checks import expect, expect_attribute, invalid, signature_of

attribute_verifier = Registry("attribute_verifier")
"""Registers the check of one dialect's attributes, under `<dialect>.*`. It takes the op and the attribute's name."""


def attribute_check(name: str, place: str = "*") -> Callable[..., Any] | None:
    """With `argument` or `result` as the place, the check takes a function, a position, a name and an attribute."""
    dialect, dot, _ = name.partition(".")
    return attribute_verifier.find(f"{dialect}.{place}") if dot else None


def has_dialect_attributes(attributes: ir.DictAttr) -> bool:
    return any("." in name and attribute_check(name) for name, _ in attributes.entries)


def check_dialect_attributes(op: ir.Operation) -> None:
    for name in op.attributes:
        if check := attribute_check(name):
            check(op, name)


def port_attributes(function: ir.Operation, side: str) -> Sequence[ir.DictAttr]:
    """The attributes of each `argument`, or of each `result`, of a function."""
    signature = signature_of(function)
    name, count = ("arg_attrs", len(signature.inputs)) if side == "argument" else ("res_attrs", len(signature.results))
    if name not in function.attributes:
        return [ir.NO_ATTRIBUTES] * count
    items = expect_attribute(function, name, ir.ArrayAttr).items
    dictionaries = [item for item in items if isinstance(item, ir.DictAttr)]
    if len(dictionaries) < len(items):
        raise invalid(function, f"attribute '{name}' failed to satisfy constraint: Array of dictionary attributes")
    if len(items) != count:
        wanted = f"to have the same number of elements as the number of function {side}s"
        raise invalid(function, f"expects {side} attribute array {wanted}, got {len(items)}, but expected {count}")
    return dictionaries


def check_port_attributes(function: ir.Operation) -> None:
    for side in ("argument", "result"):
        dictionaries = port_attributes(function, side)
        checks = {
            name: attribute_check(name, side) for name in {name for each in {*dictionaries} for name, _ in each.entries}
        }
        expect(function, all("." in name for name in checks), f"{side}s may only have dialect attributes")
        for position, attributes in enumerate(dictionaries) if any(checks.values()) else ():
            for name, attribute in attributes.entries:
                if check := checks[name]:
                    check(function, position, name, attribute)
