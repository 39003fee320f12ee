"""Quantized convolutions and matrix products, with whatever is fused to them."""

from collections.abc import Callable
from functools import partial

from irtool.dialects.tf.ops.convolution import conv_2d, convolved, depthwise_conv
from irtool.dialects.tf.ops.matmul import matmul
from irtool.dialects.tf.ops.quantization import check_ranges, quantized_product
from irtool.dialects.tf.ops.windows import Ints
from irtool.opdefs.common_rules import Operand, flattened, scalars, unknown
from irtool.opdefs.parts import rule, values
from irtool.shapes import Dims, Shape, Tensor
from irtool.values import Array, fail_unless, np

Range = Callable[..., Shape]
"""The shape of the limits of a result, from the operands that follow the input and the filter."""


def _per_channel(*limits: Tensor) -> Shape:
    """The result has limits for each channel if the filter has."""
    input_low, input_high, filter_low, filter_high, *_ = limits
    scalars(input_low, input_high)
    filter_low.at_most(1)
    return filter_high.at_most(1)


def _requantized(*limits: Tensor) -> Shape:
    _per_channel(*limits)
    scalars(*limits[4:6])
    return ()


def _whole(*limits: Tensor) -> Shape:
    scalars(*limits)
    return ()


def _after_bias(limits: Range) -> Range:
    def biased(bias: Tensor, *others: Tensor) -> Shape:
        bias.dims(1)
        return limits(*others)

    return biased


def _convolution(convolve: Callable[..., Dims], limits: Range) -> Callable[..., list[Shape]]:
    def quantized(
        *operands: Operand,
        strides: Ints,
        padding: str,
        dilations: Ints,
        result_dtypes: list[str],
        padding_list: Ints = (),
        explicit_paddings: Ints = (),
        data_format: str = "NHWC",
    ) -> list[Shape]:
        input, filter, *others = flattened(*operands)
        shape = convolve(
            input,
            filter,
            strides=strides,
            padding="EXPLICIT" if padding_list else padding,
            dilations=dilations,
            explicit_paddings=padding_list or explicit_paddings,
            data_format=data_format,
        )
        return [shape, *[limits(*others)] * (len(result_dtypes) - 1)]

    return quantized


def _product(limits: Range) -> Callable[..., list[Shape]]:
    def quantized(*operands: Operand, transpose_a: bool, transpose_b: bool, result_dtypes: list[str]) -> list[Shape]:
        a, b, *others = flattened(*operands)
        shape = matmul(a, b, transpose_a=transpose_a, transpose_b=transpose_b)
        return [shape, *[limits(*others)] * (len(result_dtypes) - 1)]

    return quantized


rule("QuantizedConv2D")(_convolution(conv_2d, _whole))
rule("QuantizedConv2DAndRelu QuantizedConv2DPerChannel")(_convolution(conv_2d, _per_channel))
rule("QuantizedConv2DAndReluAndRequantize QuantizedConv2DAndRequantize")(_convolution(conv_2d, _requantized))
rule("QuantizedConv2DWithBias QuantizedConv2DWithBiasAndRelu QuantizedConv2DWithBiasSumAndRelu")(
    _convolution(conv_2d, _after_bias(_per_channel))
)
rule("""
    QuantizedConv2DWithBiasAndReluAndRequantize QuantizedConv2DWithBiasAndRequantize
    QuantizedConv2DWithBiasSignedSumAndReluAndRequantize QuantizedConv2DWithBiasSumAndReluAndRequantize
""")(_convolution(conv_2d, _after_bias(_requantized)))
rule("_FusedQuantizedConv2D")(_convolution(conv_2d, unknown))
rule("""
    QuantizedDepthwiseConv2D QuantizedDepthwiseConv2DWithBias QuantizedDepthwiseConv2DWithBiasAndRelu
    QuantizedDepthwiseConv2DWithBiasAndReluAndRequantize _FusedQuantizedDepthwiseConv2D
""")(_convolution(depthwise_conv, unknown))

rule("QuantizedMatMul")(_product(_whole))
rule("""
    QuantizedMatMulWithBias QuantizedMatMulWithBiasAndDequantize QuantizedMatMulWithBiasAndRelu
    QuantizedMatMulWithBiasAndReluAndRequantize QuantizedMatMulWithBiasAndRequantize
""")(_product(_after_bias(_requantized)))
rule("_QuantizedMatMul")(_product(unknown))


@values("QuantizedMatMul")
def multiplied(a: Array, b: Array, *limits: Array, transpose_a: bool, transpose_b: bool) -> list[Array]:
    check_ranges(*limits)
    return quantized_product(np.matmul, a.T if transpose_a else a, b.T if transpose_b else b, *limits)


@values("QuantizedConv2D")
def convolved_2d(x: Array, filter: Array, *limits: Array, strides: Ints, padding: str, dilations: Ints) -> list[Array]:
    fail_unless(strides[1] == strides[2] and {*dilations} == {1}, "The strides must be equal, with no dilation")
    fail_unless(x.shape[-1] == filter.shape[-2], "input and filter must have the same depth")
    return quantized_product(partial(convolved, strides=strides, padding=padding), x, filter, *limits)
