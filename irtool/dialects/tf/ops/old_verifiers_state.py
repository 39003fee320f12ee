"""Variables, lists, parsing, and the ops of TPUs and of TFRT."""

from itertools import pairwise
from math import prod

from irtool import ir
from irtool.dialects.tf.ops.old_verifiers_common import attribute
from irtool.opdefs.parts import verifier
from irtool.structure.queries import function_around
from irtool.verifier.checks import InvalidOpError, expect, invalid, once_per_case
from irtool.verifier.declared import grouped
from irtool.verifier.types import element, expect_rank


def _expect_one_subtype(op: ir.Operation, kind: str) -> None:
    handle = element(op.results[0].type)
    has_one = isinstance(handle, ir.HandleType) and len(handle.subtypes) == 1
    expect(op, has_one, f"must have exactly one subtype in the result {kind} type")


def _expect_element_shape(op: ir.Operation, position: int) -> None:
    expect_rank(op, op.operands[position], range(2), "requires element_shape operand to be 0D/1D tensor")


def _is_resource(value: ir.Value) -> bool:
    handle = element(value.type)
    return isinstance(handle, ir.HandleType) and handle.kind == "resource"


@verifier("VarHandleOp")
@once_per_case
def _var_handle(op: ir.Operation) -> None:
    _expect_one_subtype(op, "resource")


@verifier("EmptyTensorList TensorListReserve")
@once_per_case
def _new_list(op: ir.Operation) -> None:
    _expect_one_subtype(op, "variant")
    _expect_element_shape(op, 0)
    name = "max_num_elements" if op.name == "tf.EmptyTensorList" else "num_elements"
    expect_rank(op, op.operands[1], 0, f"requires {name} operand to be 0D tensor")


@verifier("TensorListStack")
@once_per_case
def _stack_list(op: ir.Operation) -> None:
    _expect_element_shape(op, 1)


@verifier("ParseExampleV2")
@once_per_case
def _parse_example(op: ir.Operation) -> None:
    indices, values, shapes, dense, ragged_values, ragged_splits = map(len, grouped(op, "result"))
    lengths = {
        "output 'dense_values' should have same length as attribute 'Tdense'": (dense, len(grouped(op)[-1])),
        "attribute 'num_sparse' should be the same as the length of attribute 'sparse_types'": (
            attribute(op, "num_sparse"),
            values,
        ),
        "output 'sparse_indices' should have same length as attribute 'sparse_types'": (indices, values),
        "output 'sparse_shapes' should have same length as attribute 'sparse_types'": (shapes, values),
        "attribute 'ragged_value_types' should have same length as attribute 'ragged_split_types'": (
            ragged_values,
            ragged_splits,
        ),
    }
    for message, (ours, theirs) in lengths.items():
        if ours != theirs:
            raise InvalidOpError(op, message)


@verifier("TPUExecuteAndUpdateVariables")
@once_per_case
def _execute_and_update(op: ir.Operation) -> None:
    count = sum(map(_is_resource, op.operands[:-1]))
    for name, least in (("device_var_reads_indices", 0), ("device_var_updates_indices", -1)):
        indices = attribute(op, name)
        if len(indices) != count:
            wanted = f"to be the same size as number of resource handles in 'args' ({count})"
            raise invalid(op, f"requires '{name}' {wanted}, but got {len(indices)}")
        for position, index in enumerate(indices):
            found = f"but got {index} at index {position}"
            expect(op, index >= least, f"requires '{name}' to contain values of at least {least}, {found}")


@verifier("TPUPartitionedInputV2")
@once_per_case
def _partitioned_input(op: ir.Operation) -> None:
    parts, is_packed = attribute(op, "partition_dims"), attribute(op, "is_packed")
    if parts or is_packed:
        wanted = 1 if is_packed else prod(parts)
        expect(op, len(op.operands) == wanted, f"expected {wanted} inputs, got {len(op.operands)}")


@verifier("_TfrtGetResource")
@once_per_case
def _get_resource(op: ir.Operation) -> None:
    lengths = {name: len(attribute(op, name)) for name in ("indices", "shared_name", "container")}
    if len({*lengths.values()}) > 1:
        found = ", ".join(f"{name} = {length}" for name, length in lengths.items())
        raise InvalidOpError(op, f"length of attribute arrays do not match. {found}")


@verifier("PwStreamResults")
@once_per_case
def _stream_results(op: ir.Operation) -> None:
    values, names = len(op.operands), len(attribute(op, "names"))
    if values != names:
        raise invalid(op, f"has a mismatch between the number of arguments and their names ({values} vs. {names})")


@verifier("IfrtCall")
def _ifrt_call(op: ir.Operation) -> None:
    function = function_around(op)
    if function and "tfrt_ifrt_serving.program_id" in function.attributes:
        raise invalid(op, "cannot be nested inside an IFRT program")
    expect(op, not any(map(_is_resource, op.operands)), "does not support passing '!tf.resource' values as arguments")
    expect(op, not any(map(_is_resource, op.results)), "does not support returning '!tf.resource' values as results")
    for before, index in pairwise((-1, *attribute(op, "variable_arg_indices"))):
        expect(op, index >= 0, "variable_arg_indices must be positive")
        expect(op, index > before, "variable_arg_indices must be sorted in ascending order")
