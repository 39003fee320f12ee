"""A small input for each entry function: one that `irtool check --input` passes, and that gives no empty result."""

from collections.abc import Iterator, Sequence

from irtool import ir
from irtool.analysis import Analysis, Entry
from irtool.analysis.accepted import AcceptedInputs, exact_specs, shapes_at
from irtool.pass_registry import passes_module
from irtool.reports.signature_ports import result_facts
from irtool.shapes import Claim, Condition, Expr, at_most
from irtool.shapes.solving.points import Point
from irtool.shapes.solving.search import Sizes

Shapes = dict[ir.Value, tuple[int, ...]]

_LARGER_SIZES = (2, 4, 8, 16, 64, 256, 1024)
_MAX_SHRUNK_SIZES = 4


def smallest_inputs(analysis: Analysis, functions: Sequence[tuple[AcceptedInputs, bool]]) -> list[Shapes | None]:
    """Each function comes with whether its conditions are complete. If not, its input is analysed as numbers.

    With numbers the analysis finds faults for which it had no condition, such as a resize to nothing.
    """
    found = {accepted: _nearest(accepted, 0) for accepted, _ in functions}
    unproved = {
        accepted: sizes
        for accepted, is_complete in functions
        if (sizes := found[accepted]) and not (is_complete and _has_known_results(accepted))
    }
    if unproved and _trial(analysis, unproved) != (True, True):  # Nearly always, one analysis clears them all.
        found |= {accepted: _searched(analysis, accepted, sizes) for accepted, sizes in unproved.items()}
    return [None if sizes is None else shapes_at(accepted.entry, sizes) for accepted, sizes in found.items()]


def _result_sizes(entry: Entry) -> list[object]:
    return [size for fact in result_facts(entry) for size in fact.shape or ()]


def _has_known_results(accepted: AcceptedInputs) -> bool:
    sizes = _result_sizes(accepted.entry)
    return all(isinstance(size, int) or _is_told(accepted, size) for size in sizes)


def _is_told(accepted: AcceptedInputs, size: object) -> bool:
    return isinstance(size, Expr) and all(map(accepted.is_input, size.symbols))


def _nearest(accepted: AcceptedInputs, wanted: int) -> Sizes | None:
    near = dict.fromkeys(accepted.symbols, wanted)
    sizes = accepted.example(near)
    return sizes and _with_full_results(accepted, near, sizes)


def _with_full_results(accepted: AcceptedInputs, near: Sizes, sizes: Sizes) -> Sizes:
    """Keep as many results from being empty as can be together."""
    granted: list[Claim] = []
    for size in dict.fromkeys(_result_sizes(accepted.entry)):
        if isinstance(size, Expr) and _is_told(accepted, size) and isinstance(wish := at_most(1, size), Condition):
            better = sizes if Point(sizes.__getitem__).meets(wish) else accepted.example(near, *granted, wish)
            if better:
                sizes = better
                granted.append(wish)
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
    """Grow all the sizes together, and then take back those that need not have grown."""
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
