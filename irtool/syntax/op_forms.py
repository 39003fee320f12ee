"""How each op is written: its custom form, its properties, the names of its results, and its name in 2021."""

import os
from functools import cache, lru_cache
from typing import NamedTuple

_CONVERSIONS = "bitcast extf extsi extui fptosi fptoui index_cast index_castui sitofp truncf trunci uitofp"
CASTS = ["tensor.cast", *(f"arith.{name}" for name in _CONVERSIONS.split())]
_ARITHMETIC = (
    "addf addi addui_extended andi ceildivsi ceildivui cmpf cmpi divf divsi divui floordivsi maximumf maxnumf maxsi "
    "maxui minimumf minnumf minsi minui mulf muli mulsi_extended mului_extended negf ori remf remsi remui select shli "
    "shrsi shrui subf subi xori"
)

# The grammar's terminal for each op that has a custom form. The printer has a method of the same name.
FORMS = {
    "builtin.module": "MODULE",
    "builtin.unrealized_conversion_cast": "CONVERSION",
    "func.func": "FUNCTION",
    "func.return": "TERMINATOR",
    "func.call": "CALL",
    "func.call_indirect": "CALL_INDIRECT",
    "func.constant": "CONSTANT",
    "arith.constant": "CONSTANT",
    **{f"arith.{name}": "ELEMENTWISE" for name in _ARITHMETIC.split()},
    **dict.fromkeys(CASTS, "ELEMENTWISE"),
    "cf.br": "BRANCH",
    "cf.cond_br": "CONDITIONAL_BRANCH",
    "cf.switch": "MULTIWAY_BRANCH",
    "cf.assert": "ASSERTION",
    "tf_device.replicate": "REPLICATE",
    "tf_device.return": "TERMINATOR",
    "tf_executor.graph": "GRAPH",
    "tf_executor.island": "ISLAND",
    "tf_executor.fetch": "FETCH",
    "tf_executor.yield": "FETCH",
    "tf_executor.Switch": "ROUTING",
    "tf_executor._SwitchN": "SWITCH_N",
    "tf_executor.Merge": "ROUTING",
    "tf_executor.Enter": "ENTER",
    "tf_executor.Exit": "ROUTING",
    "tf_executor.LoopCond": "ROUTING",
    "tf_executor.NextIteration.Source": "LOOP_SOURCE",
    "tf_executor.NextIteration.Sink": "LOOP_SINK",
    "tf_executor.ControlTrigger": "CONTROL_TRIGGER",
}

_RENAMED_SINCE_2021 = {
    "arith.andi": "and",
    "arith.ori": "or",
    "arith.xori": "xor",
    "arith.divsi": "divi_signed",
    "arith.divui": "divi_unsigned",
    "arith.remsi": "remi_signed",
    "arith.remui": "remi_unsigned",
    "arith.ceildivsi": "ceildivi_signed",
    "arith.floordivsi": "floordivi_signed",
    "arith.shli": "shift_left",
    "arith.shrsi": "shift_right_signed",
    "arith.shrui": "shift_right_unsigned",
    "arith.extf": "fpext",
    "arith.truncf": "fptrunc",
    "arith.extsi": "sexti",
    "arith.extui": "zexti",
}

# In 2021 the builtin ops had no prefix, and func, cf and arith were one dialect, whose custom forms dropped its `std.`.
NAMES_IN_2021 = {
    name: "std." * (dialect != "builtin" and name != "func.func") + _RENAMED_SINCE_2021.get(name, short)
    for name in FORMS
    for dialect, _, short in [name.partition(".")]
    if dialect in ("builtin", "func", "cf", "arith")
}
NAMES_TODAY = {old: name for name, old in NAMES_IN_2021.items()} | {"builtin.func": "func.func"}

# Each word that starts a custom form, with the op's name and its terminal.
KEYWORDS = {
    keyword: (name, FORMS[name])
    for spelling, name in [*NAMES_TODAY.items(), *zip(FORMS, FORMS, strict=True)]
    for keyword in (spelling, spelling.removeprefix("std."))
}

PREDICATES = {
    "arith.cmpi": ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"],
    "arith.cmpf": [
        *("false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord"),
        *("ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true"),
    ],
}
ROUNDING_MODES = ["to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away"]
# For each keyword: the property that it sets, what joins its flags, and the flags in their printed order.
FLAGS = {
    "fastmath": ("fastmath", ",", ["reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn"]),
    "overflow": ("overflowFlags", ", ", ["nsw", "nuw"]),
}


class OpForm(NamedTuple):
    """`result_names` has a name per group of results, with `*` after a variadic one.

    `defaults` are the properties that TensorFlow's parser adds, as text.
    """

    properties: frozenset[str]
    result_names: list[str]
    defaults: dict[str, str]


@cache
def _rows() -> dict[str, str]:
    with open(os.path.join(os.path.dirname(__file__), "op_forms.tsv"), encoding="utf-8") as file:
        return dict(line.partition("\t")[::2] for line in file.read().splitlines()[1:])


def is_registered(op_name: str) -> bool:
    """Whether TensorFlow's MLIR has a definition of this op."""
    return op_name in _rows()


@lru_cache(maxsize=2048)
def op_form(op_name: str) -> OpForm:
    """Empty for an op that is not registered."""
    properties, _, rest = _rows().get(op_name, "").partition("\t")
    result_names, *defaults = rest.split("\t")
    return OpForm(frozenset(properties.split()), result_names.split(), dict(row.split(" = ", 1) for row in defaults))
