"""Small JAX models to export. Their weights are zeros, since only shapes matter."""

import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import lax

Function = Callable[..., Any]


class Model(NamedTuple):
    """An input is its sizes as JAX spells them, after `int:` for integers. `runs` gives the variables three values."""

    build: Callable[[], Function]
    inputs: Sequence[str]
    runs: dict[str, tuple[int, int, int]]
    constraints: Sequence[str] = ()


MODELS: dict[str, Model] = {}


def model(
    *inputs: str, constraints: Sequence[str] = (), **runs: tuple[int, int, int]
) -> Callable[[Function], Function]:
    def register(build: Function) -> Function:
        MODELS[build.__name__] = Model(build, inputs, runs, constraints)
        return build

    return register


def _with_weights(module: nn.Module, *examples: jax.Array) -> Function:
    shapes = jax.eval_shape(module.init, jax.random.key(0), *examples)
    return lambda *inputs: module.apply(jax.tree.map(lambda leaf: jnp.zeros(leaf.shape, leaf.dtype), shapes), *inputs)


class _ResidualNet(nn.Module):
    @nn.compact
    def __call__(self, x: jax.Array) -> Any:
        x = nn.max_pool(nn.relu(nn.Conv(8, (7, 7), strides=2)(x)), (3, 3), (2, 2), "SAME")
        for width in (8, 16):
            y = nn.BatchNorm(use_running_average=True)(nn.Conv(width, (3, 3), strides=2)(x))
            x = nn.relu(nn.Conv(width, (3, 3))(nn.relu(y)) + nn.Conv(width, (3, 3), strides=2)(x))
        return x, nn.Dense(10)(x.mean((1, 2)))


class _ValidNet(nn.Module):
    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        x = nn.avg_pool(nn.Conv(4, (5, 5), padding="VALID")(x), (2, 2), (2, 2))
        x = nn.Conv(8, (3, 3), kernel_dilation=2, padding="VALID", feature_group_count=4)(x)
        return x.transpose(0, 3, 1, 2)


class _UNet(nn.Module):
    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        skips = []
        for width in (4, 8):
            skips.append(x := nn.GroupNorm(2)(nn.Conv(width, (3, 3))(x)))
            x = nn.max_pool(x, (2, 2), (2, 2))
        for skip in reversed(skips):
            x = jnp.concatenate([nn.ConvTranspose(4, (2, 2), (2, 2))(x), skip], -1)
        return nn.Conv(1, (1, 1))(x)


class _Decoder(nn.Module):
    @nn.compact
    def __call__(self, tokens: jax.Array, memory: jax.Array) -> jax.Array:
        x = nn.Embed(50, 16)(tokens) + nn.Embed(64, 16)(jnp.arange(tokens.shape[1]))
        for _ in range(2):
            x += nn.MultiHeadDotProductAttention(4)(nn.LayerNorm()(x), mask=nn.make_causal_mask(tokens))
            x += nn.MultiHeadDotProductAttention(2)(x, memory)
            x += nn.Dense(16)(nn.gelu(nn.Dense(32)(x), approximate=False))
        return nn.log_softmax(nn.Dense(50)(x))


_IMAGE = jnp.zeros((1, 32, 32, 3))


@model("b, h, w, 3", b=(1, 2, 3), h=(32, 17, 5), w=(32, 40, 9))
def flax_resnet() -> Function:
    return _with_weights(_ResidualNet(), _IMAGE)


@model("2, 33, 20, 3")
def flax_resnet_static() -> Function:
    return flax_resnet()


@model("b, h, w, 3", constraints=("h >= 16", "w >= 16"), b=(1, 2, 3), h=(16, 21, 30), w=(19, 16, 27))
def flax_valid_convolutions() -> Function:
    return _with_weights(_ValidNet(), _IMAGE)


@model("b, 4*h, 4*w, 3", b=(1, 2, 3), h=(1, 3, 4), w=(2, 5, 4))
def flax_unet() -> Function:
    return _with_weights(_UNet(), _IMAGE)


