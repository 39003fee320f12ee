"""Prints regions and operations: in generic form, or by the custom forms of their dialects."""

from collections.abc import Collection, Iterator, Sequence
from typing import Final, NamedTuple

from irtool import ir
from irtool.syntax.attribute_printer import AttributePrinter
from irtool.syntax.location_builder import UNKNOWN, location_at
from irtool.syntax.memo import Memo
from irtool.syntax.old_attributes import as_in_2021
from irtool.syntax.op_forms import name_in_2021, op_form
from irtool.syntax.printed_aliases import PrintedAliases
from irtool.syntax.reader import new_reader
from irtool.syntax.strings import bare_or_quoted, quote
from irtool.syntax.value_names import ValueNames

_UNKNOWN_VALUE: Final = "<<UNKNOWN SSA VALUE>>"


class PrintOptions(NamedTuple):
    """`syntax` is by default the one that the module was read in. A `hex_elements_above` of -1 means never."""

    generic: bool = False
    debug_info: bool = False
    local_scope: bool = False
    elide_elements_above: int | None = None
    syntax: ir.Syntax | None = None
    hex_elements_above: int = 100
    elide_resources_above: int | None = None


class Body(NamedTuple):
    """A region to print. `labels_entry` is false where the op's own text declares the entry block's arguments."""

    region: ir.Region
    labels_entry: bool = True
    prints_terminator: bool = True


# The text of an op from its name on, without its location.
OpText = str | list[str | Body]
# Each step of printing hands back the regions that must be printed before it goes on, so that nothing recurses.
Steps = Iterator["Steps"]


