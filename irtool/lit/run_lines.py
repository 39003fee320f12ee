"""Running a test's RUN lines, with a recorder in the place of FileCheck."""

import os
import re
import shlex
import subprocess
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from irtool import ir
from irtool.lit import TOOLS, as_command

TEST_FOLDER, SCRATCH = "\0folder\0", "\0scratch\0"
"""These stand in an output for the paths that differ from one checkout or run to the next."""

_PRELUDE = """set -o pipefail
not() { ! "$@"; }
record() { local to=$1; shift; printf '%s\\0' "$@" > "$to.words"; cat > "$to.input"; }
"""
_FILE_CHECK = r"(?:FileCheck(?:-\d+)?|filecheck)"


class Checked(NamedTuple):
    """What one use of FileCheck was given."""

    prefixes: tuple[str, ...]
    text: str
    matches_full_lines: bool = False
    is_strict: bool = False


class Failure(NamedTuple):
    line: int
    command: str
    errors: str


def run_lines(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Each command with the number of its first line. A backslash continues it on the next RUN line."""
    first, command = 0, ""
    for number, line in enumerate(lines, 1):
        if match := re.search(r"\bRUN:(.*)", line):
            first, command = first or number, f"{command} {match[1].strip()}"
            if not command.endswith("\\"):
                yield first, command.strip()
                first, command = 0, ""
            command = command.removesuffix("\\")


def run_test(path: str, text: str, scratch: str) -> tuple[list[Checked], list[Failure]]:
    """Run `text` as if it were the file at `path`, which is not touched. `scratch` is an empty folder."""
    folder, name = os.path.split(os.path.abspath(path))
    copy, records = Path(scratch, name), Path(scratch, "Output")
    records.mkdir()
    copy.write_bytes(text.encode("utf-8", "surrogateescape"))
    paths = {"s": str(copy), "S": folder, "p": folder, "t": f"{records / name}.tmp", "T": str(records)}
    numbers, failures = count(), []

    def substituted(match: re.Match[str]) -> str:
        if match["tool"]:
            return TOOLS.get(match["tool"]) or f"record {shlex.quote(str(records / f'{next(numbers)}'))}"
        return "%" if match["path"] == "%" else _quoted(paths[match["path"]], match.string[: match.start()])

    tools = as_command(f"(?P<tool>{'|'.join(TOOLS)}|{_FILE_CHECK})")
    for line, command in run_lines(text.split("\n")):
        script = _PRELUDE + re.sub(rf"{tools}|%(?P<path>[%sSptT])", substituted, command)
        done = subprocess.run(["bash", "-c", script], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
        if done.returncode:
            failures.append(Failure(line, command, done.stderr.decode(errors="replace").replace(str(copy), path)))
    found = [_read_record(records / str(number), copy, folder) for number in range(next(numbers))]
    return [each for each in found if each], failures


def _quoted(path: str, before: str) -> str:
    """A path as text for the shell, also inside the quotes that `before` has opened."""
    unclosed = re.sub(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|(['"]).*""", r"\1", before)[-1:]
    quote = unclosed if unclosed in ("'", '"') else ""
    return f"{quote}{shlex.quote(path)}{quote}"


def _read_record(record: Path, test: Path, folder: str) -> Checked | None:
    """None if FileCheck did not run, or takes its checks from another file."""
    if not record.with_suffix(".words").exists():
        return None
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    for names in (["check-prefix", "check-prefixes"], ["input-file"]):
        parser.add_argument(*[dashes + name for name in names for dashes in ("--", "-")], action="append", default=[])
    for name in ("match-full-lines", "strict-whitespace"):
        parser.add_argument(f"--{name}", f"-{name}", action="store_true")
    flags, others = parser.parse_known_args(os.fsdecode(record.with_suffix(".words").read_bytes()).split("\0"))
    if str(test) not in others:
        return None
    source = Path(folder, flags.input_file[-1]) if flags.input_file else record.with_suffix(".input")
    text = source.read_bytes().decode("utf-8", "surrogateescape").replace("\r\n", "\n")
    if "\0" in text:
        raise ir.Error("FileCheck is given binary data")
    text = text.replace(f"{test.parent}{os.sep}", SCRATCH).replace(os.path.join(folder, ""), TEST_FOLDER)
    prefixes = tuple(dict.fromkeys(",".join(flags.check_prefix or ["CHECK"]).split(",")))
    return Checked(prefixes, text, flags.match_full_lines, flags.strict_whitespace)
