"""Running a model as its users see it: by the names in its signature, with whatever is not fed drawn from a seed."""

from collections.abc import Mapping, Sequence
from typing import Any

from irtool import api, ir
from irtool.interpreter import Limits, Observer, Program
from irtool.reports.analyzing import verified
from irtool.running.drawing import Drawer
from irtool.running.entries import EntryPoint, default_function
from irtool.running.feeds import Feeds, fed_arrays
from irtool.running.loading import load_world
from irtool.running.sessions import Session
from irtool.running.sizes import Admitted, Shapes
from irtool.values import Array


@api.collector_paused()
def run(
    module: ir.Module | str,
    feeds: Mapping[str, Any] | Sequence[Any] = (),
    function: str | None = None,
    *,
    inputs: Sequence[str] | str = (),
    seed: int = 0,
    limits: Limits | None = None,
) -> dict[str, Array]:
    """Call a function of a module, or of MLIR text, once after loading. Returns its outputs by name, in their order.

    `feeds` has arrays by name or by position. The other inputs are drawn from `seed`, in the sizes of `inputs`, which
    are as for `--input`. Raises `RunError` if the model fails, and `NoValuesError` if irtool cannot tell its values.
    """
    ready = verified(module)
    entry = EntryPoint(Program(ready), default_function(ready, function))
    return run_entry(entry, feeds, [inputs] if isinstance(inputs, str) else inputs, seed, limits)


def run_entry(
    entry: EntryPoint,
    feeds: Feeds,
    specs: Sequence[str] = (),
    seed: int = 0,
    limits: Limits | None = None,
    observer: Observer | None = None,
) -> dict[str, Array]:
    given, limits = fed_arrays(entry, feeds), limits or Limits()
    shapes, drawer = Shapes(Admitted(entry, given, specs)), Drawer(seed, limits=limits)
    drawn_variables = []

    def draw(name: str, handle: ir.Value) -> Array:
        drawn_variables.append(name)
        return drawer.weight(name, shapes.tensor_for(handle))

    world = load_world(entry.program, limits)
    world.seed = seed
    outputs = Session(entry, world, draw).call(given | drawer.inputs(entry, shapes, but=given), limits, observer)
    if count := len(drawn_variables):
        message = f"the file stores no value for {count:,} variable{'s' * (count > 1)}, so the seed decides them"
        entry.module.diagnostics.append(ir.Diagnostic("warning", message, entry.module.source.name))
    return dict(zip(entry.output_names, outputs, strict=True))