class Printer:
    """Prints one module. It is the first argument of every custom form's `print`, where `indent` is the op's."""

    def __init__(self, module: ir.Module, options: PrintOptions, named_within: ir.Operation | None = None) -> None:
        """Values have the names that they have when `named_within` is printed, which by default is the module."""
        self._module = module
        self.options = options
        self.is_old = (options.syntax or module.syntax) == "2021"
        self.aliases = PrintedAliases(enabled=not options.local_scope)
        self.names = ValueNames(named_within or module.operation, options.generic, self.is_old)
        self.indent = ""
        self.labels = Memo[ir.Block, str](lambda _: "^INVALIDBLOCK")
        self._locations = new_reader(module.source, module.aliases) if options.debug_info else None

    def text(self) -> str:
        """The module's text, for `values.pieces`."""
        self.values = AttributePrinter(
            "2021" if self.is_old else "today",
            self.options.elide_elements_above,
            self.aliases,
            self.options.hex_elements_above,
            self._may_pack_booleans,
        )
        self._descriptions: dict[object, tuple[str, str, str]] = {}
        self._signatures: dict[object, str] = {}
        self._output: list[str] = []
        stack = [self._ops(self._module.operation, self._module.operation.next, "")]
        while stack:
            if nested := next(stack[-1], None):
                stack.append(nested)
            else:
                stack.pop()
        return "".join(self._output)

    def _may_pack_booleans(self) -> bool:
        syntaxes = [op_form(name).syntax for name in {op.name for op in self._module.walk()}]
        return not any(syntax and syntax.lists_booleans for syntax in syntaxes)

    def custom(self, op: ir.Operation, indent: str) -> OpText | None:
        """The op's custom form, unless it has none that says all about it."""
        form = op_form(op.name).custom
        if form is None or self.options.generic:
            return None
        has_regions = form.regions is None or len(op.regions) == form.regions
        if not has_regions or bool(op.successors) != form.successors or (op.results and not form.results):
            return None
        self.indent = indent
        text: OpText | None = form.print(self, op)
        if text is None:
            return None
        return self._keyword(op) + text if isinstance(text, str) else [self._keyword(op), *text]

    def _keyword(self, op: ir.Operation) -> str:
        if self.is_old:
            return name_in_2021(op.name).removeprefix("std.")
        parent = op.parent
        around = op_form(parent.name if parent else ir.MODULE).custom
        return op.name.removeprefix(f"{around.default_dialect}.") if around else op.name

    def _ops(self, op: ir.Operation | None, stop: ir.Operation | None, indent: str) -> Steps:
        """From `op` up to `stop`."""
        output, names = self._output, self.names
        while op is not None and op is not stop:
            ending = "\n"
            if self._locations is not None:
                ending = f" {self.aliases.op_location(location_at(self._locations, op.position, op.location))}\n"
            output.append(indent)
            output.append(names.results[op])
            inner = names.wrapped.get(op) if op.regions else None
            if inner is None:
                text = self.custom(op, indent) or self.generic(op)
            else:
                output.append(op.name)
                output.append(f"({self.operands(op.operands)}) wraps " if op.operands else " wraps ")
                text = self.generic(inner)
            if isinstance(text, str):
                output.append(text)
            else:
                for part in text:
                    if isinstance(part, str):
                        output.append(part)
                    else:
                        yield self._region(part, indent)
            output.append(ending)
            op = op.next

    def _region(self, body: Body, indent: str) -> Steps:
        blocks = body.region.blocks
        self._output.append("{\n")
        predecessors: dict[ir.Block, list[str]] = {}
        self.labels.update({block: f"^bb{number}" for number, block in enumerate(blocks)})
        for block in blocks:
            for successor in block.last.successors if block.last else ():
                predecessors.setdefault(successor, []).append(self.labels[block])
        for block in blocks:
            is_entry = block is blocks[0]
            if not is_entry or (body.labels_entry and (block.arguments or not block.first or block in predecessors)):
                arguments = ", ".join(map(self.argument, block.arguments))
                comment = _predecessor_comment(predecessors.get(block, []), is_entry and not self.is_old)
                self._output.append(f"{indent}{self.labels[block]}{arguments and f'({arguments})'}:{comment}\n")
            yield self._ops(block.first, None if body.prints_terminator else block.last, indent + "  ")
        self._output.append(indent + "}")

    # Locations

    def argument(self, value: ir.Value, attributes: str = "", has_location: bool = True) -> str:
        text = f"{self.names.uses.get(value, _UNKNOWN_VALUE)}: {self.values.types[value.type]}{attributes}"
        if has_location and self._locations and isinstance(value.owner, ir.Block) and not self.is_old:
            places = value.owner.argument_locations
            location = location_at(self._locations, *places[value.index]) if value.index < len(places) else UNKNOWN
            text += f" {self.aliases.argument_location(location)}"
        return text

    # Parts of ops

    def operands(self, values: Sequence[ir.Value]) -> str:
        uses = self.names.uses
        return ", ".join([uses.get(value, _UNKNOWN_VALUE) for value in values])

    def types(self, values: Sequence[ir.Value]) -> str:
        return ", ".join([self.values.types[value.type] for value in values])

    def typed_operands(self, values: Sequence[ir.Value]) -> str:
        """With a space before it, or empty."""
        return f" {self.operands(values)} : {self.types(values)}" if values else ""

    def signature(self, inputs: list[ir.Value], results: list[ir.Value]) -> str:
        parts: list[object] = [len(inputs)]
        for value in inputs:
            parts.append(value.type)
        for value in results:
            parts.append(value.type)
        case = tuple(parts)
        text = self._signatures.get(case)
        if text is None:
            outputs = self.types(results)
            if len(results) != 1 or isinstance(results[0].type, ir.FunctionType):
                outputs = f"({outputs})"
            text = self._signatures[case] = f"({self.types(inputs)}) -> {outputs}"
        return text

    def dictionary(self, attributes: ir.DictAttr, omitted: Collection[str] = (), keyword: str = "") -> str:
        """With a space before it, or empty if there is nothing to print."""
        if attributes is ir.NO_ATTRIBUTES:
            return ""
        entries = self.values.entries([entry for entry in attributes.entries if entry[0] not in omitted])
        return f" {keyword}{{{', '.join(entries)}}}" if entries else ""

    # The generic form

    def generic(self, op: ir.Operation) -> OpText:
        case: object = (op.name, op.properties, op.attributes)
        description = self._descriptions.get(case)
        if description is None:
            description = self._descriptions[case] = self._describe(op.name, op.properties, op.attributes)
        name, properties, attributes = description
        operands, signature = self.operands(op.operands), self.signature(op.operands, op.results)
        if not op.regions and not op.successors:
            return f"{name}({operands}){properties}{attributes} : {signature}"
        successors = f"[{', '.join([self.labels[block] for block in op.successors])}]" if op.successors else ""
        parts: list[str | Body] = [f"{name}({operands}){successors}{properties}"]
        for index, region in enumerate(op.regions):
            parts += [", " if index else " (", " " if self.is_old else "", Body(region)]
        return [*parts, ")" if op.regions else "", f"{attributes} : {signature}"]

    def _describe(self, name: str, properties: ir.Attribute | None, attributes: ir.DictAttr) -> tuple[str, str, str]:
        """The text of an op's name, of its properties and of its other attributes."""
        form = op_form(name)
        written = f" <{self.values.attributes[properties]}>" if properties is not None else ""
        if self.is_old:
            dictionary = self.dictionary(as_in_2021(name, attributes) if form.properties else attributes)
            name = name_in_2021(name)
        else:
            known = [entry for entry in attributes.entries if entry[0] in form.properties]
            entries = {key: f"{bare_or_quoted(key)} = {text}" for key, text in form.defaults.items()}
            entries.update(zip([key for key, _ in known], self.values.entries(known), strict=True))
            if entries:
                written = f" <{{{', '.join([entries[key] for key in sorted(entries)])}}}>"
            dictionary = self.dictionary(attributes, form.properties)
        return quote(name), written, dictionary


def _predecessor_comment(labels: list[str], may_have_none: bool) -> str:
    if len(labels) > 1:
        return f"  // {len(labels)} preds: {', '.join(labels)}"
    return f"  // pred: {labels[0]}" if labels else "" if may_have_none else "  // no predecessors"
