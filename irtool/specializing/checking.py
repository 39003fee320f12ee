"""Comparing the specialized model with the original, before its files appear."""

from irtool import api, ir
from irtool.comparing.compare import compare
from irtool.comparing.comparison import Comparison
from irtool.comparing.diagnostics import diagnostics_of
from irtool.comparing.records import FunctionComparison
from irtool.comparing.testing import Options
from irtool.comparing.versions import Version
from irtool.formats.format import CannotWrite, WriteOptions
from irtool.formats.mlir import TEXT
from irtool.formats.writing import Output
from irtool.interpreter import NoValuesError
from irtool.specializing.measures import entries_of, stored_bytes

MOST_BYTES_READ_BACK = 32 << 20
"""Reading back holds the weights once more, so a larger model is compared as it is in memory."""


class Checker:
    """Its methods raise `CannotWrite` if the two differ."""

    def __init__(self, old: Version, module: ir.Module, options: Options) -> None:
        self._old = old
        self._module = module
        self._options = options
        self.is_read_back = False

    def check(self) -> Comparison:
        return self._compare(self._module)

    def write(self, output: Output, options: WriteOptions) -> Comparison:
        """Text holds no variables, and a graph of several signatures holds no functions to pair with those."""
        has_entries = output.format.write_folder or not output.format.keeps_state
        is_comparable = output.format is not TEXT and (has_entries or len(entries_of(self._module)) == 1)
        can_be_read = is_comparable and stored_bytes(self._module) <= MOST_BYTES_READ_BACK
        comparisons = []

        def inspect(path: str | None) -> None:
            self.is_read_back = bool(can_be_read and path)
            written = api.load(path, tags=self._tags(), with_state=True) if can_be_read and path else self._module
            comparisons.append(self._compare(written))

        output.write(self._module, options, inspect)
        return comparisons[0]

    def _tags(self) -> list[str] | None:
        stored = self._module.stored
        return [*stored.meta_graph.meta_info_def.tags] or None if stored else None

    def _compare(self, module: ir.Module) -> Comparison:
        new = Version(module, (), self._options.limits)
        try:
            comparison = compare(self._old, new, self._options, checks_interface=False)
        except NoValuesError as error:
            names = [ir.symbol_name(each) or "" for each in entries_of(self._old.module)]
            return Comparison([FunctionComparison(name, "unknown", [error.diagnostics[0].message]) for name in names])
        if comparison.verdict == "differs":
            found = [each for each in diagnostics_of(comparison, self._old.module, "note") if each.severity == "error"]
            fault = "nothing was written, because of a fault in irtool: after specializing"
            raise CannotWrite(each._replace(message=f"{fault}, {each.message}", line=0) for each in found)
        return comparison
