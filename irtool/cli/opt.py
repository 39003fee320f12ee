"""`tf-opt`: read a module, run passes on it and print it."""

import sys
from collections.abc import Iterable
from contextlib import ExitStack
from itertools import chain

from irtool import api, ir
from irtool.cli.flags import SPLIT_MARKER, Invocation, help_text, parse_flags
from irtool.cli.streams import read_input, report, write_output
from irtool.formats.destinations import write_pieces
from irtool.formats.format import Piece, Selection, WriteOptions
from irtool.formats.mlir import PLAIN_BYTECODE, TEXT
from irtool.formats.registry import Input, text_input
from irtool.formats.writing import output_at
from irtool.pipeline.observers import Dumps, Reproducer, Timings, take_reproducer_steps
from irtool.pipeline.running import Observer, run_pipeline
from irtool.syntax.printer import PrintOptions, module_pieces


def main(words: list[str]) -> int:
    invocation = parse_flags(words)
    if invocation.flags.get("help"):
        write_output("-", help_text())
    elif invocation.flags.get("version"):
        from irtool.cli.version import version_text

        write_output("-", f"{version_text()}\n")
    else:
        return _Driver(invocation).run()
    return 0


class _Driver:
    def __init__(self, invocation: Invocation) -> None:
        self.input, self.steps, self.flags = invocation
        self.print_options = PrintOptions(
            generic=self.flags.get("mlir-print-op-generic", False),
            debug_info=self.flags.get("mlir-print-debuginfo", False),
            local_scope=self.flags.get("mlir-print-local-scope", False),
            elide_elements_above=self.flags.get("mlir-elide-elementsattrs-if-larger"),
            syntax="today" if self.flags.get("upgrade-syntax") else None,
            elide_resources_above=self.flags.get("mlir-elide-resource-strings-if-larger"),
        )
        if (count := self.flags.get("mlir-print-elementsattrs-with-hex-if-larger")) is not None:
            self.print_options = self.print_options._replace(hex_elements_above=count)
        self.output = output_at(self.flags.get("o", "-"), PLAIN_BYTECODE if self.flags.get("emit-bytecode") else None)
        if self.flags.get("split-input-file") and self.output.format is not TEXT:
            raise ir.Error("-split-input-file gives several modules, which only MLIR text can hold")
        self.timings = Timings()
        self.has_failed = False

    def run(self) -> int:
        if self.input == "-" and sys.stdin and sys.stdin.isatty():
            print("(reading standard input: end it with Ctrl-D, or see tf-opt --help)", file=sys.stderr)
        separator = [f"{self.flags.get('output-split-marker', SPLIT_MARKER)}\n"]
        outputs = [output for piece in self._pieces() for output in (separator, self._process(piece))][1:]
        if self.output.format is TEXT and (self.output.path == "-" or not self.has_failed):
            with self.timings.phase("Output"):
                write_pieces(self.output.path, chain.from_iterable(outputs))
        if self.flags.get("mlir-timing"):
            print(self.timings.report(), file=sys.stderr)
        return int(self.has_failed)

    def _pieces(self) -> list[Input]:
        whole, marker = read_input(self.input), self.flags.get("split-input-file")
        if not marker or whole.format is not TEXT:
            return [whole]
        from irtool.cli.splitting import split

        sources, warnings = split(whole.content.source, marker)
        report(warnings)
        return [text_input(source) for source in sources]

    def _process(self, input: Input) -> Iterable[Piece]:
        """The printed result, or nothing after an error. Any format but text holds one module, and is written here."""
        diagnostics: list[ir.Diagnostic] = []
        output: Iterable[Piece] = ()
        with_state = self.output.format.keeps_state or any(step.definition.needs_state for step in self.steps)
        selection = Selection.of(self.flags.get("output", ()), self.flags.get("tags"), with_state)
        needs_valid_input = (
            bool(self.steps or self.flags.get("verify-roundtrip") or self.flags.get("run-reproducer"))
            or self.output.format is not TEXT
        )
        must_verify = needs_valid_input or not self.flags.get("mlir-very-unsafe-disable-verifier-on-parsing")
        try:
            with self.timings.phase("Parser"):
                module = api.open_module(input, selection, must_verify=must_verify)
            diagnostics = module.diagnostics
            if self.flags.get("verify-roundtrip"):
                from irtool.cli.round_trip import verify_round_trip

                verify_round_trip(module)
            self._run_passes(module)
            with self.timings.phase("Output"):
                if self.output.format is TEXT:
                    texts = module_pieces(module, self.print_options if must_verify else self._safe_options(module))
                    # Any error is raised with the first piece, so the others can be made as they are written.
                    output = chain([next(texts)], texts)
                else:
                    self.output.write(module, WriteOptions(target_version=self.flags.get("target-version")))
        except ir.Error as error:
            diagnostics += error.diagnostics
        if level := self.flags.get("verify-diagnostics"):
            from irtool.cli.expectations import mismatches

            diagnostics = mismatches(input.content.source, diagnostics, allows_others=level == "only-expected")
        report(diagnostics)
        self.has_failed |= any(diagnostic.severity == "error" for diagnostic in diagnostics)
        return output

    def _safe_options(self, module: api.Module) -> PrintOptions:
        """Custom forms rely on valid ops, so invalid IR is printed in generic form, as MLIR does."""
        try:
            module.verify()
        except ir.Error:
            return self.print_options._replace(generic=True)
        return self.print_options

    def _run_passes(self, module: ir.Module) -> None:
        steps = [*take_reproducer_steps(module), *self.steps] if self.flags.get("run-reproducer") else self.steps
        observers: list[Observer] = []
        if self.flags.get("mlir-pass-pipeline-crash-reproducer"):
            is_local = self.flags.get("mlir-pass-pipeline-local-reproducer", False)
            observers.append(Reproducer(steps, is_local, self._write_reproducer))
        observers.append(
            Dumps(self._wants_dump, self.print_options, self.flags.get("mlir-print-ir-after-change", False))
        )
        if self.flags.get("verify-values"):
            from irtool.comparing.passes import ValueChecker

            observers.append(ValueChecker())
        with ExitStack() as stack:
            if self.flags.get("debug-patterns") or "stop-after-patterns" in self.flags:
                from irtool.pipeline.pattern_log import PatternLog

                log = PatternLog(module, self.flags.get("debug-patterns", False), self.flags.get("stop-after-patterns"))
                observers.append(log)
                stack.enter_context(log.watch.active())
            run_pipeline(module, steps, [*observers, self.timings], verify_each=self.flags.get("verify-each", True))

    def _wants_dump(self, moment: str, name: str) -> bool:
        if moment == "failure":
            return bool(self.flags.get("mlir-print-ir-after-failure"))
        return self.flags.get(f"mlir-print-ir-{moment}-all") or name in self.flags.get(f"mlir-print-ir-{moment}", ())

    def _write_reproducer(self, text: str) -> None:
        path = self.flags["mlir-pass-pipeline-crash-reproducer"]
        try:
            if output_at(path).format is not TEXT:
                raise ir.Error(f"cannot write '{path}': a reproducer is MLIR text, so name it .mlir")
            write_pieces(path, [text])
        except ir.Error as error:  # An error here must not hide the failure of the pass.
            report(error.diagnostics)
        else:
            report([ir.Diagnostic("note", f"wrote the reproducer '{path}': run it with -run-reproducer")])
