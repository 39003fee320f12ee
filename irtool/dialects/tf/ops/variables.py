"""Resource variables, which rules know by their subtype, and TF1's ref variables."""

from math import prod

from irtool import ir
from irtool.dialects.tf.ops.checks import kernel_only, require_indices, unless_empty
from irtool.dialects.tf.ops.gathering import gather_nd
from irtool.dialects.tf.ops.handles import any_of, expect_one_subtype, stated_shape, users_like
from irtool.dialects.tf.ops.measuring import expect_shape_of, sizes_vector
from irtool.dialects.tf.ops.replacing import (
    derived,
    element_of,
)
from irtool.dialects.tf.ops.scattering import scatter_elements
from irtool.opdefs.common_rules import fixed, merged, scalar, unchanged
from irtool.opdefs.parts import exact_dtypes, partial_values, rule, values, verifier
from irtool.rewrite import Rewriter, canonicalization, producer
from irtool.rewrite.patterns import Folded, folder
from irtool.shapes import UNKNOWN, Dims, Handle, Shape, Tensor, concat, merge, require, subshape
from irtool.values import Array, Runtime, boxed, fail_unless
from irtool.values.indexing import Elements
from irtool.values.moving import sizes_in
from irtool.values.state import variable_of
from irtool.verifier.checks import expect, once_per_case
from irtool.verifier.types import (
    element,
    shape,
    static,
)

rule("IsVariableInitialized MlirLocalVarOp MutexLock MutexV2 VarIsInitializedOp")(scalar)
rule("TemporaryVariable VariableV2")(stated_shape)
rule("DestroyTemporaryVariable")(unchanged)
rule("AssignAdd AssignSub")(merged)
rule("CountUpTo")(fixed("[] -> []"))


def content(variable: Tensor) -> Tensor:
    """What a resource variable holds. A ref variable is its own content."""
    if variable.dtype != "resource":
        return variable
    return variable.subtypes[0] if variable.subtypes else Tensor()


@rule("VarHandleOp _XlaAotOnlyVarHandleOp")
def variable_handle(*, shape: Shape = None, dtype: str = "") -> Tensor:
    """The IR keeps these attributes in the result's type instead."""
    return Tensor((), handle=Handle((Tensor(shape, dtype),)) if dtype else None)


@values("VarHandleOp")
def make_variable(*, container: str, shared_name: str, declared: list[Tensor], runtime: Runtime) -> Array:
    return boxed(runtime.variable(container, shared_name, content(declared[0]).dtype))


@rule("_VarHandlesOp")
def variable_handles(*, shapes: tuple[Shape, ...], dtypes: tuple[str, ...]) -> list[Tensor]:
    return [variable_handle(shape=shape, dtype=dtype) for shape, dtype in zip(shapes, dtypes, strict=True)]


@rule("ReadVariableOp")
def read_variable(variable: Tensor) -> Tensor:
    return content(variable)


@values("ReadVariableOp")
def variable_value(variable: Array) -> Array:
    return variable_of(variable).read()


@values("AssignVariableOp")
@exact_dtypes
def assign_variable(variable: Array, value: Array, *, validate_shape: bool) -> None:
    target = variable_of(variable)
    if validate_shape and target.shape is not None:
        fail_unless(target.shape == value.shape, f"the variable has the shape {target.shape}, not {value.shape}")
    target.assign(value)


@rule("_ReadVariablesOp")
def read_variables(variables: list[Tensor]) -> list[Tensor]:
    return list(map(content, variables))


@rule("VariableShape")
def variable_shape(variable: Tensor) -> Shape:
    rank = content(variable).rank
    return (UNKNOWN if rank is None else rank,)


@rule("AssignAddVariableOp AssignSubVariableOp")
def update_variable(variable: Tensor, value: Tensor) -> Shape:
    return merged(content(variable), value)


@rule("ResourceCountUpTo")
def count_up_to(variable: Tensor) -> Shape:
    return content(variable).dims(0)


