import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import irtool
from irtool import ir
from irtool.verifier.dominance import dominator_tree

TEXT = """
func.func @f(%x: tensor<f32>) -> tensor<f32> {
  %0 = "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
  %1 = "tf.Abs"(%0) : (tensor<f32>) -> tensor<f32>
  return %1 : tensor<f32>
}
func.func @g(%y: tensor<f32>) {
  return
}
"""


def reachable(targets, without):
    seen = [0] if without != 0 else []
    for block in seen:
        seen += [target for target in dict.fromkeys(targets[block]) if target not in seen and target != without]
    return set(seen)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.lists(st.integers(1, 11), max_size=3), min_size=12, max_size=12))
def test_a_block_dominates_those_that_cannot_be_reached_without_it(targets):
    blocks = [ir.Block() for _ in targets]
    for block, successors in zip(blocks, targets, strict=True):
        block.append(ir.Operation("test.br", successors=[blocks[index] for index in successors]))
    tree = dominator_tree(blocks[0])
    for index in reachable(targets, None):
        below = [blocks[index]]
        for block in below:
            below += tree[block]
        assert set(map(blocks.index, below)) == reachable(targets, None) - reachable(targets, index)


def test_a_use_of_a_removed_op_is_caught():
    module = irtool.parse(TEXT)
    module.lookup("f").body.first.detach()
    with pytest.raises(irtool.Error, match=r":4:8: error: 'tf.Abs' op operand #0 was erased"):
        module.verify()


def test_a_value_of_another_module_is_caught():
    module, other = irtool.parse(TEXT), irtool.parse(TEXT)
    module.lookup("f").body.first.set_operand(0, other.lookup("f").body.arguments[0])
    with pytest.raises(irtool.Error, match="belongs to another module"):
        module.verify()


def test_a_value_of_another_function_is_caught():
    module = irtool.parse(TEXT)
    module.lookup("f").body.first.set_operand(0, module.lookup("g").body.arguments[0])
    with pytest.raises(irtool.Error, match="using value defined outside the region"):
        module.verify()


def test_an_op_with_no_place_in_the_text_is_named_by_its_node():
    module = irtool.parse(TEXT)
    ir.Operation("tf.Neg", location='"dense/neg"').insert_before(module.lookup("g").body.first)
    with pytest.raises(irtool.Error, match=r"'tf.Neg' op requires one result\n.*note: .*node 'dense/neg'.* @g"):
        module.verify()


def test_depth_needs_no_recursion():
    module = irtool.parse(TEXT)
    function = module.lookup("g")
    anchor, region = function.body.first, function.regions[0]
    for _ in range(3000):
        inner = ir.Block()
        inner.append(ir.Operation("tf_device.return"))
        ir.Operation("tf_device.cluster", regions=[ir.Region([inner])]).insert_before(anchor)
        anchor = inner.first
        block = ir.Block()
        block.append(region.blocks[-1].last)
        region.blocks[-1].append(ir.Operation("cf.br", successors=[block]))
        region.blocks.append(block)
        block.region = region
    module.verify()
    ir.Operation("tf.Neg").insert_before(anchor)
    with pytest.raises(irtool.Error, match="requires one result"):
        module.verify()
