"""The commands `irtool` and `tf-opt`.

Each subcommand but `opt`, which takes LLVM's style of flags, is a module with `add_arguments(parser)` and
`run(arguments) -> int`. Only the one that runs is imported.
"""

import gc
import os
import signal
import sys
from importlib import import_module
from io import StringIO

import irtool
from irtool import plugins

_COMMANDS = {
    "opt": ("opt", "read a module, run passes on it and print it (the same as tf-opt)"),
    "shapes": ("shapes", "show a model's layers and their shapes"),
    "explain": ("explain", "trace an unknown size or a contradiction back to its cause"),
    "draw": ("draw", "draw a model with its shapes, for Graphviz or Model Explorer"),
    "signature": ("signature", "show which sizes a model accepts, and those of its outputs"),
    "check": ("check", "fail on contradictions, unresolved shapes or changed signatures"),
    "run": ("run", "run a model on NumPy, and print or save its outputs"),
    "diff": ("diff", "say whether two versions compute the same, and where they part"),
    "specialize": ("specialize", "fix sizes, freeze and simplify a model, and write it for the next tool"),
    "import": ("importing", "write a model as MLIR, or in another format"),
    "reduce": ("reduce", "shrink a model while it keeps a failure"),
    "update-checks": ("update_checks", "write the CHECK lines of lit tests from what they print"),
}
_SIGPIPE = 13  # Windows has no such signal, but its pipes close too.


def tf_opt() -> int:
    return main(["opt", *sys.argv[1:]])


def main(words: list[str] | None = None) -> int:
    """Run a command as a whole process: however it ends, it says so in a line or not at all."""
    gc.disable()
    # Python has None for a stream that is closed, and `print(file=None)` would mix diagnostics into the output.
    sys.stdout, sys.stderr = sys.stdout or StringIO(), sys.stderr or StringIO()
    signal.signal(signal.SIGTERM, _terminate)
    try:
        status = _dispatch(sys.argv[1:] if words is None else words)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt as interrupt:
        return 128 + (signal.SIGTERM if interrupt.args == (signal.SIGTERM,) else signal.SIGINT)
    except BrokenPipeError:
        _discard_output()
        return 128 + _SIGPIPE
    except OSError as error:
        _discard_output()
        print(f"error: {error}", file=sys.stderr)
        return 1
    except plugins.FAILURES as error:
        if isinstance(error, SystemExit) and not plugins.describe_crash("", error).file:
            raise  # argparse exits after printing the help or a usage error.
        from irtool.cli import streams

        streams.report(plugins.diagnostics_of(error))
        return error.exit_status if isinstance(error, irtool.Error) else 1
    finally:
        gc.freeze()  # Or Python would spend a fifth of the run on freeing the graph as it exits.


def _terminate(number: int, _: object) -> None:
    """End as Ctrl-C does, so that temporary files are removed and no plugin is blamed."""
    raise KeyboardInterrupt(number)


def _discard_output() -> None:
    """Python flushes standard output as it exits, and would fail aloud a second time."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


def _dispatch(words: list[str]) -> int:
    if words[:1] == ["opt"]:
        from irtool.cli import opt

        return opt.main(words[1:])

    from argparse import ArgumentParser

    from irtool.cli.version import version_text

    parser = ArgumentParser("irtool", description=irtool.__doc__)
    parser.add_argument("--version", action="version", version=version_text())
    subparsers = parser.add_subparsers(metavar="COMMAND", dest="command", required=True)
    for name, (_, summary) in _COMMANDS.items():
        subparsers.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
    name = parser.parse_args(words[:1] or ["--help"]).command

    command, parser = import_module(f"irtool.cli.{_COMMANDS[name][0]}"), subparsers.choices[name]
    command.add_arguments(parser)
    parser.add_argument(
        "--load", action="append", default=[], metavar="FILE_OR_MODULE", help="import Python rules (repeatable)"
    )
    arguments = parser.parse_intermixed_args(words[1:])
    try:
        plugins.load_installed()
        for plugin in arguments.load:
            plugins.load(plugin)
    except irtool.Error as error:
        parser.exit(2, f"{error}\n")
    return int(command.run(arguments))