@rule("ResourceGather")
def gather(variable: Tensor, indices: Tensor, *, batch_dims: int) -> Tensor:
    """The kernel takes the batch sizes from the variable, and does not compare them with those of the indices."""
    if batch_dims < 0:
        return Tensor()
    shape, picked = content(variable).at_least(batch_dims + 1), subshape(indices.at_least(batch_dims), batch_dims)
    gathered = concat(subshape(shape, 0, batch_dims), picked, subshape(shape, batch_dims + 1))
    if batch_dims == 0:  # Otherwise the kernel flattens the batch, and a bad index reads a neighbour's row.
        require_indices(indices, content(variable).dim(0), gathered)
    return Tensor(gathered, handle=content(variable).handle)


@rule("ResourceGatherNd")
def gather_elements(variable: Tensor, indices: Tensor) -> Shape:
    return gather_nd(content(variable), indices)


@rule("Variable")
def legacy_variable(*, shape: Shape) -> Shape:
    """This old op writes an unknown shape as `[]`, so a scalar cannot be told from it."""
    return shape or None


@rule("Assign")
def assign(ref: Tensor, value: Tensor, *, validate_shape: bool) -> Shape:
    return merged(ref, value) if validate_shape else value.shape


@rule("ScatterAdd ScatterDiv ScatterMax ScatterMin ScatterMul ScatterSub ScatterUpdate")
def scatter(ref: Tensor, indices: Tensor, updates: Tensor) -> Shape:
    if updates.shape:  # A scalar updates every row.
        merge(concat(indices.shape, subshape(ref.shape, 1)), updates.shape)
    if ref.shape:
        require_indices(indices, ref.dim(0))
    return ref.shape


@rule("""
    ResourceScatterAdd ResourceScatterDiv ResourceScatterMax ResourceScatterMin ResourceScatterMul ResourceScatterSub
    ResourceScatterUpdate
""")
@kernel_only
def scatter_resource(variable: Tensor, indices: Tensor, updates: Tensor) -> None:
    with unless_empty(indices.shape):
        scatter(content(variable), indices, updates)


@rule("ResourceScatterNdAdd ResourceScatterNdMax ResourceScatterNdMin ResourceScatterNdSub ResourceScatterNdUpdate")
@kernel_only
def scatter_resource_elements(
    variable: Tensor, indices: Tensor, updates: Tensor, *, bad_indices_policy: str = ""
) -> None:
    scatter_elements(content(variable), indices, updates, bad_indices_policy=bad_indices_policy)


@rule("RefSelect")
def ref_select(index: Tensor, refs: list[Tensor]) -> Shape:
    index.dims(0)
    chosen = index.scalar()
    if isinstance(chosen, int):
        require(0 <= chosen < len(refs), f"Index must be in the range [0, {len(refs)}) but got {chosen}")
        return refs[chosen].shape
    return any_of(refs).shape


@verifier("VarHandleOp")
@once_per_case
def verify_variable_handle(op: ir.Operation) -> None:
    expect_one_subtype(op, "resource")


@verifier("VariableShape")
@once_per_case
def verify_variable_shape(op: ir.Operation) -> None:
    sizes, handle = static(shape(op.operands[0])), element(op.operands[0].type)
    expect(op, sizes is None or prod(sizes) == 1, "requires input to have one resource")
    subtypes = handle.subtypes if isinstance(handle, ir.HandleType) else ()
    expect(op, len(subtypes) <= 1, "requires resource input type to have at most 1 subtype")
    expect_shape_of(op, subtypes[0].shape if subtypes else None, op.results[0])


@canonicalization("ReadVariableOp")
def read_variable_of_cast(first: ir.Operation, rewriter: Rewriter) -> None:
    if cast := producer(first.operands[0], "tf.Cast"):
        for read in users_like(first):
            rewriter.replace(read, derived(rewriter.before(read), read, read.name, cast.operands))


@folder("VariableShape")
def held_shape(op: ir.Operation) -> Folded:
    handle = element_of(op.operands[0])
    return sizes_vector(op, handle.subtypes[0]) if isinstance(handle, ir.HandleType) and handle.subtypes else None


@partial_values("ReadVariableOp")
def known_value(variable: Tensor) -> Elements | None:
    """Only the handle of a variable that can never be written holds a value."""
    return content(variable).value


@partial_values("VariableShape")
def known_shape(variable: Tensor) -> Dims:
    return sizes_in(content(variable))
