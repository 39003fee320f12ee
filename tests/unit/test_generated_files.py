"""The list of ops says just what the code can do."""

import sys
from pathlib import Path

# Last, so that an installed irtool comes before the checkout's.
sys.path.append(str(Path(__file__).absolute().parents[2]))

from tools.generate_op_status import PAGE, group_of, page_text


def test_the_list_of_ops_is_current():
    assert PAGE.read_text(encoding="utf-8") == page_text(), "run: python -m tools.generate_op_status"


def test_the_list_tells_shapes_from_values():
    assert group_of("tf.MatMul") == group_of("tf.While") == group_of("tf.AssignVariableOp") == "Shapes and values"
    assert group_of("tf.CollectiveReduceV2") == "Shapes only"
    assert group_of("tf.PyFunc") == "Only a run decides the shapes"
