"""Pairs the functions of two versions, numbers their values, and reaches a verdict on each pair."""

import os
from collections.abc import Iterator, Sequence

from irtool import api, ir
from irtool.analysis import Analysis
from irtool.comparing.closeness import Tolerance
from irtool.comparing.comparison import Comparison
from irtool.comparing.interfaces import complaints
from irtool.comparing.pairs import Graphs, Pair
from irtool.comparing.parameters import lend_weights, pair_renamed_state, share_parameters
from irtool.comparing.proof.builder import Unprovable
from irtool.comparing.proof.terms import Terms
from irtool.comparing.records import FunctionComparison
from irtool.comparing.testing import Options
from irtool.comparing.verdicts import verdict_on
from irtool.comparing.versions import Version
from irtool.interpreter import Limits
from irtool.opdefs.conversion import tensor_of
from irtool.reports.analyzing import verified
from irtool.reports.pairing import FunctionPair, pair_functions, pair_versions
from irtool.running.entries import default_function, runnable_functions
from irtool.running.feeds import Feeds
from irtool.syntax.printer import PrintOptions, print_module
from irtool.values import np

Model = ir.Module | str | os.PathLike[str]

_MOST_PAIRING_ROUNDS = 4


@api.collector_paused()
def diff(
    old: Model,
    new: Model,
    feeds: Feeds = (),
    function: str | None = None,
    *,
    inputs: Sequence[str] | str = (),
    ignore_weights: bool = False,
    rtol: float = 0.0,
    atol: float = 0.0,
    seed: int = 0,
    limits: Limits | None = None,
) -> Comparison:
    """Compare two modules, MLIR texts or files, as `irtool diff` does. The arguments are those of its options."""
    options = Options(feeds, seed, Tolerance(rtol, atol), ignore_weights, limits or Limits())
    specs = [inputs] if isinstance(inputs, str) else inputs
    before, after = [Version(_module(each), specs, options.limits) for each in (old, new)]
    return compare(before, after, options, function)


def _module(model: Model) -> ir.Module:
    if isinstance(model, ir.Module) or (isinstance(model, str) and "{" in model):
        return verified(model)
    return api.load(model, with_state=True)


def compare(
    old: Version, new: Version, options: Options, function: str | None = None, *, checks_interface: bool = True
) -> Comparison:
    ports, gone = _paired_functions(old, new, function)
    found = [FunctionComparison(ir.symbol_name(each) or "", "differs", ["the function is gone"]) for each in gone]
    pairs: dict[Pair, list[str]] = {}
    for each in ports:
        changes = complaints(new.analysis, old.analysis, each)[0] if checks_interface else []
        if _can_be_called_alike(each):
            pairs[Pair(new, old, each)] = changes
        else:
            name = ir.symbol_name(each.old_function) or ""
            found.append(FunctionComparison(name, "differs", changes or ["it takes or gives other values"]))
    with np.errstate(all="ignore"):
        graphs, notes = _numbered(list(pairs), old, new, options)
    for pair, changes in pairs.items():
        result = _verdict(pair, graphs[pair], options)
        if changes:
            reasons = [*changes, *(result.reasons if result.verdict == "differs" else ())]
            parting = result.parting or (result.changes[0] if len(result.changes) == 1 else None)
            result = result._replace(verdict="differs", reasons=reasons, parting=parting)
        found.append(result._replace(notes=[*notes, *result.notes]))
    return Comparison(found)


def _verdict(pair: Pair, graphs: Graphs | Unprovable, options: Options) -> FunctionComparison:
    if isinstance(graphs, Graphs):
        return verdict_on(pair, graphs, options)
    if _is_same_text(pair.old, pair.new):
        return FunctionComparison(pair.name, "proved")
    return verdict_on(pair, None, options, [f"the changes cannot be found, because {graphs}"])


def compare_analysed(old: Analysis, new: Analysis) -> Comparison:
    """For versions whose interfaces have been compared already."""
    versions = [Version(each.module, (), Limits()) for each in (old, new)]
    versions[0].analysis, versions[1].analysis = old, new
    return compare(versions[0], versions[1], Options(), checks_interface=False)


def _paired_functions(old: Version, new: Version, name: str | None) -> tuple[list[FunctionPair], list[ir.Operation]]:
    """Where no names agree, as for a SavedModel and its frozen graph, the function that each would run is taken."""
    pairs, gone = pair_versions(new.analysis, old.analysis)
    pairs = [each for each in pairs if ir.has_body(each.old_function)]
    if name is not None:
        wanted = default_function(old.module, name)
        pairs, gone = [each for each in pairs if each.old_function is wanted], []
    if pairs:
        return pairs, gone
    befores, afters = runnable_functions(old.module, name), runnable_functions(new.module)
    if len(befores) > 1 or len(afters) > 1:
        return [], befores
    return [pair_functions(new.analysis, afters[0], old.analysis, befores[0])], []


def _can_be_called_alike(ports: FunctionPair) -> bool:
    inputs, outputs = ports.inputs, ports.outputs
    has_all = not outputs.gone and not any(port.position is not None for port in (*inputs.added, *inputs.gone))
    dtypes = [(tensor_of(port.type).dtype, tensor_of(before.type).dtype) for port, before in inputs.pairs]
    return has_all and ir.has_body(ports.function) and all(now == before for now, before in dtypes)


def _numbered(
    pairs: list[Pair], old: Version, new: Version, options: Options
) -> tuple[dict[Pair, Graphs | Unprovable], list[str]]:
    """All functions share their version's state, so they are numbered together until nothing more is learnt of it."""
    terms, notes = Terms(), []
    for pair in pairs:
        new.common_keys.update(pair.argument_keys)

    def number_all() -> dict[Pair, Graphs | Unprovable]:
        while True:
            known = old.usage.size() + new.usage.size()
            graphs = dict(zip(pairs, _attempts(pairs, terms), strict=True))
            _share_usage(new, old)
            if old.usage.size() + new.usage.size() == known:
                return graphs

    graphs = number_all()
    if lent := lend_weights(new, old) + lend_weights(old, new):
        notes.append(f"one version stores no weights, so {lent:,} variables got the other's")
    if pair_renamed_state(new, old, options.ignore_weights) or lent:
        graphs = number_all()
    for _ in range(_MOST_PAIRING_ROUNDS if options.ignore_weights else 0):
        if not sum(share_parameters(each) for each in graphs.values() if isinstance(each, Graphs)):
            break
        graphs = number_all()
    return graphs, notes


def _share_usage(new: Version, old: Version) -> None:
    """A variable that one version writes is no constant in the other either, or all its users would seem changed."""
    for key in new.usage.seen:
        old_key = new.common_keys.get(key, key)
        for ours, theirs in ((new.usage.written, old.usage.written), (new.usage.escaped, old.usage.escaped)):
            if old_key in old.usage.seen and (key in ours or old_key in theirs):
                ours.add(key)
                theirs.add(old_key)


def _attempts(pairs: list[Pair], terms: Terms) -> Iterator[Graphs | Unprovable]:
    for pair in pairs:
        try:
            yield pair.numbered(terms)
        except Unprovable as error:
            # What it would have written is not known, so nothing may be taken for a constant.
            for version in (pair.new, pair.old):
                version.usage.escaped.update(version.usage.seen)
            yield error


def _is_same_text(old: Version, new: Version) -> bool:
    """What cannot be unfolded, such as a function that calls itself, is still the same as itself."""
    has_state = old.loaded.resources or new.loaded.resources or old.module.resources or new.module.resources
    return not has_state and print_module(old.module, PrintOptions()) == print_module(new.module, PrintOptions())
