"""Matrix products, factorisations and Fourier transforms."""

from collections.abc import Mapping

from irtool import ir
from irtool.dialects.stablehlo.attributes import Axes, body_of, fields_of
from irtool.dialects.stablehlo.elements import is_complex, real_part
from irtool.dialects.stablehlo.ops.compatibility import dtype
from irtool.dialects.stablehlo.ops.constraints import (
    at_least,
    counted,
    hlo_rule,
    hlo_values,
    in_range,
    of_rank,
    ranked,
    same_dims,
    same_size,
    unique,
    violation,
    without,
)
from irtool.dialects.stablehlo.ops.quantization import check_quantized_product, insist
from irtool.dialects.stablehlo.ops.verifying import gives, verify
from irtool.shapes import UNKNOWN, Dim, Dims, Shape, ShapeError, Tensor, replace_dim
from irtool.values import Array, NoValues, linear_algebra, np
from irtool.values.dense import DENSE
from irtool.values.dtypes import NARROW_DTYPES, widened
from irtool.values.products import accumulable, adjoint, paired_product


@hlo_rule("dot_general")
def dot_general(
    lhs: Tensor, rhs: Tensor, *scales: Tensor, dot_dimension_numbers: ir.Attribute, sparsity_config: object = None
) -> Dims:
    """A sparse side stores only a part of the axes that are contracted, so their sizes need not agree."""
    numbers, left = fields_of(dot_dimension_numbers, "dot"), ranked(lhs)
    if sparsity_config:
        left = tuple(
            UNKNOWN if axis in numbers["lhs_contracting_dimensions"] else size for axis, size in enumerate(left)
        )
    batch, rows, columns = contraction(left, ranked(rhs), numbers)
    return *batch, *rows, *columns


@hlo_values("dot_general")
def dot_general_values(
    lhs: Array,
    rhs: Array,
    *scales: Array,
    dot_dimension_numbers: ir.Attribute,
    algorithm: ir.Attribute | None = None,
    block_scaling_config: object = None,
    sparsity_config: object = None,
    result_dtypes: list[str],
) -> Array:
    if scales or block_scaling_config or sparsity_config:
        raise NoValues("with block scaling or sparsity")
    if algorithm and (fields := fields_of(algorithm, "dot_algorithm"))["num_primitive_operations"] == 1:
        precisions = fields["lhs_precision_type"], fields["rhs_precision_type"]
        lhs, rhs = [
            widened(DENSE.convert(x, to)) if to in NARROW_DTYPES else x
            for x, to in zip((lhs, rhs), precisions, strict=True)
        ]
    lhs, rhs = accumulable(result_dtypes[0], lhs, rhs)
    return dot_product(lhs, rhs, fields_of(dot_dimension_numbers, "dot"))


def dot_product(lhs: Array, rhs: Array, numbers: Mapping[str, Axes]) -> Array:
    left, right = (
        numbers[f"{side}_batching_dimensions"] + numbers[f"{side}_contracting_dimensions"] for side in ("lhs", "rhs")
    )
    return paired_product(lhs, rhs, left, right, len(numbers["lhs_batching_dimensions"]))


def contraction(lhs: Dims, rhs: Dims, numbers: Mapping[str, Axes], rhs_other: Axes = ()) -> tuple[Dims, Dims, Dims]:
    """The batch sizes, and the free sizes of each side. The axes `rhs_other` are none of these."""
    lhs_batch, lhs_inner = numbers["lhs_batching_dimensions"], numbers["lhs_contracting_dimensions"]
    rhs_batch, rhs_inner = numbers["rhs_batching_dimensions"], numbers["rhs_contracting_dimensions"]
    counted("C1", "rhs_batching_dimensions", rhs_batch, len(lhs_batch))
    counted("C2", "rhs_contracting_dimensions", rhs_inner, len(lhs_inner))
    unique("C3", "The batching and contracting dimensions of lhs", lhs_batch + lhs_inner)
    unique("C4", "The batching and contracting dimensions of rhs", rhs_batch + rhs_inner + rhs_other)
    in_range("C5", "lhs_batching_dimensions", lhs_batch, len(lhs))
    in_range("C6", "lhs_contracting_dimensions", lhs_inner, len(lhs))
    in_range("C7", "rhs_batching_dimensions", rhs_batch, len(rhs))
    in_range("C8", "rhs_contracting_dimensions", rhs_inner, len(rhs))
    batch = [same_size("C9", "Batch sizes", lhs[a], rhs[b]) for a, b in zip(lhs_batch, rhs_batch, strict=True)]
    for a, b in zip(lhs_inner, rhs_inner, strict=True):
        same_size("C10", "Contracted sizes", lhs[a], rhs[b])
    return tuple(batch), without(lhs, lhs_batch + lhs_inner), without(rhs, rhs_batch + rhs_inner + rhs_other)


