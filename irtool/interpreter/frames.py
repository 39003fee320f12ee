"""The loops of a graph with TF1 control flow. Each is a frame: the nodes between its Enters and its Exits."""

from graphlib import CycleError, TopologicalSorter
from typing import cast

from irtool import ir
from irtool.structure.queries import inputs_of, route_of
from irtool.values import NoValues


class Frame:
    """`nodes` has its own, Enters and Exits too, and the frames inside it, in an order in which they can run."""

    def __init__(self, parent: "Frame | None") -> None:
        self.parent = parent
        self.enters: list[ir.Operation] = []
        self.nodes: list[ir.Operation | Frame] = []
        self._inner: dict[object, Frame] = {}

    def entered_by(self, enter: ir.Operation) -> "Frame":
        name = enter.attributes.get("frame_name")
        if name not in self._inner:
            self._inner[name] = Frame(self)
            self.nodes.append(self._inner[name])
        self._inner[name].enters.append(enter)
        return self._inner[name]


def arrange_frames(nodes: list[ir.Operation]) -> list[ir.Operation | Frame]:
    """The nodes outside all loops, and the outermost loops, in an order in which they can run."""
    root = Frame(None)
    homes: dict[ir.Operation, Frame] = {}
    for node in nodes:
        if route_of(node) != "source":
            producers = [each for each in _producers(node) if each in homes]
            frame = next((_frame_of_results(each, homes[each]) for each in producers), root)
            homes[node] = frame.entered_by(node) if route_of(node) == "enter" else frame
    for node in nodes:
        if route_of(node) == "source":
            homes[node] = homes[node.results[1].users[0]] if node.results[1].users else root
    for node in nodes:
        homes[node].nodes.append(node)
    for frame in {root, *homes.values()}:
        frame.nodes = _in_order(frame, homes)
    return root.nodes


def _producers(node: ir.Operation) -> list[ir.Operation]:
    return [value.owner for value in inputs_of(node) if isinstance(value.owner, ir.Operation)]


def _frame_of_results(node: ir.Operation, home: Frame) -> Frame:
    return (home.parent or home) if route_of(node) == "exit" else home


def _in_order(frame: Frame, homes: dict[ir.Operation, Frame]) -> list[ir.Operation | Frame]:
    """An inner loop waits for all its Enters' operands, and the users of any Exit wait for the whole loop."""
    sorter: TopologicalSorter[ir.Operation | Frame] = TopologicalSorter()
    for member in frame.nodes:
        nodes = member.enters if isinstance(member, Frame) else [member]
        producers = [each for node in nodes for each in _producers(node) if each in homes]
        own = [each for each in producers if homes[each] is frame]
        sorter.add(member, *own, *[homes[each] for each in producers if homes[each].parent is frame])
    try:
        return cast("list[ir.Operation | Frame]", list(sorter.static_order()))
    except CycleError:
        raise NoValues("with a loop that is entered from one of its own exits") from None
