"""Trying two versions on inputs until they differ, or every change has run and the effort is spent."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from itertools import islice
from math import prod
from typing import NamedTuple

from irtool import ir
from irtool.comparing.changes import Edit
from irtool.comparing.closeness import Tolerance, is_float_array
from irtool.comparing.hints import hints_of
from irtool.comparing.judging import Judge, Judgement
from irtool.comparing.pairs import Graphs, Pair
from irtool.comparing.proof.nodes import Node, upstream_of
from irtool.comparing.reachability import Reachability
from irtool.comparing.records import Difference
from irtool.comparing.runs import Case, Item, Outcome, Runner
from irtool.comparing.trials import INTEGER_LIMITS, Trial, drawn_input, trials
from irtool.comparing.watchers import Place, Watcher
from irtool.interpreter import LimitError, Limits, NoValuesError, RunError
from irtool.opdefs.arrays import dtype_of_value
from irtool.running.drawing import Drawer
from irtool.running.feeds import Feeds, fed_arrays
from irtool.running.sizes import SMALL_SIZES, Admitted, Shapes
from irtool.shapes import INTEGER_DTYPES, Tensor, all_known
from irtool.values import Array, np

# Effort is counted, not timed, so that every run gives the same answer. These are about a second each.
_ELEMENTS_BUDGET = 60_000_000
_STEPS_BUDGET = 60_000
_LEAST_INPUTS = 2
_LEAST_INPUTS_IF_SUSPECT = 8
_OTHER_SEEDS = 500
_LEAST_ATTEMPTS = 5
_MOST_CALLS = 132
_EFFORT_FOR_CALLS = 0.5
_EFFORT_FOR_UNREACHED = 4
_LEAST_STEP_LIMIT = 1_000_000
_MOST_DRAWN_BYTES = 4 << 30
_LARGE_INPUT = 100_000
_RETRIES = len(INTEGER_LIMITS)


class Options(NamedTuple):
    feeds: Feeds = ()
    seed: int = 0
    tolerance: Tolerance = Tolerance()
    ignore_weights: bool = False
    limits: Limits = Limits()
    progress: Callable[[str], None] | None = None


class Finding(NamedTuple):
    """An input that shows a difference. `failure` is the new version's, if it does not run at all."""

    case: Case
    judgement: Judgement
    failure: RunError | None = None


