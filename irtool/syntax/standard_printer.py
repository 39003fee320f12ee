"""Prints the custom forms of the builtin, func, cf and arith dialects.

Each method returns None for an op that its form cannot describe, which is then printed in generic form.
"""

import re
from collections.abc import Sequence

from irtool import ir
from irtool.syntax.arithmetic import elementwise_types
from irtool.syntax.op_forms import CASTS, FLAGS, FORMS, NAMES_IN_2021, PREDICATES, ROUNDING_MODES, op_form
from irtool.syntax.op_printer import Body, OpPrinter, OpText
from irtool.syntax.scalars import scalar_of
from irtool.syntax.strings import bare_or_quoted

_WITH_REGION = ("MODULE", "FUNCTION", "GRAPH", "ISLAND", "REPLICATE")
_WITH_SUCCESSORS = ("BRANCH", "CONDITIONAL_BRANCH", "MULTIWAY_BRANCH")
_WITHOUT_RESULTS = ("MODULE", "FUNCTION", "TERMINATOR", "FETCH", "LOOP_SINK", "ASSERTION", *_WITH_SUCCESSORS)
_DEFAULT_DIALECTS = {"builtin.module": "builtin.", "func.func": "func."}


def types_of(values: Sequence[ir.Value]) -> list[ir.Type]:
    return [value.type for value in values]


def sizes_in(attribute: ir.Attribute | None) -> list[int]:
    """The numbers of an `array<i32: …>` if none is negative, else none."""
    numbers = attribute.elements() if isinstance(attribute, ir.DenseArrayAttr) and attribute.element is ir.I32 else ()
    sizes = [int(number.real) for number in numbers or ()]
    return sizes if min(sizes, default=0) >= 0 else []


