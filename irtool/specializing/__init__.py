"""`irtool specialize`: a model for given sizes, frozen and simplified, and written only if it computes the same."""

import os
from collections.abc import Sequence

from irtool import api, ir
from irtool.comparing.comparison import Comparison
from irtool.comparing.testing import Options
from irtool.comparing.versions import Version
from irtool.formats.format import WriteOptions
from irtool.formats.writing import Output, output_at
from irtool.interpreter import Limits
from irtool.running.feeds import Feeds
from irtool.specializing import measures, steps
from irtool.specializing.checking import Checker
from irtool.specializing.records import Specialization
from irtool.syntax.printer import PrintOptions

__all__ = ["Specialization", "specialize", "specialize_module"]


@api.collector_paused()
def specialize(
    model: api.Module | str | os.PathLike[str],
    output: str | os.PathLike[str] | None = None,
    *,
    inputs: Sequence[str] | str = (),
    function: str | None = None,
    target_version: str | None = None,
    feeds: Feeds = (),
    seed: int = 0,
    limits: Limits | None = None,
) -> Specialization:
    """Do what `irtool specialize` does, to a file or to a copy of a module. Without `output`, nothing is written."""
    destination = None if output is None else output_at(os.fspath(output), prefers_folder=True)
    if isinstance(model, api.Module):
        model.verify()
        if model.state is not model:
            raise ir.Error("the module was loaded without its variables and tables: load it with with_state=True")
    module = model.clone() if isinstance(model, api.Module) else api.load(model, with_state=True)
    options = Options(feeds, seed, limits=limits or Limits())
    specs = [inputs] if isinstance(inputs, str) else inputs
    return specialize_module(module, destination, specs, function, target_version, options)


def specialize_module(
    original: api.Module,
    output: Output | None,
    specs: Sequence[str],
    function: str | None,
    target_version: str | None,
    options: Options,
) -> Specialization:
    """`original` loses its other signatures if only one is to be kept, and is otherwise left as it is."""
    steps.keep_entries(original, function, output)
    old = Version(original, specs, options.limits)
    if old.analysis.has_errors:
        raise ir.Error([*original.diagnostics, *old.analysis.diagnostics])
    bytes_before = measures.bytes_read(original)
    module = steps.specialized(original, old.analysis, has_sizes=bool(specs), output=output)
    checker = Checker(old, module, options)
    comparison: Comparison
    if output is None:
        comparison = checker.check()
    else:
        comparison = checker.write(output, WriteOptions(PrintOptions(debug_info=True), target_version))
    return Specialization(
        module=module,
        comparison=comparison,
        is_read_back=checker.is_read_back,
        ops_before=measures.count_ops(original),
        ops_after=measures.count_ops(module),
        bytes_before=bytes_before,
        bytes_after=measures.bytes_at(output.path) if output else None,
        open_sizes=measures.open_sizes(module),
        warnings=[*original.diagnostics, *module.diagnostics, *steps.warnings_about(module, output, bool(specs))],
    )
