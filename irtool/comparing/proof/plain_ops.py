"""The number of what an op gives, for ops that run no code through an interface."""

from collections.abc import Sequence
from math import prod

from irtool import ir
from irtool.comparing.proof.builder import Builder
from irtool.comparing.proof.labels import label_of
from irtool.comparing.proof.nodes import UNNAMED, Access, Key, Label, Ref
from irtool.interpreter import Site
from irtool.interpreter.plain_ops import case_of, node_for
from irtool.opdefs.arrays import array_of, dtype_of_value
from irtool.opdefs.computing import Computation
from irtool.opdefs.conversion import is_ref, plain_value
from irtool.opdefs.definition import OpDef, Trait
from irtool.opdefs.dialect import Synonym
from irtool.opdefs.interfaces import VariableAccess
from irtool.opdefs.registry import definition_of, dialect_of
from irtool.shapes import all_known
from irtool.values import NoValues, OpFails, np

_MOST_FOLDED_ELEMENTS = 1 << 16
_HANDLE_DTYPES = ("resource", "variant")


class PlainOps:
    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self._terms = builder.terms
        self._labels: dict[object, Label] = {}
        self._computations: dict[object, Computation | None] = {}

    def number(self, site: Site, op: ir.Operation, operands: list[Ref], code: Sequence[Ref] = ()) -> list[Ref]:
        """`code` has the op's regions and functions, and whatever else decides whether and how it runs."""
        definition = definition_of(op.name)
        operands = self._dereferenced(site, op, definition, operands)
        if not code:
            if Trait.CONSTANT in definition.traits and (constant := self._constant(site, op)):
                return [constant]
            if Trait.IDENTITY in definition.traits or is_cast_of_shape(op):
                return operands
        if key := _shared_key(site, op, definition):
            return [self._builder.handle(key, site, op)]
        if not definition.effects.uses_state and definition.effects.is_deterministic:
            self._builder.escape(operands)
            return self._pure(site, op, operands, code)
        keys = [self._builder.followed_key(operand) for operand in operands]
        if not code and self._can_follow(op, definition, keys):
            return self._followed(site, op, operands, keys)
        if _is_random(definition):
            # Independent draws may be made in any order, but two are never one.
            draw = self._label(op), *[each.number for each in (*operands, *code)]
            counts = self._builder.occurrences
            counts.update([draw, op])
            return self._apply(site, op, operands, code, (counts[draw], counts[op]))
        return self.ordered(site, op, operands, code)

    def ordered(self, site: Site, op: ir.Operation, operands: list[Ref], code: Sequence[Ref]) -> list[Ref]:
        """An op that may read and change anything."""
        builder = self._builder
        builder.escape(operands)
        for value, operand in zip(op.operands, operands, strict=False):
            if dtype_of_value(value) == "resource" or is_ref(value.type):
                key = builder.handles.get(operand.number, (UNNAMED, str(operand.number)))
                builder.accesses.append(Access(site, op, key, definition_of(op.name).effects.writes))
        results = self._apply(site, op, operands, [*code, builder.world])
        builder.world = Ref(self._terms.number("after", builder.nodes[-1].number), builder.nodes[-1], -1)
        return results

    def _constant(self, site: Site, op: ir.Operation) -> Ref | None:
        try:
            array = array_of(op.attributes["value"], site.program.module)
        except NoValues:
            # Data that was left out may be anything, whatever its name is.
            is_elided = isinstance(op.attributes["value"], ir.ResourceAttr)
            return self._builder.constant(self._terms.fresh(), site, op) if is_elided else None
        element = op.results[0].type
        element = element.element if isinstance(element, ir.TensorType) else element
        return self._builder.constant(self._terms.constant(array, element.text.removeprefix("!tf_type.")), site, op)

    def _dereferenced(self, site: Site, op: ir.Operation, definition: OpDef, operands: list[Ref]) -> list[Ref]:
        """An op that takes no reference reads the TF1 variable that it is given."""
        ports = definition.signature.operands if definition.signature else ()
        if definition.interface is None or isinstance(definition.interface, VariableAccess):
            for position, value in enumerate(op.operands[: len(operands)]):
                if is_ref(value.type) and not (position < len(ports) and ports[position].is_ref):
                    operands[position] = self.value_of_reference(site, op, operands[position])
        return operands

    def value_of_reference(self, site: Site, op: ir.Operation, reference: Ref) -> Ref:
        builder = self._builder
        if key := builder.followed_key(reference):
            return builder.read(key, site, op)
        number = self._terms.number("read", reference.number, builder.world.number)
        builder.world = Ref(number, builder.node("given", Label("read"), number, [reference, builder.world], site))
        return builder.world

    def _can_follow(self, op: ir.Operation, definition: OpDef, keys: list[Key | None]) -> bool:
        """Whether all the state that it touches is in its operands, and known by name."""
        handles = [dtype_of_value(value) in _HANDLE_DTYPES for value in op.operands]
        gives_handles = any(dtype_of_value(value) in _HANDLE_DTYPES or is_ref(value.type) for value in op.results)
        if definition.signature is None or gives_handles or not any(keys):
            return Trait.ASSERTS in definition.traits and not any(handles)
        if self._builder.is_ordered and definition.effects.writes:
            return False
        return all(key or not is_handle for key, is_handle in zip(keys, handles, strict=True))

    def _followed(self, site: Site, op: ir.Operation, operands: list[Ref], keys: list[Key | None]) -> list[Ref]:
        """The contents of each resource take the place of its handle."""
        builder, definition = self._builder, definition_of(op.name)
        if definition.interface == VariableAccess("assign") and keys[0] and not self._label(op).attributes:
            builder.escape(operands[1:])
            number = self._terms.number("assignment", operands[0].number, operands[1].number)
            node = builder.node("op", self._label(op), number, operands, site, op)
            builder.write(keys[0], Ref(operands[1].number, node), site, op)
            return []
        contents = [builder.read(key, site, op) if key else each for key, each in zip(keys, operands, strict=True)]
        if not definition.effects.writes:
            return self._pure(site, op, contents, ())
        # Two operands may be one variable, which equal contents do not say.
        results = self._apply(site, op, contents, (), tuple(map(keys.index, keys)))
        node = builder.nodes[-1]
        if Trait.ASSERTS in definition.traits:
            builder.executed.assertions.add(node.number)
        for position, key in enumerate(keys):
            if key:
                builder.write(key, Ref(self._terms.number("written", node.number, position), node, -1), site, op)
        return results

    def _pure(self, site: Site, op: ir.Operation, operands: list[Ref], code: Sequence[Ref]) -> list[Ref]:
        dialect = dialect_of(op.name)
        synonym = dialect.synonym(op) if dialect and dialect.synonym and not code else None
        if synonym and Trait.IDENTITY in definition_of(synonym.name).traits:
            return operands
        folded = None if code else self._folded(op, operands)
        if folded is None:
            return self._apply(site, op, operands, code, synonym=synonym)
        number = folded[0] if len(folded) == 1 else self._terms.number("constants", *folded)
        node = self._builder.node("op", self._label(op), number, operands, site, op)
        return [Ref(each, node, port) for port, each in enumerate(folded)]

    def _apply(
        self,
        site: Site,
        op: ir.Operation,
        operands: list[Ref],
        code: Sequence[Ref],
        distinction: tuple[int, ...] = (),
        synonym: Synonym | None = None,
    ) -> list[Ref]:
        label = self._label(op)
        if synonym:
            label = label._replace(name=synonym.name, attributes=())
            further = [self._terms.constant(np.asarray(each, np.int32), "i32") for each in synonym.further_operands]
            operands = [*operands, *[self._builder.constant(each, site, None) for each in further]]
        numbers = [each.number for each in operands]
        if Trait.COMMUTATIVE in definition_of(label.name).traits and "string" not in label.results:
            numbers.sort()
        further_numbers = [each.number for each in code]
        number = self._terms.number(label, site.is_compiled, distinction, tuple(numbers), *further_numbers)
        self._builder.executed.ops.add(number)
        node = self._builder.node("op", label, number, [*operands, *code], site, op)
        return self._builder.results(node, len(op.results))

    def _label(self, op: ir.Operation) -> Label:
        case = case_of(op)
        if case not in self._labels:
            self._labels[case] = label_of(op)
        return self._labels[case]

    def _folded(self, op: ir.Operation, operands: Sequence[Ref]) -> list[int] | None:
        constants, dtypes = self._terms.constants, [*map(dtype_of_value, op.results)]
        if not all(each.number in constants for each in operands) or not dtypes:
            return None
        computation, arrays = self._computation(op), [constants[each.number] for each in operands]
        if computation is None or any(each.size > _MOST_FOLDED_ELEMENTS for each in arrays):
            return None
        try:
            foreseen = computation.foresee(arrays)
            shapes = [all_known(each.shape) for each in foreseen]
            if any(shape is None or prod(shape) > _MOST_FOLDED_ELEMENTS for shape in shapes):
                return None
            with np.errstate(all="ignore"):
                return [*map(self._terms.constant, computation.compute(arrays, foreseen), dtypes)]
        except (NoValues, OpFails):
            return None

    def _computation(self, op: ir.Operation) -> Computation | None:
        case = case_of(op)
        if case not in self._computations:
            has_handles = any(dtype_of_value(each) in (*_HANDLE_DTYPES, "") for each in op.operands + op.results)
            try:
                computation = None if has_handles else Computation(node_for(op))
            except (NoValues, OpFails):
                computation = None
            self._computations[case] = computation if computation and not computation.needs else None
        return self._computations[case]


