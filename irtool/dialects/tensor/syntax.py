"""The `tensor` dialect's text. Most forms show a tensor's type alone: other operands are its elements, or indices."""

from collections.abc import Callable, Sequence

from irtool import ir
from irtool.dialects.tensor.short_types import Types, only, results_alone, short_types
from irtool.ir.scalars import Scalar
from irtool.syntax.context import Reader
from irtool.syntax.dialect import DialectSyntax
from irtool.syntax.forms import i32_array, sizes_in
from irtool.syntax.op_printer import Printer
from irtool.syntax.template_fields import KINDS, Draft, Field, Kind, operand_field
from irtool.syntax.templates import template
from irtool.syntax.tokens import Token

GRAMMAR = """
index_list: "[" maybe_separated{mixed_index} "]"
mixed_index: VALUE | INTEGER
groups: "[" maybe_separated{attribute} "]" -> array
NOFOLD: "nofold"
UNIQUE: "unique"
"""

_DYNAMIC = -(2**63)
"""It stands in a list of static indices where an operand gives the index."""

_SEGMENTS = "operandSegmentSizes"
_SLICE_LISTS = ("static_offsets", "static_sizes", "static_strides")
_PAD_LISTS = ("static_low", "static_high")


def _element(shown: Types) -> ir.Type:
    type = only(shown)
    if not isinstance(type, ir.TensorType):
        raise ValueError("invalid kind of type specified: expected a tensor")
    return type.element


def _indices(count: int) -> list[ir.Type]:
    return [ir.INDEX] * count


def _source(operands: Types, results: Types) -> Types:
    return operands[:1]


def _one_type(shorten: Callable[[Types, Types], Types], expand: Callable[[Types, int], tuple[Types, Types]]) -> Field:
    return short_types(shorten, expand, grammar="type")


def _read_source(reader: Reader, draft: Draft, type: ir.Type) -> None:
    draft.operand_types = [type, *_indices(len(draft.operands) - 1)]


def _write_source(printer: Printer, op: ir.Operation) -> str | None:
    return printer.types(op.operands[:1]) if set(ir.types_of(op.operands[1:])) <= {ir.INDEX} else None


def _read_destination(reader: Reader, draft: Draft, type: ir.Type) -> None:
    draft.operand_types = [*(draft.operand_types or ())[:1], type, *_indices(len(draft.operands) - 2)]
    draft.result_types = [] if draft.keyword.value == "tensor.parallel_insert_slice" else [type]


def _write_destination(printer: Printer, op: ir.Operation) -> str | None:
    results = [] if op.name == "tensor.parallel_insert_slice" else ir.types_of(op.operands[1:2])
    is_whole = ir.types_of(op.results) == results and set(ir.types_of(op.operands[2:])) <= {ir.INDEX}
    return printer.types(op.operands[1:2]) if is_whole else None


def _static_indices(attribute: ir.Attribute | None) -> tuple[object, ...] | None:
    return attribute.elements() if isinstance(attribute, ir.DenseArrayAttr) and attribute.element is ir.I64 else None


def _mixed_list(name: str, lists: Sequence[str], has_segments: bool = True) -> Field:
    """`[%a, 4]`. It is one of `lists`, whose operands are the op's last ones."""

    def read(reader: Reader, draft: Draft, indices: list[Token]) -> None:
        names = [index.text for index in indices if index.text.startswith("%")]
        if has_segments:
            before = sizes_in(draft.attributes.get(_SEGMENTS)) if name != lists[0] else [1] * len(draft.operands)
            draft.attributes[_SEGMENTS] = i32_array([*before, len(names)])
        draft.operands += names
        numbers = [str(_DYNAMIC) if index.text in names else index.text for index in indices]
        draft.attributes[name] = ir.DenseArrayAttr(ir.I64, Scalar(64).encode(numbers))

    def write(printer: Printer, op: ir.Operation) -> str | None:
        statics = [_static_indices(op.attributes.get(each)) for each in lists]
        counts = [(numbers or ()).count(_DYNAMIC) for numbers in statics]
        leading = 2 if "insert" in op.name else 1
        if None in statics or leading + sum(counts) != len(op.operands):
            return None
        if has_segments and sizes_in(op.attributes.get(_SEGMENTS)) != [1] * leading + counts:
            return None
        place = lists.index(name)
        given = iter(op.operands[leading + sum(counts[:place]) :])
        texts = [printer.operands([next(given)]) if each == _DYNAMIC else str(each) for each in statics[place] or ()]
        return f"[{', '.join(texts)}]"

    return Field("index_list", read, write, [name, _SEGMENTS] if has_segments else [name])


