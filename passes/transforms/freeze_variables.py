"""`-tf-freeze-variables`: make a constant of each variable that only the model's restore code writes."""

import os
from collections.abc import Mapping, Sequence

from irtool import ir
from irtool.checkpoints import CheckpointError
from irtool.dialects.tf.specializing.variables import only_assigns, only_reads, read_contents
from irtool.formats.format import file_error
from irtool.interpreter import Limits, Machine, NoValuesError, Program, Site, World
from irtool.opdefs.conversion import plain_value
from irtool.opdefs.interfaces import VariableAccess
from irtool.rewrite import Rewriter
from irtool.rewrite.constants import constant_over, has_arrays
from irtool.structure.handles import HandleFlow, VariableUses
from irtool.structure.queries import function_around, interface_of
from irtool.syntax.locations import node_name
from irtool.values import boxed
from irtool.values.state import Variable

from ..engine.write_back import joined_results, update_signature

Key = tuple[str, str]
"""A variable's container and name."""

_NAMING = ("container", "shared_name")
_NO_NAME = ir.StringAttr("")


def run(module: ir.Module) -> bool:
    """Replace the variables that nothing writes by their stored values."""
    restore = next((step for step in (module.stored.setup if module.stored else ()) if step.restores), None)
    function = restore and module.lookup(restore.function)
    if not restore or not function:
        return False
    program = Program(module)
    handles = _handles_by_variable(module)
    try:
        variables = _restored(Site(program, function), restore) if handles else {}
    except NoValuesError as error:
        module.report("warning", function, f"no variable was frozen: {error.diagnostics[0].message}")
        return False

    flow = HandleFlow(module.operation, program.calls)
    restoring = set(program.calls.reached_from([function]))
    initializers = [module.lookup(step.function) for step in module.stored.setup] if module.stored else []
    initializing = set(program.calls.reached_from([each for each in initializers if each and each is not function]))
    serving = set(program.calls.reached_from(filter(ir.is_public, module.functions)))
    barred = initializing | (restoring & serving)  # These may see, or give, other contents than the checkpoint's.
    plans = []
    for key, made in handles.items():
        variable = variables.get(key)
        if variable and all(function_around(each.owner) not in barred for each in made):
            used = [each for each in made if function_around(each.owner) not in restoring]
            aliases = flow.aliases(used)
            if aliases and all(only_reads(*use) for use in aliases.uses):
                plans.append((variable, used, aliases, flow.aliases(each for each in made if each not in used)))

    rewriter = Rewriter()
    for variable, used, aliases, filled in plans:
        if used:
            freeze(_contents(module, variable), used, aliases, rewriter)
        if filled and all(only_assigns(*use) for use in filled.uses):
            for assignment, _ in filled.uses:
                rewriter.erase(assignment)
    return rewriter.edits > 0


def _handles_by_variable(module: ir.Module) -> dict[Key, list[ir.Value]]:
    handles: dict[Key, list[ir.Value]] = {}
    for op in module.walk():
        if not op.operands and interface_of(op) == VariableAccess("create"):
            container, name = (str(plain_value(op.attributes.get(key) or _NO_NAME)) for key in _NAMING)
            handles.setdefault((container, name or node_name(module, op) or ""), []).append(op.results[0])
    return handles


def _restored(site: Site, restore: ir.Setup) -> Mapping[Key, Variable]:
    """The variables that have contents which a constant can hold. Those are mapped when they are first read."""
    world = World.for_loading(site.program.module)
    Machine(world, Limits()).run(site, [boxed(os.fsencode(path)) for path in restore.files])
    return {
        key: each
        for key, each in world.resources.items()
        if isinstance(each, Variable) and each.held is not None and has_arrays(each.dtype)
    }


def _contents(module: ir.Module, variable: Variable) -> ir.DenseAttr:
    try:
        return constant_over(variable.read(), variable.dtype)
    except CheckpointError as error:
        raise file_error(module.source.name, f"cannot freeze '{variable.name}': {error}") from None


def freeze(contents: ir.DenseAttr, handles: Sequence[ir.Value], aliases: VariableUses, rewriter: Rewriter) -> None:
    """The constants are passed through calls and loops as the handles were, so no function needs a copy of them."""
    functions = dict.fromkeys(function_around(value.owner) for value in aliases.values)
    for value in aliases.values:
        value.type = contents.type
    for handle in handles:
        assert isinstance(handle.owner, ir.Operation)
        rewriter.replace(handle.owner, rewriter.before(handle.owner).constant(contents))
    for op in dict.fromkeys(op for op, _ in aliases.uses):
        read_contents(op, rewriter)
    for function in functions:
        if function:
            update_signature(function, joined_results(function))
