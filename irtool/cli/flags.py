"""The flags of `tf-opt`, in LLVM's style: one dash or two, and a flag for each pass."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from irtool import ir, plugins
from irtool.pipeline.registry import all_passes, find_pass, missing_pass_hint, suggestion
from irtool.pipeline.steps import Step, make_step, option_kinds, option_value, parse_pipeline


class Flag(NamedTuple):
    """`placeholder` names the value in the help; a flag without one is a switch.

    A flag with an `implied` value may stand alone, and takes another value only after `=`.
    """

    summary: str
    placeholder: str = ""
    kind: type = bool
    implied: str = ""


SPLIT_MARKER = "// -----"

FLAGS = {
    "o": Flag("Write .mlir, .mlirbc, .pb, .pbtxt or a SavedModel FOLDER/, and only on success", "OUT", str),
    "emit-bytecode": Flag("Write MLIR bytecode, whatever the output's name"),
    "target-version": Flag("The version of a StableHLO portable artifact", "X.Y.Z", str),
    "pass-pipeline": Flag("Run passes, as in builtin.module(a, func.func(b{x=1}))", "PIPELINE", str),
    "load": Flag("Import Python rules and passes (repeatable)", "FILE_OR_MODULE", str),
    "output": Flag("Fetch this node, and prune what it does not need (repeatable)", "NODE", str),
    "tags": Flag("The exact tags of a SavedModel's graph (default: serve)", "TAG,...", str),
    "split-input-file": Flag(
        f"Treat the pieces between markers ('{SPLIT_MARKER}') as files", "MARKER", str, SPLIT_MARKER
    ),
    "output-split-marker": Flag("The line between the printed pieces", "MARKER", str),
    "verify-diagnostics": Flag("Match diagnostics against the expected-* comments", "all|only-expected", str, "all"),
    "verify-roundtrip": Flag("Fail unless the input, once printed, reads back the same"),
    "verify-values": Flag("Fail if a pass changes what the module computes, and name the pattern"),
    "verify-each": Flag("Verify after each pass (the default)"),
    "mlir-very-unsafe-disable-verifier-on-parsing": Flag("Print invalid IR, if no pass is to run"),
    "upgrade-syntax": Flag("Print today's syntax, even if the input has 2021's"),
    "mlir-print-op-generic": Flag("Print every op in generic form"),
    "mlir-print-debuginfo": Flag("Print locations"),
    "mlir-print-local-scope": Flag("Print locations in place, without aliases"),
    "mlir-elide-elementsattrs-if-larger": Flag("Leave out constants of more than N elements", "N", int),
    "mlir-elide-resource-strings-if-larger": Flag("Leave out resources of more than N characters", "N", int),
    "mlir-print-elementsattrs-with-hex-if-larger": Flag("Print more than N elements in hex (100; -1: never)", "N", int),
    "mlir-print-assume-verified": Flag("Accepted: printing never verifies"),
    "mlir-print-ir-before-all": Flag("Print the module to standard error before each pass"),
    "mlir-print-ir-after-all": Flag("Print the module to standard error after each pass"),
    "mlir-print-ir-before": Flag("The same, before these passes", "PASS,...", tuple),
    "mlir-print-ir-after": Flag("The same, after these passes", "PASS,...", tuple),
    "mlir-print-ir-after-change": Flag("Print after a pass only if it changed the module"),
    "mlir-print-ir-after-failure": Flag("Print the module that a failed pass left"),
    "mlir-pass-pipeline-crash-reproducer": Flag("If a pass fails, write the input and the passes here", "FILE", str),
    "mlir-pass-pipeline-local-reproducer": Flag("With that, write only the failed pass and its input"),
    "run-reproducer": Flag("Run the passes that such a file holds"),
    "debug-patterns": Flag("Say which pattern or folder changed which op"),
    "stop-after-patterns": Flag("Apply only the first N of those", "N", int),
    "mlir-timing": Flag("Print the time of each phase to standard error"),
    "allow-unregistered-dialect": Flag("Accepted: every dialect is always allowed"),
    "mlir-disable-threading": Flag("Accepted: there is only one thread"),
    "mlir-print-op-on-diagnostic": Flag("Accepted: a diagnostic quotes the source line instead"),
    "help": Flag("Show this text"),
    "version": Flag("Show the version"),
}
_SHORT_NAMES = {"h": "help", "p": "pass-pipeline"}


class Invocation(NamedTuple):
    input: str
    steps: list[Step]
    flags: dict[str, Any]


def parse_flags(words: list[str]) -> Invocation:
    """Plugins are loaded first, so that their passes may stand anywhere among the flags."""
    given = list(_split(words))
    for name, text in given:
        if name == "load" and text:
            plugins.load(text)
    inputs, steps = [], []
    flags: dict[str, Any] = {}
    for name, text in given:
        if name is None:
            inputs.append(text or "")
        elif name == "output":
            flags.setdefault(name, []).append(option_value("flag '-output'", str, text))
        elif name in FLAGS:
            flags[name] = _value(name, text)
            if name == "pass-pipeline":
                steps += parse_pipeline(text or "")
        elif name in all_passes():
            steps.append(make_step(name, _unbraced(text or "")))
        else:
            hint = missing_pass_hint(name) or suggestion(f"-{name}", (f"-{known}" for known in [*FLAGS, *all_passes()]))
            raise ir.Error(f"unknown flag '-{name}'{hint or '; -help lists the flags and the passes'}")
    for name in flags.get("mlir-print-ir-before", ()) + flags.get("mlir-print-ir-after", ()):
        find_pass(name)
    if len(inputs) > 1:
        raise ir.Error(f"there can be only one input, but both '{inputs[0]}' and '{inputs[1]}' were given")
    return Invocation(inputs[0] if inputs else "-", steps, flags)


def _value(name: str, text: str | None) -> object:
    flag = FLAGS[name]
    if flag.implied and (text or "true").lower() in ("true", "1"):
        return flag.implied
    if flag.implied and (text or "").lower() in ("false", "0"):
        return None
    if "|" in flag.placeholder and text not in flag.placeholder.split("|"):
        raise ir.Error(f"flag '-{name}' takes {flag.placeholder.replace('|', ' or ')}, not '{text}'")
    return option_value(f"flag '-{name}'", flag.kind, text)


def _split(words: list[str]) -> Iterator[tuple[str | None, str | None]]:
    """Each flag's name with its value, if any. An input has no name."""
    remaining = iter(words)
    for word in remaining:
        if word == "--":
            yield from ((None, each) for each in remaining)
        elif word == "-" or not word.startswith("-"):
            yield None, word
        else:
            name, equals, text = word[1:].removeprefix("-").partition("=")
            name = _SHORT_NAMES.get(name, name)
            takes_next = name in FLAGS and FLAGS[name].placeholder and not FLAGS[name].implied
            yield name, text if equals else next(remaining, None) if takes_next else None


def _unbraced(options: str) -> str:
    """A flag's options may keep the braces that they have in a pipeline."""
    return options[1:-1] if options.startswith("{") and options.endswith("}") else options


def help_text() -> str:
    lines = [
        "usage: tf-opt [flags] [passes] [FILE]",
        "",
        "Read MLIR, a GraphDef, a SavedModel folder or standard input, run passes on it, and print it.",
        "Flags take one dash or two.",
        "",
        "Flags:",
        *(_help_line(_usage(name, flag), flag.summary) for name, flag in FLAGS.items()),
        "",
        "Passes, which run in the order given. Write options as -pass='a=1 b=2':",
    ]
    for name, each in all_passes().items():
        lines.append(_help_line(name, each.summary))
        lines += [f"      {key}=<{kind.__name__}>" for key, kind in option_kinds(each.function).items()]
    return "\n".join([*lines, ""])


def _usage(name: str, flag: Flag) -> str:
    if flag.implied:
        return f"{name}[={flag.placeholder}]"
    return f"{name}={flag.placeholder}" if flag.placeholder else name


def _help_line(flag: str, summary: str) -> str:
    return f"  --{flag:<38} {summary}".rstrip()
