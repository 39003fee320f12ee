"""Random shapes, values and attributes, biased towards those that ops accept."""

from math import prod
from random import Random
from typing import Any

import numpy as np

from tools.differential.hints import ATTRIBUTE_CHOICES
from tools.differential.samples import HANDLES, NUMPY_DTYPES, Sample

Constraints = dict[str, tuple[list[str], int | None]]

_COMMON_DTYPES = ("f32", "f32", "f32", "i32", "i32", "i64")
_WINDOWS = ("strides", "ksize", "ksizes", "rates", "dilations")


def size(random: Random) -> int:
    return random.choice((0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 6, 8))


def shape(random: Random, rank: int | None = None) -> tuple[int, ...]:
    rank = random.choice((0, 1, 1, 2, 2, 3, 3, 4, 5)) if rank is None else rank
    return tuple(size(random) for _ in range(rank))


def partial_shape(random: Random, sizes: tuple[int, ...]) -> tuple[int | None, ...] | None:
    return None if random.random() < 0.15 else tuple(None if random.random() < 0.25 else each for each in sizes)


def values(random: Random, sizes: tuple[int, ...]) -> np.ndarray:
    """An array of one of the kinds that serve as indices, axes, sizes, permutations, splits or data."""
    count = prod(sizes)
    low, high = random.choice(
        ((0, 0), (0, 0), (1, 1), (1, 1), (2, 2), (0, 1), (0, 2), (1, 3), (1, 6), (-1, 2), (-4, 5))
    )
    elements: list[float] = list(random.choices(range(low, high + 1), k=count))
    match random.randrange(10):
        case 0:
            elements.sort()
        case 1:
            elements = list(range(count))
        case 2:
            elements = list(random.sample(range(count), count))
        case 3:
            elements = [element + random.choice((0.1, 0.25, 0.5, 0.7)) for element in elements]
    return np.array(elements, dtype=float).reshape(sizes)


def attribute(random: Random, sample: Sample, name: str, constraints: Constraints) -> Any:
    kind, (allowed, minimum) = sample.signature.attributes[name], constraints[name]
    if choices := ATTRIBUTE_CHOICES.get(f"{sample.op}.{name}") or (not allowed and ATTRIBUTE_CHOICES.get(name)):
        fitting = [choice for choice in choices if isinstance(choice, list) == kind.startswith("list")]
        if fitting and isinstance(fitting[0], str) == (kind in ("string", "type")):
            return random.choice(fitting)
    if not kind.startswith("list"):
        return _item(random, kind, name, allowed, minimum, sample.signature.defaults.get(name))
    if name in _WINDOWS or name == "explicit_paddings":
        return _window(random, sample, name)
    lengths = [len(other) for other in sample.attributes.values() if isinstance(other, list)]
    length = random.choice(lengths if lengths and random.random() < 0.7 else (0, 1, 1, 2, 2, 3))
    return [_item(random, kind[5:-1], name, allowed, None, None) for _ in range(max(length, minimum or 0))]


def _item(random: Random, kind: str, name: str, allowed: list[str], minimum: int | None, default: Any) -> Any:
    match kind:
        case "type":
            return _dtype(random, allowed)
        case "string":
            return random.choice(allowed) if allowed else default or ""
        case "bool":
            return random.random() < 0.5
        case "int" if name.endswith("_mask"):
            return random.choice((0, 0, 0, 1, 1, 2, 3, 4, 5, 7))
        case "int":
            return random.randint(-2, 4) if minimum is None else minimum + random.choice((0, 0, 1, 1, 2, 3))
        case "float":
            return random.choice((0.0, 0.25, 0.5, 1.0, 1.5, 2.0, -1.0))
        case "shape":
            return partial_shape(random, shape(random))
        case "tensor":
            return values(random, shape(random)).astype(np.float32)
    return "callee"


def _dtype(random: Random, allowed: list[str]) -> str:
    usable = [
        dtype for dtype in allowed or ("f32", "f64", "i1", "i8", "ui8", "string") if dtype in (*NUMPY_DTYPES, "string")
    ]
    common = [dtype for dtype in _COMMON_DTYPES if dtype in allowed or not allowed]
    return random.choice(
        common if common and random.random() < 0.8 else usable or [*{*allowed} - {*HANDLES}] or allowed
    )


def _window(random: Random, sample: Sample, name: str) -> list[int]:
    """A number per axis, which is neutral for the batch and the channels."""
    is_padding = name == "explicit_paddings"
    if is_padding and sample.attributes.get("padding") != "EXPLICIT":
        return []
    spatial = 3 if "3D" in sample.op or "Volume" in sample.op else 2
    width, neutral = (2, [0, 0]) if is_padding else (1, [1])
    inner = [random.choice((0, 1, 2) if is_padding else (1, 1, 2, 3)) for _ in range(spatial * width)]
    channels_first = str(sample.attributes.get("data_format")).startswith("NC")
    return neutral + (neutral + inner if channels_first else inner + neutral)
