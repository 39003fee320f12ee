"""Running either version on one input, and collecting all that can be compared afterwards."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from irtool import ir
from irtool.comparing.closeness import is_float_array
from irtool.comparing.decisions import decisions_in
from irtool.comparing.pairs import Graphs, Pair, state_pairs
from irtool.comparing.proof.nodes import Key, Node
from irtool.comparing.records import Subject
from irtool.comparing.stand_ins import StandIns
from irtool.comparing.watchers import Place, Recorder, Watcher
from irtool.interpreter import Limits
from irtool.running.drawing import Drawer
from irtool.running.sessions import Session
from irtool.running.sizes import Admitted, Shapes
from irtool.shapes import Tensor
from irtool.values import Array, np
from irtool.values.state import Contents

Filter = Callable[[Place, Sequence[Array], list[Array]], list[Array]]


class Item(NamedTuple):
    """One thing to compare. `end` is its node in the new version, if the graphs have one.

    No caller sees one that `is_inner`, so a difference in it is only a suspicion.
    """

    name: str
    kind: Subject
    end: Node | None
    call: int = 0
    twin: str = ""
    is_inner: bool = False


class Outcome(NamedTuple):
    """An item's arrays are None if they cannot be told. A version that lacks an item has no entry for it."""

    arrays: dict[Item, list[Array] | None]
    watcher: Watcher
    stood_in: list[str]


class Case(NamedTuple):
    """`inputs` are by the old version's values. `weights` gives the first contents of a variable that no file holds."""

    inputs: Mapping[ir.Value, Array]
    weights: Callable[[str, Tensor], Array]
    shapes: Shapes
    drawer: Drawer
    limits: Limits
    calls: int


class Runner:
    def __init__(self, pair: Pair, graphs: Graphs | None) -> None:
        self.pair = pair
        self.graphs = graphs
        self.state = state_pairs(pair.new, pair.old)
        self.decisions = decisions_in(graphs) if graphs else []
        self.twins = _twins(graphs) if graphs else {}
        self._new_shapes = Shapes(Admitted(pair.entry, {}, (), pair.new.analysis))
        nodes = graphs.matching.new.nodes if graphs else []
        self._new_twins = {self.twins[node.place]: node for node in nodes if node.place in self.twins}
        self._descriptions: dict[str, str] = {}
        self.latest = Watcher({}, {}, StandIns({}, Drawer(0)), is_wide=False)
        """That of the last run, which may have failed."""
        self._drawn_types: dict[str, Tensor] = {}

    def run(self, case: Case, *filters: Filter, is_new: bool, is_wide: bool = False) -> Outcome:
        """Raises `RunError` and `NoValuesError`."""
        pair = self.pair
        version, entry = (pair.new, pair.entry) if is_new else (pair.old, pair.old_entry)
        inputs = (
            {pair.inputs[each]: array for each, array in case.inputs.items() if each in pair.inputs}
            if is_new
            else case.inputs
        )

        def draw(name: str, handle: ir.Value) -> Array:
            common = version.common_keys.get(("", name), ("", name))[1]
            if not is_new or common not in self._drawn_types:
                self._drawn_types[common] = (self._new_shapes if is_new else case.shapes).tensor_for(handle)
            return case.weights(common, self._drawn_types[common])

        world = version.fresh_world()
        world.seed = case.drawer.seed
        session = Session(entry, world, draw)
        stand_ins = StandIns(self.twins, case.drawer)
        self.latest = watcher = Watcher(self.twins, version.replaced, stand_ins, is_wide)
        decided = Recorder({(node if is_new else old).place: None for node, old in self.decisions})
        watcher.filters += [*filters, decided] if self.decisions else filters
        arrays: dict[Item, list[Array] | None] = {}
        for call in range(case.calls):
            results = session.call(inputs, case.limits, watcher, is_wide=is_wide)
            for now, before in pair.outputs:
                item = Item(
                    pair.old_entry.output_names[before],
                    "output",
                    self.graphs.new.outputs[now] if self.graphs else None,
                    call,
                )
                arrays[item] = _arrays_in(results[now if is_new else before])
            for key, old_key in self.state:
                own = key if is_new else old_key
                if own and isinstance(resource := world.resources.get(own), Contents):
                    arrays[self._state_item(key, old_key, call)] = resource.arrays()
        for (twin, count), (description, operands) in stand_ins.operands.items():
            name = self._descriptions.setdefault(twin, description)
            arrays[Item(name, "operands", self._new_twins.get(twin), twin=f"{twin} {count}")] = operands
        for node, old in self.decisions:
            executions = decided.executions[(node if is_new else old).place]
            floats = [array for each in executions for array in each.operands if is_float_array(array)]
            arrays[Item(node.name or node.label.name, "operands", node, is_inner=True)] = floats
        return Outcome(arrays, watcher, list({description: None for description, _ in stand_ins.operands.values()}))

    def _state_item(self, key: Key | None, old_key: Key | None, call: int) -> Item:
        end = self.graphs.new.state.get(key) if self.graphs and key else None
        return Item((old_key or key or ("", ""))[1], "variable", end, call)


def _arrays_in(array: Array) -> list[Array] | None:
    """A list or another handle is compared by what it holds."""
    if not array.dtype.hasobject or all(isinstance(each, bytes) for each in array.flat):
        return [array]
    found = [np.asarray(array.shape, np.int64)]
    for each in array.flat:
        inner = [] if each is None else each.arrays() if isinstance(each, Contents) else None
        parts = [] if inner is None else [*map(_arrays_in, inner)]
        if inner is None or any(part is None for part in parts):
            return None
        found += [array for part in parts for array in part or ()]
    return found


def _twins(graphs: Graphs) -> dict[Place, str]:
    """A name for each op that has a like one in the other version, which the two share."""
    twins: dict[Place, str] = {}
    for graph in (graphs.old, graphs.new):
        counts: Counter[int] = Counter()
        for node in graph.nodes:
            if node.kind == "op" and node.op:
                counts[node.number] += 1
                twins[node.place] = f"{node.number}.{counts[node.number]}"
    matching = graphs.matching
    for node in (*matching.new.nodes, *matching.old.nodes):
        partner = matching.partner.get(node)
        if node.kind == "op" and (partner is None or partner.label != node.label):
            twins.pop(node.place, None)
    for node in matching.new.nodes:
        if node.place in twins and node.kind == "op":
            twins[node.place] = twins[matching.partner[node].place]
    return twins
