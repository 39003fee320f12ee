"""Resource variables, which rules know by their subtype, and TF1's ref variables."""

from collections.abc import Callable
from math import prod

from irtool import ir
from irtool.dialects.tf.ops.checks import kernel_only, require_indices, unless_empty
from irtool.dialects.tf.ops.gathering import gather_nd, gathered_along, gathered_nd
from irtool.dialects.tf.ops.handles import expect_one_subtype, stated_shape, users_like
from irtool.dialects.tf.ops.measuring import expect_shape_of, sizes_vector
from irtool.dialects.tf.ops.replacing import (
    derived,
    element_of,
    given,
)
from irtool.dialects.tf.ops.scattering import COMBINING, scatter_elements, scattered_nd, scattered_where
from irtool.opdefs.common_rules import fixed, merged, scalar, unchanged
from irtool.opdefs.parts import exact_dtypes, partial_values, rule, values, verifier
from irtool.rewrite import Rewriter, canonicalization, producer
from irtool.rewrite.patterns import Folded, folder
from irtool.rewrite.rewriter import Replacement
from irtool.shapes import UNKNOWN, Dims, Handle, Shape, Tensor, concat, content, merge, require, subshape
from irtool.shapes.lattice import join_all
from irtool.values import Array, Elementwise, NoValues, Runtime, boxed, fail_unless, np
from irtool.values.dense import DENSE, Dense
from irtool.values.elementwise import ADD, MAXIMUM, MINIMUM, MULTIPLY, SUBTRACT, checked_quotient
from irtool.values.indexing import Elements
from irtool.values.moving import are_inside, sizes_in, turns
from irtool.values.state import Variable, require_dtype, variable_of
from irtool.verifier.checks import expect, once_per_case
from irtool.verifier.types import (
    element,
    shape,
    static,
)

_ANONYMOUS = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"
"""The `shared_name` with which an op makes a new variable each time."""

rule("IsVariableInitialized MlirLocalVarOp MutexLock MutexV2 VarIsInitializedOp")(scalar)
rule("TemporaryVariable VariableV2")(stated_shape)
rule("DestroyTemporaryVariable")(unchanged)
rule("AssignAdd AssignSub")(merged)
rule("CountUpTo")(fixed("[] -> []"))


@rule("VarHandleOp _XlaAotOnlyVarHandleOp")
def variable_handle(*, shape: Shape = None, dtype: str = "") -> Tensor:
    """The IR keeps these attributes in the result's type instead."""
    return Tensor((), handle=Handle((Tensor(shape, dtype),)) if dtype else None)


@values("VarHandleOp")
def make_variable(*, container: str, shared_name: str, declared: list[Tensor], runtime: Runtime) -> Array:
    dtype = content(declared[0]).dtype
    return boxed(Variable("", dtype) if shared_name == _ANONYMOUS else runtime.variable(container, shared_name, dtype))


@values("Variable VariableV2")
def make_reference(*, container: str, shared_name: str, result_dtypes: list[str], runtime: Runtime) -> Variable:
    return runtime.variable(container, shared_name, result_dtypes[0])


@values("TemporaryVariable")
def make_temporary(*, var_name: str, result_dtypes: list[str]) -> Variable:
    return Variable(var_name, result_dtypes[0])


@values("DestroyTemporaryVariable")
def last_value(variable: Variable, *, var_name: str) -> Array:
    fail_unless(var_name, "Missing var_name attribute")
    return variable.read()


@values("IsVariableInitialized VarIsInitializedOp")
def is_initialized(variable: Array) -> bool:
    return variable_of(variable).held is not None


@values("DestroyResourceOp")
def destroy(resource: Array) -> None:
    if isinstance(variable := resource.flat[0], Variable):
        variable.held = None


@values("MutexLock MutexV2")
def make_lock(*mutex: Array) -> Array:
    """The interpreter runs one op at a time, so a lock has nothing to do."""
    return boxed(None)


@values("ConsumeMutexLock DisableCopyOnRead")
def leave_as_is(resource: Array) -> None:
    return None


@rule("_VarHandlesOp")
def variable_handles(*, shapes: tuple[Shape, ...], dtypes: tuple[str, ...]) -> list[Tensor]:
    return [variable_handle(shape=shape, dtype=dtype) for shape, dtype in zip(shapes, dtypes, strict=True)]


@rule("ReadVariableOp")
def read_variable(variable: Tensor) -> Tensor:
    return content(variable)


@values("ReadVariableOp")
def variable_value(handle: Array, *, result_dtypes: list[str]) -> Array:
    variable = variable_of(handle)
    require_dtype(variable.dtype or result_dtypes[0], result_dtypes[0], f"the variable '{variable.name}'")
    return variable.read()


@values("AssignVariableOp")
@exact_dtypes
def assign_variable(handle: Array, value: Array, *, validate_shape: bool, operand_dtypes: list[str]) -> None:
    variable = variable_of(handle)
    if variable.held is None or not variable.dtype:
        variable.dtype = operand_dtypes[1]
    fail_unless(variable.dtype == operand_dtypes[1], f"the variable holds {variable.dtype}, not {operand_dtypes[1]}")
    if validate_shape and variable.shape is not None:
        _require_shape(variable, value)
    variable.assign(value)


def _require_shape(variable: Variable, value: Array) -> None:
    fail_unless(variable.shape == value.shape, f"the variable has the shape {variable.shape}, not {value.shape}")


@rule("_ReadVariablesOp")
def read_variables(variables: list[Tensor]) -> list[Tensor]:
    return list(map(content, variables))


