"""Why a rank or a size is unknown: following each question back until it has an answer."""

from typing import Literal, NamedTuple

from irtool import ir
from irtool.analysis import Analysis, Origin
from irtool.analysis.names import symbols_in
from irtool.dialects.tf.rules.variables import content
from irtool.opdefs.consulted import consulted_values
from irtool.opdefs.definition import Trait
from irtool.opdefs.interfaces import Branch, Loop
from irtool.opdefs.parts import evaluator
from irtool.reports.records import CauseKind
from irtool.shapes import INTEGER_DTYPES, UNKNOWN
from irtool.structure.queries import back_edge, forwarded_from, has_trait, interface_of, route_of

# Their rules use a value when it is known, but it is data rather than a shape, and is not expected to be.
_COUNTING = ("tf.Where", "tf.Unique", "tf.ListDiff", "tf.DynamicPartition", "tf.Segment", "tf.SparseSegment")


About = Literal["rank", "elements"] | int


class Question(NamedTuple):
    """What is unknown about a value: its rank, its elements, or the size at one axis."""

    value: ir.Value
    about: About


class Root(NamedTuple):
    kind: CauseKind
    value: ir.Value
    reason: str
    remedy: str


Answer = list[Question | Root]

_DECLARE = "state the shape in its type, or pass it through tf.EnsureShape"


