"""Small versions of real architectures, with random weights and open sizes."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import tensorflow as tf
import tf_keras as keras
from tf_keras import layers


class Model(NamedTuple):
    """Each input is a dtype and sizes. A name is an open size, which `sizes` gives the values to try for."""

    function: Callable[..., Any]
    inputs: dict[str, tuple[tf.DType, tuple[int | str, ...]]]
    sizes: dict[str, list[int]]


MODELS: dict[str, Callable[[], Model]] = {}

_BATCHES = [1, 2, 3]
_SIDES = [8, 17, 31, 32, 33, 48, 63, 64, 71, 75, 80, 96]
_LENGTHS = [1, 2, 5, 8, 16, 23, 24, 25, 32, 33, 40]
_TINY = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 24}
_TEXT = {**_TINY, "vocab_size": 50, "max_position_embeddings": 32}


def _of_images(function: Callable[..., Any], sides: list[int] = _SIDES) -> Model:
    return Model(function, {"image": (tf.float32, ("b", "h", "w", 3))}, {"b": _BATCHES, "h": sides, "w": sides})


def _application(name: str) -> Model:
    network = getattr(keras.applications, name)(weights=None, include_top=False, input_shape=(None, None, 3))
    return _of_images(lambda image: network(image))


for _name in """
    MobileNet MobileNetV2 MobileNetV3Small ResNet50 ResNet50V2 VGG16 Xception InceptionV3 EfficientNetB0 DenseNet121
    ConvNeXtTiny RegNetX002
