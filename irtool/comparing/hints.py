"""Numbers, words and sizes that the models themselves mention, which random inputs would hardly hit."""

from collections.abc import Iterator

from irtool.comparing.pairs import Graphs, Pair
from irtool.comparing.proof.nodes import Node, upstream_of
from irtool.comparing.trials import Hints
from irtool.opdefs.arrays import dtype_of_value
from irtool.opdefs.dialect import Sampler
from irtool.opdefs.registry import dialect_of
from irtool.values import Array, np
from irtool.values.dtypes import widened

_MOST_NUMBERS = 12
_MOST_WORDS = 400
_MOST_SIZES = 3
_GREATEST_SIZE = 300
_SMALL_CONSTANT = 8


def hints_of(pair: Pair, graphs: Graphs | None) -> Hints:
    if graphs is None:
        return Hints()
    changed = [(edit.subject.constant, edit.old_subject.constant) for edit in graphs.edits if edit.old_subject]
    near = [ref.node for edit in graphs.edits for node in edit.must_run for ref in node.inputs]
    numbers = [each for new, old in changed for each in _places_of_change(new, old)]
    numbers += [each for node in (*near, *_deciding_constants(graphs)) for each in _numbers_in(node.constant)]
    numbers = list(dict.fromkeys(each for each in numbers if each and abs(each) < 1e30))[:_MOST_NUMBERS]
    sizes = [int(each) for each in numbers if each == int(each) and _SMALL_CONSTANT <= each <= _GREATEST_SIZE]
    return Hints(numbers, _words(pair, graphs), sizes[:_MOST_SIZES], _samplers(pair, graphs))


def _samplers(pair: Pair, graphs: Graphs) -> dict[str, Sampler]:
    """The first op that decodes an input says what to draw for it. In a loop, it may stand for any."""
    texts = [each.names[0] for each in pair.old_entry.inputs if dtype_of_value(each.value) == "string"]
    found: dict[str, Sampler] = {}
    for node in graphs.old.nodes if texts else ():
        dialect = dialect_of(node.op.name) if node.op and node.kind == "op" else None
        constants = [ref.node.constant for ref in node.inputs]
        if node.op and dialect and dialect.sampler and (sampler := dialect.sampler(node.op, constants)):
            sources = {each.title for each in upstream_of([node]) if each.kind == "input"}
            for name in [each for each in texts if each in sources] or texts:
                found.setdefault(name, sampler)
    return found


def _deciding_constants(graphs: Graphs) -> Iterator[Node]:
    """Those that something is compared with."""
    for node in graphs.old.nodes:
        if node.label.results == ("i1",):
            yield from (ref.node for ref in node.inputs)


def _numbers_in(array: Array | None) -> list[float]:
    is_usable = array is not None and array.size <= _SMALL_CONSTANT and widened(array).dtype.kind in "iuf"
    return [float(each) for each in widened(array).flat] if is_usable and array is not None else []


def _places_of_change(new: Array, old: Array) -> list[float]:
    """Both values of a small constant. Of a table, the rows that differ, since an index has to pick them."""
    if new.size <= _SMALL_CONSTANT or new.shape != old.shape:
        return [*_numbers_in(new), *_numbers_in(old)]
    rows = np.flatnonzero((new != old).reshape(len(new), -1).any(axis=1))
    return [float(row) for row in rows[:3]] if 2 * len(rows) < len(new) else []


def _words(pair: Pair, graphs: Graphs) -> list[bytes]:
    """Those that only one version knows come first, and often."""
    vocabularies = []
    for version, graph in ((pair.new, graphs.new), (pair.old, graphs.old)):
        arrays = [node.constant for node in graph.nodes if node.constant is not None]
        arrays += [array for key in version.usage.seen for array in version.stored_arrays(key) or ()]
        texts = (each for array in arrays if array.dtype.hasobject for each in array.flat)
        vocabularies.append({each: None for each in texts if isinstance(each, bytes) and 0 < len(each) <= 40})
    new, old = vocabularies
    unshared = [word for word in (*new, *old) if (word in new) != (word in old)][:_MOST_WORDS]
    common = [*old][:: max(len(old) // _MOST_WORDS, 1)]
    words = [*unshared * max(len(common) // max(4 * len(unshared), 1), 1), *common]
    return [*words, *[b"Unheard", b"of!"] * (1 + len(words) // 20)] if words else []
