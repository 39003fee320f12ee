"""Builds the custom forms of the builtin, func, cf and arith dialects."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from irtool import ir
from irtool.syntax.arithmetic import elementwise_types, flags_attribute, i32_array
from irtool.syntax.attribute_builder import faults_at
from irtool.syntax.dense import Elements, dense_attribute
from irtool.syntax.op_builder import OpBuilder
from irtool.syntax.op_forms import FLAGS, KEYWORDS, PREDICATES, ROUNDING_MODES, op_form
from irtool.syntax.parser import ReadError, Token
from irtool.syntax.scalars import integer

DescribedType = tuple[ir.Type, ir.DictAttr | None, str | None]
TypedOperands = tuple[Sequence[str], Sequence[ir.Type]]
Target = tuple[ir.Block, list[ir.Value]]
# Keywords that say nothing about the syntax of the file.
_TIMELESS = ("module", "builtin.module", "return", "call", "call_indirect", "unrealized_conversion_cast")


class Parameter(NamedTuple):
    name: Token | None
    type: ir.Type
    attributes: ir.DictAttr
    location: str | None


class Head(NamedTuple):
    """What stands before the body of a module or a function."""

    keyword: Token
    attributes: ir.DictAttr
    parameters: Sequence[Parameter] = ()


class StandardBuilder(OpBuilder):
    def build(
        self,
        keyword: Token,
        operands: Sequence[ir.Value],
        result_types: Sequence[ir.Type],
        attributes: ir.DictAttr,
        regions: Sequence[ir.Region] = (),
        successors: Sequence[ir.Block] = (),
    ) -> ir.Operation:
        name = KEYWORDS[keyword.text][0]
        if keyword.text == name and name.startswith(("func.", "arith.", "cf.")):
            self.syntaxes.add("today")
        elif keyword.text not in (name, *_TIMELESS):
            self.syntaxes.add("2021")
        return ir.Operation(name, operands, result_types, attributes, regions, successors, keyword.start)

    def typed(self, keyword: Token, operands: Sequence[str], types: Sequence[ir.Type]) -> list[ir.Value]:
        if len(operands) != len(types):
            message = f"number of operands and types do not match: got {len(operands)} operands and {len(types)} types"
            raise ReadError(keyword, f"custom op '{keyword.text}' {message}")
        return self.operands(operands, types, keyword.start)

    def no_operands(self) -> TypedOperands:
        return (), ()

    # Modules and functions

    def _symbol_name(self, symbol: Token) -> ir.StringAttr:
        reference = self.symbol(symbol)
        if reference.nested:
            raise ReadError(symbol, "expected valid '@'-identifier for symbol name")
        return ir.StringAttr(reference.name)

    def open_module(self, keyword: Token, symbol: Token | None, attributes: ir.DictAttr) -> Head:
        self.open_region(is_isolated=True)
        return Head(keyword, attributes.updated({"sym_name": self._symbol_name(symbol)}) if symbol else attributes)

    def module(self, head: Head, _: None) -> ir.Operation:
        if not self.scope.block:
            self.scope.start_block()
        return self.build(head.keyword, (), (), head.attributes, [self.close_region()])

    def parameter(self, name: Token | None, described: DescribedType) -> Parameter:
        type, attributes, location = described
        return Parameter(name, type, attributes or ir.NO_ATTRIBUTES, location)

    def unnamed_parameter(self, described: DescribedType) -> Parameter:
        return self.parameter(None, described)

    def single_output(self, type: ir.Type) -> list[tuple[ir.Type, ir.DictAttr]]:
        return [(type, ir.NO_ATTRIBUTES)]

    def function_head(
        self,
        keyword: Token,
        visibility: Token | None,
        symbol: Token,
        parameters: list[Parameter],
        outputs: list[tuple[ir.Type, ir.DictAttr]],
        attributes: ir.DictAttr,
    ) -> Head:
        signature = self.function_type([parameter.type for parameter in parameters], [type for type, _ in outputs])
        implied: dict[str, ir.Attribute] = {
            "sym_name": self._symbol_name(symbol),
            "function_type": ir.TypeAttr(signature),
        }
        for name in implied.keys() & set(attributes):
            message = f"'{name}' is an inferred attribute and should not be specified in the explicit dictionary"
            raise ReadError(keyword, f"custom op '{keyword.text}' {message}")
        if visibility:
            if visibility.text not in ("public", "private", "nested"):
                raise ReadError(visibility, "expected 'public', 'private', 'nested' or a symbol name")
            implied["sym_visibility"] = ir.StringAttr(visibility.text)
        for name, items in ("arg_attrs", [p.attributes for p in parameters]), ("res_attrs", [a for _, a in outputs]):
            if any(items):
                implied[name] = ir.ArrayAttr(tuple(items))
        return Head(keyword, attributes.updated(implied), parameters)

    def function_declaration(self, head: Head) -> ir.Operation:
        return self.build(head.keyword, (), (), head.attributes, [ir.Region()])

    def open_function(self, head: Head) -> Head:
        self.open_region(is_isolated=True)
        arguments = [self.block_argument(name, type, location) for name, type, _, location in head.parameters if name]
        if arguments:
            if len(arguments) != len(head.parameters):
                raise ReadError(head.keyword, "expected a name for every argument of the function, or for none")
            self.label(None, arguments)
        return head

    def function(self, head: Head, _: None) -> ir.Operation:
        if not self.scope.block:
            raise ReadError(head.keyword, f"custom op '{head.keyword.text}' expected non-empty function body")
        return self.build(head.keyword, (), (), head.attributes, [self.close_region()])

    def terminator(self, keyword: Token, attributes: ir.DictAttr, operands: TypedOperands) -> ir.Operation:
        return self.build(keyword, self.typed(keyword, *operands), (), attributes)

    def call(
        self, keyword: Token, callee: Token, operands: list[str], attributes: ir.DictAttr, type: ir.FunctionType
    ) -> ir.Operation:
        attributes = attributes.updated({"callee": self.symbol(callee)})
        return self.build(keyword, self.typed(keyword, operands, type.inputs), type.results, attributes)

    def call_indirect(
        self, keyword: Token, callee: Token, operands: list[str], attributes: ir.DictAttr, type: ir.FunctionType
    ) -> ir.Operation:
        values = self.typed(keyword, [callee.text, *operands], [type, *type.inputs])
        return self.build(keyword, values, type.results, attributes)

    def function_constant(
        self, keyword: Token, attributes: ir.DictAttr, function: ir.SymbolRefAttr, type: ir.FunctionType
    ) -> ir.Operation:
        return ir.Operation(
            "func.constant", (), [type], attributes.updated({"value": function}), position=keyword.start
        )

    def conversion(
        self, keyword: Token, operands: TypedOperands, types: list[ir.Type], attributes: ir.DictAttr
    ) -> ir.Operation:
        return self.build(keyword, self.typed(keyword, *operands), types, attributes)

    # Arithmetic

    def constant(self, keyword: Token, attributes: ir.DictAttr, value: ir.Attribute) -> ir.Operation:
        type = ir.I1 if isinstance(value, ir.BoolAttr) else getattr(value, "type", None)
        if type is None or keyword.text == "func.constant":
            raise ReadError(keyword, f"custom op '{keyword.text}' invalid kind of attribute specified")
        return self.build(keyword, (), [type], attributes.updated({"value": value}))

    def elementwise(
        self,
        keyword: Token,
        predicate: Token | None,
        operands: list[str],
        modifiers: list[tuple[Token, list[Token] | None]],
        attributes: ir.DictAttr,
        types: list[ir.Type],
        target: ir.Type | None,
    ) -> ir.Operation:
        name = KEYWORDS[keyword.text][0]
        implied: dict[str, ir.Attribute] = {}
        if predicate or name in PREDICATES:
            predicates = PREDICATES.get(name, [])
            if not predicate or self.unquoted(predicate) not in predicates:
                raise ReadError(predicate or keyword, f"expected {' or '.join(predicates) or 'an SSA value'}")
            implied["predicate"] = ir.IntegerAttr(predicates.index(self.unquoted(predicate)))
        for word, flags in modifiers:
            if word.text in ROUNDING_MODES and not flags and "roundingmode" in op_form(name).properties:
                implied["roundingmode"] = ir.IntegerAttr(ROUNDING_MODES.index(word.text), ir.I32)
            elif word.text == "exact" and not flags and "isExact" in op_form(name).properties:
                implied["isExact"] = ir.UNIT
            elif word.text in FLAGS and flags and FLAGS[word.text][0] in op_form(name).properties:
                with faults_at(word):
                    implied[FLAGS[word.text][0]] = flags_attribute(word.text, [flag.text for flag in flags])
            else:
                raise ReadError(word, f"expected ':', but found '{word.text[:40]}'")
        signature = elementwise_types(name, types, target)
        if signature is None:
            raise ReadError(keyword, f"custom op '{keyword.text}' has the wrong types after its ':'")
        values = self.typed(keyword, operands, signature[0])
        return self.build(keyword, values, signature[1], attributes.updated(implied))

    # Branches

    def target(self, block: Token, operands: list[str] | None, types: list[ir.Type] | None) -> Target:
        return self.scope.block_named(block), self.operands(operands or (), types or (), block.start)

    def _branch(
        self,
        keyword: Token,
        selector: list[ir.Value],
        targets: Sequence[Target],
        attributes: ir.DictAttr,
        implied: Mapping[str, ir.Attribute],
    ) -> ir.Operation:
        operands = selector + [value for _, values in targets for value in values]
        return self.build(keyword, operands, (), attributes.updated(implied), (), [block for block, _ in targets])

    def branch(self, keyword: Token, target: Target, attributes: ir.DictAttr) -> ir.Operation:
        return self._branch(keyword, [], [target], attributes, {})

    def conditional_branch(
        self, keyword: Token, test: Token, weights: list[Token] | None, yes: Target, no: Target, attributes: ir.DictAttr
    ) -> ir.Operation:
        implied = {"operandSegmentSizes": i32_array([1, len(yes[1]), len(no[1])])}
        if weights:
            with faults_at(weights[0]):
                implied["branch_weights"] = i32_array([integer(weight.text) for weight in weights])
        return self._branch(keyword, self.typed(keyword, [test.text], [ir.I1]), [yes, no], attributes, implied)

    def multiway_branch(
        self,
        keyword: Token,
        flag: Token,
        type: ir.Type,
        default: Target,
        cases: list[tuple[Token, Target]],
        attributes: ir.DictAttr,
    ) -> ir.Operation:
        sizes = [len(values) for _, (_, values) in cases]
        implied: dict[str, ir.Attribute] = {
            "operandSegmentSizes": i32_array([1, len(default[1]), sum(sizes)]),
            "case_operand_segments": i32_array(sizes),
        }
        if cases:
            values = Elements((len(cases),), [value.text for value, _ in cases], [])
            with faults_at(cases[0][0]):
                vector = ir.ShapedType(f"vector<{len(cases)}x{type}>", values.shape, type)
                implied["case_values"] = dense_attribute(values, vector)
        targets = [default, *(target for _, target in cases)]
        return self._branch(keyword, self.typed(keyword, [flag.text], [type]), targets, attributes, implied)

    def assertion(self, keyword: Token, test: Token, message: Token, attributes: ir.DictAttr) -> ir.Operation:
        attributes = attributes.updated({"msg": ir.StringAttr(self.unquoted(message))})
        return self.build(keyword, self.typed(keyword, [test.text], [ir.I1]), (), attributes)