@model("int: b, t", "b, s, 16", b=(1, 2, 3), t=(1, 7, 12), s=(5, 3, 12))
def flax_decoder() -> Function:
    return _with_weights(_Decoder(), jnp.zeros((1, 4), jnp.int32), jnp.zeros((1, 4, 16)))


@model("b, t, 5", b=(1, 2, 3), t=(1, 7, 4))
def flax_lstm() -> Function:
    recurrent = nn.Bidirectional(nn.RNN(nn.LSTMCell(6)), nn.RNN(nn.GRUCell(4)))
    return _with_weights(recurrent, jnp.zeros((1, 3, 5)))


def _keras(layers: Callable[[Any], list[Any]], shape: tuple[int | None, ...]) -> Function:
    os.environ["KERAS_BACKEND"] = "jax"
    import keras

    network = keras.Sequential([keras.Input(shape), *layers(keras.layers)])
    return lambda x: network(x, training=False)


@model("b, h, w, 3", b=(1, 2, 3), h=(16, 9, 31), w=(16, 12, 7))
def keras_separable() -> Function:
    def layers(kinds: Any) -> list[Any]:
        return [
            kinds.Conv2D(8, 3, strides=2, padding="same"),
            kinds.BatchNormalization(),
            kinds.ZeroPadding2D(1),
            kinds.DepthwiseConv2D(3, padding="same"),
            kinds.SeparableConv2D(4, 3, strides=2, padding="same"),
            kinds.MaxPooling2D(padding="same"),
            kinds.UpSampling2D(2),
        ]

    return _keras(layers, (None, None, 3))


@model("b, 28, 28, 1", b=(1, 2, 5))
def keras_classifier() -> Function:
    def layers(kinds: Any) -> list[Any]:
        features = [kinds.Conv2D(4, 3, activation="relu"), kinds.AveragePooling2D(2), kinds.Flatten()]
        return [*features, kinds.Dropout(0.5), kinds.Dense(10, activation="softmax")]

    return _keras(layers, (28, 28, 1))


@model("int: b, t", b=(1, 2, 3), t=(3, 8, 5))
def keras_text() -> Function:
    def layers(kinds: Any) -> list[Any]:
        return [kinds.Embedding(20, 6), kinds.Conv1D(4, 3, padding="causal"), kinds.GRU(5, return_sequences=True)]

    return _keras(layers, (None,))


@model("b, 1, 2, 8", "b, t, 2, 8", b=(1, 2, 3), t=(1, 6, 9))
def attention_with_cache() -> Function:
    def step(token: jax.Array, cache: jax.Array) -> Any:
        cache = jnp.concatenate([cache, token], 1)
        return jax.nn.dot_product_attention(token, cache, cache), cache

    return step


@model("t, b, 3", b=(1, 2, 3), t=(2, 6, 9), constraints=("t >= 2",))
def scan_and_loops() -> Function:
    def run(x: jax.Array) -> Any:
        state, history = lax.scan(lambda carry, row: (carry + row, jnp.outer(carry[0], row[:, 0])), x[0], x[1:])
        grown = lax.while_loop(lambda y: y.sum() < -1, lambda y: y * 2, state)
        chosen = lax.cond(x.sum() > 0, lambda: grown.T, lambda: x[0].T)
        return history, chosen, lax.switch(x.shape[0] % 3, [jnp.sin, jnp.cos, jnp.abs], x), jnp.cumsum(x, 0)

    return run


@model("n, d", "int: b, k", n=(3, 9, 4), d=(2, 5, 7), b=(1, 2, 3), k=(4, 1, 6), constraints=("n >= 3",))
def gather_and_scatter() -> Function:
    def run(table: jax.Array, indices: jax.Array) -> Any:
        rows = table[indices]
        picked = jnp.take_along_axis(rows, indices[..., None], 2)
        window = lax.dynamic_slice_in_dim(table, indices[0, 0], table.shape[0] - 2)
        return table.at[indices].add(rows), picked, window, table[::2], table[::-3, 1:], jax.nn.one_hot(indices, 7)

    return run