class StandardPrinter(OpPrinter):
    def custom(self, op: ir.Operation, indent: str) -> OpText | None:
        self._indent = indent
        form = FORMS[op.name]
        if len(op.regions) != (form in _WITH_REGION) or bool(op.successors) != (form in _WITH_SUCCESSORS):
            return None
        if op.results and form in _WITHOUT_RESULTS:
            return None
        text: OpText | None = getattr(self, form.lower())(op)
        if text is None:
            return None
        return self._keyword(op) + text if isinstance(text, str) else [self._keyword(op), *text]

    def _keyword(self, op: ir.Operation) -> str:
        if self.is_old:
            return NAMES_IN_2021.get(op.name, op.name).removeprefix("std.")
        parent = op.parent
        return op.name.removeprefix(_DEFAULT_DIALECTS.get(parent.name, "") if parent else "builtin.")

    def typed_operands(self, values: Sequence[ir.Value]) -> str:
        return f" {self.operands(values)} : {self.types(values)}" if values else ""

    # Modules and functions

    def module(self, op: ir.Operation) -> OpText | None:
        if op.operands or len(op.regions[0].blocks) != 1 or op.body.arguments:
            return None
        name = ir.symbol_name(op)
        symbol = "" if name is None else f" @{bare_or_quoted(name)}"
        attributes = self.dictionary(op.attributes, ["sym_name"] if symbol else [], "attributes ")
        return [f"{symbol}{attributes} {' ' * self.is_old}", Body(op.regions[0], labels_entry=False)]

    def function(self, op: ir.Operation) -> OpText | None:
        name, type = ir.symbol_name(op), op.attributes.get("function_type")
        if (
            op.operands
            or name is None
            or not isinstance(type, ir.TypeAttr)
            or not isinstance(type.value, ir.FunctionType)
        ):
            return None
        inputs, results, has_body = type.value.inputs, type.value.results, ir.has_body(op)
        input_notes = self._dictionaries(op.attributes.get("arg_attrs"), len(inputs))
        result_notes = self._dictionaries(op.attributes.get("res_attrs"), len(results))
        if input_notes is None or result_notes is None:
            return None
        if has_body and (types_of(op.body.arguments) != [*inputs] or not op.body.first or _is_entry_a_target(op)):
            return None
        types = self.values.types
        if has_body:
            parameters = list(map(self.argument, op.body.arguments, input_notes))
        else:
            parameters = [types[type] + note for type, note in zip(inputs, input_notes, strict=True)]
        outputs = ", ".join([types[type] + note for type, note in zip(results, result_notes, strict=True)])
        if len(results) > 1 or any(result_notes) or outputs.startswith("("):
            outputs = f"({outputs})"
        omitted = ["sym_name", "function_type", "arg_attrs", "res_attrs"]
        head = f" @{bare_or_quoted(name)}({', '.join(parameters)}){outputs and f' -> {outputs}'}"
        match op.attributes.get("sym_visibility"):
            case ir.StringAttr(value="public" | "private" | "nested" as visibility):
                head = f" {visibility}{head}"
                omitted.append("sym_visibility")
        head += self.dictionary(op.attributes, omitted, "attributes ")
        return [head + " ", Body(op.regions[0], labels_entry=False)] if has_body else head

    def _dictionaries(self, array: ir.Attribute | None, count: int) -> list[str] | None:
        if array is None:
            return [""] * count
        items = array.items if isinstance(array, ir.ArrayAttr) else [array] * (count + 1)
        texts = [self.dictionary(item) for item in items if isinstance(item, ir.DictAttr)]
        return texts if len(texts) == len(items) == count else None

    def terminator(self, op: ir.Operation) -> OpText:
        return self.dictionary(op.attributes) + self.typed_operands(op.operands)

    def call(self, op: ir.Operation) -> OpText | None:
        callee = op.attributes.get("callee")
        if not isinstance(callee, ir.SymbolRefAttr):
            return None
        tail = f"{self.dictionary(op.attributes, ['callee'])} : {self.signature(op.operands, op.results)}"
        return f" {self.values.attributes[callee]}({self.operands(op.operands)}){tail}"

    def call_indirect(self, op: ir.Operation) -> OpText | None:
        callee, arguments = op.operands[:1], op.operands[1:]
        if types_of(callee) != [ir.FunctionType(tuple(types_of(arguments)), tuple(types_of(op.results)))]:
            return None
        tail = f"{self.dictionary(op.attributes)} : {self.types(callee)}"
        return f" {self.operands(callee)}({self.operands(arguments)}){tail}"

    def conversion(self, op: ir.Operation) -> OpText | None:
        text = f"{self.typed_operands(op.operands)} to {self.types(op.results)}{self.dictionary(op.attributes)}"
        return text if op.results else None

    # Arithmetic

    def constant(self, op: ir.Operation) -> OpText | None:
        value = op.attributes.get("value")
        if op.operands or len(op.results) != 1 or value is None:
            return None
        type = op.results[0].type
        text = f"{self.dictionary(op.attributes, ['value'])} {self.values.attributes[value]}"
        if op.name == "func.constant":
            is_whole = isinstance(value, ir.SymbolRefAttr) and isinstance(type, ir.FunctionType)
            return f"{text} : {self.values.types[type]}" if is_whole else None
        return text if type is (ir.I1 if isinstance(value, ir.BoolAttr) else getattr(value, "type", None)) else None

    def elementwise(self, op: ir.Operation) -> OpText | None:
        operands, results = op.operands, op.results
        if not operands or not results:
            return None
        shown = [operands[-1]]
        if op.name == "arith.select" and operands[0].type is not ir.I1:
            shown = [operands[0], results[0]]
        elif op.name == "arith.addui_extended":
            shown = results
        target = results[0].type if op.name in CASTS else None
        if elementwise_types(op.name, types_of(shown), target) != (types_of(operands), types_of(results)):
            return None
        predicate = _choice(op.attributes.get("predicate"), PREDICATES.get(op.name, []), ir.I64)
        if op.name in PREDICATES and not predicate:
            return None
        modifiers = self._modifiers(op)
        text = f" {predicate}, " if predicate else " "
        text += self.operands(operands) + "".join(modifiers.values())
        text += self.dictionary(op.attributes, [*modifiers, "predicate"] if predicate else modifiers)
        return f"{text} : {self.types(shown)}" + (f" to {self.types(results)}" if target else "")

    def _modifiers(self, op: ir.Operation) -> dict[str, str]:
        """The text of each property that is written after the operands. It is empty for a default."""
        form = op_form(op.name)
        modifiers = {}
        if "roundingmode" in form.properties and (
            mode := _choice(op.attributes.get("roundingmode"), ROUNDING_MODES, ir.I32)
        ):
            modifiers["roundingmode"] = f" {mode}"
        if "isExact" in form.properties and op.attributes.get("isExact") is ir.UNIT:
            modifiers["isExact"] = " exact"
        for keyword, (name, _, _) in FLAGS.items():
            flags = op.attributes.get(name)
            if (
                name in form.properties
                and isinstance(flags, ir.OpaqueAttr)
                and re.fullmatch(rf"#arith\.{keyword}<[\w, ]+>", flags.text)
            ):
                modifiers[name] = (
                    "" if flags.text == form.defaults.get(name) else " " + flags.text.removeprefix("#arith.")
                )
        return modifiers

    # Branches

    def _targets(self, op: ir.Operation, start: int, sizes: Sequence[int]) -> list[str]:
        """Each successor with its share of the operands from `start` on, or nothing if the shares do not add up."""
        if len(sizes) != len(op.successors) or start + sum(sizes) != len(op.operands):
            return []
        targets = []
        for block, size in zip(op.successors, sizes, strict=True):
            values = self.typed_operands(op.operands[start : start + size])
            targets.append(self.labels[block] + (values and f"({values[1:]})"))
            start += size
        return targets

    def branch(self, op: ir.Operation) -> OpText | None:
        targets = self._targets(op, 0, [len(op.operands)])
        return f" {targets[0]}{self.dictionary(op.attributes)}" if targets else None

    def conditional_branch(self, op: ir.Operation) -> OpText | None:
        targets = self._targets(op, 1, sizes_in(op.attributes.get("operandSegmentSizes"))[1:])
        if len(targets) != 2 or op.operands[0].type is not ir.I1:
            return None
        weights = sizes_in(op.attributes.get("branch_weights"))
        attributes = self.dictionary(op.attributes, ["operandSegmentSizes", *["branch_weights"] * bool(weights)])
        test = self.operands(op.operands[:1]) + (f" weights({weights})" if weights else "")
        return f" {test}, {', '.join(targets)}{attributes}"

    def multiway_branch(self, op: ir.Operation) -> OpText | None:
        omitted = ["operandSegmentSizes", "case_operand_segments", "case_values"]
        segments, case_sizes, values = map(op.attributes.get, omitted)
        default, *cases = self._targets(op, 1, sizes_in(segments)[1:2] + sizes_in(case_sizes)) or [""]
        scalar = scalar_of(op.operands[0].type) if default else None
        if scalar is None or scalar.format:
            return None
        data = values.data if isinstance(values, ir.DenseAttr) and isinstance(values.data, bytes) else b""
        numbers = scalar._replace(signedness="u").spell(data * len(cases) if len(data) == scalar.size else data)
        if len(numbers) != len(cases):
            return None
        lines = [f"default: {default}", *(f"{number}: {case}" for number, case in zip(numbers, cases, strict=True))]
        end = f"\n{self._indent}]" if cases else "]"
        rows = ",".join([f"\n{self._indent}  {line}" for line in lines])
        return f"{self.typed_operands(op.operands[:1])}, [{rows}{end}{self.dictionary(op.attributes, omitted)}"

    def assertion(self, op: ir.Operation) -> OpText | None:
        message = op.attributes.get("msg")
        if types_of(op.operands) != [ir.I1] or not isinstance(message, ir.StringAttr):
            return None
        return (
            f" {self.operands(op.operands)}, {self.values.attributes[message]}{self.dictionary(op.attributes, ['msg'])}"
        )


def _choice(attribute: ir.Attribute | None, choices: list[str], type: ir.Type) -> str | None:
    if isinstance(attribute, ir.IntegerAttr) and attribute.type is type and 0 <= attribute.value < len(choices):
        return choices[attribute.value]
    return None


def _is_entry_a_target(function: ir.Operation) -> bool:
    return any(block.last and function.body in block.last.successors for block in function.regions[0].blocks)
