"""Writing to a tensor at indices."""

from collections.abc import Callable
from math import inf, prod

from irtool import ir
from irtool.dialects.tf.ops.gathering import coordinates_in, gather_nd
from irtool.dialects.tf.ops.operands import spelled_sizes
from irtool.opdefs.common_rules import unchanged
from irtool.opdefs.parts import rule, values, verifier
from irtool.shapes import Shape, Tensor, concat, format_shape, merge, subshape
from irtool.values import Array, Elementwise, Form, NoValues, fail_unless, np
from irtool.values.dense import DENSE
from irtool.values.elementwise import ADD, MAXIMUM, MINIMUM, SUBTRACT
from irtool.values.moving import are_inside, places_where, rows_of
from irtool.values.state import Variable
from irtool.verifier.checks import once_per_case
from irtool.verifier.types import at_least, expect_rank, shape

COMBINING = {"Add": ADD, "Max": MAXIMUM, "Min": MINIMUM, "Sub": SUBTRACT, "Update": None}
TENSOR_SCATTER_OPS = "TensorScatterAdd TensorScatterMax TensorScatterMin TensorScatterSub TensorScatterUpdate"


@rule("ScatterNd")
def scatter_nd(indices: Tensor, updates: Tensor, shape: Tensor, *, bad_indices_policy: str = "") -> Shape:
    shape.dims(1)
    return scatter_into(Tensor(spelled_sizes(shape)), indices, updates, bad_indices_policy=bad_indices_policy)


@values("ScatterNd")
def scatter_nd_values(
    indices: Array, updates: Array, shape: Array, *, bad_indices_policy: str, results: list[Tensor], xp: Form
) -> Array:
    zeros = xp.zeros(xp.sizes(results[0]), results[0].dtype)
    return scattered_nd(ADD, zeros, indices, updates, xp, bad_indices_policy)


def scattered_nd(
    function: Elementwise | None, x: Array, indices: Array, updates: Array, xp: Form, bad_indices_policy: str = ""
) -> Array:
    sizes, picked = xp.sizes(x), xp.sizes(indices)
    is_column = len(picked) == 1 and not xp.is_compiled  # This is how the CPU's kernel reads a vector.
    *outer, depth = (*picked, 1) if is_column else picked
    wanted = (*outer, *sizes[depth:])
    fail_unless(sizes, "The tensor must have rank 1 or more")
    fail_unless(xp.sizes(updates) == wanted, f"The updates must have the shape {format_shape(wanted)}")
    if is_column and picked[0] > 1:
        raise NoValues("with a vector of indices, of which its kernel uses only the first")
    coordinates = coordinates_in(xp.reshape(indices, (prod(outer), depth)), xp)
    if not depth:
        fail_unless(xp.is_compiled, "The indices must name an axis")
        raise NoValues("with indices that name no axis")
    rows = _losing_nans(function, rows_of(updates, len(outer), xp), xp)
    if xp.is_compiled or bad_indices_policy == "IGNORE":
        return scattered_where(are_inside(coordinates, sizes, xp), function, x, coordinates, rows, xp)
    return xp.scatter(function, x, coordinates, rows)


def _losing_nans(function: Elementwise | None, updates: Array, xp: Form) -> Array:
    """The CPU's kernels keep the old element unless an update beats it, which a NaN never does."""
    if function not in (MAXIMUM, MINIMUM) or xp.is_compiled:
        return updates
    loser = -inf if function is MAXIMUM else inf
    return xp.map(Elementwise(lambda a: a, lambda x: np.where(x != x, loser, x) if x.dtype.kind == "f" else x), updates)


def scattered_where(
    flags: Array, function: Elementwise | None, x: Array, coordinates: list[Array], rows: Array, xp: Form
) -> Array:
    """Only the rows whose flags are set are written."""
    kept = places_where(flags, xp)
    return xp.scatter(function, x, [xp.take(each, kept, 0) for each in coordinates], xp.take(rows, kept, 0))


@rule(TENSOR_SCATTER_OPS)
def scatter_into(tensor: Tensor, indices: Tensor, updates: Tensor, *, bad_indices_policy: str = "") -> Shape:
    merge(gather_nd(tensor, indices, bad_indices_policy=bad_indices_policy), updates.shape)
    return tensor.shape


def _tensor_scatter(function: Elementwise | None) -> Callable[..., Array]:
    def compute(x: Array, indices: Array, updates: Array, *, bad_indices_policy: str, xp: Form) -> Array:
        return scattered_nd(function, x, indices, updates, xp, bad_indices_policy)

    return compute


@verifier("TensorScatterUpdate")
@once_per_case
def verify_tensor_scatter_update(op: ir.Operation) -> None:
    tensor, indices, _ = op.operands
    expect_rank(op, tensor, at_least(1), "requires tensor operand to have at least 1 dimension")
    expect_rank(op, indices, at_least(1), "requires indices operand to have at least 1 dimension")
    if (sizes := shape(indices)) and sizes[-1] is not None:
        wanted = "with rank greater than or equal to the indices operand's last dimensions"
        expect_rank(op, tensor, at_least(sizes[-1]), f"requires tensor operand {wanted}")


@rule("ScatterNdAdd ScatterNdMax ScatterNdMin ScatterNdNonAliasingAdd ScatterNdSub ScatterNdUpdate")
def scatter_elements(tensor: Tensor, indices: Tensor, updates: Tensor, *, bad_indices_policy: str = "") -> Shape:
    """A vector of indices is a column here, where GatherNd takes it for a row. It is not checked."""
    if indices.shape is None or len(indices.shape) <= 1:
        return tensor.shape
    return scatter_into(tensor, indices, updates, bad_indices_policy=bad_indices_policy)


def _reference_scatter(function: Elementwise | None) -> Callable[..., Array]:
    def compute(variable: Variable, indices: Array, updates: Array, *, bad_indices_policy: str) -> Variable:
        held = variable.read()
        variable.assign(scattered_nd(function, held, indices, updates.astype(held.dtype), DENSE, bad_indices_policy))
        return variable

    return compute


@values("ScatterNdNonAliasingAdd")
def add_elements(x: Array, indices: Array, updates: Array, *, bad_indices_policy: str) -> Array:
    return scattered_nd(ADD, x, indices, updates, DENSE, bad_indices_policy)


@rule("InplaceAdd InplaceSub InplaceUpdate")
def update_rows(x: Tensor, rows: Tensor, values: Tensor) -> Shape:
    merge(concat(rows.dims(1), subshape(x.shape, 1)), values.shape)
    return x.shape


def _rows_update(function: Elementwise | None) -> Callable[..., Array]:
    def compute(x: Array, rows: Array, updates: Array) -> Array:
        """The indices wrap around."""
        return DENSE.scatter(function, x, [rows % len(x)], updates) if x.size else x

    return compute


for _name, _function in COMBINING.items():
    values(f"TensorScatter{_name}")(_tensor_scatter(_function))
    values(f"ScatterNd{_name}")(_reference_scatter(_function))
for _name in ("Add", "Sub", "Update"):
    values(f"Inplace{_name}")(_rows_update(COMBINING[_name]))

rule("_ParallelConcatUpdate")(unchanged)


@values("_ParallelConcatUpdate")
def update_row(x: Array, row: Array, *, loc: int) -> Array:
    fail_unless(x.ndim and row.shape == (1, *x.shape[1:]), "The update must be one row")
    return DENSE.scatter(None, x, [np.array([loc])], row)
