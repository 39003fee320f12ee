"""Assignments that the runtime does not check. A variable has its declared shape only if all of them keep it."""

from collections.abc import Hashable, Iterable

from irtool import ir
from irtool.analysis import Facts
from irtool.opdefs.conversion import is_ref, plain_value, tensor_of
from irtool.opdefs.definition import Trait
from irtool.opdefs.registry import definition_of
from irtool.shapes import Handle, Shape, Tensor, all_known, content, relax
from irtool.structure.queries import forwarded_from, has_trait, underlying

from .context import Context
from .frame import Frame
from .global_tensors import bound_symbol
from .plain_ops import run_plain
from .variables import shared_name, variable_role


def run_creation(frame: Frame, op: ir.Operation) -> None:
    for result in op.results if run_plain(frame, op) else ():
        frame.facts[result] = frame.premises.reshaped.get(result) or frame.facts[result]


def run_assignment(frame: Frame, op: ir.Operation) -> None:
    """Only its first visit counts. What later ops require of the value may rest on the variable's keeping its shape."""
    if len(op.operands) == 2 and not (frame.worklist and frame.worklist.is_revisit):
        variable, value = [frame.facts[operand] for operand in op.operands]
        frame.program.variables.note_assignment(op, variable)
        frame.assigned.pop(op, None)
        if _may_reshape(op, variable, value):
            frame.assigned[op] = value
    run_plain(frame, op)


def _may_reshape(op: ir.Operation, variable: Tensor, value: Tensor) -> bool:
    shape = content(variable).shape
    is_kept = all_known(shape) is not None and shape == value.shape
    return not is_kept and not _is_validated(op) and not _is_restored(op.operands[1])


def _is_validated(op: ir.Operation) -> bool:
    stated, signature = op.attributes.get("validate_shape"), definition_of(op.name).signature
    return bool(plain_value(stated) if stated else signature and signature.defaults.get("validate_shape"))


def _is_restored(value: ir.Value) -> bool:
    """A checkpoint is taken to hold what the variables were declared with."""
    return has_trait(underlying(value, through_casts=True).owner, Trait.RESTORES)


def reshaped_variables(
    context: Context[Frame], frames: list[Frame], facts: Facts, keeps_sizes: bool
) -> dict[ir.Value, Tensor]:
    """The variables that the assignments contradict, each with a fact that admits them.

    Without `keeps_sizes`, all that are assigned unchecked lose their shapes.
    """
    assignments = [each for frame in frames for each in frame.assigned.items()]
    if not assignments:
        return {}
    aliases = _Aliases(context, facts)
    if not aliases.shaped:
        return {}
    shapes: dict[Hashable, Shape] = {}
    for op, value in assignments:
        shape = value.shape if keeps_sizes else None
        for key in aliases.keys_behind(op.operands[0], value.dtype):
            shapes[key] = relax(shapes.get(key, shape), shape)
    reshaped = {}
    for root, keys in aliases.shaped.items():
        fact = aliases.fact_of(root)
        shape = content(fact).shape
        for key in keys & shapes.keys():
            shape = relax(shape, shapes[key])
        if shape != content(fact).shape:
            held = content(fact)._replace(shape=shape, value=None, element_range=None)
            reshaped[root] = fact._replace(handle=Handle((held,))) if fact.dtype == "resource" else held
    return reshaped


class _Aliases:
    """Which variables a handle can be. An assignment and a variable meet if they have a key in common."""

    def __init__(self, context: Context[Frame], facts: Facts) -> None:
        self._context = context
        self._facts = facts
        self._premises = premises = context.premises
        self._roots: dict[ir.Value, list[ir.Value]] = {}
        functions = premises.program.call_graph.functions
        created = [op.results[0] for each in functions for op in each.walk() if variable_role(op) == "create"]
        self.shaped = {
            root: {self._key(root), ("any", content(self.fact_of(root)).dtype)}
            for root in [*created, *filter(_is_variable, context.inputs)]
            if content(self.fact_of(root)).shape is not None
        }
        """The variables that have a shape to lose."""

    def fact_of(self, root: ir.Value) -> Tensor:
        return self._premises.reshaped.get(root) or self._context.inputs.get(root) or self._facts[root]

    def keys_behind(self, handle: ir.Value, dtype: str) -> Iterable[Hashable]:
        if handle not in self._roots:
            self._roots[handle] = self._roots_of(handle)
        for root in self._roots[handle]:
            is_known = root in self._context.inputs or variable_role(root.owner) == "create"
            yield self._key(root) if is_known else ("any", dtype)

    def _key(self, root: ir.Value) -> Hashable:
        """A caller may pass one variable for any arguments of one type, unless they are bound to global tensors."""
        owner = root.owner
        if isinstance(owner, ir.Operation) and variable_role(owner) == "create":
            container, name = shared_name(owner)
            return "named", container, name or self._premises.analysis.node_name(owner) or root
        declared = root.type
        bound = bound_symbol(self._premises.program.call_graph, root)
        return "argument", bound or (declared if content(tensor_of(declared)).shape is not None else root)

    def _roots_of(self, handle: ir.Value) -> list[ir.Value]:
        roots, values, seen = [], [handle], {handle}
        for value in values:
            earlier = self._earlier(value)
            if not earlier or value in self._context.inputs:
                roots.append(value)
            values += [each for each in earlier if each not in seen]
            seen.update(earlier)
        return roots

    def _earlier(self, value: ir.Value) -> list[ir.Value]:
        if inner := forwarded_from(value):
            return [inner]
        if value in self._context.sources:
            return list(self._context.sources[value])
        owner = value.owner
        if not isinstance(owner, ir.Operation) or variable_role(owner) == "read":
            return []
        if has_trait(owner, Trait.IDENTITY):
            return [owner.operands[value.index]]
        is_understood = has_trait(owner, Trait.CAST) or (is_ref(value.type) and definition_of(owner.name).is_defined)
        return list(filter(_is_variable, owner.operands)) if is_understood else []


def _is_variable(value: ir.Value) -> bool:
    return is_ref(value.type) or tensor_of(value.type).dtype == "resource"
