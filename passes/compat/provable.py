"""What the true rules prove of one value, from the ops nearest to it.

TensorFlow takes some sizes on trust. Where this proves them, we can keep them and print the same text.
"""

from collections.abc import Mapping

from irtool import ir
from irtool.opdefs.conversion import tensor_of, type_of
from irtool.opdefs.inference import evaluate
from irtool.opdefs.inferrer import Inferrer
from irtool.opdefs.parts import rule
from irtool.shapes import Tensor, tracked_count
from irtool.structure.queries import forwarded_from, interface_of
from irtool.structure.tasks import Task, run_tasks

from .combining import is_static, merged, shape, with_shape
from .known import Known

_MAX_VALUES = 200
"""How many values one question may look at. It keeps the time linear."""


class Prover:
    """Proves the sizes of single values. It remembers its answers, so make a new one when types have changed."""

    def __init__(self, known: Mapping[ir.Value, Known]) -> None:
        self._known = known
        self._inferrer = Inferrer(lambda name, attributes: rule.find(name))
        self._tensors: dict[ir.Value, Tensor] = {}
        self._limit = 0

    def sharpest_type(self, value: ir.Value) -> ir.Type:
        """The type of `value`, with the sizes that can be proved filled in."""
        self._limit = len(self._tensors) + _MAX_VALUES
        tensor = run_tasks(self._tensor(value))
        return merged(value.type, with_shape(value.type, shape(type_of(tensor, value.type))))

    def _tensor(self, value: ir.Value) -> Task[Tensor]:
        if value in self._tensors:
            return self._tensors[value]
        known = self._known.get(value)
        if known and known.constant:
            return known.constant
        stated = self._tensors[value] = tensor_of(value.type)
        is_complete = is_static(value.type) and tracked_count(stated.shape, stated.dtype) is None
        if is_complete or len(self._tensors) > self._limit:
            return stated
        if inner := forwarded_from(value):
            self._tensors[value] = yield self._tensor(inner)
        elif isinstance(value.owner, ir.Operation) and not value.owner.regions and not interface_of(value.owner):
            self._tensors[value] = yield self._inferred(value.owner, value)
        return self._tensors[value]

    def _inferred(self, op: ir.Operation, result: ir.Value) -> Task[Tensor]:
        operands = []
        for operand in op.operands[:_MAX_VALUES]:
            operands.append((yield self._tensor(operand)))
        node = self._inferrer.node(op, tuple(operands))
        results = self._inferrer.apply(node).results if len(operands) == len(op.operands) else None
        if results is None:
            return tensor_of(result.type)
        inferred = evaluate(node, list(results))[result.index]
        sharpest = tensor_of(merged(result.type, type_of(inferred, result.type)))
        return sharpest._replace(value=inferred.value) if sharpest.shape == inferred.shape else sharpest