def _leading_operand(index: int) -> Field:
    """An operand that those of mixed lists may follow."""
    field = operand_field(index)
    return field._replace(write=lambda printer, op: field.write(printer, op) if index < len(op.operands) else None)


def _flag(name: str) -> Kind:
    return Kind(name.upper(), lambda reader, _: ir.UNIT, lambda printer, value: name if value is ir.UNIT else None)


_FIELDS = {
    "first": _leading_operand(0),
    "second": _leading_operand(1),
    "source": Field("type", _read_source, _write_source),
    "slice": Field("type", _read_source, lambda printer, op: printer.types(op.operands[:1])),
    "destination": Field("type", _read_destination, _write_destination),
    "measured": _one_type(_source, lambda shown, count: ([only(shown), *_indices(count - 1)], [ir.INDEX])),
    "made": _one_type(results_alone, lambda shown, count: (_indices(count), shown)),
    "read": _one_type(_source, lambda shown, count: ([only(shown), *_indices(count - 1)], [_element(shown)])),
    "listed": _one_type(results_alone, lambda shown, count: ([_element(shown)] * count, shown)),
    "written": _one_type(results_alone, lambda shown, count: ([_element(shown), *shown, *_indices(count - 2)], shown)),
    "filled": _one_type(results_alone, lambda shown, count: ([_element(shown), *_indices(count - 1)], shown)),
    **{name: _mixed_list(name, lists) for lists in (_SLICE_LISTS, _PAD_LISTS) for name in lists},
    "output_shape": _mixed_list("static_output_shape", ["static_output_shape"], has_segments=False),
}
_KINDS = {
    "array": Kind("groups", lambda reader, array: array, KINDS["attribute"].write),
    "nofold": _flag("nofold"),
    "unique": _flag("unique"),
}

_SLICE = "{static_offsets} {static_sizes} {static_strides}{attributes}"
_TEMPLATES = {
    "cast bitcast": " {operand}{attributes} : {operand_types} to {result_types}",
    "collapse_shape": " {operand} {reassociation:array}{attributes} : {operand_types} into {result_types}",
    "concat": " dim({dim:integer}) {operands}{attributes} : {signature}",
    "dim": "{attributes} {operands} : {measured}",
    "empty": "({operands}){attributes} : {made}",
    "expand_shape": " {first} {reassociation:array} output_shape {output_shape}{attributes} : {source}"
    " into {result_types}",
    "extract": " {operand}[{operands}]{attributes} : {read}",
    "extract_slice": " {first}" + _SLICE + " : {source} to {result_types}",
    "from_elements": " {operands}{attributes} : {listed}",
    "gather": " {operand}[{operand}] gather_dims({gather_dims:integers})(? {unique:unique}?){attributes} : {signature}",
    "generate": " {operands} {region}{attributes} : {made}",
    "insert": " {operand} into {operand}[{operands}]{attributes} : {written}",
    "insert_slice parallel_insert_slice": " {first} into {second}" + _SLICE + " : {slice} into {destination}",
    "pad": " {first}(? {nofold:nofold}?) low{static_low} high{static_high} {region}{attributes} : {source}"
    " to {result_types}",
    "rank": " {operand}{attributes} : {measured}",
    "reshape": " {operand}({operand}){attributes} : {signature}",
    "scatter": " {operand} into {operand}[{operand}] scatter_dims({scatter_dims:integers})(? {unique:unique}?)"
    "{attributes} : {signature}",
    "splat": " {operand}(?[{operands}]?){attributes} : {filled}",
    "yield": " {operand}{attributes} : {operand_types}",
}

_RESULT_NAMES = {
    **{op: op for op in ("cast", "concat", "dim", "from_elements", "gather", "rank", "reshape", "scatter", "splat")},
    "collapse_shape": "collapsed",
    "expand_shape": "expanded",
    "extract": "extracted",
    "extract_slice": "extracted_slice",
    "generate": "generated",
    "insert": "inserted",
    "insert_slice": "inserted_slice",
    "pad": "padded",
}


def _named(name: str) -> Callable[[ir.Operation, bool], list[str]]:
    return lambda op, is_old: [] if is_old else [name]


SYNTAX = DialectSyntax(
    "tensor",
    [template(ops, text, _FIELDS, _KINDS) for ops, text in _TEMPLATES.items()],
    grammar=GRAMMAR,
    result_names={f"tensor.{op}": _named(name) for op, name in _RESULT_NAMES.items()},
)
