"""Removing the sides of TF1's branches that never run."""

from collections.abc import Callable, Sequence

from irtool import ir
from irtool.rewrite import Builder
from irtool.structure.queries import inputs_of, route_of

Selectors = Callable[[ir.Value], int | None]
"""Gives the value that a `Switch` is sure to get as its second operand, if there is one."""


def fold_switches(graph: ir.Operation, selector_of: Selectors) -> bool:
    """A graph with a loop stays as it is, and so does one that fetches a value from a side that never runs."""
    *nodes, fetch = graph.body
    if any(route_of(node) == "enter" for node in nodes):
        return False
    taken = {node: side for node in nodes if (side := _taken_side(node, selector_of))}
    dead: set[ir.Value] = set()
    for node in nodes:
        if _is_dead(node, dead):
            dead.update(node.results)
        elif node in taken:
            dead.update(each for each in node.results[:-1] if each is not taken[node])
    # A Merge that loses some inputs and keeps several would count them anew.
    merges = [node for node in nodes if route_of(node) == "merge" and not dead.isdisjoint(_data(node.operands))]
    is_renumbered = any(len({*_data(each.operands)} - dead) > 1 and each.results[1].users for each in merges)
    if not taken or is_renumbered or not dead.isdisjoint(_data(fetch.operands)):
        return False

    fetch.set_operands(each for each in fetch.operands if each not in dead)
    replaced = []
    for node in nodes:
        if node.results[-1] in dead or (route_of(node) == "merge" and _narrow_merge(node, dead)):
            replaced.append(node)
        elif node in taken:
            _pass_through(node, taken[node])
            replaced.append(node)
        elif route_of(node) == "trigger":
            node.set_operands(each for each in node.operands if each not in dead)
    for node in reversed(replaced):
        node.erase()
    return True


def _data(values: Sequence[ir.Value]) -> list[ir.Value]:
    return [each for each in values if each.type is not ir.CONTROL]


def _taken_side(node: ir.Operation, selector_of: Selectors) -> ir.Value | None:
    """The first result is for false. An index out of range picks the last."""
    selector = selector_of(node.operands[1]) if route_of(node) == "switch" else None
    sides = node.results[:-1]
    return None if selector is None else sides[selector if 0 <= selector < len(sides) else -1]


def _is_dead(node: ir.Operation, dead: set[ir.Value]) -> bool:
    if route_of(node) == "merge":
        return dead.issuperset(_data(node.operands))
    return route_of(node) != "trigger" and not dead.isdisjoint(inputs_of(node))


def _pass_through(switch: ir.Operation, side: ir.Value) -> None:
    """The island still waits for the selector, which may itself lie in another branch."""
    data, selector, *controls = switch.operands
    waiting = _island(switch, selector, selector.type, controls)
    _replace(switch, side, _island(switch, data, side.type, waiting.results[-1:]))


def _narrow_merge(merge: ir.Operation, dead: set[ir.Value]) -> bool:
    """It loses its dead inputs. Returns whether only one was left, so that an island has taken its place."""
    data = _data(merge.operands)
    live = [each for each in data if each not in dead]
    controls = [each for each in merge.operands[len(data) :] if each not in dead]
    if len(live) > 1:
        merge.set_operands([*live, *controls])
        return False
    output, index, _ = merge.results
    island = _island(merge, live[0], output.type, controls, data.index(live[0]))
    index.replace_uses(island.results[1])
    _replace(merge, output, island)
    return True


def _replace(node: ir.Operation, output: ir.Value, island: ir.Operation) -> None:
    output.replace_uses(island.results[0])
    node.results[-1].replace_uses(island.results[-1])


def _island(
    node: ir.Operation, value: ir.Value, type: ir.Type, controls: Sequence[ir.Value], index: int | None = None
) -> ir.Operation:
    """It stands before `node`, and gives `value` as a `type`, and then the `index` of a `Merge`."""
    block = ir.Block()
    builder = Builder().before(node).at_end(block)
    yielded = [value if value.type is type else builder.create("tf.Identity", [value], types=[type]).results[0]]
    if index is not None:
        yielded.append(builder.cast(builder.constant(index), node.results[1].type))
    builder.create("tf_executor.yield", yielded, types=[])
    types = [*ir.types_of(yielded), ir.CONTROL]
    return builder.before(node).create("tf_executor.island", controls, types=types, regions=[block])
