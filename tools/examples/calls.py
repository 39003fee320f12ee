"""A row of TensorFlow ops, which is written in Python, traced into functions of nodes with all their attributes."""

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from irtool.dialects.tf.signatures import find_signature
from irtool.opdefs.signature import Port, Signature
from tools.examples.tensors import NAMES, Literal, RowError, Spec, array_of, as_python

_DTYPES_BY_KIND = {"b": "i1", "i": "i32", "f": "f32", "c": "complex<f32>"}


class Value(NamedTuple):
    """`owner` is the name of a node or of an argument. `port` is `name:position`, as functions refer to results."""

    owner: str
    dtype: str
    index: int = 0
    port: str = ""
    is_ref: bool = False


class Node(NamedTuple):
    """`operands` and `results` have a list for each port. A `Const` that `is_fed` is an input of the program."""

    name: str
    op: str
    signature: Signature
    operands: list[list[Value]]
    attributes: dict[str, Any]
    results: list[list[Value]]
    is_fed: bool = False


@dataclass
class Function:
    name: str
    arguments: dict[Value, Spec] = field(default_factory=dict)
    nodes: list[Node] = field(default_factory=list)
    results: list[Value] = field(default_factory=list)


def trace(call: str) -> list[Function]:
    """The functions of a row. The last is `main`, whose results are those of the row's last expression."""
    tracer = Tracer()
    names = _Names(NAMES, tracer)
    try:
        *statements, last = ast.parse(as_python(call)).body
        if not isinstance(last, ast.Expr):
            raise RowError("a row must end with an expression")
        if statements:
            exec(compile(ast.Module(statements, []), "<row>", "exec"), names)
        return tracer.finish(eval(compile(ast.Expression(last.value), "<row>", "eval"), names))
    except (SyntaxError, NameError, TypeError, ValueError, LookupError, AttributeError, OverflowError) as error:
        raise RowError(f"{type(error).__name__}: {error}") from None


def flat(nested: Any) -> Iterator[Any]:
    if type(nested) in (list, tuple):
        for each in nested:
            yield from flat(each)
    else:
        yield nested


class _Names(dict):
    def __init__(self, names: dict[str, Any], tracer: "Tracer") -> None:
        super().__init__(names)
        self.update(variable=tracer.variable, read=tracer.read, ref=tracer.ref)
        self._tracer = tracer

    def __missing__(self, name: str) -> Callable[..., Any]:
        if not find_signature(f"tf.{name}"):
            raise KeyError(name)
        return partial(self._tracer.call, name)


