"""Recurrent cells and layers, and connectionist temporal classification."""

from irtool.dialects.tf.rules.common import fixed, merged
from irtool.dialects.tf.rules.sparse import sparse_tensors
from irtool.opdefs.parts import rule
from irtool.shapes import UNKNOWN, Dims, Shape, Tensor, divide_evenly, merge, same, with_rank

rule("GRUBlockCell LSTMBlockCell")(fixed("[b,?] [?,c] -> [b,c]"))
rule("GRUBlockCellGrad")(fixed("[b,i] [?,c] [?,g] -> [b,i] [b,c] [b,c] [b,g]"))
rule("BlockLSTMGrad BlockLSTMGradV2")(
    fixed("* [t,b,i] [d,e] [f,g] [v,w] [x] [y] [z] [k] -> [t,b,i] [d,e] [f,g] [v,w] [x] [y] [z] [k]")
)
rule("CudnnRNNCanonicalToParams CudnnRNNCanonicalToParamsV2")(fixed("-> [?]"))
rule("CudnnRNNParamsSize")(fixed("[] [] [] -> [1]"))
rule("CTCLoss CTCLossV2")(fixed("[t,b,c] [n,?] [n] [b] -> [b] [t,b,c]"))
rule("CTCGreedyDecoder")(fixed("[?,b,?] [b] -> [?,2] [?] [2] [b,1]"))

LSTM_GATES = 4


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
    return [(batch, units), (batch, gates), wci.shape, wcf.shape, wco.shape]


@rule("BlockLSTM BlockLSTMV2")
def lstm_layer(seq_len_max: Tensor, x: Tensor, *weights: Tensor) -> Dims:
    (biases,) = weights[-1].dims(1)
    return (*x.dims(3)[:2], divide_evenly(biases, LSTM_GATES))


@rule("CudnnRNN CudnnRNNV2")
def cudnn_layer(
    input: Tensor,
    input_h: Tensor,
    input_c: Tensor,
    params: Tensor,
    *,
    direction: str,
    rnn_mode: str,
    result_dtypes: list[str],
) -> list[Shape]:
    params.dims(1)
    output = (*input.dims(3)[:2], input_h.dims(3)[2] * (2 if direction == "bidirectional" else 1))
    workspaces = [None] * (len(result_dtypes) - 3)
    return [output, input_h.shape, input_h.shape if rnn_mode == "lstm" else (), *workspaces]


@rule("CudnnRNNV3")
def cudnn_projecting_layer(
    input: Tensor,
    input_h: Tensor,
    input_c: Tensor,
    params: Tensor,
    sequence_lengths: Tensor,
    *,
    direction: str,
    rnn_mode: str,
    result_dtypes: list[str],
) -> list[Shape]:
    """The cell state can be wider than the hidden state."""
    sequence_lengths.dims(1)
    results = cudnn_layer(
        input, input_h, input_c, params, direction=direction, rnn_mode=rnn_mode, result_dtypes=result_dtypes
    )
    if rnn_mode == "lstm":
        input_c.dims(3)
        results[2] = input_c.shape
    return results


@rule("CudnnRNNBackprop CudnnRNNBackpropV2 CudnnRNNBackpropV3")
def cudnn_gradient(*operands: Tensor) -> list[Shape]:
    return [operand.shape for operand in operands[:4]]


@rule("CudnnRNNParamsToCanonical")
def cudnn_weights(*operands: Tensor, result_dtypes: list[str]) -> list[Shape]:
    return cudnn_projecting_weights(*operands, num_params_weights=len(result_dtypes) // 2, result_dtypes=result_dtypes)


@rule("CudnnRNNParamsToCanonicalV2")
def cudnn_projecting_weights(*operands: Tensor, num_params_weights: int, result_dtypes: list[str]) -> list[Shape]:
    operands[-1].dims(1)
    return [(UNKNOWN,) * (2 if index < num_params_weights else 1) for index in range(len(result_dtypes))]


@rule("CTCBeamSearchDecoder")
def beam_search(inputs: Tensor, sequence_length: Tensor, *, result_dtypes: list[str]) -> list[Shape]:
    batch = same(inputs.dims(3)[1], *sequence_length.dims(1))
    paths = len(result_dtypes) // 3
    return [*sparse_tensors(paths, 2), (batch, paths)]
