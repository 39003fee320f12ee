"""Builds the custom forms of the tf_executor and tf_device dialects."""

from collections.abc import Sequence
from typing import NamedTuple

from irtool import ir
from irtool.syntax.arithmetic import i32_array
from irtool.syntax.op_builder import Argument
from irtool.syntax.parser import ReadError, Token
from irtool.syntax.routing import INDEX_TENSOR, routing_types
from irtool.syntax.standard_builder import StandardBuilder, TypedOperands

# A count in the text costs nothing to write, but each result that it asks for takes memory.
_MAX_IMPLIED_RESULTS = 1 << 16


class ReplicateHead(NamedTuple):
    keyword: Token
    operands: list[ir.Value]
    attributes: ir.DictAttr
    replicas: int


class TensorFlowBuilder(StandardBuilder):
    def _terminator(self, keyword: Token, region: ir.Region, name: str) -> ir.Operation:
        """The last op of a single-block region, which may be left out when it has no operands."""
        if len(region.blocks) > 1:
            raise ReadError(keyword, f"custom op '{keyword.text}' expects a single block region")
        if not region.blocks:
            region.blocks.append(ir.Block())
            region.blocks[0].region = region
        last = region.blocks[0].last
        if last is None or last.name != name:
            last = ir.Operation(name, position=keyword.start)
            region.blocks[0].append(last)
        return last

    def _controls(self, keyword: Token, controls: Sequence[str]) -> list[ir.Value]:
        return self.typed(keyword, controls, [ir.CONTROL] * len(controls))

    def graph(self, keyword: Token, region: ir.Region, attributes: ir.DictAttr) -> ir.Operation:
        types = [value.type for value in self._terminator(keyword, region, "tf_executor.fetch").operands]
        return self.build(
            keyword, (), types[: types.index(ir.CONTROL)] if ir.CONTROL in types else types, attributes, [region]
        )

    def island(self, keyword: Token, controls: list[str], region: ir.Region, attributes: ir.DictAttr) -> ir.Operation:
        types = [value.type for value in self._terminator(keyword, region, "tf_executor.yield").operands]
        return self.build(keyword, self._controls(keyword, controls), [*types, ir.CONTROL], attributes, [region])

    def fetch(self, keyword: Token, operands: TypedOperands, attributes: ir.DictAttr) -> ir.Operation:
        return self.terminator(keyword, attributes, operands)

    def control_trigger(self, keyword: Token, controls: list[str], attributes: ir.DictAttr) -> ir.Operation:
        return self.build(keyword, self._controls(keyword, controls), [ir.CONTROL], attributes)

    def routing(self, keyword: Token, operands: list[str], type: ir.Type, attributes: ir.DictAttr) -> ir.Operation:
        """An op written with its whole signature, or with only the type of its data."""
        inputs, results = (
            (type.inputs, type.results) if isinstance(type, ir.FunctionType) else routing_types(keyword.text, type)
        )
        if keyword.text == "tf_executor.Exit" and not isinstance(type, ir.FunctionType):
            values = [self._untyped(keyword, operands[0], type)]
        else:
            values = self.typed(keyword, operands[: len(inputs)], inputs)
        return self.build(keyword, values + self._controls(keyword, operands[len(values) :]), results, attributes)

    def _untyped(self, keyword: Token, operand: str, likely_type: ir.Type) -> ir.Value:
        """TensorFlow prints no type for these operands, even when it differs from the result's."""
        return self.scope.use(operand, likely_type, keyword.start, is_certain=False)

    def switch_n(
        self,
        keyword: Token,
        data: Token,
        index: Token,
        count: Token,
        controls: list[str],
        type: ir.Type,
        attributes: ir.DictAttr,
    ) -> ir.Operation:
        outputs = self.number(count, None)
        if not isinstance(outputs, ir.IntegerAttr) or not 0 <= outputs.value <= _MAX_IMPLIED_RESULTS:
            raise ReadError(count, f"expected between 0 and {_MAX_IMPLIED_RESULTS} outputs")
        values = [
            self._untyped(keyword, data.text, type),
            self._untyped(keyword, index.text, INDEX_TENSOR),
            *self._controls(keyword, controls),
        ]
        types = [type] * outputs.value + [ir.CONTROL]
        return self.build(keyword, values, types, attributes.updated({"num_outs": outputs}))

    def enter(
        self,
        keyword: Token,
        operands: list[str],
        frame: Token,
        iterations: Token | None,
        constant: Token | None,
        type: ir.Type,
        attributes: ir.DictAttr,
    ) -> ir.Operation:
        implied = {
            "frame_name": self.string(frame, None),
            "parallel_iterations": self.number(iterations, None) if iterations else ir.IntegerAttr(10),
            "is_constant": ir.BoolAttr(constant is not None),
        }
        return self.routing(keyword, operands, type, attributes.updated(implied))

    def loop_source(self, keyword: Token, type: ir.Type, attributes: ir.DictAttr) -> ir.Operation:
        return self.build(keyword, (), [type, ir.TOKEN, ir.CONTROL], attributes)

    def loop_sink(
        self, keyword: Token, token: Token, operands: list[str], type: ir.Type, attributes: ir.DictAttr
    ) -> ir.Operation:
        values = self.typed(keyword, [token.text, operands[0]], [ir.TOKEN, type]) + self._controls(
            keyword, operands[1:]
        )
        return self.build(keyword, values, (), attributes)

    def open_replicate(
        self, keyword: Token, inputs: list[tuple[list[str] | Token, Argument]] | None, attributes: ir.DictAttr
    ) -> ReplicateHead:
        """A list of values has one for each replica. A single value is packed, and comes after all the lists."""
        count = attributes.get("n")
        if not isinstance(count, ir.IntegerAttr) or count.value < 2:
            raise ReadError(keyword, "custom op 'tf_device.replicate' expects 'n' to be at least 2")
        replicated = [(values, argument) for values, argument in inputs or () if isinstance(values, list)]
        packed = [([value.text], argument) for value, argument in inputs or () if isinstance(value, Token)]
        for values, _ in replicated:
            if len(values) != count.value:
                message = (
                    f"expects number of operands for replicated input to be 'n' ({count.value}), got {len(values)}"
                )
                raise ReadError(keyword, f"custom op 'tf_device.replicate' {message}")
        operands = [
            operand
            for values, argument in replicated + packed
            for operand in self.typed(keyword, values, [argument.type] * len(values))
        ]
        sizes = i32_array([len(operands) - len(packed), len(packed)])
        self.open_region()
        if operands:
            self.label(None, [argument for _, argument in replicated + packed])
        attributes = attributes.updated({"operandSegmentSizes": sizes, "operand_segment_sizes": None})
        return ReplicateHead(keyword, operands, attributes, count.value)

    def replicate(self, head: ReplicateHead, _: None) -> ir.Operation:
        region = self.close_region()
        returned = self._terminator(head.keyword, region, "tf_device.return").operands
        if len(returned) * head.replicas > _MAX_IMPLIED_RESULTS:
            raise ReadError(head.keyword, f"custom op 'tf_device.replicate' has over {_MAX_IMPLIED_RESULTS} results")
        types = [value.type for value in returned for _ in range(head.replicas)]
        return self.build(head.keyword, head.operands, types, head.attributes, [region])