""".split():  # noqa: SIM905
    MODELS[_name.lower()] = partial(_application, _name)


def _pretrained_class(name: str, config: str, **options: Any) -> Any:
    import transformers

    network = getattr(transformers, name)(getattr(transformers, config)(**options))
    network.build()
    return network


def _encoder(name: str, **options: Any) -> Model:
    network = _pretrained_class(f"TF{name}Model", f"{name}Config", **options)
    inputs = {"ids": (tf.int32, ("b", "n")), "mask": (tf.int32, ("b", "n"))}
    return Model(lambda ids, mask: network(ids, attention_mask=mask)[0], inputs, {"b": _BATCHES, "n": _LENGTHS})


def _translator(name: str, config: str, **options: Any) -> Model:
    network = _pretrained_class(name, config, **options)
    inputs = {"ids": (tf.int32, ("b", "n")), "targets": (tf.int32, ("b", "m"))}
    sizes = {"b": _BATCHES, "n": _LENGTHS, "m": _LENGTHS}
    return Model(lambda ids, targets: network(ids, decoder_input_ids=targets).logits, inputs, sizes)


def _image_encoder(name: str, **options: Any) -> Model:
    network = _pretrained_class(f"TF{name}Model", f"{name}Config", **options)
    return _of_images(lambda image: network(tf.transpose(image, [0, 3, 1, 2]))[0], [16, 30, 32, 32, 33, 35, 64])


_SEQUENCES = {"d_model": 16, "encoder_layers": 2, "decoder_layers": 2, "encoder_ffn_dim": 24, "decoder_ffn_dim": 24}
_SEQUENCES |= {"encoder_attention_heads": 2, "decoder_attention_heads": 2, "vocab_size": 50, "pad_token_id": 1}

MODELS.update(
    bert=partial(_encoder, "Bert", **_TEXT),
    roberta=partial(_encoder, "Roberta", **_TEXT),
    albert=partial(_encoder, "Albert", embedding_size=8, **_TEXT),
    electra=partial(_encoder, "Electra", embedding_size=8, **_TEXT),
    mpnet=partial(_encoder, "MPNet", **_TEXT),
    roformer=partial(_encoder, "RoFormer", embedding_size=16, **_TEXT),
    distilbert=partial(
        _encoder, "DistilBert", dim=16, n_layers=2, n_heads=2, hidden_dim=24, vocab_size=50, max_position_embeddings=32
    ),
    gpt2=partial(_encoder, "GPT2", n_embd=16, n_layer=2, n_head=2, vocab_size=50, n_positions=32),
    t5=partial(
        _translator,
        "TFT5ForConditionalGeneration",
        "T5Config",
        d_model=16,
        d_kv=8,
        d_ff=24,
        num_layers=2,
        num_heads=2,
        vocab_size=50,
    ),
    vit=partial(_image_encoder, "ViT", image_size=32, patch_size=8, **_TINY),
    convnext=partial(_image_encoder, "ConvNext", hidden_sizes=[8, 8, 16, 16], depths=[1, 1, 1, 1]),
    segformer=partial(
        _image_encoder, "Segformer", hidden_sizes=[8, 8, 16, 16], depths=[1, 1, 1, 1], num_attention_heads=[1, 1, 2, 2]
    ),
)


def model(build: Callable[[], Model]) -> None:
    MODELS[build.__name__] = build


@model
def whisper() -> Model:
    tokens = {"bos_token_id": 1, "eos_token_id": 2, "decoder_start_token_id": 1, "begin_suppress_tokens": None}
    options = {"num_mel_bins": 8, "max_source_positions": 12, "max_target_positions": 32, **tokens, **_SEQUENCES}
    network = _pretrained_class("TFWhisperForConditionalGeneration", "WhisperConfig", **options)
    inputs = {"features": (tf.float32, ("b", 8, "t")), "targets": (tf.int32, ("b", "m"))}
    sizes = {"b": _BATCHES, "t": [1, 2, 12, 23, 24, 24, 24, 25], "m": _LENGTHS}
    return Model(lambda features, targets: network(features, decoder_input_ids=targets).logits, inputs, sizes)


def _of_audio(function: Callable[..., Any], lengths: list[int]) -> Model:
    return Model(function, {"audio": (tf.float32, ("b", "n"))}, {"b": _BATCHES, "n": lengths})


@model
def wav2vec2() -> Model:
    convolutions = {"conv_dim": [8, 8, 8], "conv_stride": [5, 2, 2], "conv_kernel": [10, 3, 3]}
    positions = {"num_conv_pos_embeddings": 4, "num_conv_pos_embedding_groups": 2}
    network = _pretrained_class("TFWav2Vec2Model", "Wav2Vec2Config", **convolutions, **positions, **_TINY)
    return _of_audio(lambda audio: network(audio)[0], [3, 9, 19, 30, 39, 40, 41, 100, 333])


@model
def keyword_spotter() -> Model:
    head = keras.Sequential([layers.Conv2D(4, 3), layers.MaxPool2D(), layers.GlobalMaxPool2D(), layers.Dense(5)])
    mel = tf.signal.linear_to_mel_weight_matrix(16, 33)

    def spot(audio: tf.Tensor) -> tf.Tensor:
        energies = tf.tensordot(tf.abs(tf.signal.stft(audio, 64, 32)), mel, 1)
        return head(tf.signal.mfccs_from_log_mel_spectrograms(tf.math.log(energies + 1))[..., None])

    return _of_audio(spot, [10, 63, 64, 96, 128, 159, 160, 161, 500])


@model
def denoiser() -> Model:
    mask = keras.Sequential([layers.GRU(8, return_sequences=True), layers.Dense(17)])

    def denoise(audio: tf.Tensor) -> tf.Tensor:
        spectrum = tf.signal.stft(audio, 32, 8)
        return audio - tf.signal.inverse_stft(spectrum * tf.cast(mask(tf.abs(spectrum)), tf.complex64), 32, 8)

    return _of_audio(denoise, [5, 24, 24, 31, 32, 33, 40, 47, 48, 64, 100, 104])


@model
def wavenet() -> Model:
    stack = [layers.Conv1D(4, 2, padding="causal", dilation_rate=2**level) for level in range(3)]
    network = keras.Sequential([*stack, layers.Conv1D(4, 3, dilation_rate=3), layers.Conv1DTranspose(1, 4, strides=2)])
    return _of_audio(lambda audio: network(audio[..., None]), [1, 3, 5, 6, 7, 8, 20, 33])


@model
def unet() -> Model:
    x = image = keras.Input((None, None, 3))
    skips = []
    for width in (4, 8, 8, 8):
        skips.append(layers.Conv2D(width, 3, padding="same")(x))
        x = layers.MaxPool2D()(skips[-1])
    for skip in reversed(skips):
        x = layers.Concatenate()([layers.Conv2DTranspose(4, 2, strides=2)(x), skip])
    network = keras.Model(image, layers.Conv2D(2, 1)(x))
    return _of_images(lambda image: network(image), [8, 16, 16, 24, 32, 32, 33, 48, 64])


@model
def super_resolution() -> Model:
    network = keras.Sequential([layers.Conv2D(8, 5), layers.Conv2D(12, 3, padding="same")])

    def enlarge(image: tf.Tensor) -> tf.Tensor:
        detail = tf.nn.depth_to_space(network(tf.pad(image, [[0, 0], [2, 2], [2, 2], [0, 0]], "REFLECT")), 2)
        return detail + tf.image.resize(image, tf.shape(image)[1:3] * 2)

    return _of_images(enlarge, [1, 2, 3, 4, 9, 16])


@model
def tagger() -> Model:
    recurrent = layers.Bidirectional(layers.LSTM(6, return_sequences=True))
    network = keras.Sequential([layers.Embedding(50, 8, mask_zero=True), recurrent, layers.Dense(4)])
    return Model(lambda ids: network(ids), {"ids": (tf.int32, ("b", "n"))}, {"b": _BATCHES, "n": _LENGTHS})


@model
def ranker() -> Model:
    embed, project = layers.Embedding(50, 8), layers.Conv1D(8, 3)

    def rank(query: tf.Tensor, documents: tf.Tensor) -> tuple[tf.Tensor, ...]:
        wanted, offered = (tf.reduce_mean(project(embed(ids)), 1) for ids in (query, documents))
        return tuple(tf.math.top_k(tf.matmul(wanted, offered, transpose_b=True), 3))

    inputs = {"query": (tf.int32, ("b", "n")), "documents": (tf.int32, ("d", "m"))}
    return Model(rank, inputs, {"b": _BATCHES, "n": [1, 2, 3, 9], "d": [1, 2, 3, 4, 7], "m": [2, 3, 8]})
