"""Recurrent cells and layers."""

from irtool.dialects.tf.ops.checks import (
    check_shape,
    checked,
    kernel_only,
    operand_shapes,
)
from irtool.opdefs.common_rules import fixed, merged
from irtool.opdefs.parts import rule, values
from irtool.shapes import UNKNOWN, Dims, Shape, Tensor, divide_evenly, merge, same, with_rank
from irtool.values import Array, NoValues, fail_unless, np
from irtool.values.functions import sigmoid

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


@values("GRUBlockCell")
def gru_step(x: Array, h_prev: Array, w_ru: Array, w_c: Array, b_ru: Array, b_c: Array) -> list[Array]:
    reset, update = np.hsplit(sigmoid(np.hstack([x, h_prev]) @ w_ru + b_ru), 2)
    candidate = np.tanh(np.hstack([x, h_prev * reset]) @ w_c + b_c)
    return [reset, update, candidate, update * (h_prev - candidate) + candidate]


@values("GRUBlockCellGrad")
def gru_step_back(
    x: Array, h_prev: Array, w_ru: Array, w_c: Array, b_ru: Array, b_c: Array, *states: Array
) -> list[Array]:
    reset, update, candidate, d_h = states
    d_candidate = d_h * (1 - update) * (1 - candidate * candidate)
    d_x, d_reset_state = np.hsplit(d_candidate @ w_c.T, [x.shape[1]])
    d_reset = d_reset_state * h_prev * reset * (1 - reset)
    d_gates = np.hstack([d_reset, d_h * (h_prev - candidate) * update * (1 - update)])
    more_d_x, d_h_prev = np.hsplit(d_gates @ w_ru.T, [x.shape[1]])
    return [d_x + more_d_x, d_h_prev + d_reset_state * reset + d_h * update, d_candidate, d_gates]


# The LSTM's functions use the ops' names: `i`, `f` and `o` are the gates, `cs` is the cell's state, `ci` and `co` are
# what goes into and comes out of the cell, and `wci`, `wcf` and `wco` are the peephole weights.


@values("LSTMBlockCell")
def lstm_step(*operands: Array, forget_bias: float, cell_clip: float, use_peephole: bool) -> list[Array]:
    x, cs_prev, h_prev, w, wci, wcf, wco, b = operands
    i, ci, f, o = np.hsplit(np.hstack([x, h_prev]) @ w + b, LSTM_GATES)
    if use_peephole:
        i, f = i + cs_prev * wci, f + cs_prev * wcf
    i, f, ci = sigmoid(i), sigmoid(f + forget_bias), np.tanh(ci)
    cs = ci * i + cs_prev * f
    cs = cs.clip(-cell_clip, cell_clip) if cell_clip > 0 else cs
    o, co = sigmoid(o + cs * wco if use_peephole else o), np.tanh(cs)
    return [i, cs, f, o, ci, co, co * o]


@values("LSTMBlockCellGrad")
def lstm_step_back(*operands: Array, use_peephole: bool) -> list[Array]:
    _, cs_prev, _, _, wci, wcf, wco, _, i, cs, f, o, ci, co, cs_grad, h_grad = operands
    d_o = o * (1 - o) * h_grad * co
    d_cs = (1 - co * co) * h_grad * o + cs_grad + (d_o * wco if use_peephole else 0)
    d_i, d_ci, d_f = i * (1 - i) * d_cs * ci, (1 - ci * ci) * d_cs * i, f * (1 - f) * d_cs * cs_prev
    d_gates = np.hstack([d_i, d_ci, d_f, d_o])
    if not use_peephole:
        return [d_cs * f, d_gates, *map(np.zeros_like, (wci, wcf, wco))]
    of_peepholes = [(d_i * cs_prev).sum(0), (d_f * cs_prev).sum(0), (d_o * cs).sum(0)]
    return [d_cs * f + d_i * wci + d_f * wcf, d_gates, *of_peepholes]


def _steps_taken(count: Array, x: Array) -> range:
    fail_unless(count.ndim == 0 and 0 <= count <= len(x), f"seq_len_max must be a scalar in [0, {len(x)}]")
    return range(count)


@values("BlockLSTM")
def lstm_steps(
    count: Array,
    x: Array,
    cs: Array,
    h: Array,
    *weights: Array,
    forget_bias: float,
    cell_clip: float,
    use_peephole: bool,
) -> list[Array]:
    results = np.zeros((7, len(x), *cs.shape), x.dtype)
    for step in _steps_taken(count, x):
        results[:, step] = lstm_step(
            x[step], cs, h, *weights, forget_bias=forget_bias, cell_clip=cell_clip, use_peephole=use_peephole
        )
        cs, h = results[1, step], results[-1, step]
    return list(results)


@values("BlockLSTMGrad")
def lstm_steps_back(
    count: Array, x: Array, cs_start: Array, h_start: Array, *rest: Array, use_peephole: bool
) -> list[Array]:
    weights, (i, cs, f, o, ci, co, h, cs_grad, h_grad) = rest[:5], rest[5:]
    fail_unless(all(each.ndim == 3 for each in rest[5:]), "Each state must have rank 3")
    if any(each.shape != (len(x), *cs_start.shape) for each in rest[5:]):
        raise NoValues("with states of different shapes")
    d_x, d_cs, d_h, *d_weights = map(np.zeros_like, (x, cs_start, h_start, *weights))
    for step in reversed(_steps_taken(count, x)):
        cs_prev, h_prev = (cs[step - 1], h[step - 1]) if step else (cs_start, h_start)
        states = [each[step] for each in (i, cs, f, o, ci, co)]
        given = x[step], cs_prev, h_prev, *weights, *states, d_cs + cs_grad[step], d_h + h_grad[step]
        d_cs, d_gates, *of_peepholes = lstm_step_back(*given, use_peephole=use_peephole)
        d_x[step], d_h = np.hsplit(d_gates @ weights[0].T, [x.shape[2]])
        parts = [np.hstack([x[step], h_prev]).T @ d_gates, *of_peepholes, d_gates.sum(0)]
        for total, part in zip(d_weights, parts, strict=True):
            total += part
    return [d_x, d_cs, d_h, *d_weights]


def _gates_swapped(w: Array, wci: Array, wcf: Array, wco: Array, b: Array) -> list[Array]:
    """The second version of the ops has the forget gate before the cell's input."""
    fail_unless(len(b) == w.shape[1] and len(b) % LSTM_GATES == 0, "The weights and the biases must fit the gates")
    order = np.arange(len(b)).reshape(LSTM_GATES, -1)[[0, 2, 1, 3]].ravel()
    return [w[:, order], wci, wcf, wco, b[order]]


@values("BlockLSTMV2")
def lstm_steps_v2(*operands: Array, cell_clip: float, use_peephole: bool) -> list[Array]:
    swapped = *operands[:4], *_gates_swapped(*operands[4:])
    return lstm_steps(*swapped, forget_bias=0, cell_clip=cell_clip, use_peephole=use_peephole)


@values("BlockLSTMGradV2")
def lstm_steps_back_v2(*operands: Array, use_peephole: bool) -> list[Array]:
    gradients = lstm_steps_back(
        *operands[:4], *_gates_swapped(*operands[4:9]), *operands[9:], use_peephole=use_peephole
    )
    return [*gradients[:3], *_gates_swapped(*gradients[3:])]
