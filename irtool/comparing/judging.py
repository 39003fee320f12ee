"""Whether what two versions gave for one input differs by more than rounding, and where they first part."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from irtool.comparing.closeness import Gap, Tolerance, gap_between, is_float_array, is_gross
from irtool.comparing.proof.nodes import Node
from irtool.comparing.records import Difference
from irtool.comparing.runs import Case, Filter, Item, Outcome, Runner
from irtool.comparing.watchers import NanFinder, Place, Recorder, nudged, nudging_constants, without_nans
from irtool.interpreter import NoValuesError, RunError
from irtool.interpreter.plain_ops import made_wide
from irtool.interpreter.summaries import spell
from irtool.structure.queries import interface_of
from irtool.values import Array, np
from irtool.values.dtypes import dtype_named, widened


class Judgement(NamedTuple):
    """`exceptional` names what differs only through an infinity, a NaN or an overflow.

    `disagreeing` has the new nodes whose values were not their partners', in the order in which that first happened,
    and `agreeing` those whose values always were.
    """

    differences: Mapping[Item, Difference]
    exceptional: Sequence[Item]
    largest: float
    disagreeing: Sequence[Node] = ()
    agreeing: frozenset[Node] = frozenset()


class Judge:
    def __init__(self, runner: Runner, tolerance: Tolerance) -> None:
        self._runner = runner
        self._tolerance = tolerance

    def judge(self, case: Case, old: Outcome, new: Outcome) -> Judgement:
        """Each further run is made only if a difference is still unexplained."""
        verdict = self.compare(old, new)
        if not verdict.differences:
            return verdict
        wide_case = case._replace(inputs={value: nudged(made_wide(array)) for value, array in case.inputs.items()})
        wide_old = self._try(wide_case, nudging_constants, is_new=False, is_wide=True)
        verdict = self.compare(old, new, wide_old)
        if not verdict.differences:
            return verdict
        wide_new = None
        if not any(_differ_grossly(old.arrays[item], new.arrays[item]) for item in verdict.differences):
            wide_new = self._try(case, is_new=True, is_wide=True)
            verdict = self.compare(old, new, wide_old, wide_new)
            if not verdict.differences:
                return verdict

        # A record holds every tensor of a run, so it is made only now.
        partners, nans = self._partners(), NanFinder()
        exact, wide = Recorder(partners.by_old), Recorder(partners.by_old)
        self._try(wide_case, nudging_constants, wide, is_new=False, is_wide=True)
        self._try(case, exact, nans, is_new=False)
        follower = _Follower(partners, exact, wide, self._tolerance)
        followed = self._try(case, follower, is_new=True)
        differing = self.compare(old, followed, wide_old, wide_new).differences if followed else verdict.differences
        differences = {item: each for item, each in verdict.differences.items() if item in differing}
        if differences and nans.has_found and not self._differ_without_nans(case, wide_old):
            return Judgement({}, [*verdict.exceptional, *[item for item in differences if not item.is_inner]], 0.0)
        agreeing = frozenset(follower.seen.keys() - follower.disagreeing.keys())
        return Judgement(differences, verdict.exceptional, verdict.largest, list(follower.disagreeing), agreeing)

    def compare(
        self, old: Outcome, new: Outcome, wide_old: Outcome | None = None, wide_new: Outcome | None = None
    ) -> Judgement:
        differences: dict[Item, Difference] = {}
        exceptional: dict[Item, None] = {}
        largest = 0.0
        for item, before in old.arrays.items():
            after = new.arrays.get(item)
            if before is None or after is None:
                continue
            if mismatch := _mismatch(before, after):
                differences[item] = Difference(item.name, item.kind, mismatch)
                continue
            wides = [_matching_arrays(outcome, item, before) for outcome in (wide_old, wide_new)]
            for old_array, new_array, *wide_arrays in zip(before, after, *wides, strict=True):
                gap = gap_between(old_array, new_array, self._tolerance, *wide_arrays)
                largest = largest if item.is_inner else max(largest, gap.largest)
                if gap.exceptional and not item.is_inner:
                    exceptional[item] = None
                if gap.ordinary.any():
                    differences.setdefault(item, _difference(item, old_array, new_array, gap))
        return Judgement(differences, list(exceptional), largest)

    def _try(self, case: Case, *filters: Filter, is_new: bool, is_wide: bool = False) -> Outcome | None:
        try:
            return self._runner.run(case, *filters, is_new=is_new, is_wide=is_wide)
        except (RunError, NoValuesError):
            return None

    def _differ_without_nans(self, case: Case, wide_old: Outcome | None) -> bool:
        old, new = [self._try(case, without_nans, is_new=is_new) for is_new in (False, True)]
        return old is None or new is None or bool(self.compare(old, new, wide_old).differences)

    def _partners(self) -> "_Partners":
        graphs = self._runner.graphs
        nodes = [node for node in graphs.matching.new.nodes if node.kind == "op" and node.op] if graphs else []
        partner = graphs.matching.partner if graphs else {}
        pairs = [(node, partner[node]) for node in nodes if node in partner]
        return _Partners({node.place: (node, old) for node, old in pairs}, {old.place: node for node, old in pairs})


class _Partners(NamedTuple):
    by_new: dict[Place, tuple[Node, Node]]
    by_old: dict[Place, Node]


class _Follower:
    """Runs the new version in step with a record of the old one, and erases each difference that is only rounding.

    So a near tie goes the same way in both, whatever op decides it, and what remains starts where the two part.
    """

    def __init__(self, partners: _Partners, exact: Recorder, wide: Recorder, tolerance: Tolerance) -> None:
        self.seen: dict[Node, None] = {}
        self.disagreeing: dict[Node, None] = {}
        self._partners = partners
        self._exact = exact.executions
        self._wide = wide.executions
        self._tolerance = tolerance

    def __call__(self, place: Place, operands: Sequence[Array], results: list[Array]) -> list[Array]:
        if place not in self._partners.by_new or not results:
            return results
        node, old = self._partners.by_new[place]
        self.seen[node] = None
        if self._exact[old.place]:
            exact = self._exact[old.place].popleft()
            wide = self._wide[old.place].popleft() if self._wide[old.place] else exact
            if self._are_close(exact.results, results, wide.results):
                return list(exact.results)
            is_same_op = node.label == old.label and not _has_code(node) and all(map(_is_data, results))
            # A constant has no noise: it is as near as its own last bits, or it has changed.
            inputs = zip(wide.operands, old.inputs, strict=False)
            wide_operands = [None if ref.node.is_constant else array for array, ref in inputs]
            if is_same_op and self._are_close(exact.operands, operands, wide_operands):
                return list(exact.results)
        self.disagreeing[node] = None
        return results

    def _are_close(self, before: Sequence[Array], after: Sequence[Array], wide: Sequence[Array | None]) -> bool:
        if not all(map(_is_data, [*before, *after])) or _mismatch(before, after):
            return False
        # Most of what follows a real mistake is far off, which is much quicker to see than how far.
        if not any(self._tolerance) and _differ_grossly(before, after) and not _differ_grossly(before, wide, 0.01):
            return False
        rows = zip(before, after, wide, strict=True)
        gaps = (gap_between(old, new, self._tolerance, wide_old) for old, new, wide_old in rows if old is not new)
        return not any(gap.ordinary.any() or gap.exceptional for gap in gaps)


def _differ_grossly(before: Sequence[Array] | None, after: Sequence[Array | None] | None, share: float = 1.0) -> bool:
    pairs = zip(before or (), after or (), strict=False)
    return any(
        new is not None
        and old is not new
        and old.shape == new.shape
        and is_float_array(old)
        and is_gross(old, new, share)
        for old, new in pairs
    )


def _has_code(node: Node) -> bool:
    """Or state: equal operands then do not mean equal results."""
    return node.op is None or interface_of(node.op) is not None or len(node.inputs) != len(node.op.operands)


def _is_data(array: Array) -> bool:
    return isinstance(array, np.ndarray) and (
        not array.dtype.hasobject or all(isinstance(each, bytes) for each in array.flat[:1])
    )


def _matching_arrays(outcome: Outcome | None, item: Item, like: Sequence[Array]) -> Sequence[Array | None]:
    arrays = outcome.arrays.get(item) if outcome else None
    return arrays if arrays is not None and len(arrays) == len(like) else [None] * len(like)


def _mismatch(before: Sequence[Array], after: Sequence[Array]) -> str:
    if len(before) != len(after):
        return "it holds another number of tensors"
    types = (
        f"{dtype_named(new.dtype)} {list(new.shape)}, and was {dtype_named(old.dtype)} {list(old.shape)}"
        for old, new in zip(before, after, strict=True)
        if old.shape != new.shape or old.dtype != new.dtype
    )
    return next((f"it is {each}" for each in types), "")


def _difference(item: Item, old: Array, new: Array, gap: Gap) -> Difference:
    is_float, old, new = is_float_array(old), widened(old), widened(new)
    distance = np.where(gap.ordinary, np.nan_to_num(np.abs(new - old), nan=np.inf), -1) if is_float else gap.ordinary
    place = tuple(int(index) for index in np.unravel_index(np.argmax(distance), old.shape))
    example = f"{spell(old[place])} → {spell(new[place])}" + (f" at {list(place)}" if place else "")
    count = f"{np.count_nonzero(gap.ordinary):,} of {old.size:,} elements differ" if old.size > 1 else "it differs"
    size = f" by up to {gap.largest:.3g}" if is_float and gap.largest and np.isfinite(distance[place]) else ""
    when = f" in call {item.call + 1}" if item.call else ""
    return Difference(item.name, item.kind, f"{count}{size}{when}: {example}", gap.largest if size else None)
