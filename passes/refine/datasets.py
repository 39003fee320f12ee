"""What the rules of datasets cannot see: the results of a mapped function, and the dataset behind an iterator."""

from typing import cast

from irtool import ir
from irtool.analysis import Callee
from irtool.opdefs.datasets import Components, DatasetFacts, dataset_facts
from irtool.opdefs.definition import Trait
from irtool.shapes import UNKNOWN, Tensor
from irtool.shapes.lattice import compatible, forget_newer, map_expressions
from irtool.shapes.polynomial import next_serial
from irtool.structure.queries import forwarded_from, has_trait, scope_of

from .calls import actual_sizes
from .frame import Frame
from .plain_ops import run_plain


def take_mapped_shapes(frame: Frame, op: ir.Operation) -> None:
    """The function was analysed for what is true of every element. Its results are put in terms of each kind."""
    callee, (result,) = frame.callees.get((op, 1)), op.results
    source, stated = map(dataset_facts, frame.read([op.operands[0], result]))
    if callee is None or not source.every:
        return
    called = cast(Frame, callee.invocation)
    formals, returned = called.function.body.arguments, called.summary.results
    if len(returned) != len(stated.every) or len(formals) < len(source.every):
        return

    def mapped(element: Components) -> Components:
        serial = next_serial()
        translate = Callee(
            called, actual_sizes(called, [*element, *[Tensor()] * (len(formals) - len(element))])
        ).translate
        found = [forget_newer(map_expressions(each, translate), serial) for each in returned]
        return [*map(_sharpened, stated.every, found)]

    facts = stated._replace(every=mapped(source.every), first=mapped(source.first))
    if stated.length is not UNKNOWN:
        batch = called.read(formals[:1])[0].shape
        keeps_rows = batch and returned and (returned[0].shape or ())[:1] == batch[:1]
        facts = facts._replace(last=mapped(source.last), rows=source.rows if keeps_rows else UNKNOWN)
    frame.set(result, frame.facts[result]._replace(handle=facts.dataset().handle))


def _sharpened(stated: Tensor, found: Tensor) -> Tensor:
    """Sparse and ragged components travel as variants, with the shape of what they encode."""
    if found.shape is None or found.dtype == "variant" or not compatible(found.shape, stated.shape):
        return stated
    sizes = zip(found.shape, stated.shape or found.shape, strict=True)
    return stated._replace(shape=tuple([old if new is UNKNOWN or isinstance(old, int) else new for new, old in sizes]))


def run_iterator_start(frame: Frame, op: ir.Operation) -> None:
    """A new iterator that only this op starts gives the dataset's elements. One read of it gives the first."""
    if not run_plain(frame, op) or frame.worklist is None:
        return
    dataset, iterator = op.operands
    made, others = forwarded_from(iterator) or iterator, [user for user in iterator.users if user is not op]
    is_new = has_trait(made.owner, Trait.MAKES_ITERATOR) and scope_of(made.owner) is scope_of(op)
    if not is_new or (made is not iterator and len(made.users) > 1):
        return
    facts = dataset_facts(frame.read([dataset])[0])
    if facts.every and all(has_trait(user, Trait.ADVANCES_ITERATOR) for user in others):
        is_read_once = len(others) == 1 and scope_of(others[0]) is scope_of(op)
        handle = (facts if is_read_once else DatasetFacts(facts.every)).dataset().handle
        frame.set(iterator, frame.facts[iterator]._replace(handle=handle))
