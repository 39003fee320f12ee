import irtool
from irtool.rewrite import apply_patterns, pattern, producer


@pattern("tf.Relu")
def fuse(relu, rewriter):
    add = producer(relu.operands[0], "tf.BiasAdd")
    conv = add and producer(add.operands[0], "tf.Conv2D")
    if not conv or len(conv.results[0].users) > 1 or len(add.results[0].users) > 1:
        return None
    if conv.attributes.get("data_format") is not add.attributes.get("data_format"):
        return None
    attributes = {**dict(conv.attributes.items()), "fused_ops": ["BiasAdd", "Relu"], "num_args": 1}
    return rewriter.create("tf._FusedConv2D", [*conv.operands, [add.operands[1]], []], attributes)


@irtool.register_pass("fuse-conv", per_function=True)
def fuse_conv(module, function):
    return apply_patterns(function, [fuse])
