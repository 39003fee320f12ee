"""Prints the custom forms of the tf_executor and tf_device dialects, or None where a form cannot describe an op."""

from collections.abc import Sequence

from irtool import ir
from irtool.syntax.op_printer import Body, OpText
from irtool.syntax.routing import INDEX_TENSOR, routing_types
from irtool.syntax.standard_printer import StandardPrinter, sizes_in, types_of
from irtool.syntax.value_names import yields_results


def _are_controls(values: Sequence[ir.Value]) -> bool:
    return all(value.type is ir.CONTROL for value in values)


def _terminator_operands(op: ir.Operation, name: str) -> list[ir.Value] | None:
    """What the op's only block ends by passing on, if it ends with an op of that name."""
    last = op.body.last if len(op.regions[0].blocks) == 1 else None
    return last.operands if last and last.name == name and not last.successors else None


class TensorFlowPrinter(StandardPrinter):
    def graph(self, op: ir.Operation) -> OpText | None:
        fetched = _terminator_operands(op, "tf_executor.fetch")
        if fetched is None or op.operands or ir.CONTROL in types_of(op.results):
            return None
        count = len(op.results)
        if types_of(fetched[:count]) != types_of(op.results) or not _are_controls(fetched[count : count + 1]):
            return None
        return [" ", Body(op.regions[0]), self.dictionary(op.attributes)]

    def island(self, op: ir.Operation) -> OpText | None:
        yielded = _terminator_operands(op, "tf_executor.yield")
        if yielded is None or not yields_results(op, yielded):
            return None
        controls = f"({self.operands(op.operands)})" if op.operands else ""
        return [controls + " ", Body(op.regions[0]), self.dictionary(op.attributes)]

    def fetch(self, op: ir.Operation) -> OpText:
        return self.typed_operands(op.operands) + self.dictionary(op.attributes)

    def control_trigger(self, op: ir.Operation) -> OpText | None:
        if not _are_controls(op.operands) or types_of(op.results) != [ir.CONTROL]:
            return None
        return f" {self.operands(op.operands)}{self.dictionary(op.attributes)}"

    def routing(self, op: ir.Operation, details: str = "", omitted: Sequence[str] = ()) -> OpText | None:
        """With the type of the data alone where that implies the others, and otherwise with the whole signature."""
        if not op.operands or not op.results:
            return None
        data, results = op.results[0].type, types_of(op.results)
        inputs, implied_results = routing_types(op.name, data)
        if op.name == "tf_executor.Merge" and len(results) == 3 and not op.results[1].users:
            results[1] = INDEX_TENSOR  # TensorFlow drops this type; we do too, where nothing depends on it
        has_inputs = op.name == "tf_executor.Exit" or types_of(op.operands[: len(inputs)]) == inputs
        is_short = has_inputs and results == implied_results and _are_controls(op.operands[len(inputs) :])
        is_short = is_short and not isinstance(data, ir.FunctionType)
        types = self.values.types[data] if is_short else self.signature(op.operands, op.results)
        return f" {self.operands(op.operands)}{details} : {types}{self.dictionary(op.attributes, omitted)}"

    def enter(self, op: ir.Operation) -> OpText | None:
        omitted = ["frame_name", "parallel_iterations", "is_constant"]
        match list(map(op.attributes.get, omitted)):
            case [ir.StringAttr() as frame, ir.IntegerAttr(type=ir.I64) | None as count, ir.BoolAttr() | None as flag]:
                details = f" frame {self.values.attributes[frame]}"
                if isinstance(count, ir.IntegerAttr) and count.value != 10:
                    details += f" parallel_iterations {count.value}"
                return self.routing(op, details + " constant " * (flag is ir.BoolAttr(True)), omitted)
        return None

    def switch_n(self, op: ir.Operation) -> OpText | None:
        outputs, controls = op.results[:-1], op.operands[2:]
        if len(op.operands) < 2 or len(set(types_of(outputs))) != 1 or not _are_controls([op.results[-1], *controls]):
            return None
        if op.attributes.get("num_outs") is not ir.IntegerAttr(len(outputs)):
            return None
        text = f" {self.operands(op.operands[:2])} of {len(outputs)}" + (
            f" ({self.operands(controls)})" if controls else ""
        )
        return f"{text} : {self.types(outputs[:1])}{self.dictionary(op.attributes, ['num_outs'])}"

    def loop_source(self, op: ir.Operation) -> OpText | None:
        if op.operands or types_of(op.results[1:]) != [ir.TOKEN, ir.CONTROL]:
            return None
        return f" : {self.types(op.results[:1])}{self.dictionary(op.attributes)}"

    def loop_sink(self, op: ir.Operation) -> OpText | None:
        token, data = op.operands[:1], op.operands[1:]
        if types_of(token) != [ir.TOKEN] or not data or not _are_controls(data[1:]):
            return None
        return (
            f"[{self.operands(token)}] {self.operands(data)} : {self.types(data[:1])}{self.dictionary(op.attributes)}"
        )

    def replicate(self, op: ir.Operation) -> OpText | None:
        returned, count = _terminator_operands(op, "tf_device.return"), op.attributes.get("n")
        sizes = sizes_in(op.attributes.get("operandSegmentSizes")) or [0, 0]
        if returned is None or not isinstance(count, ir.IntegerAttr) or count.value < 2 or len(sizes) != 2:
            return None
        replicas, (replicated, packed) = count.value, sizes
        if (
            replicated + packed != len(op.operands)
            or replicated % replicas
            or len(op.results) != len(returned) * replicas
        ):
            return None
        groups = [op.operands[start : start + replicas] for start in range(0, replicated, replicas)]
        groups += [[operand] for operand in op.operands[replicated:]]
        if [set(types_of(group)) for group in groups] != [{argument.type} for argument in op.body.arguments]:
            return None
        # TensorFlow drops the types of the results; we do too, where nothing depends on them.
        if any(result.users and result.type is not returned[result.index // replicas].type for result in op.results):
            return None
        inputs = [
            f"{self.operands(group) if len(group) == 1 else f'[{self.operands(group)}]'} as {self.argument(argument)}"
            for group, argument in zip(groups, op.body.arguments, strict=True)
        ]
        head = (f"({', '.join(inputs)})" if inputs else "") + self.dictionary(op.attributes, ["operandSegmentSizes"])
        return [head + " ", Body(op.regions[0], labels_entry=False)]
