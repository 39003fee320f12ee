"""Initializers that do nothing."""

from irtool import ir
from irtool.rewrite import Rewriter, canonicalization


@canonicalization("tf_saved_model.session_initializer")
def optimize_session_initializer(op: ir.Operation, rewriter: Rewriter) -> None:
    listed = op.attributes.get("initializers")
    if not op.parent or not isinstance(listed, ir.ArrayAttr):
        return
    symbols = ir.symbol_table(op.parent)
    functions = {name: ir.resolve(symbols, name) for name in listed.items}
    idle = {name: function for name, function in functions.items() if function and _does_nothing(function)}
    for function in idle.values():
        rewriter.erase(function)
    if len(idle) == len(functions):
        rewriter.erase(op)
    elif idle:
        rewriter.set_attribute(op, "initializers", [name for name in listed.items if name not in idle])


def _does_nothing(function: ir.Operation) -> bool:
    return ir.has_body(function) and all(op.name in ("func.return", "tf.NoOp") for op in function.body)
