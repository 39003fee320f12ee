"""Recurrent cells and layers, and connectionist temporal classification."""

from irtool.dialects.tf.ops.checks import (
    check_shape,
    checked,
    kernel_only,
    operand_shapes,
    require_lengths,
)
from irtool.dialects.tf.ops.sparse import sparse_tensors
from irtool.dialects.tf.ops.sparse_checks import Known, with_dense_shape
from irtool.opdefs.common_rules import fixed, merged
from irtool.opdefs.parts import partial_values, rule
from irtool.shapes import UNKNOWN, Dims, Shape, Tensor, at_most, divide_evenly, merge, require, same, with_rank

LSTM_GATES = 4

_lstm_shapes = operand_shapes("[b,?] [b,c] [b,c] [?,?] [?] [?] [?] [?]")
_peephole_shapes = operand_shapes("[?,c] [c] [c] [c]")
_gru_shapes = operand_shapes("[b,?] [b,c] [?,?] [?,c] [?] [c] [b,c] [b,c] [b,c] [b,c]")


def _check_gates(x: Tensor, state: Tensor, weights: Tensor, biases: Tensor, gates: int) -> None:
    """The weights take the input and the state, side by side, to each of the gates."""
    units = state.dim(1)
    check_shape(weights.shape, (x.dim(1) + units, gates * units), "The weights")
    check_shape(biases.shape, (gates * units,), "The biases")


@kernel_only
def _check_gru(
    x: Tensor, h_prev: Tensor, w_ru: Tensor, w_c: Tensor, b_ru: Tensor, b_c: Tensor, *states: Tensor
) -> None:
    _gru_shapes(x, h_prev, w_ru, w_c, b_ru, b_c, *states)
    _check_gates(x, h_prev, w_ru, b_ru, 2)
    _check_gates(x, h_prev, w_c, b_c, 1)


@kernel_only
def _check_lstm(x: Tensor, cs_prev: Tensor, h_prev: Tensor, w: Tensor, *vectors: Tensor) -> None:
    """The vectors are the three peephole weights and the biases."""
    _lstm_shapes(x, cs_prev, h_prev, w, *vectors)
    _check_gates(x, cs_prev, w, vectors[-1], LSTM_GATES)


rule("GRUBlockCell")(checked(fixed("[b,?] [?,c] -> [b,c]"), _check_gru))
rule("GRUBlockCellGrad")(checked(fixed("[b,i] [?,c] [?,g] -> [b,i] [b,c] [b,c] [b,g]"), _check_gru))
rule("LSTMBlockCell")(checked(fixed("[b,?] [?,c] -> [b,c]"), _check_lstm))
rule("BlockLSTMGrad BlockLSTMGradV2")(
    fixed("* [t,b,i] [d,e] [f,g] [v,w] [x] [y] [z] [k] -> [t,b,i] [d,e] [f,g] [v,w] [x] [y] [z] [k]")
)


@rule("LSTMBlockCellGrad")
def lstm_cell_gradient(
    x: Tensor,
    cs_prev: Tensor,
    h_prev: Tensor,
    w: Tensor,
    wci: Tensor,
    wcf: Tensor,
    wco: Tensor,
    b: Tensor,
    *states: Tensor,
) -> list[Shape]:
    """The gradients of the peephole weights are shaped like them, even when they are not used."""
    batch, units = with_rank(merge((x.dims(2)[0], UNKNOWN), merged(cs_prev, h_prev, *states)), 2)
    gates = same(LSTM_GATES * units, same(w.dims(2)[1], b.dims(1)[0]))
    check_shape(w.shape, (x.dim(1) + units, gates), "The weights")
    return [(batch, units), (batch, gates), wci.shape, wcf.shape, wco.shape]


@rule("BlockLSTM BlockLSTMV2")
def lstm_layer(seq_len_max: Tensor, x: Tensor, cs_prev: Tensor, h_prev: Tensor, w: Tensor, *vectors: Tensor) -> Dims:
    (steps, batch, width), (biases,) = x.dims(3), vectors[-1].dims(1)
    _check_lstm(Tensor((batch, width)), cs_prev, h_prev, w, *vectors)
    _peephole_shapes(cs_prev, *vectors[:-1])
    return steps, batch, divide_evenly(biases, LSTM_GATES)


@kernel_only
def _require_steps(inputs: Tensor, *others: Tensor) -> None:
    """The last operand has the length of each sequence."""
    require(at_most(1, inputs.dim(0)), "There must be at least one step")
    require_lengths(others[-1], inputs.dim(0))


rule("CTCLoss CTCLossV2")(checked(fixed("[t,b,c] [n,?] [n] [b] -> [b] [t,b,c]"), _require_steps))
rule("CTCGreedyDecoder")(checked(fixed("[?,b,?] [b] -> [?,2] [?] [2] [b,1]"), _require_steps))


@rule("CTCBeamSearchDecoder")
def beam_search(inputs: Tensor, sequence_length: Tensor, *, result_dtypes: list[str]) -> list[Shape]:
    batch = same(inputs.dims(3)[1], *sequence_length.dims(1))
    require_lengths(sequence_length, inputs.dim(0))
    paths = len(result_dtypes) // 3
    return [*sparse_tensors(paths, 2), (batch, paths)]


@partial_values("CTCGreedyDecoder")
def known_decoded_rows(inputs: Tensor, sequence_length: Tensor) -> Known:
    return [*with_dense_shape((inputs.dim(1), UNKNOWN)), None]