@model("b, n", b=(1, 2, 3), n=(4, 9, 6), constraints=("n >= 4",))
def sort_and_top_k() -> Function:
    def run(x: jax.Array) -> Any:
        some = lax.top_k(x, x.shape[1] - 1)[1]
        return jnp.argsort(x), lax.top_k(x, 3)[0], some, x.argmax(0), lax.approx_max_k(x, 2)[0], jnp.sort(x.ravel())

    return run


@model("b, 8*n", b=(1, 2, 3), n=(2, 3, 7), constraints=("n >= 2",))
def spectrogram() -> Function:
    def run(x: jax.Array) -> Any:
        hops = x.reshape(x.shape[0], -1, 8)
        spectrum = jnp.fft.rfft(jnp.concatenate([hops[:, :-1], hops[:, 1:]], -1))
        return jnp.abs(spectrum), jnp.fft.irfft(spectrum).reshape(x.shape[0], -1)

    return run


@model("b, h, w, 3", b=(1, 2, 3), h=(8, 13, 6), w=(8, 10, 21))
def gradient_of_convolutions() -> Function:
    def loss(kernel: jax.Array, x: jax.Array) -> jax.Array:
        y = lax.conv_general_dilated(x, kernel, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))
        return jnp.square(jnp.pad(y, ((0, 0), (1, 2), (0, 0), (0, 0)))[:, ::2]).mean()

    return lambda x: jax.grad(loss, (0, 1))(jnp.zeros((3, 3, 3, 4)), x)


@model("int: b, t", "b, s, 16", b=(1, 2, 3), t=(2, 7, 5), s=(5, 3, 1))
def gradient_of_decoder() -> Function:
    decoder = flax_decoder()
    return jax.grad(lambda tokens, memory: decoder(tokens, memory).sum(), 1)


@model("2, 16, 12, 3")
def gradient_static() -> Function:
    network = flax_resnet()
    return jax.value_and_grad(lambda x: network(x)[1].sum())


@model("b, n, n", "b, n, k", b=(1, 2, 3), n=(2, 5, 7), k=(1, 4, 6), constraints=("n >= k + 1",))
def linear_algebra() -> Function:
    def run(a: jax.Array, rhs: jax.Array) -> Any:
        values, vectors = jnp.linalg.eigh(a)
        factors = jnp.linalg.cholesky(a), *jnp.linalg.qr(rhs), *jnp.linalg.svd(rhs, full_matrices=False)
        return values, vectors @ jnp.linalg.solve(a, rhs), *factors

    return run


@model("b, n", b=(1, 2, 3), n=(3, 8, 5))
def random_numbers() -> Function:
    def run(x: jax.Array) -> Any:
        mask = jax.random.bernoulli(jax.random.key(0), 0.5, x.shape)
        noise = jax.random.normal(jax.random.key(1, impl="rbg"), (x.shape[1], 2 * x.shape[0] + 1))
        return x * mask, noise, jax.random.split(jax.random.PRNGKey(2), x.shape[0])

    return run


@model("b, n", "m", b=(1, 2, 3), n=(3, 8, 13), m=(2, 5, 4), constraints=("n >= 3",))
def arithmetic_on_sizes() -> Function:
    def run(x: jax.Array, y: jax.Array) -> Any:
        n, m = x.shape[1], y.shape[0]
        blocks = jnp.pad(x, ((0, 0), (0, -n % 4)))
        pooled = lax.reduce_window(x, 0.0, lax.add, (1, n - 1), (1, 1), "VALID")
        made = jnp.ones(((n - 3) // 2 + 1, n % 3, (n + m) // m)), jnp.tile(y, n), jnp.eye(n, m)
        return blocks, pooled, *made, jax.image.resize(x, (x.shape[0], 2 * n), "linear")

    return run
