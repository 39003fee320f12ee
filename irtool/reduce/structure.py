"""The reductions that remove functions, ops, branches, results and arguments."""

from collections.abc import Iterable, Sequence

from irtool import ir
from irtool.opdefs.definition import Trait
from irtool.pipeline.running import run_pipeline
from irtool.pipeline.steps import parse_pipeline
from irtool.reduce.draft import CannotEdit, Draft
from irtool.reduce.editor import Editor, update_signature
from irtool.structure.queries import (
    function_around,
    has_trait,
    is_control_flow,
    is_wrapper,
    passed_operands,
    returns,
    wrapped_values,
)

Place = tuple[ir.Operation, int]


def functions_in(module: ir.Module) -> list[ir.Operation]:
    return [op for op in module.walk() if op.regions and has_trait(op, Trait.FUNCTION) and ir.has_body(op)]


def symbols(module: ir.Module) -> list[ir.Operation]:
    return [
        op for table in module.walk() if table.regions and has_trait(table, Trait.SYMBOL_TABLE) for op in table.body
    ]


def drop_symbols(draft: Draft, chosen: Sequence[ir.Operation]) -> None:
    editor = Editor(draft.module)
    editor.cut([*chosen, *(op for symbol in chosen for op in editor.referrers(symbol))], {})
    editor.finish()


def flatten_graphs(draft: Draft, _: Sequence[object]) -> None:
    run_pipeline(draft.module, parse_pipeline("tf-executor-to-functional-conversion"))


def inner_ops(module: ir.Module) -> list[ir.Operation]:
    """The ops that may be cut. An op that an island wraps is not listed, since it is cut with its island."""
    ops = [op for function in functions_in(module) for op in function.walk() if op is not function and op.next]
    return [op for op in ops if op.previous or (op.next and op.next.next) or not is_wrapper(op.parent)]


def cut_to_inferred_types(draft: Draft, chosen: Sequence[ir.Operation]) -> None:
    editor = Editor(draft.module)
    editor.cut(chosen, draft.inferred)
    editor.finish()


def cut_to_declared_types(draft: Draft, chosen: Sequence[ir.Operation]) -> None:
    """A second try with the declared types, since inferred ones can hide the failure or be invalid for a user."""
    cut_to_inferred_types(draft._replace(inferred={}), chosen)


def bodies(module: ir.Module) -> list[tuple[ir.Operation, ir.Region]]:
    """Each call, branch, loop or wrapper, with each region or function that it may run."""
    table = ir.symbol_table(module.operation)
    found = []
    for op in inner_ops(module):
        if is_control_flow(op) or (is_wrapper(op) and not has_trait(op.parent, Trait.GRAPH)):
            callees = filter(None, (ir.resolve(table, each) for each in ir.symbol_references(op.attributes)))
            regions = [*op.regions, *(region for callee in callees for region in callee.regions)]
            found += [(op, region) for region in regions if len(region.blocks) == 1]
    return found


def splice_bodies(draft: Draft, chosen: Sequence[tuple[ir.Operation, ir.Region]]) -> None:
    """Replace each op by one run of one of its bodies, and remove the functions that only it named."""
    editor, replaced = Editor(draft.module), dict(chosen)
    named = [function for function in draft.module.functions if editor.referrers(function)]
    for op, region in reversed(replaced.items()):
        holder, function = region.parent, function_around(op)
        if holder is None or function is None or holder is function:
            raise CannotEdit
        block = holder.clone().regions[list(holder.regions).index(region)].blocks[0]
        *ops, terminator = block
        operands = passed_operands(op) if block.arguments else []
        if len(operands) != len(block.arguments) or len(terminator.operands) != len(op.results):
            raise CannotEdit
        for inner in ops:
            inner.insert_before(op)
        for argument, operand in zip(block.arguments, operands, strict=True):
            argument.replace_uses(operand)
        for result, value in zip(op.results, terminator.operands, strict=True):
            result.replace_uses(value)
        for leftover in filter(None, (block.parent, op)):
            leftover.erase()
        update_signature(function)
    editor = Editor(draft.module)
    for function in named:
        if not editor.referrers(function):
            function.detach()


def bypasses(module: ir.Module) -> list[Place]:
    """Ops that could give way to an operand, for where a chain must stay connected."""
    ops = [op for op in inner_ops(module) if len(op.results) == 1]
    return [(op, place) for op in ops for place, each in enumerate(op.operands) if each.type is op.results[0].type]


def bypass(draft: Draft, chosen: Sequence[Place]) -> None:
    for op, place in dict(chosen).items():
        op.results[0].replace_uses(op.operands[place])
        op.erase()


def droppable_results(module: ir.Module) -> list[Place]:
    editor, found = Editor(module), []
    for function in functions_in(module):
        if editor.is_only_called(function) and (exits := returns(function)):
            used = {result.index for call in editor.referrers(function) for result in call.results if result.users}
            found += [(function, place) for place in range(len(exits[0].operands)) if place not in used]
    for op in module.walk():
        if len(op.regions) == 1 and is_wrapper(op):
            found += [(op, result.index) for result in op.results[: len(wrapped_values(op))] if not result.users]
    return found


def drop_results(draft: Draft, chosen: Sequence[Place]) -> None:
    editor = Editor(draft.module)
    for op, positions in _by_op(chosen).items():
        editor.drop_results(op, positions)
    editor.finish()


def unused_arguments(module: ir.Module) -> list[Place]:
    functions = filter(Editor(module).is_only_called, functions_in(module))
    return [(function, each.index) for function in functions for each in function.body.arguments if not each.users]


def drop_arguments(draft: Draft, chosen: Sequence[Place]) -> None:
    editor = Editor(draft.module)
    for function, positions in _by_op(chosen).items():
        editor.drop_arguments(function, positions)
    editor.finish()


def _by_op(places: Iterable[Place]) -> dict[ir.Operation, set[int]]:
    positions: dict[ir.Operation, set[int]] = {}
    for op, position in places:
        positions.setdefault(op, set()).add(position)
    return positions
