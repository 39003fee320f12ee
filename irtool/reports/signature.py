"""What each public function takes and gives, and which sizes it accepts."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from irtool import ir
from irtool.analysis import Analysis, Entry, Requirement
from irtool.analysis.accepted import AcceptedInputs
from irtool.analysis.exact_while import Need, exact_while
from irtool.analysis.inputs import argument_attributes
from irtool.reports.definitions import DefiningNames
from irtool.reports.records import SpelledShape
from irtool.reports.signature_ports import output_names, result_facts
from irtool.reports.smallest_input import Shapes, smallest_inputs
from irtool.shapes import Condition, Shape, Unknown
from irtool.shapes.dims import SizeRebuilder
from irtool.shapes.phrasing import spell_condition
from irtool.shapes.polynomial import Symbol
from irtool.shapes.solving.simplest import simplest_conditions
from irtool.shapes.spelling import definition_of_alias, spell


class SignaturePort(NamedTuple):
    """An input or an output. An input's size is a number or a name, and one name twice means equal."""

    name: str
    dtype: str
    shape: SpelledShape


class ModelSignature(NamedTuple):
    """No input runs unless it meets what the function `requires`.

    One that breaks a condition of `empty_unless` runs, but empties a convolution or a pool. `data_decides` says that
    a run may also fail for a reason that sizes do not show. `definitions` has the names of long expressions.
    All of it holds within the bounds of `exact_while`; beyond them an integer wraps around or a float rounds.
    """

    name: str
    inputs: list[SignaturePort]
    outputs: list[SignaturePort]
    requires: list[Need]
    empty_unless: list[Need]
    data_decides: bool
    smallest_input: dict[str, tuple[int, ...]] | None
    definitions: dict[str, str]
    exact_while: list[Need]


def signatures_in(analysis: Analysis, function: str | None = None) -> list[ModelSignature]:
    """The signature of every public function, or of the one that is named. The analysis must have no errors."""
    entries = analysis.exported
    if function is not None:
        names = [ir.symbol_name(entry.function) or "" for entry in entries]
        entries = [entry for entry, name in zip(entries, names, strict=True) if name == function.removeprefix("@")]
        if not entries:
            raise ir.Error(f"no public function is named '{function}'; the file has {', '.join(names) or 'none'}")
    writers = [_Writer(analysis, entry) for entry in entries]
    smallest = smallest_inputs(analysis, [writer.accepted for writer in writers])
    return [writer.signature(shapes) for writer, shapes in zip(writers, smallest, strict=True)]


class _Writer:
    def __init__(self, analysis: Analysis, entry: Entry) -> None:
        self._analysis = analysis
        self._entry = entry
        self.accepted = AcceptedInputs(entry, _shared_requirements(entry))
        self._fed = {value: analysis.inputs[value].names[0] for value in entry.inputs if not _is_bound(analysis, value)}
        self._name = DefiningNames(analysis.names)

    def signature(self, smallest: Shapes | None) -> ModelSignature:
        analysis, entry, accepted = self._analysis, self._entry, self.accepted
        inputs = [
            SignaturePort(name, entry.inputs[value].dtype, self._spell(accepted.input_shape(entry.inputs[value])))
            for value, name in self._fed.items()
        ]
        outputs = [
            SignaturePort(name, fact.dtype, self._spell(fact.shape and tuple(map(accepted.simplify, fact.shape))))
            for name, fact in zip(output_names(analysis.module, entry.function), result_facts(entry), strict=False)
        ]
        conditions = accepted.conditions()
        requires = [self._need(each, source.op) for each, source in conditions if _can_be_written_out(each)]
        data_decides = self._data_decides() or len(requires) < len(conditions)
        empty_unless = [need for need in self._needs_for_nonempty_results() if need not in requires]
        name = ir.symbol_name(entry.function) or ""
        bounds = self._bounds()
        definitions = self._name.definitions()
        return ModelSignature(
            name, inputs, outputs, requires, empty_unless, data_decides, self._by_name(smallest), definitions, bounds
        )

    def _by_name(self, shapes: Shapes | None) -> dict[str, tuple[int, ...]] | None:
        """The shapes of the inputs that a caller gives, if each of those has a rank."""
        if shapes is None or any(self._entry.inputs[value].shape is None for value in self._fed):
            return None
        return {name: shapes[value] for value, name in self._fed.items() if value in shapes}

    def _bounds(self) -> list[Need]:
        """In the names that the inputs are shown with."""
        shown = SizeRebuilder(self.accepted.input_size)
        claims = [(bound.substituted(shown), op) for bound, op in exact_while(self._analysis, self._entry)]
        needs = [self._need(claim, op) for claim, op in claims if isinstance(claim, Condition) or claim is False]
        return list({need.condition: need for need in needs}.values())

    def _needs_for_nonempty_results(self) -> Iterator[Need]:
        form = self.accepted.form.copy()
        form.add(self.accepted.for_nonempty_results())
        for condition, requirement in () if form.is_impossible else simplest_conditions(form):
            if requirement.for_nonempty_result and _can_be_written_out(condition):
                yield self._need(condition, requirement.op)

    def _data_decides(self) -> bool:
        accepted = self.accepted
        if self._entry.data_decides or len(accepted.requirements) < len(self._entry.requirements):
            return True
        unsure = [each.condition for each in accepted.requirements if not (each.is_sure or each.for_nonempty_result)]
        is_met = [
            isinstance(each, Condition) and accepted.form.domain.simplify_condition(each) is True for each in unsure
        ]
        return accepted.depends_on_data or not all(is_met)

    def _need(self, condition: Condition | bool, op: ir.Operation) -> Need:
        return Need(spell_condition(condition, self._name), self._analysis.node_name(op), op.name)

    def _spell(self, shape: Shape) -> SpelledShape:
        if shape is None:
            return None
        return tuple(
            [
                None if isinstance(size, Unknown) else size if isinstance(size, int) else spell(size, self._name)
                for size in shape
            ]
        )


def _can_be_written_out(condition: Condition) -> bool:
    """Whether it is short enough to need no names but those of the inputs' sizes."""
    symbols: list[Symbol] = []

    def note(symbol: Symbol) -> str:
        symbols.append(symbol)
        return "n"

    spell_condition(condition, note)
    return all(definition_of_alias(symbol) is None for symbol in symbols)


def _shared_requirements(entry: Entry) -> Sequence[Requirement]:
    """Where any node can be fetched alone, an input is refused only for what every result requires."""
    first, *others = list(entry.requirements_by_fetch()) or [[]]
    shared = set(first).intersection(*others)
    return [requirement for requirement in first if requirement in shared]


def _is_bound(analysis: Analysis, value: ir.Value) -> bool:
    """Whether the model itself supplies this argument, as it does a variable."""
    source = analysis.inputs[value]
    return isinstance(value.owner, ir.Block) and "tf_saved_model.bound_input" in argument_attributes(
        source.function, source.position
    )
