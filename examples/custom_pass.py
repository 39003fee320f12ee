"""A pass that removes the ops that only hand their operand on."""

import irtool


@irtool.register_pass("bypass")
def bypass(module: irtool.Module, *, ops: tuple[str, ...] = ("tf.Identity",), report: bool = False) -> None:
    """Replace identity ops by their operands."""
    for op in module.walk():
        if op.name in ops and op.operands[0].type is op.results[0].type:
            if report:
                module.report("remark", op, f"bypassed '{op.name}'")
            op.results[0].replace_uses(op.operands[0])
            op.erase()
