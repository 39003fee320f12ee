"""Calling a rule or a value function with the operands and attributes that its parameters name."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise, repeat
from typing import Any, NamedTuple

from irtool import plugins
from irtool.opdefs.registry import definition_of
from irtool.opdefs.signature import Port, port_lengths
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
_HAS_DOUBLE_STAR = 0x08  # `inspect.CO_VARKEYWORDS`, without that slow import.


class Node(NamedTuple):
    """One use of an op, apart from any graph. Attribute lists are tuples, types are dtypes, tensors are `Tensor`s."""

    op: str
    operands: Sequence[Tensor]
    attributes: Mapping[str, Any]
    result_dtypes: Sequence[str]
    declared: Sequence[Tensor] = ()
    """What the results' types say, where the op has any."""


class MalformedOpError(ShapeError):
    """The op lacks an operand or an attribute, or has one of the wrong kind."""


class RuleCrashError(ShapeError):
    """A user's rule raised one of Python's own exceptions."""


class Binding:
    def __init__(self, op: str, function: Callable[..., Any]) -> None:
        self.function = function
        while hasattr(function, "__wrapped__"):  # A decorated rule takes what the rule inside it names.
            function = function.__wrapped__
        code = function.__code__
        self.keywords = code.co_varnames[code.co_argcount : code.co_argcount + code.co_kwonlyargcount]
        self.takes_all = bool(code.co_flags & _HAS_DOUBLE_STAR)
        self.optional = function.__kwdefaults__ or {}
        signature = definition_of(op).signature
        self.operands = _Side(signature.operands, "operand") if signature else None
        self.results = _Side(signature.results, "result") if signature else None
        self.kinds = signature.attributes if signature else {}
        ports = (*signature.operands, *signature.results) if signature else ()
        self.derived = {name for port in ports for name in (port.type, port.length)} & {*self.keywords}
        self.defaults = {
            name: _default(self.kinds[name], value)
            for name, value in (signature.defaults.items() if signature else ())
            if name in self.keywords
        }
        self._undefaulted = [name for name in self.keywords if name not in self.defaults]

    def defaulted(self, attributes: Mapping[str, Any]) -> list[str]:
        """The attributes that the function reads and that would take their registered defaults."""
        return [name for name in self.defaults if name not in attributes and name not in self.derived]

    def __call__(self, node: Node, results: Sequence[Tensor] = (), form: object = None) -> Any:
        return self.invoke(node.operands, node, self.keywords_for(node, form, results))

    def keywords_for(self, node: Node, form: object = None, results: Sequence[Tensor] = ()) -> dict[str, Any]:
        """`runtime` and `regions` are left for the interpreter to add."""
        given = {**node.attributes, **self._derive(node)} if self.derived else node.attributes
        keywords = self.defaults.copy()
        for name in given if self.takes_all else self.keywords if given else ():
            if name in given:
                self._take(name, given[name], keywords)
        for name in self._undefaulted:
            if name in ("results", "result_dtypes"):
                keywords[name] = results if name == "results" else node.result_dtypes
            elif name == "xp":
                keywords[name] = form
            elif name == "is_compiled":
                keywords[name] = getattr(form, "is_compiled", False)
            elif name == "operand_dtypes":
                keywords[name] = [operand.dtype for operand in node.operands]
            elif name == "declared":
                keywords[name] = node.declared or [Tensor(None, dtype) for dtype in node.result_dtypes]
            elif name not in keywords and name not in self.optional and name not in ("runtime", "regions"):
                raise MalformedOpError(f"Missing attribute '{name}'")
        return keywords

    def invoke(self, given: Sequence[Any], node: Node, keywords: dict[str, Any]) -> Any:
        operands = self.operands.grouped(given, node.attributes) if self.operands else given
        if operands is None:
            raise MalformedOpError(f"Wrong number of operands: {len(node.operands)}")
        try:
            return self.function(*operands, **keywords)
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            crash = plugins.describe_crash("", error)
            if crash.file:
                callers = "".join(
                    [f", called at {each.file}:{each.line} {each.message}" for each in crash.notes[-2::-1]]
                )
                raise RuleCrashError(f"The rule crashed at {crash.file}:{crash.line} ({error!r}){callers}") from error
            raise MalformedOpError(f"Invalid operands or attributes ({error})") from error

    def _take(self, name: str, value: Any, keywords: dict[str, Any]) -> None:
        """Adds an attribute to the keywords. An optional one of the wrong kind is ignored, as in TensorFlow."""
        kind = self.kinds.get(name)
        if kind is None or _is_of_kind(value, kind) or _is_of_kind(value := _demangled(value), kind):
            keywords[name] = value
        elif name not in self.optional:
            raise MalformedOpError(f"Attribute '{name}' must be of type {kind}")

    def _derive(self, node: Node) -> dict[str, Any]:
        """The attributes that the IR leaves out because the types of the operands and results imply them."""
        derived: dict[str, Any] = {}
        operand_dtypes = [operand.dtype for operand in node.operands]
        for side, dtypes in ((self.results, node.result_dtypes), (self.operands, operand_dtypes)):
            groups = side.grouped(dtypes, node.attributes) if side else None
            for port, group in zip(side.ports if side else (), groups or (), strict=False):
                if port.length:
                    derived[port.length] = tuple(group) if port.length == port.type else len(group)
                dtype = group if not port.length else group[0] if group else None
                if port.length != port.type and dtype is not None and (dtype or port.type not in node.attributes):
                    derived[port.type] = dtype
        return derived


