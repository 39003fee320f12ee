"""`tf.MlirPassthroughOp`, which carries a module as text, gives way to that module's `main`."""

from collections.abc import Iterable

from irtool import ir
from irtool.rewrite import Rewriter
from irtool.syntax.reader import read
from irtool.verifier import verify


def materialize_passthrough_ops(functions: Iterable[ir.Operation]) -> None:
    """An op stays if its module cannot be read, or if `main` does not fit it or needs the rest of that module."""
    rewriter = Rewriter()
    for op in [op for function in functions for op in function.walk() if op.name == "tf.MlirPassthroughOp"]:
        main = _main_of(op)
        if main is None:
            continue
        rewriter.before(op)
        for inner in main.walk():
            inner.position, inner.location = op.position, op.location  # Their own positions refer to the embedded text.
        for argument, operand in zip(main.body.arguments, op.operands, strict=True):
            rewriter.replace_uses(argument, operand)
        values = rewriter.inline(main.body, before=op)
        main.erase()
        rewriter.replace(op, values)


def _main_of(op: ir.Operation) -> ir.Operation | None:
    text = op.attributes.get("mlir_module")
    try:
        module = read(ir.Source("mlir_module", text.value if isinstance(text, ir.StringAttr) else ""))
        verify(module)
    except ir.Error:
        return None
    main = module.lookup("main")
    if main is None or main.name != ir.FUNCTION or len(main.regions[0].blocks) != 1:
        return None
    signature = ir.function_type(main)
    fits = (len(signature.inputs), len(signature.results)) == (len(op.operands), len(op.results))
    return main if fits and not any([*ir.symbol_references(inner.attributes)] for inner in main.walk()) else None
