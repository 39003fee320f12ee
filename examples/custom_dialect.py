"""A dialect of one op, which cuts each signal of a batch into overlapping frames."""

import irtool
from irtool import ir
from irtool.opdefs.definition import Effects, OpDef, Trait
from irtool.opdefs.dialect import Dialect
from irtool.shapes import Shape, Tensor, at_most, require
from irtool.syntax.dialect import DialectSyntax
from irtool.syntax.templates import template

FRAME = OpDef("audio.frame", effects=Effects.NONE, traits=[Trait.ACCEPTS_REFINED_OPERANDS])
FORM = template("frame", " {operand} by {length:integer} every {step:integer}{attributes} : {signature}")

irtool.register_dialect(Dialect("audio", [FRAME]))
irtool.register_syntax(DialectSyntax("audio", [FORM]))


@irtool.op_check("audio.frame")
def check_frame(op: ir.Operation) -> None:
    if len(op.operands) != 1 or len(op.results) != 1:
        raise irtool.Error("requires one operand and one result")
    for name in ("length", "step"):
        value = op.attributes.get(name)
        if not isinstance(value, ir.IntegerAttr) or value.value < 1:
            raise irtool.Error(f"requires a positive '{name}'")


@irtool.rule("audio.frame")
def frame(signals: Tensor, *, length: int, step: int) -> Shape:
    batch, samples = signals.dims(2)
    require(at_most(length, samples), "The signals are shorter than one frame")
    return batch, (samples - length) // step + 1, length
