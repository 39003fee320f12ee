"""What a rule asked of its operands, found by running it again on operands that record what is read."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from irtool.opdefs.binding import Node, bind
from irtool.shapes import Dims, Element, Expr, Shape, ShapeError, Tensor, Unknown, brief, format_shape

_SHOWN_ELEMENTS = 32
_SHOWN_CHARACTERS = 40
_SHOWN_OPERANDS = 32


class _Watched(Tensor):
    was_read = False
    was_read_as_shape = False
    required_rank: int | None = None

    @property
    def value(self) -> tuple[Element, ...] | None:
        self.was_read = True
        return Tensor(*self).value

    def as_shape(self) -> Shape:
        self.was_read_as_shape = True
        return super().as_shape()

    def dims(self, rank: int) -> Dims:
        self.required_rank = rank
        return super().dims(rank)


def _watch(function: Callable[..., Any], node: Node) -> list[_Watched]:
    operands = [_Watched(*operand) for operand in node.operands]
    with suppress(ShapeError):
        bind(node.op, function)(node._replace(operands=operands))
    return operands


def required_ranks(function: Callable[..., Any], node: Node) -> list[int | None]:
    """For each operand, the rank that the rule insists on, if any."""
    return [operand.required_rank for operand in _watch(function, node)]


def consulted_values(function: Callable[..., Any], node: Node) -> list[bool]:
    """For each operand, whether the rule asks for its value."""
    return [operand.was_read for operand in _watch(function, node)]


def error_context(function: Callable[..., Any], node: Node, name: str, with_attributes: bool = True) -> str:
    """What follows a rule's error: the node, its input shapes, and the values and attributes consulted."""
    constants, partial_shapes = [], []
    for index, operand in enumerate(_watch(function, node)):
        value = operand.value if operand.was_read else None
        if value is None:
            continue
        if operand.was_read_as_shape and any(isinstance(element, Unknown | Expr) for element in value):
            partial_shapes.append(f"input[{index}] = [{_summary(value, ',')}]")
        else:
            constants.append(f"input[{index}] = <{_summary(value, ' ')}>")
    shapes = _listed([format_shape(operand.shape) for operand in node.operands])
    parts = [f"for '{name}' (op: '{node.op.removeprefix('tf.')}') with input shapes: {shapes}"]
    if constants:
        parts.append(f"with computed input tensors: {_listed(constants)}")
    if partial_shapes:
        parts.append(f"with input tensors computed as partial shapes: {_listed(partial_shapes)}")
    attributes = _attributes(function, node) if with_attributes else ""
    return " and ".join(parts) + "." + (f" Attributes: {attributes}." if attributes else "")


def _listed(texts: list[str]) -> str:
    rest = len(texts) - _SHOWN_OPERANDS
    return ", ".join(texts[:_SHOWN_OPERANDS]) + (f" and {rest} more" if rest > 0 else "")


def _attributes(function: Callable[..., Any], node: Node) -> str:
    """The attributes that the rule takes, as text, without those that are empty or that the operands imply."""
    binding = bind(node.op, function)
    given = {**binding.defaults, **node.attributes}
    names = [name for name in binding.keywords if name in given and name not in binding.derived]
    texts = {name: _attribute(given[name]) for name in names}
    return ", ".join(f"{name} = {text}" for name, text in texts.items() if text)


def _attribute(value: object) -> str | None:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float | str):
        return str(value) if isinstance(value, int) else _element(value)
    if isinstance(value, tuple) and value and all(isinstance(item, int | Unknown) for item in value):
        return f"[{_summary(value, ',')}]"
    return None


def _summary(value: tuple[Element, ...], separator: str) -> str:
    return separator.join(map(_element, value[:_SHOWN_ELEMENTS])) + ("..." if len(value) > _SHOWN_ELEMENTS else "")


def _element(element: Element) -> str:
    if isinstance(element, str):
        return element[:_SHOWN_CHARACTERS] + ("..." if len(element) > _SHOWN_CHARACTERS else "")
    return f"{element:g}" if isinstance(element, bool | float | complex) else brief(element)
