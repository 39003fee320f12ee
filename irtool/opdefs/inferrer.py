"""Rules applied to ops of the graph."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from irtool import ir
from irtool.opdefs.binding import Node
from irtool.opdefs.conversion import plain_attributes, tensor_of
from irtool.opdefs.inference import apply_rule
from irtool.shapes import ShapeError, Tensor

Rule = Callable[..., Any]
RuleChooser = Callable[[str, Mapping[str, Any]], Rule | None]
"""A pass's policy: the rule to use for an op with this name and these attributes, if any."""

Tensors = tuple[Tensor, ...]


class Inference(NamedTuple):
    """`results` is None when there is no rule or it raised."""

    rule: Rule | None
    results: Tensors | None = None
    error: ShapeError | None = None


class Inferrer:
    """Make one per run of a pass."""

    def __init__(self, choose_rule: RuleChooser) -> None:
        self._choose_rule = choose_rule
        self._attributes: dict[ir.Attribute, dict[str, Any]] = {}

    def node(self, op: ir.Operation, operands: Tensors) -> Node:
        attributes = self._plain(op.attributes)
        if isinstance(op.properties, ir.DictAttr):
            attributes = attributes | self._plain(op.properties)
        declared = [tensor_of(result.type) for result in op.results]
        return Node(op.name, operands, attributes, [result.dtype for result in declared], declared)

    def _plain(self, attributes: ir.DictAttr) -> dict[str, Any]:
        plain = self._attributes.get(attributes)
        if plain is None:
            plain = self._attributes[attributes] = plain_attributes(attributes)
        return plain

    def apply(self, node: Node) -> Inference:
        """What the op's rule makes of its operands. What it requires of sizes is not collected."""
        rule = self._choose_rule(node.op, node.attributes)
        if rule is None:
            return Inference(None)
        try:
            return Inference(rule, tuple(apply_rule(rule, node)))
        except ShapeError as error:
            return Inference(rule, None, error.with_traceback(None))
