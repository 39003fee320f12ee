import irtool
from irtool.rewrite import apply_patterns, pattern, producer


@pattern("tf.Relu", "tf.Relu6")
def fuse(relu, rewriter):
    add = producer(relu.operands[0], "tf.BiasAdd")
    conv = add and producer(add.operands[0], "tf.Conv2D")
    if not conv or len(conv.results[0].users) > 1 or len(add.results[0].users) > 1:
        return None
    if conv.attributes.get("data_format") is not add.attributes.get("data_format"):
        return None
    activation = relu.name.removeprefix("tf.")
    attributes = {**dict(conv.attributes.items()), "fused_ops": ["BiasAdd", activation], "num_args": 1}
    return rewriter.create("tf._FusedConv2D", [*conv.operands, [add.operands[1]], []], attributes)


@irtool.register_pass("fuse-conv", per_function=True)
def fuse_conv(module, function):
    """Fuse each Conv2D with the BiasAdd and the activation after it."""
    return apply_patterns(function, [fuse])