def is_cast_of_shape(op: ir.Operation) -> bool:
    if Trait.CAST not in definition_of(op.name).traits:
        return False
    source, target = op.operands[0].type, op.results[0].type
    if isinstance(source, ir.TensorType) and isinstance(target, ir.TensorType) and source.element is target.element:
        return True
    return dtype_of_value(op.operands[0]) == dtype_of_value(op.results[0]) != ""


def _shared_key(site: Site, op: ir.Operation, definition: OpDef) -> Key | None:
    """The name of the variable or the table that the op gives a handle to."""
    if op.operands or len(op.results) != 1 or not _names_resource(definition):
        return None
    container, name = [
        plain_value(op.attributes.get(each) or ir.StringAttr("")) for each in ("container", "shared_name")
    ]
    name = name or site.node_name(op)
    return (container, name) if name and isinstance(name, str) and isinstance(container, str) else None


def _names_resource(definition: OpDef) -> bool:
    """Variables and tables hold only data. An iterator or a queue may hold code, or other handles."""
    attributes = definition.signature.attributes if definition.signature else {}
    is_table = "key_dtype" in attributes
    return "shared_name" in attributes and (is_table or definition.interface == VariableAccess("create"))


def _is_random(definition: OpDef) -> bool:
    """Whether its only state is a generator of its own."""
    signature = definition.signature
    if signature is None or definition.effects.is_deterministic or "seed2" not in signature.attributes:
        return False
    return all(port.type not in _HANDLE_DTYPES and not port.is_ref for port in signature.operands + signature.results)
