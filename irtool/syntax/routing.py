"""The signatures that the executor's routing ops have when only the type of their data is written."""

from collections.abc import Sequence

from irtool import ir

INDEX_TENSOR = ir.TensorType((), ir.I32)
_PREDICATE_TENSOR = ir.TensorType((), ir.I1)


def routing_types(op_name: str, data: ir.Type) -> tuple[Sequence[ir.Type], Sequence[ir.Type]]:
    """The types of the operands that are not controls, and of the results."""
    if op_name == "tf_executor.Switch":
        return [data, _PREDICATE_TENSOR], [data, data, ir.CONTROL]
    if op_name == "tf_executor.Merge":
        return [data, data], [data, INDEX_TENSOR, ir.CONTROL]
    return [data], [data, ir.CONTROL]
