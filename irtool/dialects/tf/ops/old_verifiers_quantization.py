"""Fake quantization, and ops on uniformly quantized tensors."""

from irtool import ir
from irtool.dialects.tf.ops.old_verifiers_common import attribute, expect_floats
from irtool.opdefs.parts import verifier
from irtool.verifier.checks import InvalidOpError, expect, invalid, once_per_case
from irtool.verifier.types import expect_rank, known_shape, shape, shapes_agree

# For each op, the position of each tensor's scales, by the prefix of its axis. Its zero points follow its scales.
_SCALES = {
    "UniformDequantize UniformQuantize": {"": 1},
    "UniformQuantizedClipByValue": {"": 3},
    "UniformRequantize": {"input_": 1, "output_": 3},
    "UniformQuantizedConvolutionHybrid UniformQuantizedDotHybrid": {"rhs_": 2},
    "UniformQuantizedAdd UniformQuantizedConvolution UniformQuantizedDot": {"lhs_": 2, "rhs_": 4, "output_": 6},
}
_SCALES_BY_OP = {f"tf.{name}": scales for names, scales in _SCALES.items() for name in names.split()}


@verifier(*_SCALES)
@once_per_case
def _uniformly_quantized(op: ir.Operation) -> None:
    for prefix, position in _SCALES_BY_OP[op.name].items():
        scales, zero_points = op.operands[position : position + 2]
        verb, count = ("is", 0) if attribute(op, f"{prefix}quantization_axis") == -1 else ("is not", 1)
        for name, value in (("scales", scales), ("zero_points", zero_points)):
            expect_rank(op, value, count, f"quantization_axis {verb} -1, {name} must have {count} rank.")
        agree = shapes_agree(shape(scales), shape(zero_points))
        expect(op, agree, "scales and zero points must have same number of elements.")


def _check_bits(op: ir.Operation) -> None:
    expect(op, 2 <= attribute(op, "num_bits") <= 16, "requires num_bits to be between 2 and 16, inclusive")


def _check_bounds(op: ir.Operation, rank: int) -> None:
    for name, bound in zip(("min", "max"), op.operands[1:], strict=True):
        expect_floats(op, bound, rank, f"requires {name} to be a {rank}d float tensor")


@verifier("FakeQuantWithMinMaxArgs")
@once_per_case
def _fake_quant_with_args(op: ir.Operation) -> None:
    low, high = attribute(op, "min"), attribute(op, "max")
    if low >= high:
        raise invalid(op, f"range is invalid: [{low:f},{high:f}]")
    _check_bits(op)


@verifier("FakeQuantWithMinMaxVars")
@once_per_case
def _fake_quant_with_vars(op: ir.Operation) -> None:
    _check_bounds(op, 0)
    _check_bits(op)


@verifier("FakeQuantWithMinMaxVarsPerChannel")
@once_per_case
def _fake_quant_per_channel(op: ir.Operation) -> None:
    _check_bounds(op, 1)
    sizes = shape(op.operands[0])
    if sizes == ():
        raise InvalidOpError(op, "requires inputs to be at least 1d float tensor")
    _check_bits(op)
    for length in map(known_shape, op.operands[1:]):
        # TensorFlow takes an unknown size for different from any other, and the inputs' for 0.
        if sizes and length and length[0] != (sizes[-1] or 0):
            raise invalid(op, "requires min and max to have same size as last dimension of inputs")
