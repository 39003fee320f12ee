"""Giving both versions the same weights: by name where a file has none, and by place where they are to be ignored."""

from irtool.comparing.closeness import is_float_array
from irtool.comparing.pairs import Graphs
from irtool.comparing.proof.nodes import Key, Node
from irtool.comparing.versions import Version
from irtool.values.state import Variable

_MOST_PREPROCESSING_ELEMENTS = 4


def pair_renamed_state(new: Version, old: Version, ignore_weights: bool) -> bool:
    """Where a model was exported again under other names, the resources that it changes are paired in order of use.

    Where both versions store the same names, or neither stores any, another name means another resource.
    """
    if new.loaded.resources.keys() == old.loaded.resources.keys() and not ignore_weights:
        return False

    def unnamed(version: Version) -> list[Key]:
        changed = {*version.usage.changed}
        return [key for key in version.usage.seen if key in changed or version.stored_arrays(key) == []]

    keys = [key for key in unnamed(new) if key not in new.common_keys]
    old_keys = [key for key in unnamed(old) if key not in new.common_keys.values()]
    if {*keys} == {*old_keys} or len(keys) != len(old_keys):
        return False
    if any(_layout(new, key) != _layout(old, old_key) for key, old_key in zip(keys, old_keys, strict=True)):
        return False
    new.common_keys.update(zip(keys, old_keys, strict=True))
    return True


def _layout(version: Version, key: Key) -> object:
    resource = version.loaded.resources.get(key)
    return (resource.dtype, resource.shape) if isinstance(resource, Variable) else type(resource)


def lend_weights(borrower: Version, lender: Version) -> int:
    """A version with no checkpoint takes the variables of the same names from the other. Returns how many."""
    lent = {
        key: resource.read()
        for key in borrower.usage.seen
        if borrower.stored_arrays(key) == [] and isinstance(resource := lender.loaded.resources.get(key), Variable)
        if resource.held is not None
    }
    if lent:
        borrower.give(lent)
    return len(lent)


def share_parameters(graphs: Graphs) -> int:
    """Give the new version's parameters the values of the old ones in their places. Returns how many more that is."""
    new, old = graphs.pair.new, graphs.pair.old
    given = {
        key: arrays[0]
        for key, old_key in graphs.state
        if key and old_key and key not in new.given and isinstance(new.loaded.resources.get(key), Variable)
        if _layout(new, key) == _layout(old, old_key) and (arrays := old.stored_arrays(old_key))
    }
    count, has_variables = len(new.replaced), any(node.variable for node in (*graphs.new.nodes, *graphs.old.nodes))
    learned = _after_weights(graphs.new.nodes)
    for edit in graphs.edits:
        node, before = edit.subject, edit.old_subject
        if before is None or node.constant is None or before.constant is None or edit.at is None:
            continue
        if (node.constant.shape, node.constant.dtype) != (before.constant.shape, before.constant.dtype):
            continue
        is_parameter = (
            node.variable or before.variable or (not has_variables and _looks_learned(node, edit.at in learned))
        )
        if is_parameter and node.variable and node.variable not in new.given:
            given.setdefault(node.variable, before.constant)
        elif is_parameter and node.op and not node.variable:
            new.replaced.setdefault(node.op, before.constant)
    if given:
        new.give(given)
    return len(given) + len(new.replaced) - count


def _looks_learned(constant: Node, follows_weights: bool) -> bool:
    """A frozen model does not say which constants were variables. A few numbers before any weight prepare the input."""
    array = constant.constant
    if array is None or not is_float_array(array) or not array.ndim:
        return False
    return follows_weights or array.size > _MOST_PREPROCESSING_ELEMENTS or (array.ndim == 2 and array.size > 1)


def _after_weights(nodes: list[Node]) -> set[Node]:
    """The nodes that depend on a learned constant, with the constants that are folded into them."""
    found: set[Node] = set()
    for node in nodes:
        if _looks_learned(node, False) or any(ref.node in found for ref in node.inputs):
            found.add(node)
    for node in reversed(nodes):
        if node in found:
            found.update(ref.node for ref in node.inputs if ref.node.is_constant)
    return found
