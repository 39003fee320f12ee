"""Loading a model: its own code restores its variables and fills its tables."""

import os

from irtool import api, ir
from irtool.interpreter import Limits, Machine, NoValuesError, Program, Site, World
from irtool.opdefs.arrays import array_of
from irtool.opdefs.conversion import dtype_of
from irtool.running.entries import EntryPoint
from irtool.values import Array, NoValues, boxed
from irtool.values.state import Variable

_INITIALIZER = "tf_saved_model.initializer_type"


def load_world(program: Program, limits: Limits) -> World:
    """Raises `RunError` if the model does not load."""
    module = program.module
    state = module.state if isinstance(module, api.Module) else module
    world = World.for_loading(state)
    machine, setup_program = Machine(world, limits), program if state is module else Program(state)
    for setup in state.stored.setup if state.stored else ():
        if function := state.lookup(setup.function):
            machine.run(Site(setup_program, function), [boxed(os.fsencode(path)) for path in setup.files])
    for op in module.operation.body:
        if isinstance(initial := op.attributes.get("value"), ir.ElementsAttr) and (name := ir.symbol_name(op)):
            world.resources["", name] = _global_tensor(module, name, initial)
    for function in module.functions:
        entry = EntryPoint(program, function)
        if function.attributes.get(_INITIALIZER) is ir.StringAttr("init_op") and not entry.inputs:
            machine.run(entry.site, [bound_argument(entry, each, world) for each in function.body.arguments])
    return world


def _global_tensor(module: ir.Module, name: str, initial: ir.ElementsAttr) -> Variable:
    try:
        dtype = dtype_of(initial.type.element) if isinstance(initial.type, ir.TensorType) else ""
        return Variable(name, dtype, array_of(initial, module))
    except NoValues as error:
        raise NoValuesError(f"irtool has no values for @{name} {error}") from None


def bound_argument(entry: EntryPoint, argument: ir.Value, world: World) -> Array:
    """A global tensor is a variable, and an asset is the path of a file."""
    symbol = entry.bound_symbol(argument)
    name, attributes = (ir.symbol_name(symbol) or "", symbol.attributes) if symbol else ("", ir.NO_ATTRIBUTES)
    if isinstance(filename := attributes.get("filename"), ir.StringAttr):
        return boxed(os.fsencode(filename.value))
    if ("", name) not in world.resources:
        world.resources["", name] = world.new_variable(name, argument)
    return boxed(world.resources["", name])
