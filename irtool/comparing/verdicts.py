"""The verdict on one function: a proof if there is one, and otherwise what the tests showed."""

from collections.abc import Iterator, Sequence

from irtool import ir
from irtool.comparing.changes import Edit
from irtool.comparing.judging import Judgement
from irtool.comparing.pairs import Graphs, Pair
from irtool.comparing.proof.nodes import Node
from irtool.comparing.proof.races import Race
from irtool.comparing.records import Change, FunctionComparison
from irtool.comparing.testing import Finding, Options, Tester
from irtool.comparing.versions import Version
from irtool.opdefs.arrays import dtype_of_value
from irtool.opdefs.interfaces import Branch
from irtool.structure.queries import interface_of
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
    to_reach = [edit for edit in edits if not any(_is_never_run(pair, node) for node in edit.must_run)]
    with np.errstate(all="ignore"):
        finding = tester.search(to_reach)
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
    reasons = [*doubts, *_gaps(tester, to_reach)]
    return common._replace(verdict="unknown", reasons=reasons) if reasons else common


def _differing(common: FunctionComparison, pair: Pair, graphs: Graphs | None, finding: Finding) -> FunctionComparison:
    names = {each.value: each.names[0] for each in pair.old_entry.inputs}
    data = {names[value]: array for value, array in finding.case.inputs.items()}
    # What differs in the first call spoils everything in the second.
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
    between = set(pending)
    suspects = {*graphs.matching.new.nodes} - judgement.agreeing
    for node in pending:
        for ref in node.inputs:
            if ref.node in suspects and ref.node not in between:
                between.add(ref.node)
                pending.append(ref.node)
    ran = {node: time for time, node in enumerate(judgement.disagreeing)}
    times: dict[Node, int] = {}
    for node in sorted(between, key=lambda node: -node.index):
        times[node] = ran.get(node, times.get(node, len(ran)))
        for ref in node.inputs:  # A node with no partner takes the time of the first user that disagrees.
            times[ref.node] = min(times.get(ref.node, len(ran)), times[node])
    candidates = [edit for edit in graphs.edits if edit.at in between]
    candidates = candidates or [edit for edit in graphs.edits if edit.at not in judgement.agreeing]
    first = min(candidates, key=lambda edit: times.get(edit.at, len(ran)) if edit.at else len(ran), default=None)
    return first and first.change


def _gaps(tester: Tester, edits: list[Edit]) -> Iterator[str]:
    """Why the tests fall short of showing that the two are the same."""
    unreached = tester.unreached(edits)
    if tester.obstacle:
        yield from (
            each.message
            for diagnostic in tester.obstacle.diagnostics[:1]
            for each in (diagnostic, *diagnostic.notes[-1:])
            if each.line == 0 or each is diagnostic
        )
    elif not tester.tried:
        cause = f": {tester.old_failure.diagnostics[0].message}" if tester.old_failure else ""
        yield f"the old version ran on none of the inputs that were drawn, so give one with --feed{cause}"
    elif unreached:
        names = {edit.change.node or f"{edit.change.op} on line {edit.change.line}": None for edit in unreached}
        yield f"no input reached {_listed(names)}; give one that does with --feed"
    if tester.opaque:
        yield f"{_listed(tester.opaque)} holds what cannot be compared"
    if blank := [name for name, is_shown in tester.shown.items() if not is_shown]:
        yield f"the old version gave only NaN or infinity for {_listed(blank)}; give a real input with --feed"


def _listed(names: Sequence[str] | dict[str, None], quote: bool = True) -> str:
    shown = ", ".join(f"'{name}'" if quote else name for name in list(names)[:_SHOWN])
    return shown + (f" and {len(names) - _SHOWN} more" if len(names) > _SHOWN else "")


def _race(race: Race) -> str:
    first, second = [each.site.describe(each.op) for each in race]
    return f"nothing orders {first} and {second}, which both use '{race.later.key[1]}', so either may run first"


def _is_never_run(pair: Pair, node: Node) -> bool:
    """Whether it is always empty, or lies in a branch that the sizes rule out, so that no input could show more."""
    site, op = node.site, node.op
    root = site
    while root.parent:
        root = root.parent
    version = pair.new if root is pair.entry.site else pair.old
    if op and op.results and all(0 in (version.analysis[each].shape or ()) for each in op.results):
        return not version.analysis.has_errors
    while op is not None:
        is_top = op is site.function
        owner = site.call if is_top else op.parent
        body = op if is_top else op.block and op.block.region
        site = (site.parent or site) if is_top else site
        if owner and _is_ruled_out(version, owner, site.program.calls.bodies(owner), body):
            return True
        op = owner
    return False


def _is_ruled_out(version: Version, op: ir.Operation, bodies: Sequence[object], body: object) -> bool:
    interface = interface_of(op)
    if not isinstance(interface, Branch) or version.analysis.has_errors or dtype_of_value(op.operands[0]) == "string":
        return False
    selector = version.analysis[op.operands[0]]
    if selector.shape != () or not selector.value or not isinstance(value := selector.value[0], int):
        return False
    index = (0 if value else 1) if interface.is_boolean else value if 0 <= value < len(bodies) else -1
    return bodies[index] is not body
