"""The inputs that an entry function accepts."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from irtool import ir
from irtool.analysis.invocation import Requirement
from irtool.analysis.names import symbols_in
from irtool.analysis.result import Analysis, Entry
from irtool.shapes import Claim, Condition, Dim, Dims, Expr, Tensor
from irtool.shapes.polynomial import Symbol
from irtool.shapes.solving.budget import Budget
from irtool.shapes.solving.normal_form import NormalForm
from irtool.shapes.solving.points import Point
from irtool.shapes.solving.search import Sizes, conflict_among, is_refuted, sizes_that_fit
from irtool.shapes.solving.simplest import add_in_stages, drop_implied, input_size, simplest_conditions, simplest_size


class Conflict(NamedTuple):
    """Requirements that are proved to leave no input. Unless `is_whole`, the proof also needs earlier ones."""

    requirements: list[Requirement]
    is_whole: bool


def input_symbols(entry: Entry) -> list[Symbol]:
    """The open sizes of the inputs, in their order."""
    return list(dict.fromkeys(symbol for fact in entry.inputs.values() for symbol in symbols_in(fact.shape)))


def necessary(requirements: Sequence[Requirement]) -> list[Requirement]:
    """The requirements without which no run finishes."""
    return [each for each in requirements if each.is_sure and not each.for_nonempty_result]


class AcceptedInputs:
    """All of this is about inputs whose open sizes are at least 1. `requirements` may be a part of the entry's.

    A quick one leaves out the conditions on sizes that data decides, and does not look for the simplest form.
    """

    def __init__(
        self, entry: Entry, requirements: Sequence[Requirement] | None = None, *, is_quick: bool = False
    ) -> None:
        self.entry = entry
        self.symbols = input_symbols(entry)
        inputs = frozenset(self.symbols)
        self.is_input = inputs.__contains__
        self.requirements = entry.requirements if requirements is None else requirements
        self._given: list[tuple[Condition | bool, Requirement]] = []
        about_data: list[tuple[Condition | bool, Requirement]] = []
        for each in necessary(self.requirements):
            is_about_inputs = isinstance(each.condition, bool) or each.condition.symbols <= inputs
            (self._given if is_about_inputs else about_data).append((each.condition, each))
        self.form: NormalForm[Requirement] = NormalForm(self.is_input, (), Budget(self._given))
        self.depends_on_data = bool(about_data)
        if is_quick:
            self.form.add(self._given)
        else:
            self._work_out(about_data)

    def _work_out(self, about_data: list[tuple[Condition | bool, Requirement]]) -> None:
        """Solve the requirements in stages. Each has a budget of its own, so that a hard one cannot starve the next."""
        form = self.form
        add_in_stages(form, self._given)
        form.budget = Budget(scale=0.25)
        form.add(about_data)
        self.depends_on_data = form.forget_data()
        form.budget = Budget()
        drop_implied(form)
        form.budget = Budget(self._given)

    def simplify(self, dim: Dim) -> Dim:
        """A size that equals `dim` for every input that runs."""
        return dim if self.form.is_impossible else simplest_size(self.form, dim)

    def input_size(self, symbol: Symbol) -> Dim:
        return input_size(self.form, symbol)

    def input_shape(self, fact: Tensor) -> Dims | None:
        """Each size is a number or a symbol, and one symbol twice means that two sizes must be equal."""
        if fact.shape is None:
            return None
        symbols = [size.atom if isinstance(size, Expr) else None for size in fact.shape]
        pairs = zip(fact.shape, symbols, strict=True)
        return tuple([self.input_size(symbol) if isinstance(symbol, Symbol) else size for size, symbol in pairs])

    def conditions(self) -> list[tuple[Condition, Requirement]]:
        """What the inputs must meet besides their `input_shape`, each with the requirement that asks for it."""
        return simplest_conditions(self.form)

    def source_of_size(self, symbol: Symbol) -> Requirement:
        """The requirement for which `input_shape` shows a number or another symbol in the place of this one."""
        return self.form.bindings.get(symbol) or self.form.narrowings[symbol][-1].source

    def conflict(self) -> Conflict | None:
        return Conflict(*conflict_among(self.form, self._given)) if is_refuted(self.form) else None

    def for_nonempty_results(self) -> list[tuple[Claim, Requirement]]:
        wished = [(each.condition, each) for each in self.requirements if each.is_sure and each.for_nonempty_result]
        return [each for each in wished if isinstance(each[0], bool) or all(map(self.is_input, each[0].symbols))]

    def nearest(self, wanted: Mapping[Symbol, int], *claims: Claim) -> Sizes | None:
        """Sizes near those `wanted`, and small otherwise, that meet every requirement and these further claims."""
        if any(claim is None for claim in claims):
            return None
        further = [claim for claim in claims if claim is not None]
        form: NormalForm[Any] = self.form.copy()
        form.add([(claim, None) for claim in further])
        conditions = [condition for condition, _ in self._given] + further
        return sizes_that_fit(form, conditions, dict.fromkeys(self.symbols, 0) | dict(wanted))

    def example(self, wanted: Mapping[Symbol, int], *claims: Claim) -> Sizes | None:
        """`nearest`, and if possible such that no convolution or pool is empty."""
        preferred = [claim for claim, _ in self.for_nonempty_results()]
        return (self.nearest(wanted, *claims, *preferred) if preferred else None) or self.nearest(wanted, *claims)


def shapes_at(entry: Entry, sizes: Sizes) -> dict[ir.Value, tuple[int, ...]]:
    """The shape of each input that has a rank and is no handle."""
    point = Point(sizes.__getitem__)
    return {
        value: tuple([point.value(size) for size in fact.shape if isinstance(size, int | Expr)])
        for value, fact in entry.inputs.items()
        if fact.shape is not None and fact.dtype not in ("resource", "variant")
    }


def spell_inputs(analysis: Analysis, shapes: Mapping[ir.Value, Sequence[object]]) -> str:
    """As `--input` takes them. Scalars are left out."""
    specs = [f"{analysis.inputs[value].names[0]}={_joined(shape)}" for value, shape in shapes.items() if shape]
    return " ".join(specs)


def exact_specs(analysis: Analysis, shapes: Mapping[ir.Value, Sequence[object]]) -> list[str]:
    """The `--input` values that give these shapes to these very inputs, whatever other functions have."""
    inputs = [(analysis.inputs[value], shape) for value, shape in shapes.items()]
    return [f"@{ir.symbol_name(each.function)}:{each.position}={_joined(shape)}" for each, shape in inputs]


def _joined(shape: Sequence[object]) -> str:
    return ",".join(map(str, shape))
