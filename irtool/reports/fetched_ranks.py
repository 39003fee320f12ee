"""The ranks of a bare graph's Placeholders.

Any node of such a graph can be fetched, so the analysis learns no rank from a later op. A signature is about the
graph's results, so it can.
"""

from collections.abc import Callable, Sequence

from irtool import ir
from irtool.analysis import Analysis, Entry
from irtool.formats.outputs import keep_outputs
from irtool.reports.signature_ports import output_names

Analyze = Callable[[ir.Module, Sequence[str]], Analysis]

_MOST_RESULTS = 16  # Each result that is looked at costs an analysis of its own.


def analyze_for_signature(module: ir.Module, inputs: Sequence[str], analyze: Analyze) -> Analysis:
    """An input of unknown rank gets the rank that every result which reads it requires."""
    analysis = analyze(module, inputs)
    graphs = [] if analysis.has_errors else [entry for entry in analysis.exported if entry.can_fetch_any]
    specs = [spec for entry in graphs for spec in _required_ranks(analysis, entry, analyze)]
    ranked = analyze(module, [*inputs, *specs]) if specs else analysis
    return analysis if ranked.has_errors else ranked


def _required_ranks(analysis: Analysis, entry: Entry, analyze: Analyze) -> list[str]:
    ranks: dict[str, set[int | None]] = {
        analysis.inputs[value].names[0]: set() for value, fact in entry.inputs.items() if fact.shape is None
    }
    results = output_names(analysis.module, entry.function)
    for result in results if ranks and len(results) <= _MOST_RESULTS else ():
        part = analysis.module.clone()
        try:
            keep_outputs(part, [result])
        except ir.Error:  # Its nodes have lost their names.
            return []
        fetched = analyze(part, ())
        for value, fact in [item for each in fetched.exported for item in each.inputs.items()]:
            ranks.get(fetched.inputs[value].names[0], set()).add(fact.rank)
    agreed = {name: found.pop() for name, found in ranks.items() if len(found) == 1}
    return [f"{name}={','.join('?' * rank)}" for name, rank in agreed.items() if rank]
