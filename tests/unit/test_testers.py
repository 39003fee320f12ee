"""The two testers notice what is wrong. Their runs are written out here, so TensorFlow is not needed."""

from random import Random

import numpy as np
import pytest


@pytest.mark.parametrize(
    ("op", "shapes", "result", "kinds"),
    [
        ("Shape", [(2, 3)], ((2,), [2, 3]), []),
        ("Shape", [(2, 3)], ((3,), None), ["wrong shape"]),
        ("Shape", [(2, 3)], ((2,), [3, 2]), ["wrong value"]),
        ("AddV2", [(2,), (3,)], ((3,), None), ["refused"]),
    ],
)
def test_a_rule_is_held_to_a_run(tool, op, shapes, result, kinds):
    samples = tool("differential.samples")
    attributes = {"T": "f32", "out_type": "i32"} if op == "Shape" else {"T": "f32"}
    sample = samples.Sample(op, attributes, [[np.zeros(shape)] for shape in shapes])
    findings = tool("differential.against_run").compare(sample, [samples.Result(*result)], Random(0))
    assert [finding.kind for finding in findings] == kinds


def test_ops_that_reach_out_or_block_are_not_executed(tool):
    ops = "Abort DebugIdentityV2 MatchingFiles MatMul PyFuncStateless QueueDequeueV2 ReadFile RestoreV2 RpcCall Send"
    assert list(filter(tool("differential.safety").may_execute, ops.split())) == ["MatMul"]


@pytest.mark.parametrize(
    ("pipeline", "joined", "complaint", "kind"),
    [
        ("refine-shapes", (6, 2), "", None),
        ("refine-shapes", (7, 2), "", "wrong expression"),
        ("refine-shapes", (6, 2), "no", "unreadable"),
        ("tf-shape-inference", (7, 2), "", None),
        ("tf-shape-inference", (6, 3), "", "wrong type"),
    ],
)
def test_a_pass_is_held_to_a_run(tool, pipeline, joined, complaint, kind):
    program = tool("soundness.program")
    x, y = program.Value("x", "f32", "data", "tensor<?x2xf32>"), program.Value("y", "f32", "data")
    axis = program.Value("axis", "i32", "size", "tensor<i32>")
    statements = [
        program.Statement("Const", [], {"value": np.array(0, np.int32)}, [axis]),
        program.Statement("ConcatV2", [[x, x], axis], {}, [y]),
    ]
    written = tool("soundness.writer").write(program.Program(program.Block("main", [x], statements, [y]), []))
    run = program.Run([], program.Activation("main", shapes={"x": (3, 2), "y": joined}))
    case = tool("soundness.cases").Case("MLIR", written, [run])
    fault = tool("soundness.checks").first_fault(case, pipeline, lambda text: complaint)
    assert (fault and fault.kind) == kind


@pytest.mark.parametrize(("rows", "kind"), [(4, None), (3, "broken condition"), (0, None)])
def test_a_condition_is_held_to_a_run(tool, rows, kind):
    program = tool("soundness.program")
    x, axis = program.Value("x", "f32", "data", "tensor<?xf32>"), program.Value("axis", "i32", "size", "tensor<i32>")
    halves = [program.Value(name, "f32", "data") for name in ("left", "right")]
    statements = [
        program.Statement("Const", [], {"value": np.array(0, np.int32)}, [axis]),
        program.Statement("Split", [axis, x], {}, halves),
    ]
    written = tool("soundness.writer").write(program.Program(program.Block("main", [x], statements, halves), []))
    run = program.Run([np.zeros(rows)], program.Activation("main", shapes={"x": (rows,)}))
    case = tool("soundness.cases").Case("MLIR", written, [run])
    fault = tool("soundness.checks").first_fault(case, "refine-shapes", lambda text: "")
    assert (fault and fault.kind) == kind
