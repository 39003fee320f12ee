"""`-tf-specialize`: the steps of `irtool specialize` for TensorFlow's ops."""

from irtool import ir
from irtool.opdefs.interfaces import EmbeddedCall
from irtool.structure.queries import interface_of


def run(module: ir.Module, *, input: str = "") -> str:
    """Fix sizes, freeze, inline, fold, and remove what is dead."""
    flatten = [
        "tf-executor-graph-pruning",
        "tf-executor-to-functional-conversion{skip-control-flow}",
        "tf-functional-control-flow-to-regions",
        "inline{default-pipeline= as-at-run-time}",
        "symbol-dce",
        "tf-freeze-variables",
    ]
    passes = [*flatten, f"fix-sizes{{input={_quoted(input)}}}", "tf-fold-constants", "tf-switch-fold"]
    if any(isinstance(interface_of(op), EmbeddedCall) for op in module.walk()):
        passes += ["tf-xla-call-module-specialization", "tf-fold-constants"]
    # A branch that is gone may have been all that wrote a variable, and new constants decide further sizes.
    passes += [*flatten, "sink-constant-arguments", "fix-sizes"]
    passes += ["tf-fold-constants", "tf-merge-reshapes", "tf-fold-into-weights", "symbol-dce"]
    return ",".join(passes)


def _quoted(text: str) -> str:
    return f"'{text}'" if '"' in text else f'"{text}"'
