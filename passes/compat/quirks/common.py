"""The ways in which TensorFlow's shape functions are commonly vaguer than the truth.

Each of these takes a rule and gives a rule, so that they nest and make table rows: `quirk("Op")(ranks_only(rule))`.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

from irtool.dialects.tf.ops.operands import rank_only
from irtool.opdefs.common_rules import Operand, flattened
from irtool.opdefs.inferrer import Rule
from irtool.shapes import UNKNOWN, Shape, Tensor, all_known


def changing_operands(rule: Rule, change: Callable[[Tensor], Tensor], *positions: int) -> Rule:
    """`rule`, seeing the operands at these positions, or all of them, through `change`."""

    def seen(position: int, operand: Operand) -> Operand:
        if positions and position not in positions:
            return operand
        return list(map(change, operand)) if isinstance(operand, list) else change(operand)

    @wraps(rule)
    def vaguer(*operands: Operand, **attributes: Any) -> Any:
        return rule(*map(seen, range(len(operands)), operands), **attributes)

    return vaguer


def changing_results(rule: Rule, change: Callable[[Shape], Shape], *positions: int) -> Rule:
    """`rule`, with `change` applied to the shapes of the results at these positions, or of all of them."""

    def shown(position: int, result: Shape | Tensor) -> Shape | Tensor:
        if positions and position not in positions:
            return result
        return result._replace(shape=change(result.shape)) if isinstance(result, Tensor) else change(result)

    @wraps(rule)
    def vaguer(*operands: Operand, **attributes: Any) -> Any:
        results = rule(*operands, **attributes)
        return list(map(shown, range(len(results)), results)) if isinstance(results, list) else shown(0, results)

    return vaguer


def only_if(rule: Rule, holds: Callable[[Tensor], bool], *positions: int, otherwise: Rule | None = None) -> Rule:
    """`rule` if `holds` is true of the operands at these positions, or of all of them."""

    @wraps(rule)
    def guarded(*operands: Operand, **attributes: Any) -> Any:
        if all(map(holds, flattened(*[operands[position] for position in positions] or operands))):
            return rule(*operands, **attributes)
        return otherwise(*operands, **attributes) if otherwise else None

    return guarded


def is_ranked(tensor: Tensor) -> bool:
    return tensor.shape is not None


def is_static(tensor: Tensor) -> bool:
    return all_known(tensor.shape) is not None


def is_constant(tensor: Tensor) -> bool:
    return tensor.value is not None and UNKNOWN not in tensor.value


def ignoring_values(rule: Rule, *positions: int) -> Rule:
    return changing_operands(rule, lambda tensor: tensor._replace(value=None), *positions)


def ignoring_operands(rule: Rule, *positions: int) -> Rule:
    return changing_operands(rule, lambda tensor: Tensor(dtype=tensor.dtype), *positions)


def ranks_only(rule: Rule, *positions: int) -> Rule:
    return changing_results(rule, rank_only, *positions)


def needing_ranks(rule: Rule, *positions: int) -> Rule:
    return only_if(rule, is_ranked, *positions)


def needing_constants(rule: Rule, *positions: int) -> Rule:
    return only_if(rule, is_constant, *positions)


def ranks_unless_constant(rule: Rule, *positions: int) -> Rule:
    return only_if(rule, is_constant, *positions, otherwise=ranks_only(ignoring_values(rule, *positions)))


def with_operand_ranks(rule: Rule, *ranks: int | None) -> Rule:
    """`rule`, failing unless the leading operands have these ranks, although the kernel is more lenient."""

    @wraps(rule)
    def strict(*operands: Operand, **attributes: Any) -> Any:
        for operand, rank in zip(operands, ranks, strict=False):
            if rank is not None:
                for tensor in flattened(operand):
                    tensor.dims(rank)
        return rule(*operands, **attributes)

    return strict
