"""cuDNN's recurrent layers. Only an LSTM has a cell state: the other modes ignore it, and give a scalar for it."""

from irtool.dialects.tf.ops.checks import check_shape, kernel_only
from irtool.opdefs.common_rules import fixed
from irtool.opdefs.parts import rule
from irtool.shapes import UNKNOWN, Shape, Tensor, divide_evenly, same, with_rank

rule("CudnnRNNCanonicalToParams CudnnRNNCanonicalToParamsV2")(fixed("-> [?]"))
rule("CudnnRNNParamsSize")(fixed("[] [] [] -> [1]"))


def _directions(direction: str) -> int:
    return 2 if direction == "bidirectional" else 1


@kernel_only
def _check_states(
    input: Tensor, hidden: Tensor, cell: Tensor, direction: str, rnn_mode: str, time_major: bool, num_proj: int
) -> None:
    """A state is `[layers * directions, batch, units]`, with the first two swapped unless `time_major`."""
    layers, batch = (0, 1) if time_major else (1, 0)
    state = hidden.dims(3)
    same(input.dims(3)[batch], state[batch])
    divide_evenly(state[layers], _directions(direction))
    if rnn_mode == "lstm":
        check_shape(cell.shape, (*state[:2], UNKNOWN) if num_proj else state, "The cell state")
        if num_proj:
            same(state[2], num_proj)


@rule("CudnnRNN CudnnRNNV2 CudnnRNNV3")
def layer(
    input: Tensor,
    input_h: Tensor,
    input_c: Tensor,
    params: Tensor,
    *sequence_lengths: Tensor,
    direction: str,
    rnn_mode: str,
    result_dtypes: list[str],
    time_major: bool = True,
    num_proj: int = 0,
) -> list[Shape]:
    """Only the third version takes the sequences' lengths, and only its cell state can be wider than the hidden one."""
    for vector in (params, *sequence_lengths):
        vector.dims(1)
    output = (*input.dims(3)[:2], input_h.dims(3)[2] * _directions(direction))
    _check_states(input, input_h, input_c, direction, rnn_mode, time_major, num_proj)
    cell: Shape = ()
    if rnn_mode == "lstm":
        cell = input_c.shape if sequence_lengths else input_h.shape
        with_rank(cell, 3)
    workspaces = [None] * (len(result_dtypes) - 3)
    return [output, input_h.shape, cell, *workspaces]


@rule("CudnnRNNBackprop CudnnRNNBackpropV2 CudnnRNNBackpropV3")
def gradient(
    input: Tensor,
    input_h: Tensor,
    input_c: Tensor,
    params: Tensor,
    *others: Tensor,
    direction: str = "unidirectional",
    rnn_mode: str = "lstm",
    time_major: bool = True,
    num_proj: int = 0,
) -> list[Shape]:
    _check_states(input, input_h, input_c, direction, rnn_mode, time_major, num_proj)
    return [input.shape, input_h.shape, input_c.shape if rnn_mode == "lstm" else (), params.shape]


@rule("CudnnRNNParamsToCanonical")
def weights(*operands: Tensor, result_dtypes: list[str]) -> list[Shape]:
    return projecting_weights(*operands, num_params_weights=len(result_dtypes) // 2, result_dtypes=result_dtypes)


@rule("CudnnRNNParamsToCanonicalV2")
def projecting_weights(*operands: Tensor, num_params_weights: int, result_dtypes: list[str]) -> list[Shape]:
    operands[-1].dims(1)
    return [(UNKNOWN,) * (2 if index < num_params_weights else 1) for index in range(len(result_dtypes))]
