"""Calling a rule or an evaluator with the operands and attributes that its parameters name."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import islice, repeat
from typing import Any, NamedTuple

from irtool.dialects.signatures import Port, find_signature, port_lengths
from irtool.shapes import UNKNOWN, Shape, ShapeError, Tensor

_KINDS: dict[str, type | tuple[type, ...]] = {
    "int": int,
    "float": (int, float),
    "bool": int,
    "string": str,
    "type": str,
    "shape": (tuple, type(None)),
    "tensor": Tensor,
    "func": str,
}


class Node(NamedTuple):
    """One use of an op, apart from any graph. Attribute lists are tuples, types are dtypes, tensors are `Tensor`s."""

    op: str
    operands: Sequence[Tensor]
    attributes: Mapping[str, Any]
    result_dtypes: Sequence[str]


class MalformedOpError(ShapeError):
    """The op lacks an operand or an attribute, or has one of the wrong kind."""


class Binding:
    def __init__(self, op: str, function: Callable[..., Any]) -> None:
        self.function = function
        while hasattr(function, "__wrapped__"):  # A decorated rule takes what the rule inside it names.
            function = function.__wrapped__
        code = function.__code__
        self.keywords = code.co_varnames[code.co_argcount : code.co_argcount + code.co_kwonlyargcount]
        self.optional = function.__kwdefaults__ or {}
        signature = find_signature(op)
        self.operand_ports = signature.operands if signature else None
        self.result_ports = signature.results if signature else ()
        self.has_lists = any(port.length for port in self.operand_ports or ())
        self.kinds = signature.attributes if signature else {}
        ports = (*(self.operand_ports or ()), *self.result_ports)
        self.derived = {name for port in ports for name in (port.type, port.length)} & {*self.keywords}
        self.defaults = {
            name: _default(self.kinds[name], value)
            for name, value in (signature.defaults.items() if signature else ())
            if name in self.keywords
        }

    def defaulted(self, attributes: Mapping[str, Any]) -> list[str]:
        """The attributes that the function reads and that would take their registered defaults."""
        return [name for name in self.defaults if name not in attributes and name not in self.derived]

    def __call__(self, node: Node, results: Sequence[Tensor] = ()) -> Any:
        given = {**node.attributes, **self._derive(node)} if self.derived else node.attributes
        keywords: dict[str, Any] = {}
        for name in self.keywords:
            if name in given:
                keywords[name] = self._checked(name, given[name])
            elif name in self.defaults:
                keywords[name] = self.defaults[name]
            elif name in ("results", "result_dtypes"):
                keywords[name] = results if name == "results" else node.result_dtypes
            elif name not in self.optional:
                raise MalformedOpError(f"Missing attribute '{name}'")
        operands = self._group(node)
        try:
            return self.function(*operands, **keywords)
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise MalformedOpError(f"Invalid operands or attributes ({error})") from error

    def _checked(self, name: str, value: Any) -> Any:
        kind = self.kinds.get(name)
        if kind is None:
            return value
        if kind in _KINDS:
            fits = isinstance(value, _KINDS[kind])
        else:
            fits = isinstance(value, tuple) and all(map(isinstance, value, repeat(_KINDS[kind[5:-1]])))
        if not fits:
            raise MalformedOpError(f"Attribute '{name}' must be of type {kind}")
        return value

    def _group(self, node: Node) -> Sequence[Any]:
        ports = self.operand_ports
        if ports is None or (not self.has_lists and len(ports) == len(node.operands)):
            return node.operands
        groups = _split(ports, node.operands, node.attributes, "operand")
        if groups is None:
            raise MalformedOpError(f"Wrong number of operands: {len(node.operands)}")
        return [group if port.length else group[0] for port, group in zip(ports, groups, strict=True)]

    def _derive(self, node: Node) -> dict[str, Any]:
        """The attributes that the IR leaves out because the types of the operands and results imply them."""
        derived: dict[str, Any] = {}
        operand_dtypes = [operand.dtype for operand in node.operands]
        sides = ((self.result_ports, node.result_dtypes, "result"), (self.operand_ports, operand_dtypes, "operand"))
        for ports, dtypes, side in sides:
            groups = _split(ports or (), dtypes, node.attributes, side)
            for port, group in zip(ports or (), groups or (), strict=False):
                if port.length:
                    derived[port.length] = tuple(group) if port.length == port.type else len(group)
                if port.length != port.type and group and (group[0] or port.type not in node.attributes):
                    derived[port.type] = group[0]
        return derived


@lru_cache(maxsize=8192)
def bind(op: str, function: Callable[..., Any]) -> Binding:
    return Binding(op, function)


def _split(ports: Sequence[Port], items: Sequence[Any], attributes: Mapping[str, Any], side: str) -> list[Any] | None:
    lengths = attributes.get(f"{side}SegmentSizes") or attributes.get(f"{side}_segment_sizes")
    if lengths is None or not _are_lengths(lengths, ports, len(items)):
        lengths = port_lengths(ports, len(items), attributes)
    if lengths is None:
        return None
    rest = iter(items)
    return [list(islice(rest, length)) for length in lengths]


def _are_lengths(lengths: object, ports: Sequence[Port], count: int) -> bool:
    if not isinstance(lengths, tuple) or len(lengths) != len(ports):
        return False
    pairs = zip(ports, lengths, strict=True)
    return (
        all(isinstance(n, int) and (n >= 0 if port.length else n == 1) for port, n in pairs) and sum(lengths) == count
    )


def _default(kind: str, value: Any) -> Any:
    if kind.startswith("list"):
        return tuple(_default(kind[5:-1], item) for item in value or ())
    return _default_shape(value) if kind == "shape" else value


def _default_shape(sizes: list[int] | None) -> Shape:
    return None if sizes is None else tuple(UNKNOWN if size < 0 else size for size in sizes)
