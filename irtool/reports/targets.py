"""Finding the values that a user names."""

from collections.abc import Callable, Iterator
from difflib import get_close_matches

from irtool import ir
from irtool.reports.flow import Flow, Role
from irtool.reports.labels import Labels
from irtool.reports.layers import is_listed
from irtool.reports.views import View
from irtool.structure.queries import forwarded_to

Found = list[tuple[View, Flow]]

_MOST_NAMES_COMPARED = 5000


def find_target(views: list[View], further_views: list[View], target: str, function: str | None = None) -> Found:
    """A key, a node, a `%value`, a line, the end of a node's name as the table shows it, or a scope for its result.

    These are tried in turn, each in `views` and then in `further_views`.
    """
    others = [view for view in further_views if view not in views]
    listed = [list(_candidates(each, function)) for each in (views, others)]
    for find in (_by_key, _by_name, _by_line, _by_ending, _by_scope):
        for candidates in listed:
            if found := find(candidates, target):
                return found
    if target.isdigit():
        raise ir.Error(f"line {target} defines no tensor")
    labels = list(dict.fromkeys(view.labels.of_flow(flow) for view, flow in listed[0]))
    close = get_close_matches(target, labels[:_MOST_NAMES_COMPARED], n=1)
    raise ir.Error(f"no value is named '{target}'" + "".join(f"; did you mean '{name}'?" for name in close))


def matching_flows(view: View, is_match: Callable[[str], bool]) -> list[Flow]:
    """The values whose label, key or name with its callers' scopes matches."""
    labelled = [(flow, view.labels.of_flow(flow)) for _, flow in _candidates([view], None)]
    return [flow for flow, label in labelled if is_match(label) or is_match(view.qualified_name(flow.step, label))]


def _candidates(views: list[View], function: str | None) -> Iterator[tuple[View, Flow]]:
    for view in views:
        for step in view.graph.steps:
            if function in (None, ir.symbol_name(step.function)):
                yield from ((view, flow) for flow in step.outputs if is_listed(flow))


def _values(candidates: Found) -> Iterator[tuple[View, Flow]]:
    return (each for each in candidates if each[1].step.role is not Role.OUTPUT)


def _by_key(candidates: Found, target: str) -> Found:
    """An input's name is also that of an argument of each function that it passes through, which is not meant."""
    ports = [(view, flow) for view, flow in candidates if flow.step.role in (Role.INPUT, Role.OUTPUT)]
    named = [(view, flow) for view, flow in ports if view.labels.of_flow(flow) == target]
    return [] if target.startswith("%") else named


def _by_name(candidates: Found, target: str) -> Found:
    def names(labels: Labels, value: ir.Value) -> Iterator[str]:
        if target.startswith("%"):
            yield from _written_names(labels, value)
        elif name := labels.name(value):
            yield from (name, f"{name}:{value.index}")

    return [(view, flow) for view, flow in _values(candidates) if target in names(view.labels, flow.value)]


def _written_names(labels: Labels, value: ir.Value) -> Iterator[str]:
    """The value's own name, its group's, and those of the islands and graphs that hand it on."""
    aliases = [value]
    for alias in aliases:
        aliases += forwarded_to(alias)
        if name := labels.written(alias):
            yield from (name, name.partition("#")[0])


def _by_line(candidates: Found, target: str) -> Found:
    return [(view, flow) for view, flow in _values(candidates) if target == str(view.labels.line(flow.value) or "")]


def _by_ending(candidates: Found, target: str) -> Found:
    def names(view: View, flow: Flow) -> tuple[str, str]:
        label = view.labels.of_flow(flow)
        return view.qualified_name(flow.step, label), view.qualified_name(
            flow.step, view.labels.name(flow.value) or label
        )

    found = [each for each in _values(candidates) if any(f"/{name}".endswith(f"/{target}") for name in names(*each))]
    return [(view, flow) for view, flow in found if flow.step.role is not Role.FORWARD] or found


def _by_scope(candidates: Found, target: str) -> Found:
    """The last value of each scope of that name. `block_3*` is how the table shows a block of layers."""
    inner = f"/{target[:-1]}" if target.endswith("*") else f"/{target.rstrip('/')}/"
    last: dict[tuple[View, str], tuple[View, Flow]] = {}
    for view, flow in _values(candidates):
        outer, is_found, _ = f"/{view.qualified_name(flow.step, '')}".partition(inner)
        if is_found and flow.step in view.layers.feeders and flow is view.layers.outputs(flow.step)[0]:
            last[view, outer] = view, flow
    return list(last.values())
