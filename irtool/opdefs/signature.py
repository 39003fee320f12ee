"""The operands, results and attributes of an op."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple


class Port(NamedTuple):
    """An operand or result, or a list of them.

    `type` is a dtype or the name of a type attribute. `length` names the attribute that gives a list's length: a
    number, or `type` itself when that is a list of types.
    """

    name: str
    type: str
    length: str = ""
    is_ref: bool = False


class Signature(NamedTuple):
    """`attributes` maps each name to its kind (`int`, `list(shape)`, …). In `defaults`, -1 is an unknown size.

    `allowed` has the strings or dtypes that an attribute may hold, and `minimums` its least value or length.
    A graph of the version `removed_in`, or a later one, may not hold the op.
    """

    operands: tuple[Port, ...]
    results: tuple[Port, ...]
    attributes: dict[str, str]
    defaults: dict[str, Any]
    is_stateful: bool
    allowed: Mapping[str, Sequence[str]] = {}
    minimums: Mapping[str, int] = {}
    removed_in: int | None = None


def port_lengths(ports: Sequence[Port], count: int, attributes: Mapping[str, Any]) -> list[int] | None:
    """How many of `count` values each port takes, or None when they do not fit or it cannot be told.

    The IR leaves out a length that the count implies, so one length may be missing from `attributes`.
    """
    names = [port.length for port in ports if port.length]
    lengths = {name: _length(attributes[name]) for name in names if name in attributes} if len({*names}) > 1 else {}
    missing = [name for name in names if name not in lengths]
    left = count - (len(ports) - len(names)) - sum(lengths.get(name, 0) for name in names)
    if missing and left >= 0 and (len({*missing}) == 1 or left == 0):
        share, left = divmod(left, len(missing))
        lengths.update(dict.fromkeys(missing, share))
    if left or any(length < 0 for length in lengths.values()):
        return None
    return [lengths[port.length] if port.length else 1 for port in ports]


def _length(attribute: object) -> int:
    return attribute if isinstance(attribute, int) else len(attribute) if isinstance(attribute, tuple | list) else -1
