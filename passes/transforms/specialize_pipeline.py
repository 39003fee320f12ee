"""`-tf-specialize`: the steps of `irtool specialize` for TensorFlow's ops."""

from irtool import ir


def run(module: ir.Module, *, input: str = "") -> str:
    """Fix sizes, freeze, inline, fold, and remove what is dead."""
    inline = "inline{default-pipeline= keep-compiled}"
    passes = [
        "tf-executor-graph-pruning",
        "tf-executor-to-functional-conversion{skip-control-flow}",
        "tf-functional-control-flow-to-regions",
        inline,
        "symbol-dce",
        "tf-freeze-variables",
        f"fix-sizes{{input={_quoted(input)}}}",
        "tf-fold-constants",
        # The constants that are now known may decide further sizes and branches.
        inline,
        "symbol-dce",
        "fix-sizes",
        "tf-fold-constants",
        "tf-merge-reshapes",
        "tf-fold-into-weights",
        "symbol-dce",
    ]
    return ",".join(passes)


def _quoted(text: str) -> str:
    return f"'{text}'" if '"' in text else f'"{text}"'
