"""What an "ok" does not cover: the ops whose shapes nothing checks."""

from collections.abc import Iterator

from irtool import ir
from irtool.analysis import Analysis
from irtool.opdefs.definition import Trait
from irtool.opdefs.near_misses import MOST_SUGGESTIONS, near_miss
from irtool.opdefs.registry import definition_of, dialect_of

_STRUCTURAL = frozenset({Trait.TERMINATOR, Trait.SYMBOL, Trait.SYMBOL_TABLE})


def ops_without_rules(analysis: Analysis) -> Iterator[ir.Diagnostic]:
    """One warning for each kind of op, at its first use."""
    guessed = analysis.module.guessed_ops
    by_name: dict[str, list[ir.Operation]] = {}
    for op in _ops_to_check(analysis):
        by_name.setdefault(op.name, []).append(op)
    unchecked = {name: ops for name, ops in by_name.items() if _lacks_a_rule(name, ops) and name not in guessed}
    for name, ops in by_name.items():
        dialect = dialect_of(name)
        if dialect and dialect.unchecked:
            for op in ops:
                if description := dialect.unchecked(op):
                    unchecked.setdefault(description, []).append(op)
    for index, (name, ops) in enumerate(unchecked.items()):
        is_defined = definition_of(ops[0].name).is_defined
        lack = "has no shape rule" if is_defined else "is unknown"
        uses = "it is" if len(ops) == 1 else f"its {len(ops):,} uses are"
        hint = near_miss(name) if index < MOST_SUGGESTIONS and not is_defined else ""
        yield analysis.diagnose("warning", ops[0], f"op '{name}' {lack}, so {uses} not checked{hint}")


def _ops_to_check(analysis: Analysis) -> Iterator[ir.Operation]:
    """The ops of the module and of embedded modules, except for callbacks, which are analysed as calls."""
    module = analysis.module
    # The only other top-level op of an imported graph lists its setup functions, and needs no rule.
    for top in module.functions if module.stored else [module.operation]:
        yield from top.walk()
    for embedded in analysis.embedded.values():
        yield from (op for op in embedded.module.walk() if op not in embedded.callbacks)


def _lacks_a_rule(name: str, ops: list[ir.Operation]) -> bool:
    definition = definition_of(name)
    if definition.interface or definition.traits & _STRUCTURAL:
        return False
    if definition.is_defined and not any(isinstance(each.type, ir.TensorType) for op in ops for each in op.results):
        return False
    return definition.infer is None
