"""Embedding lookups and their optimizers on a TPU's SparseCores."""

from collections.abc import Callable, Sequence
from typing import Any

from irtool.opdefs.common_rules import Operand, fixed, flattened, scalar
from irtool.opdefs.parts import rule
from irtool.shapes import UNKNOWN, Dim, Shape, Tensor, ceil_div, maximum, merge, total

_ALIGNMENT = 8

rule("ConvertToCooTensor ConvertToListOfSparseCoreCooTensors SortListOfSparseCoreCooTensors")(fixed("-> [?]"))
rule("GetMinibatchSplitsWithPhysicalReplica")(fixed("-> [?] [?] [?] [] [?] [] []"))
rule("GetStatsFromListOfSparseCoreCooTensors")(scalar)


def _updating(*positions: int) -> Callable[..., list[Shape]]:
    """The rule of an op whose results are new values for the operands at these positions."""
    return lambda *operands: [tensor.shape for tensor in flattened(*[operands[position] for position in positions])]


def _updating_with_combiner(position: int) -> Callable[..., list[Shape]]:
    """The results are new tables, all like the first one at `position`, and then new weights for the combiner."""

    def update(*operands: Any, num_weights: int, result_dtypes: list[str]) -> list[Shape]:
        weights, valencies, vectors, preserved_weights = operands[5:9]
        if num_weights:
            merge(weights.shape, preserved_weights.shape, (num_weights,))
        valencies.dims(1)
        vectors.dims(3)
        table = flattened(operands[position])[0]
        return [*[None if table.shape is None else table.dims(2)] * (len(result_dtypes) - 1), (num_weights,)]

    return update


rule("XlaSparseCoreSgd")(_updating(3))
rule("XlaSparseCoreAdagrad")(_updating(4, 3))
rule("XlaSparseCoreAdagradMomentum")(_updating(7, 5, 6))
rule("XlaSparseCoreAdam")(_updating(0, 5, 4))
rule("XlaSparseCoreFtrl")(_updating(0, 1, 2))
rule("XlaSparseDenseMatmulGradWithCsrInput")(_updating(5))
rule("XlaSparseDenseMatmulCustomCombinerOnTcGradWithCsrInput")(_updating_with_combiner(10))

for _name, _tables in {"Sgd": 1, "Adagrad": 2, "AdagradMomentum": 3, "Adam": 3, "Ftrl": 3}.items():
    _prefix = f"XlaSparseDenseMatmulGradWith{_name}"
    rule(f"{_prefix}AndCsrInput {_prefix}AndStaticBufferSize")(_updating(*range(6, 6 + _tables)))
    rule(f"XlaSparseDenseMatmulCustomCombinerOnTcGradWith{_name}AndCsrInput")(_updating_with_combiner(12))


def _aligned(size: Dim) -> Dim:
    return ceil_div(size, _ALIGNMENT) * _ALIGNMENT


@rule("XlaSparseDenseMatmulWithCsrInput XlaSparseDenseMatmulWithStaticBufferSize")
def activations(*operands: Tensor, input_size: int) -> Shape:
    return (input_size, operands[4].dims(2)[1])


@rule("XlaSparseDenseMatmul")
def activations_and_csr(*operands: Tensor, input_size: int) -> list[Shape]:
    return [activations(*operands, input_size=input_size), *[(UNKNOWN,)] * 4]


@rule("XlaSparseDenseMatmulCustomCombinerOnTcWithCsrInput")
def combined_activations(*operands: Tensor, input_size: int, max_valency: int) -> list[Shape]:
    _, width = operands[5].dims(2)
    return [(input_size, width), (input_size,), (input_size, max_valency, width)]


@rule("GetMinibatchesInCsrWithPhysicalReplica")
def minibatches_in_csr(
    *operands: Operand,
    sample_count: int,
    num_replica: int,
    num_sc_per_chip: int,
    max_minibatches_per_sc: int,
    max_ids_per_chip_per_sample: int,
) -> list[Shape]:
    pointers = num_sc_per_chip * max_minibatches_per_sc * _aligned(num_replica * num_sc_per_chip)
    return [(pointers,), *[(sample_count * max_ids_per_chip_per_sample,)] * 3, (), (), ()]


@rule("ConvertToSparseCoreCsrWrappedCooTensor")
def csr_wrapped(
    *operands: Operand,
    sample_count_per_sc: int,
    num_replica: int,
    num_sc_per_chip: int,
    max_minibatches_per_sc: int,
    max_ids_per_chip_per_sample: int,
) -> list[Shape]:
    return minibatches_in_csr(
        sample_count=sample_count_per_sc * num_sc_per_chip,
        num_replica=num_replica,
        num_sc_per_chip=num_sc_per_chip,
        max_minibatches_per_sc=max_minibatches_per_sc,
        max_ids_per_chip_per_sample=max_ids_per_chip_per_sample,
    )


@rule("XlaSparseActivationsUnstack")
def unstack_activations(stacked: Tensor, *, sample_counts: Sequence[int], features: Sequence[int]) -> list[Shape]:
    return list(zip(sample_counts, features, strict=True))


@rule("XlaSparseGradientsStack")
def stack_gradients(gradients: list[Tensor]) -> Shape:
    widths = [gradient.dim(1) for gradient in gradients]
    return (total(gradient.dim(0) for gradient in gradients), _aligned(maximum(*widths)))
