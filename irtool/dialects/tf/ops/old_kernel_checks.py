"""Attribute values that the registry allows, but that the kernels refuse whatever their operands are."""

from collections.abc import Iterator

from irtool import ir
from irtool.dialects.tf.ops.old_verifiers_common import attribute
from irtool.dialects.tf.ops.windows import channel_axis
from irtool.verifier.runtime import kernel_check


def _window_faults(op: ir.Operation, names: tuple[str, ...], fixed_axes: dict[str, int]) -> Iterator[str]:
    """The window may not move or widen along `fixed_axes`. The rules check how many values each list has."""
    for name in names:
        values = attribute(op, name) or ()
        if min(values, default=1) < 1:
            yield f"attribute '{name}' is {list(values)}, but its values must be positive"
        for axis_name, axis in fixed_axes.items():
            if len(values) >= 4 and values[axis] != 1:
                yield f"attribute '{name}' is {list(values)}, but must be 1 along the {axis_name} axis"


@kernel_check("Conv2D Conv2DBackpropFilter Conv2DBackpropInput Conv3D Conv3DBackpropFilterV2 Conv3DBackpropInputV2")
def _convolution(op: ir.Operation) -> Iterator[str]:
    axes = {"batch": 0, "channel": channel_axis(attribute(op, "data_format"))}
    yield from _window_faults(op, ("strides", "dilations"), axes)
    if attribute(op, "explicit_paddings") and attribute(op, "padding") != "EXPLICIT":
        yield "attribute 'explicit_paddings' must be empty unless the padding is 'EXPLICIT'"


@kernel_check("DepthwiseConv2dNative DepthwiseConv2dNativeBackpropFilter DepthwiseConv2dNativeBackpropInput")
def _depthwise_convolution(op: ir.Operation) -> Iterator[str]:
    return _window_faults(op, ("strides",), {"batch": 0, "channel": channel_axis(attribute(op, "data_format"))})


@kernel_check("AvgPool AvgPool3D MaxPool MaxPool3D MaxPoolGrad MaxPoolWithArgmax")
def _pooling(op: ir.Operation) -> Iterator[str]:
    return _window_faults(op, ("ksize", "strides"), {"batch": 0})


@kernel_check("ResizeBicubic ResizeBilinear ResizeNearestNeighbor")
def _resize(op: ir.Operation) -> Iterator[str]:
    if attribute(op, "align_corners") and attribute(op, "half_pixel_centers"):
        yield "attributes 'align_corners' and 'half_pixel_centers' cannot both be true"
