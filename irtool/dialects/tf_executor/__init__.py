"""TensorFlow's graphs: islands of ops, control edges, and TF1 control flow."""

from irtool.dialects.tf import make_cast, make_constant
from irtool.opdefs.definition import Effects, OpDef, Trait
from irtool.opdefs.dialect import Dialect
from irtool.opdefs.interfaces import Interface, Route, Wrapper


def _op(name: str, *traits: Trait, interface: Interface | None = None) -> OpDef:
    all_traits = [Trait.ACCEPTS_REFINED_OPERANDS, *traits]
    return OpDef(f"tf_executor.{name}", traits=all_traits, effects=Effects.NONE, interface=interface)


DIALECT = Dialect(
    "tf_executor",
    [
        _op("graph", Trait.GRAPH, interface=Wrapper()),
        _op("island", interface=Wrapper()),
        _op("fetch", Trait.TERMINATOR),
        _op("yield", Trait.TERMINATOR),
        _op("Switch", interface=Route("switch")),
        _op("_SwitchN", interface=Route("switch")),
        _op("Merge", interface=Route("merge")),
        _op("Enter", interface=Route("enter")),
        _op("Exit", interface=Route("exit")),
        _op("NextIteration.Source", interface=Route("source")),
        _op("NextIteration.Sink", interface=Route("sink")),
        _op("LoopCond", interface=Route("condition")),
        _op("ControlTrigger", interface=Route("trigger")),
    ],
    cast=make_cast,
    constant=make_constant,
)
