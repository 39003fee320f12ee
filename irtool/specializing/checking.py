"""Comparing the specialized model with the original, before its files appear."""

import re

from irtool import api, ir
from irtool.comparing.compare import compare
from irtool.comparing.comparison import Comparison
from irtool.comparing.diagnostics import diagnostics_of
from irtool.comparing.records import FunctionComparison
from irtool.comparing.testing import Options
from irtool.comparing.versions import Version
from irtool.formats.format import CannotWrite, Selection, WriteOptions
from irtool.formats.mlir import TEXT
from irtool.formats.registry import open_path
from irtool.formats.writing import Output
from irtool.interpreter import NoValuesError
from irtool.reports.ports import input_keys, output_keys
from irtool.specializing.measures import stored_bytes
from irtool.structure.marks import FETCH_ANY
from irtool.structure.queries import entry_functions

MOST_BYTES_READ_BACK = 32 << 20
"""Reading back holds the weights once more, so a larger model is compared as it is in memory."""

_NODE = r"[A-Za-z0-9][\w./]*(:[0-9]+)?"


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
        selection = self._selection(output) if stored_bytes(self._module) <= MOST_BYTES_READ_BACK else None
        comparisons = []

        def inspect(path: str | None) -> None:
            self.is_read_back = bool(selection and path)
            written = api.open_module(open_path(path), selection) if selection and path else self._module
            comparisons.append(self._compare(written))

        output.write(self._module, options, inspect)
        return comparisons[0]

    def _selection(self, output: Output) -> Selection | None:
        """What to read of the output to get the module's functions again, or None if nothing gives them."""
        if output.format is TEXT:  # It holds no variables or tables.
            return None
        if output.format.write_folder or not output.format.keeps_state:
            stored = self._module.stored
            return Selection((), [*stored.meta_graph.meta_info_def.tags] or None if stored else None, with_state=True)
        entry, *others = entry_functions(self._module)
        if FETCH_ANY in entry.attributes:
            return Selection(with_state=True)
        # A graph has only nodes, so its inputs and outputs are found by their names, and an unused input not at all.
        outputs = output_keys(entry)
        names = [*input_keys(entry), *outputs]
        are_nodes = len({*names}) == len(names) and all(re.fullmatch(_NODE, each or "") for each in names)
        is_whole = are_nodes and not others and all(each.users for each in entry.body.arguments)
        return Selection([each for each in outputs if each], with_state=True) if is_whole else None

    def _compare(self, module: ir.Module) -> Comparison:
        new = Version(module, (), self._options.limits)
        try:
            comparison = compare(self._old, new, self._options, checks_interface=False)
        except NoValuesError as error:
            names = [ir.symbol_name(each) or "" for each in entry_functions(self._old.module)]
            return Comparison([FunctionComparison(name, "unknown", [error.diagnostics[0].message]) for name in names])
        if comparison.verdict == "differs":
            found = [each for each in diagnostics_of(comparison, self._old.module, "note") if each.severity == "error"]
            fault = "nothing was written, because of a fault in irtool: after specializing"
            raise CannotWrite(each._replace(message=f"{fault}, {each.message}", line=0) for each in found)
        return comparison
