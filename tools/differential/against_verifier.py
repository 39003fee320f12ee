"""irtool's verifier against TensorFlow's, on edited ops; and `irtool check` against the runtime, on ops that ran."""

from collections.abc import Iterator
from random import Random
from typing import NamedTuple

import irtool
from irtool import ir
from irtool.syntax.printer import print_module
from irtool.syntax.reader import read
from irtool.verifier.runtime import runtime_diagnostics
from tools.differential.edits import edit
from tools.differential.findings import Finding


class Mutant(NamedTuple):
    """`complaint` is TensorFlow's first error, or empty."""

    module: str
    complaint: str


def edited(text: str, op_name: str, random: Random) -> str | None:
    """The module with one edit to its op, whose results are no longer returned. None if the op was folded away."""
    module = read(ir.Source("trial", text))
    function = module.functions[0]
    ops = [op for op in function.body if op.name == op_name]
    if not ops or function.body.last is None:
        return None
    function.body.last.set_operands(())
    ir.set_function_type(function, ir.FunctionType(ir.function_type(function).inputs, ()))
    edit(ops[-1], random)
    return print_module(module)


def compare(mutant: Mutant) -> Iterator[Finding]:
    try:
        irtool.parse(mutant.module)
        ours = ""
    except ir.Error as error:
        ours = error.diagnostics[0].message
    except Exception as error:
        yield Finding("crash", f"{error!r} in\n{mutant.module}")
        return
    if mutant.complaint not in ours or (ours and not mutant.complaint):
        kind = "other words" if ours and mutant.complaint else "other verdict"
        yield Finding(
            kind, f"{mutant.module}      tensorflow: {mutant.complaint or 'valid'}\n      irtool: {ours or 'valid'}"
        )


def false_alarms(text: str) -> Iterator[Finding]:
    """`text` holds an op that the runtime has run."""
    for diagnostic in runtime_diagnostics(read(ir.Source("trial", text))):
        yield Finding("refused", f"irtool check: {diagnostic.message}")
