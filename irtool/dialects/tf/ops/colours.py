"""The colours of images: contrast, hue and saturation."""

from irtool.dialects.tf.ops.checks import (
    checked,
    operand_shapes,
)
from irtool.opdefs.common_rules import fixed
from irtool.opdefs.parts import rule, values
from irtool.values import Array, NoValues, fail_unless, np

rule("AdjustContrast")(fixed("[...,h,w,c] [] [] [] -> [...,h,w,c]"))
rule("AdjustContrastv2")(fixed("[...,h,w,c] [] -> [...,h,w,c]"))
rule("AdjustHue AdjustSaturation")(checked(fixed("[...,h,w,c] -> [...,h,w,c]"), operand_shapes("[...,3]")))
rule("HSVToRGB RGBToHSV")(fixed("[...,3] -> [...,3]"))


@values("AdjustContrast AdjustContrastv2")
def with_contrast(x: Array, factor: Array, *limits: Array) -> Array:
    mean = x.sum((-3, -2), np.float64, keepdims=True) / (x.shape[-3] * x.shape[-2])
    mean = mean.astype(np.result_type(x.dtype, np.float32) if x.dtype.kind == "f" else np.float32)
    adjusted = (x - mean) * factor + mean
    return np.maximum(np.minimum(adjusted, limits[1]), limits[0]) if limits else adjusted


def _hue_chroma_value(rgb: Array) -> tuple[Array, Array, Array]:
    """The chroma is the gap between the greatest component, which is the value, and the least."""
    if not np.isfinite(rgb).all():
        raise NoValues("with colours that are not finite")
    red, green, blue = np.moveaxis(rgb, -1, 0)
    value = np.maximum(np.maximum(red, green), blue)
    chroma = value - np.minimum(np.minimum(red, green), blue)
    sixths = np.select(
        [chroma == 0, red == value, green == value],
        [0, (green - blue) / chroma, (blue - red) / chroma + 2],
        (red - green) / chroma + 4,
    )
    return sixths / 6 + (sixths < 0), chroma, value


def _rgb(hue: Array, chroma: Array, value: Array) -> Array:
    shares = np.stack([abs(6 * hue - 3) - 1, 2 - abs(6 * hue - 2), 2 - abs(6 * hue - 4)], -1).clip(0, 1)
    return np.expand_dims(value, -1) - np.expand_dims(chroma, -1) * (1 - shares)


@values("RGBToHSV")
def to_hsv(rgb: Array) -> Array:
    hue, chroma, value = _hue_chroma_value(rgb)
    return np.stack([hue, np.where(value > 0, chroma / value, 0), value], -1)


@values("HSVToRGB")
def to_rgb(hsv: Array) -> Array:
    hue, saturation, value = np.moveaxis(hsv, -1, 0)
    return _rgb(hue, saturation * value, value)


@values("AdjustHue")
def with_hue(rgb: Array, delta: Array) -> Array:
    fail_unless(delta.ndim == 0, "delta must be a scalar")
    hue, chroma, value = _hue_chroma_value(rgb)
    return _rgb((hue + delta) % 1, chroma, value)


@values("AdjustSaturation")
def with_saturation(rgb: Array, scale: Array) -> Array:
    fail_unless(scale.ndim == 0, "scale must be a scalar")
    hue, chroma, value = _hue_chroma_value(rgb)
    return _rgb(hue, (chroma * scale).clip(0, np.maximum(value, 0)), value)
