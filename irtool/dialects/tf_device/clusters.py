"""Grouping the ops of one device into a `tf_device.launch`."""

from collections.abc import Iterable

from irtool import ir
from irtool.rewrite.purity import Purities
from irtool.structure.queries import inputs_of


def form_device_clusters(functions: Iterable[ir.Operation]) -> None:
    purities = Purities()
    for function in functions:
        islands = [op.body for op in function.walk() if op.name == "tf_executor.island"]
        for block in (*function.regions[0].blocks, *islands):
            for ops in _clusters(block, purities):
                _launch(ops)


def _clusters(block: ir.Block, purities: Purities) -> list[list[ir.Operation]]:
    """An op joins the last cluster of its device if it can move up to there: past no producer, and no other effect."""
    clusters: list[list[ir.Operation]] = []
    latest: dict[ir.Attribute, list[ir.Operation]] = {}
    places: dict[ir.Operation | ir.Block, int] = {}
    place_of_last_effect = -1
    for place, op in enumerate(block):
        has_effect = purities.of(op).uses_state
        device = op.attributes.get("device")
        if isinstance(device, ir.StringAttr) and device.value:
            needed = [places.get(value.owner, -1) for value in inputs_of(op)]
            earliest = max([*needed, place_of_last_effect if has_effect else -1])
            if device not in latest or places[latest[device][0]] < earliest:
                latest[device] = []
                clusters.append(latest[device])
            else:
                place = places[latest[device][0]]
            latest[device].append(op)
        places[op] = place
        if has_effect:
            place_of_last_effect = max(place_of_last_effect, place)
    return clusters


def _launch(ops: list[ir.Operation]) -> None:
    inside = {inner for op in ops for inner in op.walk()}
    outside = {result: users for op in ops for result in op.results if (users := [*{*result.users} - inside])}
    block, attributes = ir.Block(), {"device": ops[0].attributes["device"]}
    types = [value.type for value in outside]
    launch = ir.Operation("tf_device.launch", [], types, attributes, [ir.Region([block])])
    launch.insert_before(ops[0])
    for op in ops:
        op.set_attribute("device", None)
        block.append(op)
    for (value, users), result in zip(outside.items(), launch.results, strict=True):
        value.replace_uses(result, users)
    block.append(ir.Operation("tf_device.return", outside))
