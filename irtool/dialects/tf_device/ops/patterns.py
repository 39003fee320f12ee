"""Regions on a device that compute nothing, or yield what they did not compute."""

from irtool import ir
from irtool.rewrite import Rewriter, canonicalization
from irtool.rewrite.rewriter import Replacement, without


@canonicalization("tf_device.launch")
def drop_empty_launch(launch: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    return rewriter.inline(launch.body, before=launch) if launch.body.first is launch.body.last else None


@canonicalization("tf_device.cluster")
def eliminate_pass_through_results(cluster: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    """Drop the results that only hand on a string from outside, since an accelerator cannot hold one."""
    terminator = cluster.body.last
    passed = {
        result.index: value
        for result, value in zip(cluster.results, terminator.operands if terminator else (), strict=True)
        if isinstance(value.type, ir.TensorType) and value.type.element is ir.STRING
        if not (isinstance(value.owner, ir.Operation) and value.owner.block is cluster.body)
        if all(user.name != "tf.AssignVariableOp" for user in result.users)
    }
    if not passed or not terminator:
        return None
    rewriter.set_operands(terminator, without(terminator.operands, passed))
    types, regions = [value.type for value in terminator.operands], rewriter.take_regions(cluster)
    kept = iter(rewriter.create(cluster.name, [], cluster.attributes, types=types, regions=regions).results)
    return [passed.get(result.index) or next(kept) for result in cluster.results]
