"""Makes a program smaller while it still shows its fault."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import partial

from tools.soundness.program import Block, Program, Statement, Value, captures_of


def reduce(program: Program, still_fails: Callable[[Program], bool]) -> Program:
    """Try each edit on a copy, until a whole round helps no more."""
    position, since_last_gain = 0, 0
    while since_last_gain < (count := len(list(_edits(program)))):
        candidate = deepcopy(program)
        list(_edits(candidate))[position % count]()
        if _weight(candidate) < _weight(program) and _is_closed(candidate) and still_fails(candidate):
            program, since_last_gain = candidate, 0
        else:
            position, since_last_gain = position + 1, since_last_gain + 1
    return program


def _edits(program: Program) -> Iterator[Callable[[], object]]:
    for feed in program.feeds:
        yield partial(setattr, program, "feeds", [feed])
    for block in program.main.blocks():
        for statement in reversed(block.statements):
            yield partial(_remove, program, block, statement)
        for statement in reversed(block.statements):
            for result in statement.results:
                nearby = dict.fromkeys((*statement.inputs, *captures_of(statement), *block.parameters))
                twins = [value for value in nearby if value.role == result.role]
                yield from (partial(_replace, program, result, twin) for twin in twins[:2])
        yield partial(setattr, block, "is_graph", False)


def _remove(program: Program, block: Block, statement: Statement) -> None:
    """Remove it with whatever uses it in its block."""
    gone = set(statement.results)
    block.statements.remove(statement)
    for later in list(block.statements):
        if not gone.isdisjoint(later.inputs + captures_of(later)):
            block.statements.remove(later)
            gone.update(later.results)
    if block is program.main:
        # What the removed ops used may only be learned from while something needs it.
        freed = [value for value in statement.inputs if not value.declared]
        block.returns = list(dict.fromkeys([value for value in block.returns if value not in gone] + freed))


def _replace(program: Program, old: Value, new: Value) -> None:
    def replaced(values: list[Value]) -> list[Value]:
        return [new if value is old else value for value in values]

    for block in program.main.blocks():
        block.returns = replaced(block.returns)
        for statement in block.statements:
            statement.operands = [
                replaced(each) if isinstance(each, list) else replaced([each])[0] for each in statement.operands
            ]
        block.statements = [each for each in block.statements if each.results != [old]]


def _weight(program: Program) -> tuple[int, int]:
    """Its size, and then how many results are in use."""
    blocks, statements = program.main.blocks(), list(program.main.walk())
    used = {value for block in blocks for value in block.returns} | {
        value for each in statements for value in each.inputs
    }
    size = len(program.feeds) + len(statements) + sum(block.is_graph for block in blocks)
    return size, sum(result in used for statement in statements for result in statement.results)


def _is_closed(program: Program) -> bool:
    called = [statement.blocks[0] for statement in program.main.walk() if statement.op == "Call"]
    return not any(block.captures() for block in (program.main, *called))
