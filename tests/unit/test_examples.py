"""irtool agrees with what TensorFlow and JAX gave for the rows in `examples/`. `docs/testing.md` has their format."""

import sys
from pathlib import Path

import pytest

from irtool.dialects.tf.signatures import find_signature
from irtool.opdefs.parts import rule, values

# Last, so that an installed irtool comes before the checkout's.
sys.path.append(str(Path(__file__).absolute().parents[2]))

from tools.examples.checks import fault_of, named_ops
from tools.examples.rows import FOLDER, Row, read_rows

FILES = sorted(FOLDER.glob("*/*.txt"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_rows(path):
    faults = [f"{path.name}:{row.line}: {row.call}\n    {fault}" for row in read_rows(path) if (fault := fault_of(row))]
    if faults:
        pytest.fail("\n".join(faults), pytrace=False)


UNRECORDED = {
    "their shape functions need the configuration of a TPU's embeddings": """
        tf.ConfigureTPUEmbeddingHost tf.ExecuteTPUEmbeddingPartitioner tf.RecvTPUEmbeddingActivations
        tf.RetrieveAllTPUEmbeddingParameters tf.SplitDedupData tf.XlaRecvTPUEmbeddingActivations
        tf.XlaRecvTPUEmbeddingActivationsV2""",
    "they cannot be run here, and the rule follows the kernel where the shape function does not": """
        tf.DebugNanCount tf.TPUOrdinalSelector""",
    "its shape function refuses today's graphs": "tf.RequiresOlderGraphVersion",
    "MLIR wants another type for an attribute than the graph has": "tf.CustomAggregator",
    "jaxlib cannot read quantized types": "stablehlo.uniform_dequantize stablehlo.uniform_quantize",
    "they are newer than the jaxlib that records": """
        stablehlo.collective_reduce stablehlo.exp2 stablehlo.fma stablehlo.log2""",
}


@pytest.mark.parametrize("dialect", ["tf", "stablehlo", "chlo"])
def test_every_op_has_a_row(dialect):
    """The frameworks run no other dialect. A `tf` op with no signature is MLIR's alone, and cannot stand in a graph."""
    ops = {op for op in (*rule.ops(dialect), *values.ops(dialect)) if dialect != "tf" or find_signature(op)}
    assert sorted(ops - named_ops() - set(" ".join(UNRECORDED.values()).split())) == []


@pytest.mark.parametrize(
    ("call", "record", "fault"),
    [
        ("Identity(f32([1,nan]))", "f32[2] = 1.00001 nan", None),
        ("Identity(f32[2])", None, "no record"),
        ("Identity(f32[2], 1)", "f32[2]", "takes the operands (input)"),
        ("Identity(f32[2])", "f32[3]", "-refine-shapes says that result 0 has the shape (2,)"),
        ("Shape(f32[2,3])", "i32[2] = 2 4", "-refine-shapes says that result 0 has 3 at [1]"),
        ("Identity(f32[2])", "f32[2] = 1.38 1.04", "in the run, result 0 has 1.03 at [1]"),
        ("@tolerance=0.1 Identity(f32[2])", "f32[2] = 1.38 1.04", None),
        ("@tolerance=0 Identity(f32(0))", "f32[] = -0", "not -0.0"),
        ("Identity(f32[2])", "f32[2] = 1.38 inf", "in the run"),
        ("Identity(f32[2])", "f64[2]", "has the dtype float32"),
        ("Identity(f32[2])", "fails: no", "neither the rule nor the run fails"),
        ("MatMul(f32[2,3], f32[2,3])", "f32[2,3]", "it is valid, but"),
        ("MatMul(f32[2,3], f32[2,3])", "lenient: f32[2,3]", None),
        ("%a = f32[2]; stablehlo.abs %a : tensor<2xf32>", "f32[3]", "has the shape (2,)"),
    ],
)
def test_a_row_is_held_to_its_record(call, record, fault):
    found = fault_of(Row(call, record))
    assert found is None if fault is None else fault in found