@values("_ReadVariablesOp")
def variable_values(handles: list[Array]) -> list[Array]:
    return [variable_of(handle).read() for handle in handles]


@rule("VariableShape")
def variable_shape(variable: Tensor) -> Shape:
    rank = content(variable).rank
    return (UNKNOWN if rank is None else rank,)


@values("VariableShape")
def variable_shape_values(handle: Array) -> Array:
    variable = variable_of(handle)
    return np.array(variable.read().shape if variable.shape is None else variable.shape, np.int64)


@rule("AssignAddVariableOp AssignSubVariableOp")
def update_variable(variable: Tensor, value: Tensor) -> Shape:
    return merged(content(variable), value)


def _updating(function: Elementwise) -> Callable[..., Variable | None]:
    def update(target: Array, value: Array) -> Variable | None:
        variable = variable_of(target)
        held = variable.read()
        _require_shape(variable, value)
        variable.assign(DENSE.map(function, held, value.astype(held.dtype, copy=False)))
        return variable if variable is target else None

    return update


values("AssignAdd AssignAddVariableOp")(_updating(ADD))
values("AssignSub AssignSubVariableOp")(_updating(SUBTRACT))


@rule("ResourceCountUpTo")
def count_up_to(variable: Tensor) -> Shape:
    return content(variable).dims(0)


@values("CountUpTo ResourceCountUpTo")
def count_up_to_values(target: Array, *, limit: int) -> Array:
    variable = variable_of(target)
    count = variable.read()
    fail_unless(count < limit, f"Reached limit of {limit}")
    variable.assign(np.asarray(count + 1, count.dtype))
    return count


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


@values("ResourceGather")
def gather_values(handle: Array, indices: Array, *, batch_dims: int, is_compiled: bool) -> Array:
    params = variable_of(handle).read()
    rank = batch_dims + indices.ndim if batch_dims < 0 else batch_dims
    if params.shape[:rank] != indices.shape[:rank]:
        raise NoValues("with batches of different sizes")
    return gathered_along(params, indices, rank, rank, Dense(is_compiled))


@rule("ResourceGatherNd")
def gather_elements(variable: Tensor, indices: Tensor) -> Shape:
    return gather_nd(content(variable), indices)


@values("ResourceGatherNd")
def gather_elements_values(handle: Array, indices: Array, *, is_compiled: bool) -> Array:
    return gathered_nd(variable_of(handle).read(), indices, Dense(is_compiled))


@rule("Variable")
def legacy_variable(*, shape: Shape) -> Shape:
    """This old op writes an unknown shape as `[]`, so a scalar cannot be told from it."""
    return shape or None


@rule("Assign")
def assign(ref: Tensor, value: Tensor, *, validate_shape: bool) -> Shape:
    return merged(ref, value) if validate_shape else value.shape


@values("Assign")
@exact_dtypes
def assign_reference(variable: Variable, value: Array, *, validate_shape: bool) -> Variable:
    variable_of(variable).assign(value)
    return variable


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


def _scattering_rows(function: Elementwise | None) -> Callable[..., Variable | None]:
    def update(target: Array, indices: Array, updates: Array, *, is_compiled: bool) -> Variable | None:
        variable = variable_of(target)
        x, places = np.atleast_1d(variable.read()), indices.ravel()
        fail_unless(variable.shape or variable is not target, "params must be at least 1-D")
        fail_unless(variable.shape or not updates.ndim, "The updates of a scalar must be a scalar")
        if function in (MAXIMUM, MINIMUM) and (updates != updates).any():
            raise NoValues("with NaN, which the kernel keeps or drops as its vectors fall")
        if places.size:
            rows = np.broadcast_to(updates.astype(x.dtype), indices.shape + x.shape[1:]).reshape(
                len(places), *x.shape[1:]
            )
            is_written = are_inside([places], x.shape, DENSE) | (not is_compiled)
            for turn in turns(places) if function is _DIVIDE else [slice(None)]:
                x = scattered_where(is_written[turn], function, x, [places[turn]], rows[turn], DENSE)
            variable.assign(x.reshape(variable.shape))
        return variable if variable is target else None

    return update


def _scattering_elements(function: Elementwise | None) -> Callable[..., None]:
    def update(handle: Array, indices: Array, updates: Array, *, bad_indices_policy: str, is_compiled: bool) -> None:
        variable = variable_of(handle)
        x = variable.read()
        xp = Dense(is_compiled)
        fail_unless(indices.ndim, "Indices shape must have rank at least one")
        variable.assign(scattered_nd(function, x, indices, updates.astype(x.dtype), xp, bad_indices_policy))

    return update


_DIVIDE = Elementwise(None, checked_quotient)
for _name, _function in {**COMBINING, "Mul": MULTIPLY, "Div": _DIVIDE}.items():
    values(f"Scatter{_name} ResourceScatter{_name}")(_scattering_rows(_function))
    if _name in COMBINING:
        values(f"ResourceScatterNd{_name}")(_scattering_elements(_function))


@rule("RefSelect")
def ref_select(index: Tensor, refs: list[Tensor]) -> Shape:
    index.dims(0)
    chosen = index.scalar()
    if isinstance(chosen, int):
        require(0 <= chosen < len(refs), f"Index must be in the range [0, {len(refs)}) but got {chosen}")
        return refs[chosen].shape
    return join_all(refs).shape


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


@canonicalization("Variable")
def variable_to_variable_v2(op: ir.Operation, rewriter: Rewriter) -> Replacement:
    return derived(rewriter, op, "tf.VariableV2", [], **given(op, "shape container shared_name"))
