"""Ops that carry a module, and call one of its functions."""

from contextlib import suppress
from typing import cast

from irtool import ir
from irtool.analysis import Runs
from irtool.opdefs.conversion import tensor_of
from irtool.opdefs.definition import Trait
from irtool.opdefs.inferrer import Tensors
from irtool.opdefs.interfaces import Embedded, EmbeddedCall
from irtool.shapes import UNKNOWN, Requirements, ShapeError
from irtool.shapes.lattice import meet
from irtool.structure.queries import has_trait, interface_of, returns
from irtool.structure.tasks import Task

from .attached import run_mentioned_functions
from .calls import call_function, define_results, require_argument_ranks
from .context import Premises
from .frame import Frame
from .plain_ops import run_plain
from .program import Program


def run_embedded(frame: Frame, op: ir.Operation) -> Task[None]:
    premises = frame.premises
    frame.operands(op)
    yield run_mentioned_functions(frame, op)
    embedded = _open(premises, op)
    if embedded is None:
        frame.note_contradiction(op, f"The module in '{op.name}' was not checked: {premises.unreadable[op]}", False)
        frame.ledger.undecided.add(op)
        run_plain(frame, op)
        return
    function = embedded.function
    with frame.apart() as ledger:
        summary, required = yield call_function(frame, op, function, _arguments(frame, embedded))
    frame.ledger.absorb(ledger, op, runs=Runs.ALWAYS if frame.is_needed(op) else Runs.MAYBE)
    if require_argument_ranks(frame, op, embedded.arguments, required):
        return
    frame.learn(op, summary.equalities)
    for formal, operand in zip(function.body.arguments, embedded.arguments, strict=False):
        frame.context.link([formal], [operand] if operand else [])
    for exit in returns(function):
        frame.context.link(op.results, [exit.operands[position] for position in embedded.results])
    define_results(frame, op, tuple([summary.results[each] for each in embedded.results]) if summary.results else ())


def _open(premises: Premises, op: ir.Operation) -> Embedded | None:
    opened = premises.analysis.embedded
    if op not in opened and op not in premises.unreadable:
        try:
            opened[op] = cast(EmbeddedCall, interface_of(op)).open(op)
        except ir.Error as error:
            premises.unreadable[op] = error.diagnostics[0].message
        else:
            program = Program(opened[op].module)
            premises.programs.update(dict.fromkeys(program.call_graph.functions, program))
            for call, callback in opened[op].callbacks.items():
                function = premises.program.call_graph.symbol(op, callback.function)
                if function and has_trait(function, Trait.FUNCTION):
                    premises.callbacks[call] = function, callback
    return opened.get(op)


def run_callback(frame: Frame, op: ir.Operation) -> Task[None]:
    function, (_, operands, results) = frame.premises.callbacks[op]
    if not run_plain(frame, op):
        return
    summary, _ = yield call_function(frame, op, function, frame.read(operands))
    frame.learn(op, summary.equalities)
    for result, fact in zip(results, summary.results, strict=False):
        with suppress(ShapeError), Requirements() as required:
            frame.set(result, meet(frame.facts[result], fact._replace(dtype=frame.facts[result].dtype)))
            frame.learn(op, required.equalities[:])


def _arguments(frame: Frame, embedded: Embedded) -> Tensors:
    arguments = []
    for formal, operand in zip(embedded.function.body.arguments, embedded.arguments, strict=False):
        fact = frame.read([operand])[0] if operand else tensor_of(formal.type)
        if formal.index in embedded.dimensions:
            measured, axis = embedded.dimensions[formal.index]
            sizes = (frame.read([measured])[0].shape or ())[axis : axis + 1]
            fact = fact._replace(value=sizes) if sizes and sizes[0] is not UNKNOWN else fact
        arguments.append(fact)
    return tuple(arguments)