@hlo_rule("dot")
def dot(lhs: Tensor, rhs: Tensor) -> Dims:
    a, b = ranked(lhs), ranked(rhs)
    if len(a) not in (1, 2) or len(b) not in (1, 2):
        raise ShapeError(f"Operands must be vectors or matrices, but have ranks {len(a)} and {len(b)}")
    same_size("", "Contracted sizes", a[-1], b[0])
    return *a[:-1], *b[1:]


@hlo_values("dot")
def dot_values(lhs: Array, rhs: Array, *, result_dtypes: list[str]) -> Array:
    return np.matmul(*accumulable(result_dtypes[0], lhs, rhs))


@hlo_rule("einsum unary_einsum")
def einsum(*operands: Tensor, einsum_config: str) -> Shape:
    """The specification leaves these out, so only an equation with a letter for each axis is followed."""
    inputs, arrow, output = einsum_config.replace(" ", "").partition("->")
    terms = inputs.split(",")
    if not arrow or "." in einsum_config or list(map(len, terms)) != [operand.rank for operand in operands]:
        return None
    sizes: dict[str, Dim] = {}
    for term, operand in zip(terms, operands, strict=True):
        for letter, size in zip(term, ranked(operand), strict=True):
            sizes[letter] = same_size("", f"The sizes of axis '{letter}'", sizes.get(letter, UNKNOWN), size)
    return tuple([sizes.get(letter, UNKNOWN) for letter in output])


@hlo_values("einsum unary_einsum")
def einsum_values(*operands: Array, einsum_config: str, result_dtypes: list[str]) -> Array:
    return np.einsum(einsum_config, *accumulable(result_dtypes[0], *operands), optimize=True)


@hlo_rule("cholesky")
def cholesky(a: Tensor) -> Dims:
    return _square_matrices("C2", "C3", a)


@hlo_values("cholesky")
def cholesky_values(a: Array, *, lower: bool = False) -> Array:
    return linear_algebra.cholesky(a) if lower else adjoint(linear_algebra.cholesky(adjoint(a)))


def _square_matrices(on_rank: str, on_sizes: str, a: Tensor) -> Dims:
    dims = ranked(a)
    if len(dims) < 2:
        raise violation(on_rank, f"a must have rank 2 or more, but has rank {len(dims)}")
    order = same_size(on_sizes, "The last two sizes of a", *dims[-2:])
    return *dims[:-2], order, order


@hlo_rule("triangular_solve")
def triangular_solve(a: Tensor, b: Tensor, *, left_side: bool) -> Dims:
    matrices = _square_matrices("C2", "C3", a)
    dims = of_rank("C2", "b", b, len(matrices))
    batch = same_dims("C3", "The batches of a and b", matrices[:-2], dims[:-2])
    shared = -2 if left_side else -1
    order = same_size("C3", "The sizes that a and b share", matrices[-1], dims[shared])
    return replace_dim((*batch, *dims[-2:]), shared, order)


