"""Small models for the tables, explanations and drawings."""

ANY = "tensor<*xf32>"
CALL = 'config = "", config_proto = "", executor_type = ""'


def rows(table):
    """Each line without its line number, and with single spaces."""
    return [" ".join(line.lstrip(" 0123456789").split()) for line in table.splitlines() if line]


def op(result, name, operands, node=None, attributes="", type=ANY):
    """`operands` are `name` or `name:type`."""
    pairs = [(*each.split(":", 1), ANY)[:2] for each in operands.split()]
    values, types = ", ".join(f"%{value}" for value, _ in pairs), ", ".join(type for _, type in pairs)
    location = f' loc("{node}")' if node else ""
    return f'%{result} = "tf.{name}"({values}) {{{attributes}}} : ({types}) -> {type}{location}'


def constant(result, type, value="1.0", node=None):
    return op(result, "Const", "", node, f"value = dense<{value}> : {type}", type)


def call(result, function, operands, node=None):
    return op(result, "PartitionedCall", operands, node, f"f = @{function}, {CALL}")


def function(name, arguments, *lines, is_public=False, key=None):
    """It returns `%r`."""
    result = f'({ANY} {{jax.result_info = "{key}"}})' if key else ANY
    head = f"func.func {'' if is_public else 'private '}@{name}({arguments}) -> {result} {{"
    return "\n".join([head, *lines, f"return %r : {ANY}", "}\n"])


def main(type, *lines, name="main", key=None):
    """Its argument is `%x`, and `%y` is that with its shape forgotten."""
    argument = f'%x: {type} {{tf._user_specified_name = "x"}}'
    return function(name, argument, op("y", "Identity", f"x:{type}"), *lines, is_public=True, key=key)


def dense(result, source, scope, inputs, outputs):
    kernel = f"tensor<{inputs}x{outputs}xf32>"
    return "\n".join(
        [
            constant(f"{result}_w", kernel, node=f"{scope}/kernel"),
            op(f"{result}_m", "MatMul", f"{source} {result}_w:{kernel}", f"{scope}/MatMul"),
            op(result, "Relu", f"{result}_m", f"{scope}/Relu"),
        ]
    )


def signature(name, body="body", type="tensor<?x4xf32>"):
    return main(type, call("r", body, "y", "PartitionedCall"), name=name, key="scores")


def two_layers(second_inputs=8):
    """As Keras exports a model: a signature that calls a body, whose nodes share the model's name."""
    layers = dense("a", "x", "net/hidden", 4, 8), dense("r", "a", "net/head", second_inputs, 2)
    return signature("serve") + function("body", f"%x: {ANY}", *layers)