class _Side:
    """The operands or the results of an op."""

    def __init__(self, ports: Sequence[Port], name: str) -> None:
        self.ports = ports
        lengths = [port.length for port in ports if port.length]
        self._has_lists = bool(lengths)
        # With only one variadic port, the number of values gives its length.
        self._deciders = (f"{name}SegmentSizes", f"{name}_segment_sizes", *lengths) if len(lengths) > 1 else ()
        self._places = lru_cache(maxsize=32)(self._find_places)

    def grouped(self, items: Sequence[Any], attributes: Mapping[str, Any]) -> Sequence[Any] | None:
        """An item or a list of them for each port, or None if they do not fit."""
        if not self._has_lists:
            return items if len(items) == len(self.ports) else None
        places = self._places(len(items), *map(attributes.get, self._deciders))
        return None if places is None else list(map(list(items).__getitem__, places))

    def _find_places(self, count: int, *stated: Any) -> list[Any] | None:
        attributes = {name: value for name, value in zip(self._deciders, stated, strict=True) if value is not None}
        lengths = stated and (stated[0] or stated[1])
        if not _are_lengths(lengths, self.ports, count):
            lengths = port_lengths(self.ports, count, attributes)
        if lengths is None:
            return None
        spans = zip(self.ports, pairwise(accumulate(lengths, initial=0)), strict=True)
        return [slice(start, stop) if port.length else start for port, (start, stop) in spans]


@lru_cache(maxsize=8192)
def bind(op: str, function: Callable[..., Any]) -> Binding:
    return Binding(op, function)


def _is_of_kind(value: Any, kind: str) -> bool:
    if kind in _KINDS:
        return isinstance(value, _KINDS[kind])
    return isinstance(value, tuple) and all(map(isinstance, value, repeat(_KINDS[kind[5:-1]])))


def _demangled(value: Any) -> Any:
    """Early importers wrote a shape as the text of its proto: `tfshape$dim { size: 4 } dim { }`."""
    if isinstance(value, tuple):
        return tuple(map(_demangled, value))
    if not isinstance(value, str) or not value.startswith("tfshape$"):
        return value
    sizes = [int(size or 0) for size in re.findall(r"dim\s*\{\s*(?:size:\s*(-?\d{1,19}))?", value)]
    return _default_shape(None if re.search(r"unknown_rank:\s*true", value) else sizes)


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
