"""Whatever the verifier accepts, a pass can take: it succeeds or reports an error, and never crashes."""

import contextlib
import random
import re
from pathlib import Path

import pytest

import irtool
from irtool import ir
from irtool.syntax.reader import parse_attribute, parse_type

LIT = Path(__file__).parents[1] / "lit"
TYPES = [*map(parse_type, ("tensor<*xf32>", "tensor<3x?xf32>", "tensor<i1>", "i32", "!tf_executor.control"))]
ATTRIBUTES = [None, *map(parse_attribute, ("-5", '"x"', "[]", "@missing", "f32", "#tf_type.shape<2x?>"))]
NAMES = """
tf.If tf.StatelessIf tf.Case tf.While tf.StatelessWhile tf.IfRegion tf.WhileRegion tf.Yield tf.PartitionedCall func.call
tf_device.cluster tf_device.cluster_func tf_executor.Merge tf_executor.Switch tf.AssignVariableOp tf.Cast tf.Unknown
"""
PASSES = [
    "refine-shapes",
    "tf-shape-inference",
    "tf-guarantee-all-funcs-one-use,symbol-dce,tf-executor-to-functional-conversion",
]


def mutate(module, choose):
    _, *ops = module.walk()
    op, other = choose.choice(ops), choose.choice(ops)
    match choose.randrange(7):
        case 0:
            op.set_operands(op.operands[:-1])
        case 1:
            op.set_operands([*op.operands[1:], *other.operands[:2]])
        case 2 if op.results:
            choose.choice(op.results).type = choose.choice(TYPES)
        case 3:
            op.results.append(ir.Value(choose.choice(TYPES), op, len(op.results)))
        case 4 if op.attributes:
            op.set_attribute(choose.choice(list(op.attributes)), choose.choice(ATTRIBUTES))
        case 5:
            op.regions = op.regions[:-1]
        case _:
            op.name = choose.choice(NAMES.split())


@pytest.mark.parametrize("pipeline", PASSES)
@pytest.mark.parametrize("name", ["branches", "calls", "executor", "loops"])
def test_a_damaged_module_is_refused_or_handled(name, pipeline):
    pieces = re.split(r"// -{5}", (LIT / "refine" / f"{name}.mlir").read_text())
    choose, verified = random.Random(name + pipeline), 0
    for _ in range(60):
        module = irtool.parse(choose.choice([piece for piece in pieces if "func.func" in piece]))
        mutate(module, choose)
        with contextlib.suppress(irtool.Error):
            module.verify()
            verified += 1
            module.run(pipeline)
    assert 0 < verified < 60
