"""A function as its callers see it: which inputs they supply, and what its outputs are called."""

from collections import Counter
from functools import cached_property

from irtool import ir
from irtool.analysis.inputs import STATED_PLATFORMS, Input, argument_attributes, inputs_of_function
from irtool.interpreter import Program, Site
from irtool.interpreter.schedules import Step
from irtool.opdefs.conversion import plain_attributes
from irtool.reports.signature_ports import output_names

_USUAL_FUNCTIONS = ("serving_default", "main")


def runnable_functions(module: ir.Module, name: str | None = None) -> list[ir.Operation]:
    """The function of this name. Without a name, the default function if there is one, or else all public ones."""
    functions = {ir.symbol_name(each): each for each in module.functions if ir.has_body(each)}
    if name is not None:
        if name.removeprefix("@") not in functions:
            raise _unclear(module, f"the file has no function '{name}'")
        return [functions[name.removeprefix("@")]]
    usual = [functions[each] for each in _USUAL_FUNCTIONS if each in functions]
    found = usual[:1] or [each for each in functions.values() if ir.is_public(each)]
    if not found:
        raise ir.Error([ir.Diagnostic("error", "the file has no public function", module.source.name)])
    return found


def default_function(module: ir.Module, name: str | None = None) -> ir.Operation:
    function, *others = runnable_functions(module, name)
    if others:
        raise _unclear(module, "say which function to run")
    return function


def _unclear(module: ir.Module, problem: str) -> ir.Error:
    public = [ir.symbol_name(each) or "" for each in module.functions if ir.is_public(each)]
    return ir.Error([ir.Diagnostic("error", f"{problem}; the public ones are {', '.join(public)}", module.source.name)])


class EntryPoint:
    def __init__(self, program: Program, function: ir.Operation) -> None:
        self.program = program
        self.module = program.module
        self.function = function
        self.site = Site(program, function)

    @cached_property
    def inputs(self) -> list[Input]:
        """The arguments and Placeholders that the model does not supply itself."""
        found = inputs_of_function(self.module, self.program.calls, self.function)
        return [each for each in found if self.bound_symbol(each.value) is None]

    def needs(self, input: Input) -> bool:
        """Whether a run reads it, and has no default for it."""
        owner = input.value.owner
        return isinstance(owner, ir.Block) or (not owner.operands and owner in self._scheduled_ops)

    @cached_property
    def _scheduled_ops(self) -> set[ir.Operation]:
        steps: list[Step] = [*self.program.schedule(self.function.body).steps]
        for step in steps:
            steps += step.inner or ()
        return {op for step in steps for op in step.op.walk()}

    def platform_index(self, value: ir.Value) -> int | None:
        """For the argument that chooses among an export's platforms: the CPU, or the first if none is known to be."""
        if not isinstance(value.owner, ir.Block):
            return None
        attributes = plain_attributes(argument_attributes(self.function, value.index))
        if attributes.get("jax.global_constant") != "_platform_index":
            return None
        return next((index for index, name in enumerate(attributes.get(STATED_PLATFORMS, ())) if name == "cpu"), 0)

    def bound_symbol(self, value: ir.Value) -> ir.Operation | None:
        """The global tensor or the asset that an argument stands for."""
        if not isinstance(value.owner, ir.Block):
            return None
        reference = argument_attributes(self.function, value.index).get("tf_saved_model.bound_input")
        return self.program.calls.symbol(self.function, reference) if reference else None

    @cached_property
    def output_names(self) -> list[str]:
        """The outputs' names in the signature. A name that occurs twice gets its position as a suffix."""
        names = output_names(self.module, self.function)
        counts = Counter(names)
        return [f"{name}#{position}" if counts[name] > 1 else name for position, name in enumerate(names)]