class Tracer:
    def __init__(self) -> None:
        self._finished: list[Function] = []
        self._current = Function("main")
        self._names = 0
        self._draws = 0
        self._held_dtypes: dict[Value, str] = {}

    def finish(self, results: Any) -> list[Function]:
        self._current.results = [self._value(each) for each in flat(results)]
        return [*self._finished, self._current]

    def call(self, op: str, /, *operands: Any, **given: Any) -> Any:
        """Add a node. It gives a value, or a list, for each result port; several ports make a tuple."""
        signature = find_signature(f"tf.{op}")
        assert signature
        if len(operands) != len(signature.operands):
            raise RowError(f"{op} takes the operands ({', '.join(port.name for port in signature.operands)})")
        if unknown := given.keys() - signature.attributes.keys():
            raise RowError(f"{op} has no attribute {min(unknown)}, only {', '.join(signature.attributes)}")
        attributes = {name: self._attribute(value, signature.attributes[name]) for name, value in given.items()}
        inputs = self._operands(signature, operands, attributes)
        _complete(op, signature, attributes)
        results = self._add(op, signature, inputs, attributes)
        by_port = [each if port.length else each[0] for port, each in zip(signature.results, results, strict=True)]
        return by_port[0] if len(by_port) == 1 else tuple(by_port)

    def variable(self, initial: Any) -> Value:
        """`variable(f32[2])` is short for a new `VarHandleOp` and an `AssignVariableOp`."""
        value, shape = self._initial(initial)
        handle = self.call("VarHandleOp", dtype=value.dtype, shape=shape, shared_name=self._new_name("v"))
        self.call("AssignVariableOp", handle, value)
        self._held_dtypes[handle] = value.dtype
        return handle

    def read(self, variable: Value) -> Value:
        return self.call("ReadVariableOp", variable, dtype=self._held_dtypes[variable])

    def ref(self, initial: Any) -> Value:
        """`ref(f32[2])` is short for a new `VariableV2` and an `Assign`."""
        value, shape = self._initial(initial)
        return self.call("Assign", self.call("VariableV2", dtype=value.dtype, shape=shape), value)

    def _initial(self, initial: Any) -> tuple[Value, tuple[int | None, ...] | None]:
        known = initial if isinstance(initial, Spec) else _literal(initial)
        return self._value(known), known.shape if isinstance(known, Spec) else known.array.shape

    def source(self, dtype: str, array: np.ndarray, is_fed: bool) -> Value:
        signature = find_signature("tf.Const")
        assert signature
        # The IR has no plain spelling for a quantized constant.
        is_fed = (is_fed or dtype.startswith("q")) and self._current.name == "main"
        return self._add("Const", signature, [], {"dtype": dtype, "value": Literal(dtype, array)}, is_fed)[0][0]

    def _add(
        self, op: str, signature: Signature, operands: list[list[Value]], attributes: dict, is_fed: bool = False
    ) -> list[list[Value]]:
        name, results, index = self._new_name("n"), [], 0
        for port in signature.results:
            dtypes = enumerate(_dtypes(port, signature, attributes))
            results.append([Value(name, dtype, index + at, f"{port.name}:{at}", port.is_ref) for at, dtype in dtypes])
            index += len(results[-1])
        self._current.nodes.append(Node(name, op, signature, operands, attributes, results, is_fed))
        return results

    def _new_name(self, prefix: str) -> str:
        self._names += 1
        return f"{prefix}{self._names}"

    def _operands(self, signature: Signature, operands: tuple, attributes: dict[str, Any]) -> list[list[Value]]:
        """Also sets the attributes that the operands imply. Plain Python values take the dtype that the others set."""
        groups = []
        for port, operand in zip(signature.operands, operands, strict=True):
            if port.length and type(operand) not in (list, tuple):
                raise RowError(f"the operand {port.name} is a list of tensors")
            groups.append(list(operand) if port.length else [operand])
            typed = [each.dtype for each in groups[-1] if isinstance(each, Value | Spec | Literal)]
            if typed and signature.attributes.get(port.type) == "type":
                attributes.setdefault(port.type, typed[0])
        inputs = []
        for port, group in zip(signature.operands, groups, strict=True):
            kind = signature.attributes.get(port.type)
            stated = attributes.get(port.type) if kind else port.type
            expected = stated if isinstance(stated, list) else [stated] * len(group)
            allowed = signature.allowed.get(port.type, ())
            inputs.append([self._value(*pair, allowed) for pair in zip(group, expected, strict=True)])
            dtypes = [value.dtype for value in inputs[-1]]
            if kind == "list(type)" or (kind and dtypes):
                attributes.setdefault(port.type, dtypes if kind == "list(type)" else dtypes[0])
            if port.length:
                attributes.setdefault(port.length, len(group))
            if dtypes and dtypes != (wanted := _dtypes(port, signature, attributes)):
                raise RowError(f"the operand {port.name} must be {wanted}, but is {dtypes}")
        return inputs

    def _value(self, operand: Any, dtype: str | None = None, allowed: Any = ()) -> Value:
        if isinstance(operand, Value):
            return operand
        if isinstance(operand, Spec):
            self._draws += 1
            return self.source(operand.dtype, operand.drawn(self._draws - 1), is_fed=True)
        literal = _literal(operand, dtype, allowed)
        return self.source(literal.dtype, literal.array, is_fed=False)

    def _attribute(self, value: Any, kind: str) -> Any:
        if kind.startswith("list"):
            return [self._attribute(item, kind[5:-1]) for item in value]
        match kind:
            case "type":
                return value if isinstance(value, str) else value.dtype
            case "shape":
                return None if value is None else tuple(None if size in (None, -1) else size for size in value)
            case "tensor":
                return Literal(value.dtype, value.drawn(0)) if isinstance(value, Spec) else _literal(value)
            case "func":
                return self._function(value)
            case "float":
                return float(value)
        return value

    def _function(self, body: Callable[..., Any]) -> Function:
        """The defaults of a lambda's parameters are the types of the function's arguments."""
        outer, function = self._current, Function(self._new_name("f"))
        function.arguments = {Value(self._new_name("a"), spec.dtype): spec for spec in body.__defaults__ or ()}
        self._current = function
        function.results = [self._value(each) for each in flat(body(*function.arguments))]
        own = {node.name for node in function.nodes} | {value.owner for value in function.arguments}
        if any(value.owner not in own for value in flat([function.results, [n.operands for n in function.nodes]])):
            raise RowError("a function may use only its own arguments")
        self._current = outer
        self._finished.append(function)
        return function


def _literal(operand: Any, dtype: str | None = None, allowed: Any = ()) -> Literal:
    if isinstance(operand, Literal):
        return operand
    if dtype is None:
        dtype = _DTYPES_BY_KIND.get(np.array(operand).dtype.kind, "string") if np.size(operand) else "i32"
        dtype = dtype if not allowed or dtype in allowed else allowed[0]
    return Literal(dtype, array_of(operand, dtype))


def _complete(op: str, signature: Signature, attributes: dict[str, Any]) -> None:
    """Add the defaults, and the result types of a call or a branch."""
    callees = [each for each in flat(list(attributes.values())) if isinstance(each, Function)]
    if callees and signature.attributes.get("Tout") == "list(type)":
        attributes.setdefault("Tout", [value.dtype for value in callees[0].results])
    for name, kind in signature.attributes.items():
        if name in attributes:
            continue
        if name not in signature.defaults:
            raise RowError(f"{op} needs the attribute {name}, a {kind}")
        default = signature.defaults[name]
        if kind == "shape":
            attributes[name] = None if default is None else tuple(None if size < 0 else size for size in default)
        elif default is not None and kind not in ("tensor", "func"):
            attributes[name] = default


def _dtypes(port: Port, signature: Signature, attributes: dict[str, Any]) -> list[str]:
    dtype = attributes[port.type] if port.type in signature.attributes else port.type
    return dtype if isinstance(dtype, list) else [dtype] * (attributes[port.length] if port.length else 1)
