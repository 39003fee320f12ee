"""The verdict on one function: a proof if there is one, and otherwise what the tests showed."""

from collections.abc import Iterator, Sequence

from irtool.comparing.changes import Edit
from irtool.comparing.judging import Judgement
from irtool.comparing.pairs import Graphs, Pair
from irtool.comparing.proof.nodes import UNNAMED, Node, upstream_of
from irtool.comparing.proof.races import Race
from irtool.comparing.records import Change, FunctionComparison
from irtool.comparing.testing import Finding, Options, Tester
from irtool.interpreter import LimitError
from irtool.values import np

_SHOWN = 3


def verdict_on(pair: Pair, graphs: Graphs | None, options: Options, doubts: Sequence[str] = ()) -> FunctionComparison:
    """`doubts` are reasons for which the two cannot be called the same, whatever the tests show."""
    doubts = [*doubts, *[f"the output '{name}' is now an inner node: name it with --output" for name in pair.unfetched]]
    doubts += map(_race, graphs.new_races()[:_SHOWN] if graphs else ())
    if graphs and graphs.are_same():
        return FunctionComparison(pair.name, "unknown" if doubts else "proved", doubts)
    edits = graphs.edits if graphs else []
    tester = Tester(pair, graphs, options)
    with np.errstate(all="ignore"):
        finding = tester.search(edits)
    warnings = [f"{_listed(tester.exceptional)}: only an infinity, a NaN or an overflow shows a difference"]
    notes = [
        f"there are no values for {_listed(tester.stood_in, quote=False)}, so both versions got the same drawn results"
    ]
    common = FunctionComparison(
        pair.name,
        "tested",
        inputs_tried=tester.tried,
        largest_difference=tester.largest,
        changes=list(dict.fromkeys(edit.change for edit in edits)),
        marks=[(edit.at.op, edit.change) for edit in edits if edit.at and edit.at.op],
        warnings=warnings if tester.exceptional else [],
        notes=notes if tester.stood_in else [],
    )
    if finding:
        return _differing(common, pair, graphs, finding)
    reasons = [*doubts, *_gaps(tester, edits)]
    return common._replace(verdict="unknown", reasons=reasons) if reasons else common


def _differing(common: FunctionComparison, pair: Pair, graphs: Graphs | None, finding: Finding) -> FunctionComparison:
    names = {each.value: each.names[0] for each in pair.old_entry.inputs}
    data = {names[value]: array for value, array in finding.case.inputs.items()}
    # What differs in one call spoils everything in the next.
    items = finding.judgement.differences
    first_call = min((item.call for item in items), default=0)
    differences = [each for item, each in items.items() if item.call == first_call]
    failure = finding.failure
    return common._replace(
        verdict="differs",
        reasons=[f"the new version fails where the old one runs: {failure.diagnostics[0].message}"] if failure else [],
        inputs_tried=common.inputs_tried + 1,
        largest_difference=max((each.largest for each in differences if each.largest), default=None),
        differences=differences,
        parting=_parting(graphs, finding) if graphs else None,
        warnings=[],
        witness=data,
    )


def _parting(graphs: Graphs, finding: Finding) -> Change | None:
    """The earliest change that leads to a difference through nodes that never agree again."""
    judgement: Judgement = finding.judgement
    first_call = min((item.call for item in judgement.differences), default=0)
    pending = [item.end for item in judgement.differences if item.end and item.call == first_call]
    if finding.failure:
        pending += [node for node in graphs.new.nodes if node.place == finding.failure.place]
    between = upstream_of(pending, among={*graphs.matching.new.nodes} - judgement.agreeing)
    ran = {node: time for time, node in enumerate(judgement.disagreeing)}
    times: dict[Node, int] = {}
    for node in sorted(between, key=lambda node: -node.index):
        times[node] = ran.get(node, times.get(node, len(ran)))
        for ref in node.inputs:  # A node with no partner takes the time of the first user that disagrees.
            times[ref.node] = min(times.get(ref.node, len(ran)), times[node])
    candidates = [edit for edit in graphs.edits if edit.at in between]
    candidates = candidates or [edit for edit in graphs.edits if edit.at not in judgement.agreeing] or graphs.edits
    first = min(candidates, key=lambda edit: times.get(edit.at, len(ran)) if edit.at else len(ran), default=None)
    return first and first.change


def _gaps(tester: Tester, edits: list[Edit]) -> Iterator[str]:
    """Why the tests fall short of showing that the two are the same."""
    unreached = tester.unreached(edits)
    if tester.obstacle and (unreached or not tester.tried or isinstance(tester.obstacle, LimitError)):
        first = tester.obstacle.diagnostics[0]
        yield from (each.message for each in (first, *first.notes) if each is first or not each.line)
    elif not tester.tried:
        cause = f": {tester.old_failure.diagnostics[0].message}" if tester.old_failure else ""
        yield f"the old version ran on none of the inputs that were drawn, so give one with --feed{cause}"
    elif unreached:
        names = {edit.change.node or f"{edit.change.op} on line {edit.change.line}": None for edit in unreached}
        yield f"no input reached {_listed(names)}; give one that does with --feed"
    if tester.suspects and not tester.has_tried_all:
        floats = f"the floats before {_listed(tester.suspects)} differ by more than rounding"
        yield f"{floats}, and {tester.tried} inputs are too few to show that no output does"
    if tester.opaque:
        yield f"{_listed(tester.opaque)} holds what cannot be compared"
    if blank := [name for name, is_shown in tester.shown.items() if not is_shown]:
        yield f"the old version gave only NaN or infinity for {_listed(blank)}; give a real input with --feed"


def _listed(names: Sequence[str] | dict[str, None], quote: bool = True) -> str:
    shown = ", ".join(f"'{name}'" if quote else name for name in list(names)[:_SHOWN])
    return shown + (f" and {len(names) - _SHOWN} more" if len(names) > _SHOWN else "")


def _race(race: Race) -> str:
    first, second = [each.site.describe(each.op) for each in race]
    container, name = race.later.key
    resource = "one resource" if container == UNNAMED else f"'{name}'"
    return f"nothing orders {first} and {second}, which both use {resource}, so either may run first"