class Investigator:
    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.facts = analysis.facts

    def open_questions(self, value: ir.Value) -> Answer:
        shape = self.facts[value].shape
        if shape is None:
            return [Question(value, "rank")]
        return [question for axis in range(len(shape)) for question in self._asked_of(value, axis)]

    def _asked_of(self, value: ir.Value, about: About) -> Answer:
        """The questions that this one comes down to. A symbol leads straight to where it first stands."""
        fact = self.facts[value]
        if about == "elements":
            parts = (UNKNOWN,) if fact.value is None else fact.value
        elif fact.shape is None:
            return [Question(value, "rank")]
        else:
            parts = () if about == "rank" else fact.shape[about : about + 1]
        origins = [symbol.origin for symbol in symbols_in(parts)]
        questions: Answer = [_first_asked(origin) for origin in origins if isinstance(origin, Origin)]
        return [*questions, Question(value, about)] if UNKNOWN in parts else questions

    def answer(self, question: Question) -> Answer:
        value, about = question
        if inner := forwarded_from(value):
            return self._asked_of(inner, about)
        if value in self.analysis.inputs:
            return [self._input(question)]
        if value in self.analysis.sources:
            return self._from_callers(question) or self._arrival(question)
        if isinstance(value.owner, ir.Operation):
            return self._computation(question, value.owner)
        return [Root("no rule", value, "it is given by an op whose regions or functions have no rule", _DECLARE)]

    def _input(self, question: Question) -> Root:
        value, about = question
        name = self.analysis.inputs[value].names[0]
        if about == "elements":
            return Root("input", value, "a shape depends on the values fed to this input", "make it a constant")
        shape = content(self.facts[value]).shape
        if shape is None:
            return Root("input", value, "this input has no rank", f"--input {name}=SIZE,SIZE,...")
        sizes = ",".join(str(size) if isinstance(size, int) else "SIZE" for size in shape)
        return Root("input", value, "the caller chooses sizes of this input", f"--input {name}={sizes}")

    def _from_callers(self, question: Question) -> Answer:
        """A size with no symbol differs between the calls of this function, so it came in with an operand."""
        value, about = question
        shape = self.facts[value].shape or ()
        if (
            isinstance(about, str)
            or shape[about : about + 1] != (UNKNOWN,)
            or not isinstance(value.owner, ir.Operation)
        ):
            return []
        varying = [operand for operand in value.owner.operands if UNKNOWN in (self.facts[operand].shape or ())]
        return [each for operand in varying for each in self.open_questions(operand)]

    def _arrival(self, question: Question) -> Answer:
        """A value that a call, a branch or a loop hands on."""
        value, about = question
        owner = value.owner
        sources = list(self.analysis.sources[value])
        earlier = [each for source in sources for each in self._asked_of(source, about)]
        unknowable: Answer = [each for each in earlier if isinstance(each, Question) and isinstance(each.about, str)]
        what = "rank" if about == "rank" else "value" if about == "elements" else "size"
        if entry := _loop_entry(value):
            if isinstance(about, str) and (on_entry := self._asked_of(entry, about)):
                return on_entry
            reason = f"the {what} changes from one trip of this loop to the next"
            remedy = "keep it the same on every trip, for instance by writing into a tensor of the final size"
            return [Root("loop", value, reason, remedy), *unknowable]
        if unknowable or (earlier and len(sources) == 1):
            return unknowable or earlier
        if isinstance(interface_of(owner), Branch) or route_of(owner) == "merge":
            return [Root("branches", value, f"the branches give different {what}s", "make them agree")]
        remedy = "-tf-guarantee-all-funcs-one-use gives each caller its own copy"
        return [Root("callers", value, f"the {what} differs from one call to another", remedy)]

    def _computation(self, question: Question, op: ir.Operation) -> Answer:
        value, about = question
        operands = tuple([self.facts[operand] for operand in op.operands])
        if about == "elements":
            return self._elements(value, op)
        node = self.analysis.inferrer.node(op, operands)
        rule, _, error, *_ = self.analysis.inferrer.apply(node)
        if rule is None:
            remedy = f'register one with @irtool.rule("{op.name.removeprefix("tf.")}") and --load it'
            return [Root("no rule", value, f"'{op.name}' has no shape rule", remedy)]
        if error:
            return [Root("contradiction", value, f"this op cannot run: {error}", "correct its operands")]
        consulted = consulted_values(rule, node)
        answer: Answer = []
        for operand, fact, is_consulted in zip(op.operands, operands, consulted, strict=True):
            is_read = is_consulted and fact.dtype in INTEGER_DTYPES and not op.name.startswith(_COUNTING)
            if fact.dtype in ("resource", "variant"):
                answer.append(self._contents(value, op, operand))
            elif (
                fact.shape is None or UNKNOWN in fact.shape or (is_read and about == "rank" and fact.elements() is None)
            ):
                answer += self.open_questions(operand)
            elif is_read and about != "rank" and (fact.value is None or UNKNOWN in fact.value):
                answer.append(Question(operand, "elements"))
        return answer or [_data_dependent(value, op)]

    def _elements(self, value: ir.Value, op: ir.Operation) -> Answer:
        if has_trait(op, Trait.READS_SHAPE):
            return self.open_questions(op.operands[value.index]) or [_data_dependent(value, op)]
        is_computed = evaluator.find(op.name) is not None and self.facts[value].dtype in INTEGER_DTYPES
        earlier = [each for operand in op.operands if is_computed for each in self._asked_of(operand, "elements")]
        return earlier or [Root("data", value, f"a shape depends on the values that '{op.name}' computes", _DECLARE)]

    def _contents(self, value: ir.Value, op: ir.Operation, handle: ir.Value) -> Root:
        if "Variable" not in op.name and not op.name.startswith("tf.Resource"):
            reason = "the shape or the number of what this list, dataset or table holds is not fixed"
            return Root("handle", value, reason, "give it a full element shape, and a length, where it is made")
        source = self._handle_source(handle)
        remedy = "give it the element type !tf_type.resource<tensor<...>>"
        if source in self.analysis.inputs:
            remedy = f"--input {self.analysis.inputs[source].names[0]}=SIZE,SIZE,... or {remedy}"
        return Root("variable", source, "this variable's type does not give its whole shape", remedy)

    def _handle_source(self, handle: ir.Value) -> ir.Value:
        seen = {handle}
        while True:
            owner = handle.owner
            earlier = [forwarded_from(handle), *self.analysis.sources.get(handle, ())]
            if isinstance(owner, ir.Operation) and _hands_on(owner):
                earlier.insert(0, owner.operands[handle.index])
            source = next((each for each in earlier if each and each not in seen), None)
            if source is None:
                return handle
            seen.add(handle := source)


def _first_asked(origin: Origin) -> Question | Root:
    if origin.axis is not None:
        return Question(origin.value, origin.axis)
    reason = "the size changes from one iteration of this loop to the next"
    return Root("loop", origin.value, reason, "write into a tensor of the final size, or bound the loop by a size")


def _hands_on(op: ir.Operation) -> bool:
    return has_trait(op, Trait.IDENTITY) or has_trait(op, Trait.CAST) or isinstance(interface_of(op), Loop)


def _loop_entry(value: ir.Value) -> ir.Value | None:
    """For a value that a loop carries, what it starts as."""
    owner = value.owner
    if not isinstance(owner, ir.Operation):
        return None
    if isinstance(interface_of(owner), Loop):
        return owner.operands[value.index]
    forward = [operand for operand in owner.operands if not back_edge(operand)]
    return forward[0] if route_of(owner) == "merge" and 0 < len(forward) < len(owner.operands) else None


def _data_dependent(value: ir.Value, op: ir.Operation) -> Root:
    return Root("data", value, f"the shape that '{op.name}' gives depends on its data", f"if it is fixed, {_DECLARE}")
