"""Edits that keep a module well formed: signatures follow the ops, and calls follow the signatures."""

from collections.abc import Collection, Iterable, Mapping

from irtool import ir
from irtool.opdefs.definition import Trait
from irtool.opdefs.interfaces import Call
from irtool.reduce.draft import CannotEdit
from irtool.rewrite import Builder
from irtool.rewrite.rewriter import without
from irtool.structure.queries import function_around, has_trait, interface_of, is_wrapper, passed_span, returns


def referrers_in(module: ir.Module) -> dict[str | None, list[ir.Operation]]:
    """The ops that name each symbol."""
    found: dict[str | None, list[ir.Operation]] = {}
    names: dict[ir.DictAttr, set[str]] = {}
    for op in module.walk():
        if op.attributes not in names:
            names[op.attributes] = {each.name for each in ir.symbol_references(op.attributes)}
        for name in names[op.attributes]:
            found.setdefault(name, []).append(op)
    return found


class Editor:
    """Call `finish` after the last edit."""

    def __init__(self, module: ir.Module) -> None:
        self._module = module
        self._referrers = referrers_in(module)
        self._edited: dict[ir.Operation, None] = {}

    def referrers(self, symbol: ir.Operation) -> list[ir.Operation]:
        return [op for op in self._referrers.get(ir.symbol_name(symbol), ()) if op.block]

    def is_only_called(self, function: ir.Operation) -> bool:
        """Whether its signature may change, since nothing names it but plain calls."""
        return all(isinstance(interface_of(op), Call) and function_around(op) for op in self.referrers(function))

    def cut(self, ops: Iterable[ir.Operation], types: Mapping[ir.Value, ir.Type]) -> None:
        """Remove ops. Their results become arguments, and what only they used is returned, so that it stays alive."""
        doomed = {inner: None for op in ops for inner in op.walk()}
        inputs = {operand: None for op in doomed for operand in op.operands if operand.owner not in doomed}
        homes = {op: function_around(op) for op in doomed}
        for op in doomed:
            op.set_operands(())
        for op in doomed:
            op.detach()
        for op, function in homes.items():
            for result in op.results:
                if result.users and function:
                    self._replace(result, function, types.get(result, result.type))
        for value in inputs:
            if not value.users:
                self._tidy(value)

    def _replace(self, value: ir.Value, function: ir.Operation, type: ir.Type) -> None:
        for user in dict.fromkeys(value.users):
            if value.type is ir.CONTROL:
                user.set_operands([operand for operand in user.operands if operand is not value])
            elif has_trait(user, Trait.RETURN) and not self.referrers(function):
                self.drop_results(function, [place for place, each in enumerate(user.operands) if each is value])
        if value.users:
            value.replace_uses(self._new_argument(function, type) or _stand_in(function, value.type))

    def _tidy(self, unused: ir.Value) -> None:
        owner, function = unused.owner, function_around(unused.owner)
        if function is None or unused.type is ir.CONTROL:
            return
        if isinstance(owner, ir.Block):
            if owner is function.body and self.is_only_called(function):
                self.drop_arguments(function, [unused.index])
        elif has_trait(owner, Trait.CONSTANT):
            owner.erase()
        elif not self.referrers(function):
            self._return(unused, owner, function)

    def _return(self, value: ir.Value, owner: ir.Operation, function: ir.Operation) -> None:
        while (wrapper := owner.parent) and is_wrapper(wrapper) and len(wrapper.regions) == 1:
            *_, terminator = wrapper.body
            terminator.set_operands([value, *terminator.operands])
            value, owner = ir.Value(value.type, wrapper, 0), wrapper
            wrapper.results[:] = _renumbered([value, *wrapper.results])
        exits = returns(function)
        if len(exits) == 1 and exits[0].block is owner.block:
            exits[0].set_operands([*exits[0].operands, value])
            self._edited[function] = None

    def _new_argument(self, function: ir.Operation, type: ir.Type) -> ir.Value | None:
        """Add an argument to a function, and to its callers so that they can pass it on.

        Gives None if a branch or a loop names one of those functions, whose signature then cannot change.
        """
        functions = [function]
        for each in functions:
            if not self.is_only_called(each):
                return None
            callers = dict.fromkeys(map(function_around, self.referrers(each)))
            functions += [caller for caller in callers if caller and caller not in functions]
        for each in functions:
            each.body.arguments.append(ir.Value(type, each.body, len(each.body.arguments)))
            each.body.argument_locations = ()
            self._edited[each] = None
        for call in [call for each in functions for call in self.referrers(each)]:
            end, caller = passed_span(call).stop, function_around(call) or function
            call.set_operands([*call.operands[:end], caller.body.arguments[-1], *call.operands[end:]])
        return function.body.arguments[-1]

    def drop_arguments(self, function: ir.Operation, positions: Collection[int]) -> None:
        function.body.arguments[:] = _renumbered(without(function.body.arguments, positions))
        function.body.argument_locations = ()
        for call in self.referrers(function):
            call.set_operands(without(call.operands, [passed_span(call).start + each for each in positions]))
        self._drop_descriptions(function, "arg_attrs", positions)

    def drop_results(self, op: ir.Operation, positions: Collection[int]) -> None:
        """Remove results of a function and of its calls, or of a wrapper."""
        is_function = has_trait(op, Trait.FUNCTION)
        for terminator in returns(op) if is_function else filter(None, [op.body.last]):
            terminator.set_operands(without(terminator.operands, positions))
        for each in self.referrers(op) if is_function else [op]:
            each.results[:] = _renumbered(without(each.results, positions))
        if is_function:
            self._drop_descriptions(op, "res_attrs", positions)

    def _drop_descriptions(self, function: ir.Operation, name: str, positions: Collection[int]) -> None:
        if isinstance(descriptions := function.attributes.get(name), ir.ArrayAttr):
            function.set_attribute(name, without(descriptions.items, positions))
        self._edited[function] = None

    def finish(self) -> None:
        """A function that has lost its last caller becomes an entry point, which no pass will remove as dead."""
        for function in self._edited:
            update_signature(function)
        for function in self._module.functions:
            if ir.has_body(function) and ir.symbol_name(function) in self._referrers and not self.referrers(function):
                function.set_attribute("sym_visibility", None)


def update_signature(function: ir.Operation) -> None:
    exits = returns(function)
    inputs = tuple(ir.types_of(function.body.arguments))
    results = tuple(ir.types_of(exits[0].operands)) if exits else ir.function_type(function).results
    ir.set_function_type(function, ir.FunctionType(inputs, results))
    for name, count in (("arg_attrs", len(inputs)), ("res_attrs", len(results))):
        if isinstance(descriptions := function.attributes.get(name), ir.ArrayAttr):
            function.set_attribute(name, [*descriptions.items, *[ir.NO_ATTRIBUTES] * count][:count] or None)


def _stand_in(function: ir.Operation, type: ir.Type) -> ir.Value:
    """Any value of this type, in a function whose signature is fixed."""
    for argument in function.body.arguments:
        if argument.type is type:
            return argument
    try:
        if isinstance(type, ir.TensorType) and type.is_static and function.body.first:
            return Builder().before(function.body.first).constant(ir.DenseAttr(type, [1]))  # type: ignore[arg-type]
    except (TypeError, ValueError):
        pass  # No constant has such a type.
    raise CannotEdit


def _renumbered(values: list[ir.Value]) -> list[ir.Value]:
    for index, value in enumerate(values):
        value.index = index
    return values