@hlo_values("triangular_solve")
def triangular_solve_values(
    a: Array, b: Array, *, left_side: bool, lower: bool, unit_diagonal: bool, transpose_a: ir.Attribute
) -> Array:
    """To solve from the right is to solve the transposed system from the left."""
    operation = body_of(transpose_a, "transpose")
    if unit_diagonal:
        a = np.where(np.eye(a.shape[-1], dtype=bool), 1, a)
    if operation == "ADJOINT":
        a = a.conj()
    if (operation != "NO_TRANSPOSE") == left_side:
        a, lower = a.mT, not lower
    solution = linear_algebra.triangular_solve(a, b if left_side else b.mT, is_lower=lower)
    return solution if left_side else solution.mT


@hlo_rule("fft")
def fft(operand: Tensor, *, fft_type: ir.Attribute, fft_length: Axes) -> Dims:
    dims, kind, count = ranked(operand), body_of(fft_type, "fft_type"), len(fft_length)
    if not 1 <= count <= 3:
        raise violation("C3", f"fft_length must have length 1, 2 or 3, but has length {count}")
    if count > len(dims):
        raise violation("C1", f"The operand must have rank {count} or more, but has rank {len(dims)}")
    if kind in ("FFT", "IFFT"):
        return dims
    at_least("C4", "fft_length", fft_length, 0)
    spectrum = (*fft_length[:-1], fft_length[-1] // 2 + 1 if fft_length[-1] else 0)
    taken, given = (fft_length, spectrum) if kind == "RFFT" else (spectrum, fft_length)
    same_dims("C4-C5", f"The last axes of the operand and what {kind} takes", dims[-count:], taken)
    return *dims[:-count], *given


@hlo_values("fft")
def fft_values(operand: Array, *, fft_type: ir.Attribute, fft_length: Axes, results: list[Tensor]) -> Array:
    kind, axes = body_of(fft_type, "fft_type"), range(-len(fft_length), 0)
    if not operand.size:
        return np.zeros(DENSE.sizes(results[0]))
    return getattr(np.fft, f"{kind.lower()}n")(operand, fft_length if kind == "IRFFT" else None, axes)


def check_precisions(op: ir.Operation) -> None:
    config = op.attributes.get("precision_config")
    precisions = [body_of(item, "precision") for item in config.items] if isinstance(config, ir.ArrayAttr) else []
    if len(precisions) > 2:
        raise violation("", f"precision_config must have at most two entries, but has {len(precisions)}")
    if "algorithm" in op.attributes:
        if set(precisions) - {"DEFAULT"}:
            raise violation("C21", "With an algorithm, each precision must be DEFAULT")
        fields = fields_of(op.attributes["algorithm"], "dot_algorithm")
        for label, name in ("C22", "lhs_component_count"), ("C23", "rhs_component_count"):
            at_least(label, name, (fields[name],), 1)
        at_least("C24", "num_primitive_operations", (fields["num_primitive_operations"],), 1)


def _check_dot_general(op: ir.Operation) -> None:
    if found := check_quantized_product(op, "C14"):
        weights = found[0]
        contracted = fields_of(op.attributes["dot_dimension_numbers"], "dot")["rhs_contracting_dimensions"]
        insist("C15", not any(":" in each for each in weights.parameters), "The zero points of rhs must be 0")
        insist("C16", weights.axis not in contracted, "rhs cannot be quantized along a contracted axis")


def _check_triangular_solve(op: ir.Operation) -> None:
    if body_of(op.attributes["transpose_a"], "transpose") == "TRANSPOSE_INVALID":
        raise violation("", "transpose_a must be NO_TRANSPOSE, TRANSPOSE or ADJOINT")


def _check_fft(op: ir.Operation) -> None:
    kind, operand = body_of(op.attributes["fft_type"], "fft_type"), dtype(op.operands[0])
    if is_complex(operand) == (kind == "RFFT"):
        raise violation("C2", f"{kind} cannot take elements of {operand}")
    gives("C2", lambda _: real_part(operand) if kind == "IRFFT" else f"complex<{real_part(operand)}>")(op)


verify("dot_general", check_precisions, _check_dot_general)
verify("dot", check_precisions)
verify("einsum unary_einsum", shapes=None)
verify("cholesky")
verify("triangular_solve", _check_triangular_solve)
verify("fft", _check_fft)
