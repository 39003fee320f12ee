"""Quantized convolutions and matrix products, with whatever is fused to them."""

from collections.abc import Callable

from irtool.dialects.registry import rule
from irtool.dialects.rules.common import Operand
from irtool.dialects.rules.convolution import Ints, conv_2d, depthwise_conv
from irtool.dialects.rules.matmul import matmul
from irtool.shapes import Dims, Shape, Tensor


def _convolution(convolve: Callable[..., Dims], limits: Callable[[tuple[Tensor, ...]], Shape]) -> Callable[..., object]:
    """`limits` gives the shape of the result's range from the operands after the filter."""

    def quantized(
        input: Tensor,
        filter: Tensor,
        *others: Tensor,
        strides: Ints,
        padding: str,
        dilations: Ints,
        padding_list: Ints = (),
        data_format: str = "NHWC",
    ) -> list[Shape]:
        shape = convolve(
            input,
            filter,
            strides=strides,
            padding="EXPLICIT" if padding_list else padding,
            dilations=dilations,
            explicit_paddings=padding_list,
            data_format=data_format,
        )
        return [shape, limits(others), limits(others)]

    return quantized


def _whole(others: tuple[Tensor, ...]) -> Shape:
    return ()


def _like_filter_range(position: int) -> Callable[[tuple[Tensor, ...]], Shape]:
    """Without requantizing, the result has a range for each channel if the filter has."""
    return lambda others: others[position].at_most(1)


rule("""
    QuantizedConv2D QuantizedConv2DAndReluAndRequantize QuantizedConv2DAndRequantize
    QuantizedConv2DWithBiasAndReluAndRequantize QuantizedConv2DWithBiasAndRequantize
    QuantizedConv2DWithBiasSignedSumAndReluAndRequantize QuantizedConv2DWithBiasSumAndReluAndRequantize
""")(_convolution(conv_2d, _whole))
rule("QuantizedConv2DAndRelu QuantizedConv2DPerChannel")(_convolution(conv_2d, _like_filter_range(3)))
rule("QuantizedConv2DWithBias QuantizedConv2DWithBiasAndRelu QuantizedConv2DWithBiasSumAndRelu")(
    _convolution(conv_2d, _like_filter_range(4))
)
rule("""
    QuantizedDepthwiseConv2D QuantizedDepthwiseConv2DWithBias QuantizedDepthwiseConv2DWithBiasAndRelu
    QuantizedDepthwiseConv2DWithBiasAndReluAndRequantize
""")(_convolution(depthwise_conv, lambda others: None))


@rule("_FusedMatMul QuantizedMatMulWithBiasAndDequantize")
def fused_matmul(a: Tensor, b: Tensor, *fused: Operand, transpose_a: bool, transpose_b: bool) -> Shape:
    return matmul(a, b, transpose_a=transpose_a, transpose_b=transpose_b)


@rule("""
    QuantizedMatMul QuantizedMatMulWithBias QuantizedMatMulWithBiasAndRelu QuantizedMatMulWithBiasAndReluAndRequantize
    QuantizedMatMulWithBiasAndRequantize
""")
def quantized_matmul(a: Tensor, b: Tensor, *others: Tensor, transpose_a: bool, transpose_b: bool) -> list[Shape]:
    return [matmul(a, b, transpose_a=transpose_a, transpose_b=transpose_b), (), ()]


@rule("_QuantizedMatMul")
def listed_matmul(
    device: list[Tensor], host: list[Tensor], *, transpose_a: bool, transpose_b: bool, result_dtypes: list[str]
) -> list[Shape]:
    product = fused_matmul(*device, *host, transpose_a=transpose_a, transpose_b=transpose_b)
    return [product, *[None] * (len(result_dtypes) - 1)]


def _listed_convolution(convolve: Callable[..., Dims]) -> Callable[..., list[Shape]]:
    def listed(
        device: list[Tensor],
        host: list[Tensor],
        *,
        strides: Ints,
        padding: str,
        dilations: Ints,
        explicit_paddings: Ints,
        data_format: str,
        result_dtypes: list[str],
    ) -> list[Shape]:
        shape = convolve(
            *device,
            *host,
            strides=strides,
            padding=padding,
            dilations=dilations,
            explicit_paddings=explicit_paddings,
            data_format=data_format,
        )
        return [shape, *[None] * (len(result_dtypes) - 1)]

    return listed


rule("_FusedQuantizedConv2D")(_listed_convolution(conv_2d))
rule("_FusedQuantizedDepthwiseConv2D")(_listed_convolution(depthwise_conv))
