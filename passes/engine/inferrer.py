"""Rules and evaluators applied to ops of the graph. Models repeat themselves, so each distinct case runs once."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from irtool import ir
from irtool.dialects.binding import Node
from irtool.dialects.conversion import plain_attributes, tensor_of
from irtool.dialects.inference import apply_rule, evaluate
from irtool.shapes import Dim, ShapeError, Tensor
from irtool.shapes.dims import collecting_equalities

Rule = Callable[..., Any]
RuleChooser = Callable[[str, Mapping[str, Any]], Rule | None]
"""A pass's policy: the rule to use for an op with this name and these attributes, if any."""

Tensors = tuple[Tensor, ...]


class Inference(NamedTuple):
    """`results` is None when there is no rule or it raised. `equalities` are those that the rule required."""

    rule: Rule | None
    results: Tensors | None = None
    error: ShapeError | None = None
    equalities: tuple[tuple[Dim, Dim], ...] = ()


def case_key(op: ir.Operation, operands: Tensors) -> tuple[object, ...]:
    """All that a rule can see of an op."""
    return (op.name, op.attributes, op.properties, operands, *[result.type for result in op.results])


class Inferrer:
    """Make one per run of a pass."""

    def __init__(self, choose_rule: RuleChooser) -> None:
        self._choose_rule = choose_rule
        self._attributes: dict[ir.Attribute, dict[str, Any]] = {}
        self._inferences: dict[tuple[object, ...], Inference] = {}
        self._folds: dict[tuple[object, ...], Tensors] = {}

    def node(self, op: ir.Operation, operands: Tensors) -> Node:
        attributes = self._plain(op.attributes)
        if isinstance(op.properties, ir.DictAttr):
            attributes = attributes | self._plain(op.properties)
        return Node(op.name, operands, attributes, [tensor_of(result.type).dtype for result in op.results])

    def _plain(self, attributes: ir.DictAttr) -> dict[str, Any]:
        plain = self._attributes.get(attributes)
        if plain is None:
            plain = self._attributes[attributes] = plain_attributes(attributes)
        return plain

    def infer(self, op: ir.Operation, operands: Tensors) -> Inference:
        """What the op's rule makes of these operands. The declared result types give only the dtypes."""
        key = case_key(op, operands)
        inference = self._inferences.get(key)
        if inference is None:
            inference = self._inferences[key] = self.apply(self.node(op, operands))
        return inference

    def apply(self, node: Node) -> Inference:
        rule = self._choose_rule(node.op, node.attributes)
        if rule is None:
            return Inference(None)
        try:
            with collecting_equalities() as equalities:
                return Inference(rule, tuple(apply_rule(rule, node)), None, tuple(equalities))
        except ShapeError as error:
            return Inference(rule, None, error.with_traceback(None))

    def fold(self, op: ir.Operation, operands: Tensors, results: Tensors) -> Tensors:
        """`results` with whatever the op's evaluator can compute of their values."""
        key = (op.name, op.attributes, op.properties, operands, results)
        folded = self._folds.get(key)
        if folded is None:
            folded = self._folds[key] = tuple(evaluate(self.node(op, operands), list(results)))
        return folded
