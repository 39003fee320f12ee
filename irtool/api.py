"""Reading modules, running passes on them and printing them, from Python."""

import gc
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial

from irtool import ir
from irtool.formats import registry
from irtool.formats.format import Selection, WriteOptions
from irtool.formats.mlir import BYTECODE, TEXT
from irtool.ir.graph import dismantle
from irtool.pipeline.running import run_pipeline
from irtool.pipeline.steps import parse_pipeline
from irtool.syntax.printer import PrintOptions, print_module
from irtool.verifier import verify
from irtool.verifier.edits import check_edits

_EVERYTHING = Selection()


@contextmanager
def collector_paused() -> Iterator[None]:
    """The cyclic collector would scan a growing graph again and again, and find nothing.

    Only a call that finds it running pauses it, so overlapping threads neither leave it off nor starve it.
    """
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


class Module(ir.Module):
    """A module that can also verify itself, run passes and print itself. Get one from `parse` or `load`."""

    def __init__(self, plain: ir.Module) -> None:
        vars(self).update(vars(plain))
        self._load_state: Callable[[], ir.Module] | None = None

    @cached_property
    def state(self) -> ir.Module:
        """The module with the code that loads the variables and tables. It is read now if `load` left that out."""
        return self._load_state() if self._load_state else self

    def verify(self) -> None:
        """Raises `Error` if edits have left the IR invalid."""
        check_edits(self)
        verify(self)

    @collector_paused()
    def run(self, pass_pipeline: str) -> list[ir.Diagnostic]:
        """Run passes in place, verifying before and after each. Returns their warnings and remarks."""
        self.verify()
        start = len(self.diagnostics)
        run_pipeline(self, parse_pipeline(pass_pipeline))
        return self.diagnostics[start:]

    @collector_paused()
    def text(self, *, generic: bool = False, debug_info: bool = False) -> str:
        return print_module(self, PrintOptions(generic=generic, debug_info=debug_info))

    @collector_paused()
    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the format that the name says: `.mlir`, `.mlirbc`, `.pb`, `.pbtxt`, or else a SavedModel's folder."""
        from irtool.formats.writing import output_at

        self.verify()
        output_at(os.fspath(path), prefers_folder=True).write(self, WriteOptions(PrintOptions(debug_info=True)))

    def __str__(self) -> str:
        return self.text()


def parse(text: str, name: str = "<string>") -> Module:
    """Read and verify MLIR text. `name` is the file that diagnostics will name."""
    return open_module(registry.text_input(ir.Source(name, text.removeprefix("\ufeff"))))


def load(
    path: str | os.PathLike[str],
    *,
    outputs: Sequence[str] | str = (),
    tags: Sequence[str] | str | None = None,
    with_state: bool = False,
) -> Module:
    """Read and verify MLIR text or bytecode, a GraphDef, a MetaGraph or a SavedModel folder.

    `outputs` names the nodes or results to fetch; what they do not need is pruned. `tags` picks a SavedModel's graph.
    `with_state` adds the code that loads variables and tables, which saving such a model needs.
    """
    input = registry.open_path(os.fspath(path))
    module = open_module(input, Selection.of(outputs, tags, with_state))
    if not with_state and input.format not in (TEXT, BYTECODE):
        module._load_state = partial(load, os.path.abspath(path), tags=tags, with_state=True)
    return module


@collector_paused()
def run_pass_pipeline(mlir_txt: str, pass_pipeline: str, show_debug_info: bool = False) -> str:
    """Read a module, run passes on it and print it, as the function of this name in `tf.mlir.experimental` does."""
    module = parse(mlir_txt)
    steps = parse_pipeline(pass_pipeline)
    run_pipeline(module, steps)
    text = module.text(debug_info=show_debug_info)
    if all(step.definition.is_built_in for step in steps):  # A user's pass may have kept some of the ops.
        dismantle(module.operation)
    return text


@collector_paused()
def open_module(input: registry.Input, selection: Selection = _EVERYTHING, *, must_verify: bool = True) -> Module:
    """The selected part of an input. Only a verified module can be pruned, so outputs imply `must_verify`."""
    plain, outputs = input.read(selection)
    module = Module(plain)
    if must_verify or outputs:
        verify(module)
    if outputs:
        from irtool.formats.outputs import keep_outputs

        keep_outputs(module, outputs)
        verify(module)
    return module
