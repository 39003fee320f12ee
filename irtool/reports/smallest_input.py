"""A small input for each entry function: one that `irtool check --input` passes, and that gives no empty result."""

from collections.abc import Iterator, Sequence

from irtool import ir
from irtool.analysis import Analysis, Entry
from irtool.analysis.accepted import AcceptedInputs, exact_specs, shapes_at
from irtool.pipeline.registry import passes_module
from irtool.reports.signature_ports import result_facts
from irtool.shapes import Claim, Condition, Dim, at_most
from irtool.shapes.solving.points import Point
from irtool.shapes.solving.search import Sizes

Shapes = dict[ir.Value, tuple[int, ...]]

_LARGER_SIZES = (2, 4, 8, 16, 64, 256, 1024)
_MAX_SHRUNK_SIZES = 4


def smallest_inputs(analysis: Analysis, functions: Sequence[AcceptedInputs]) -> list[Shapes | None]:
    """A small valid input for each entry function.

    Each is also analysed with numbers for sizes, to find faults that have no condition, such as a resize to nothing.
    """
    found = {accepted: _nearest(accepted, 0) for accepted in functions}
    unproved = {accepted: sizes for accepted, sizes in found.items() if sizes}
    if unproved and _trial(analysis, unproved) != (True, True):  # One analysis nearly always passes them all.
        found |= {accepted: _searched(analysis, accepted, sizes) for accepted, sizes in unproved.items()}
    return [None if sizes is None else shapes_at(accepted.entry, sizes) for accepted, sizes in found.items()]


def _result_sizes(entry: Entry) -> list[Dim]:
    return [size for fact in result_facts(entry) for size in fact.shape or ()]


def _nearest(accepted: AcceptedInputs, wanted: int) -> Sizes | None:
    near = dict.fromkeys(accepted.symbols, wanted)
    sizes = accepted.example(near)
    return sizes and _with_full_results(accepted, near, sizes)


def _with_full_results(accepted: AcceptedInputs, near: Sizes, sizes: Sizes) -> Sizes:
    """Change the sizes so that as few results as possible are empty."""
    met: list[Claim] = []
    for size in dict.fromkeys(_result_sizes(accepted.entry)):
        not_empty = at_most(1, size)
        if isinstance(not_empty, Condition) and all(map(accepted.is_input, not_empty.symbols)):
            better = sizes if Point(sizes.__getitem__).meets(not_empty) else accepted.example(near, *met, not_empty)
            if better:
                sizes = better
                met.append(not_empty)
    return sizes


def _trial(analysis: Analysis, chosen: dict[AcceptedInputs, Sizes]) -> tuple[bool, bool]:
    """Whether these inputs pass, and whether they then leave no result empty that need not be."""
    specs = [spec for each, sizes in chosen.items() for spec in exact_specs(analysis, shapes_at(each.entry, sizes))]
    trial: Analysis = passes_module("refine").analyze(analysis.module, specs)
    if trial.has_errors:
        return False, False
    empty = {entry.function: _result_sizes(entry).count(0) for entry in trial.entries}
    return True, all(empty[each.entry.function] <= _result_sizes(each.entry).count(0) for each in chosen)


def _candidates(accepted: AcceptedInputs, smallest: Sizes) -> Iterator[Sizes]:
    yield smallest
    yield from filter(None, (_nearest(accepted, size) for size in _LARGER_SIZES))


def _searched(analysis: Analysis, accepted: AcceptedInputs, smallest: Sizes) -> Sizes | None:
    """Grow all the sizes until the input passes, and then shrink each one that can be."""
    passing = None
    for sizes in _candidates(accepted, smallest):
        passes, is_full = _trial(analysis, {accepted: sizes})
        if is_full:
            for symbol in accepted.symbols[:_MAX_SHRUNK_SIZES]:
                smaller = accepted.example(sizes | {symbol: smallest[symbol]})
                if smaller and smaller != sizes and _trial(analysis, {accepted: smaller}) == (True, True):
                    sizes = smaller
            return sizes
        passing = passing or (sizes if passes else None)
    return passing