class Tester:
    """After `search`, its fields say how much was shown."""

    def __init__(self, pair: Pair, graphs: Graphs | None, options: Options) -> None:
        self.tried = 0
        self.largest = 0.0
        self.ran: set[Place] = set()
        self.exceptional: dict[str, None] = {}
        self.shown: dict[str, bool] = {}
        """For each item that can be compared, whether the old version ever gave a finite element for it."""
        self.opaque: dict[str, None] = {}
        self.stood_in: dict[str, None] = {}
        self.suspects: dict[str, None] = {}
        """The choices whose floats differed, though the outputs did not."""
        self.has_tried_all = False
        self.obstacle: ir.Error | None = None
        self.old_failure: ir.Error | None = None
        self._pair = pair
        self._graphs = graphs
        self._options = options
        self._runner = Runner(pair, graphs)
        self._judge = Judge(self._runner, options.tolerance)
        self._hints = hints_of(pair, graphs)
        self._fed = fed_arrays(pair.old_entry, options.feeds)
        self._admitted = Admitted(pair.old_entry, self._fed, pair.old.specs, pair.old.analysis)
        self._integer_limits: dict[ir.Value, int] = {}
        self._weights = cache(self._draw_weight)
        self._has_signed_weights = True
        self._is_never_shown = Reachability(pair, graphs).is_never_shown
        self._stand_in_places: dict[str, Place] = {}
        self._computed: set[Place] = set()
        self._attempts = 0
        self._effort = 0.0
        self._most_steps = 0

    def search(self, edits: list[Edit]) -> Finding | None:
        for trial in self._trials(edits):
            if self._options.progress:
                self._options.progress(f"@{self._pair.name}: trying input {self.tried + 1}")
            try:
                if finding := self._try(trial):
                    return finding
            except LimitError as error:  # The new version goes on and on where the old one ends.
                self.obstacle = error
                break
            except NoValuesError as error:
                self.obstacle = self.obstacle or error
                self._count_effort(self._runner.latest)
        return None

    def _is_done(self, edits: list[Edit]) -> bool:
        if self._effort <= 1 or (self.tried < _LEAST_INPUTS and self._attempts < _LEAST_ATTEMPTS):
            return False
        if self.suspects:
            return self._attempts >= _LEAST_INPUTS_IF_SUSPECT and self._effort > _EFFORT_FOR_UNREACHED
        is_covered = self.tried >= _LEAST_INPUTS and not self.unreached(edits) and all(self.shown.values())
        return is_covered or self._effort > _EFFORT_FOR_UNREACHED

    def _count_effort(self, watcher: Watcher) -> None:
        self._effort += watcher.elements / _ELEMENTS_BUDGET + watcher.steps / _STEPS_BUDGET

    def unreached(self, edits: Iterable[Edit]) -> list[Edit]:
        left = [edit for edit in edits if not all(map(self._has_run, edit.must_run))]
        return [edit for edit in left if not any(map(self._is_never_shown, edit.must_run))]

    def _has_run(self, node: Node) -> bool:
        """A table's row, or a region that its op never steps through, has run if that op has."""
        return node.op is None or (node.runner or node).place in self.ran

    def _trials(self, edits: list[Edit]) -> Iterator[Trial]:
        """What is fed comes first. Drawn inputs of the same shapes follow, since one input seldom reaches all."""
        drawn = islice(trials(self._hints), None if self._pair.old_entry.inputs else _LEAST_INPUTS)
        first = Trial(floats="fed" if self._fed else "normal")
        for trial in [first, *drawn] if self._fed else drawn:
            if self._is_done(edits):
                break
            yield trial
            if self.suspects:  # Ordinary inputs leave a choice more open than those at the edges do.
                yield Trial(sizes=trial.sizes, seed=_OTHER_SEEDS + trial.seed)
        else:
            self.has_tried_all = True
        if self._runner.state and self.tried:
            yield from self._long_trials(first)

    def _long_trials(self, trial: Trial) -> Iterator[Trial]:
        """A counter wraps, or a buffer fills, only after many calls. The old version may not last for all of them."""
        tried, effort_of_call = self.tried, self._effort / (self._attempts * trial.calls)
        calls = int(_EFFORT_FOR_CALLS / max(effort_of_call, _EFFORT_FOR_CALLS / _MOST_CALLS))
        while calls > trial.calls and self.tried == tried:
            yield trial._replace(calls=calls)
            calls //= 4

    def _try(self, trial: Trial) -> Finding | None:
        self._attempts += 1
        outcome = self._run_old(trial)
        if outcome is None:
            return None
        case, old = outcome
        try:
            new = self._runner.run(case._replace(limits=self._limits_beside(old.watcher.steps)), is_new=True)
        except RunError as error:
            if not trial.is_exceptional:
                return Finding(case, Judgement({}, (), 0.0), error)
            self.exceptional["whether it runs"] = None
            return None
        judgement = self._judge.compare(old, new) if trial.is_exceptional else self._judge.judge(case, old, new)
        if trial.is_exceptional:
            seen = [item for item in judgement.differences if not item.is_inner]
            drastic = [item for item in seen if _turns_exceptional(old.arrays[item], new.arrays[item])]
            self.exceptional.update(dict.fromkeys(item.name for item in (*judgement.exceptional, *drastic)))
            return None
        differences = {item: each for item, each in judgement.differences.items() if not item.is_inner}
        differences |= _unpaired_state(self._runner, case, old, new)
        if differences:
            return Finding(case, judgement._replace(differences=differences))
        if judgement.differences:
            self.suspects = dict.fromkeys(item.name for item in judgement.differences)
            self._runner.decisions = []  # From here on only an output that differs would be news.
        self._note(old, new, judgement)
        return None

    def _note(self, old: Outcome, new: Outcome, judgement: Judgement) -> None:
        self.tried += 1
        self.largest = max(self.largest, judgement.largest)
        self.ran.update(old.watcher.ran, new.watcher.ran)
        self.exceptional.update(dict.fromkeys(item.name for item in judgement.exceptional))
        self.stood_in.update(dict.fromkeys(new.stood_in))
        for item, arrays in old.arrays.items():
            if item.is_inner:
                continue
            if arrays is None or new.arrays.get(item, ()) is None:
                self.opaque[item.name] = None
            else:
                self.shown[item.name] = self.shown.get(item.name, False) or all(map(_is_telling, arrays))
        self._note_declined(new)
        # Some weights must be positive, such as an optimizer's mean of squares.
        self._has_signed_weights &= all(self.shown.values())

    def _note_declined(self, new: Outcome) -> None:
        """An op may have no values only for a NaN. If it computed on another input, its operands counted there."""
        places = {item.name: item.end.place for item in new.arrays if item.twin and item.end}
        self._stand_in_places |= places
        self._computed |= new.watcher.ran.keys() - places.values()
        self.shown |= {name: True for name, place in self._stand_in_places.items() if place in self._computed}

    def _run_old(self, trial: Trial) -> tuple[Case, Outcome] | None:
        """An input on which the old version fails shows nothing. Its integers may be at fault, so they shrink."""
        for _ in range(_RETRIES):
            case = self._case(trial)
            try:
                old = self._runner.run(case, is_new=False)
            except (RunError, LimitError) as error:
                self.old_failure = self.old_failure or error
                self._count_effort(self._runner.latest)
                if trial.floats == "fed" or not self._shrink_integers(trial, case, error):
                    return None
            else:
                self._most_steps = max(self._most_steps, old.watcher.steps)
                self._count_effort(old.watcher)
                return case, old
        return None

    def _shrink_integers(self, trial: Trial, case: Case, error: ir.Error) -> bool:
        if trial.integers != "natural":
            return False
        suspects = [each for each in case.inputs if dtype_of_value(each) in INTEGER_DTYPES and case.inputs[each].size]
        suspects = _upstream_among(suspects, self._pair, self._graphs, getattr(error, "place", None))
        greatest = {each: int(case.inputs[each].max()) for each in suspects}
        culprits = [each for each, top in greatest.items() if top >= max(greatest.values()) // 4 and top > 1]
        for each in culprits:
            self._integer_limits[each] = next(limit for limit in INTEGER_LIMITS if limit <= greatest[each])
        return bool(culprits)

    def _limits_beside(self, steps: int) -> Limits:
        """For a run that should take about this many steps. A drawn input may make a loop endless."""
        limits = self._options.limits
        return limits._replace(steps=min(limits.steps, max(_LEAST_STEP_LIMIT, 100 * steps)))

    def _case(self, trial: Trial) -> Case:
        options, entry = self._options, self._pair.old_entry
        limits = options.limits if trial.floats == "fed" else self._limits_beside(self._most_steps)
        if trial.floats != "fed" and any(dtype_of_value(each.value) in INTEGER_DTYPES for each in entry.inputs):
            limits = limits._replace(memory=min(limits.memory, _MOST_DRAWN_BYTES))  # One may be a size.
        drawer = Drawer(options.seed * 1000 + trial.seed, limits=limits)
        needed = [each for each in entry.inputs if entry.needs(each) or each.value in self._fed]
        shapes = Shapes(self._admitted, trial.sizes, trial.rank)
        data = [each for each in needed if dtype_of_value(each.value) != "resource"]
        if any(_count(shapes.tensor_for(each.value)) > _LARGE_INPUT for each in data):
            shapes = Shapes(self._admitted, (1 + trial.seed % 2, *SMALL_SIZES[1:]), trial.rank)
        total = next((sizes[0] for each in data if (sizes := all_known(shapes.tensor_for(each.value).shape))), 0)

        def weights(name: str, tensor: Tensor) -> Array:
            return self._weights(name, tensor, self._has_signed_weights)

        inputs = {}
        for each in needed:
            tensor = shapes.tensor_for(each.value)
            is_drawable = tensor.dtype != "string" or each.value not in self._fed
            if each.value in self._fed and (trial.floats == "fed" or each not in data or not is_drawable):
                inputs[each.value] = self._fed[each.value]
            elif each not in data:
                inputs[each.value] = weights(each.names[0], tensor)
            else:
                is_count = not tensor.shape and tensor.dtype in INTEGER_DTYPES
                limit = min(trial.limit, self._integer_limits.get(each.value, 30 if is_count else trial.limit))
                way = trial._replace(limit=limit)
                inputs[each.value] = drawn_input(drawer, way, self._hints, each.names[0], tensor, total)
        return Case(inputs, weights, shapes, drawer, limits, trial.calls if self._runner.state else 1)

    def _draw_weight(self, name: str, tensor: Tensor, is_signed: bool) -> Array:
        array = Drawer(self._options.seed, limits=self._options.limits).weight(name, tensor)
        return (
            array
            if is_signed or array.ndim < 2 or not is_float_array(array)
            else np.abs(array) * (1 / len(array)) ** 0.5
        )


def _count(tensor: Tensor) -> int:
    return prod(all_known(tensor.shape) or ())


def _is_telling(array: Array) -> bool:
    return not array.size or not is_float_array(array) or bool(np.isfinite(array).any())


def _turns_exceptional(before: list[Array] | None, after: list[Array] | None) -> bool:
    """Huge inputs make huge rounding errors, so on them only a change of kind counts: finite or not, or an integer."""
    pairs = zip(before or (), after or (), strict=False)
    return any(
        old.shape != new.shape or not is_float_array(old) or (np.isfinite(old) != np.isfinite(new)).any()
        for old, new in pairs
    )


def _upstream_among(inputs: list[ir.Value], pair: Pair, graphs: Graphs | None, place: Place | None) -> list[ir.Value]:
    """The inputs that the failing op depends on, or all if that cannot be told."""
    seen = upstream_of([node for node in graphs.old.nodes if node.place == place] if graphs else [])
    titles = {node.title for node in seen if node.kind == "input"}
    names = {each.value: each.names[0] for each in pair.old_entry.inputs}
    return [each for each in inputs if names[each] in titles] or inputs


def _unpaired_state(runner: Runner, case: Case, old: Outcome, new: Outcome) -> Mapping[Item, Difference]:
    """A variable that only one version has makes a difference once a call changes it."""
    found = {}
    for outcome, other, version, graph, word in (
        (old, new, runner.pair.old, runner.graphs and runner.graphs.old, "old"),
        (new, old, runner.pair.new, runner.graphs and runner.graphs.new, "new"),
    ):
        written = {each.key[1]: each.key for each in graph.accesses if each.writes} if graph else {}
        for item, arrays in outcome.arrays.items():
            if item.kind == "variable" and not item.call and item not in other.arrays and item.name in written:
                stored = version.stored_arrays(written[item.name])
                if (
                    not stored
                    or arrays is None
                    or len(stored) != len(arrays)
                    or not all(map(np.array_equal, stored, arrays))
                ):
                    found[item] = Difference(item.name, item.kind, f"only the {word} version updates it")
    return found
