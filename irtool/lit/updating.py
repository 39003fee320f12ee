"""`irtool update-checks`: the text that a test should have, given what its RUN lines print."""

import re
from collections.abc import Collection, Sequence
from tempfile import TemporaryDirectory

from irtool import ir
from irtool.lit.checks import check_blocks
from irtool.lit.run_lines import Checked, Failure, run_lines, run_test

_TYPES_NOTE = "// NOTE: irtool update-checks --types wrote the checks of this file."
# New lines move the others, and an output may name their numbers. Diagnostics also come at most fifty at a time.
_MOST_ROUNDS = 12
_EXPECTATION = re.compile(r"(?P<head>expected-(?:error|warning|note|remark)(?:-re)?\s*)(?:@(?P<offset>[+-]\d{1,9}))?")


def updated_text(path: str, text: str, only_types: bool | None) -> str:
    """The test with new checks, updated until it stops changing. With `only_types` None, the file's note decides."""
    mark, newline = "\ufeff" * text.startswith("\ufeff"), "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"
    lines = text.removeprefix(mark).replace("\r\n", "\n").split("\n")
    if not any(run_lines(lines)):
        raise ir.Error("the file has no RUN line")
    only_types = _TYPES_NOTE in lines if only_types is None else only_types
    for _ in range(_MOST_ROUNDS):
        with TemporaryDirectory(prefix="irtool-checks-") as scratch:
            runs, failures = run_test(path, text, scratch)
        new = _with_expectations(lines, path, failures[0]) if failures else _with_checks(lines, runs, only_types)
        if new == lines:
            return text
        lines, text = new, mark + newline.join(new)
    raise ir.Error(
        "the checks do not settle: the output differs from run to run, or two RUN lines expect different errors"
    )


def _with_checks(lines: list[str], runs: Sequence[Checked], only_types: bool) -> list[str]:
    if not runs:
        return lines
    prefixes = "|".join(re.escape(prefix) for run in runs for prefix in run.prefixes)
    check = re.compile(
        rf"\s*//+\s*(?:{prefixes})(?:-(?:NEXT|SAME|NOT|DAG|LABEL|EMPTY|COUNT-\d+))?(?:\{{LITERAL\}})?:.*"
    )
    kept = {index: _without(check, line) for index, line in enumerate(lines) if line != _TYPES_NOTE}
    kept = {index: line for index, line in kept.items() if line or not lines[index]}
    indices, test = list(kept), list(kept.values())
    above: dict[int, list[str]] = {indices[0]: [_TYPES_NOTE]} if only_types else {}
    for place, directives in check_blocks(test, runs, only_types):
        place = min(place, len(test) - 1) if not test[-1] else place
        indent = re.sub(r"\S.*", "", test[place]) if place < len(test) else ""
        while place and _is_expectation(test[place - 1]):  # `@below` means the very next line.
            place -= 1
        above.setdefault([*indices, len(lines)][place], []).extend(indent + each for each in directives)
    return _edited(lines, kept, above)


def _without(comment: re.Pattern[str], line: str) -> str:
    """The line without this comment, if that is the first comment in it."""
    code = re.match(r'(?:"(?:[^"\\]|\\.)*"|(?!\s*//).)*+', line)
    return code[0] if code and comment.fullmatch(line, code.end()) else line


def _is_expectation(line: str) -> bool:
    return line.lstrip().startswith("//") and _EXPECTATION.search(line) is not None


def _with_expectations(lines: list[str], path: str, failure: Failure) -> list[str]:
    """Act on what `-verify-diagnostics` reported. A RUN line that fails for any other reason is an error."""
    kept, above = dict(enumerate(lines)), dict[int, list[str]]()
    reports = re.findall(rf"(?m)^{re.escape(path)}(?::(\d+):\d+)?: error: (.*)", failure.errors)
    first_code = next((index for index, line in enumerate(lines) if re.match(r"\s*(?!//)\S", line)), 0)
    for number, message in reports if "verify-diagnostics" in failure.command else ():
        index = int(number) - 1 if number else first_code
        if unexpected := re.fullmatch(r"unexpected (error|warning|remark): (.+)", message):
            indent, place = re.sub(r"\S.*", "", lines[index]), "below" if number else "unknown"
            # The rest is escaped for the terminal, differs between checkouts, or would be read as a directive.
            text = re.split(rf"\\|{re.escape(path)}|// --|RUN:|CHECK", unexpected[2])[0].strip()
            above.setdefault(index, []).append(f"{indent}// expected-{unexpected[1]} @{place} {{{{{text}}}}}")
        elif message.endswith("was not produced") and index in kept:
            kept[index] = _without(re.compile(r"\s*//.*"), kept[index])
            if not kept[index]:
                del kept[index]
    if not above and kept == dict(enumerate(lines)):
        notes = tuple(ir.Diagnostic("note", f"it said: {line[:200]}") for line in failure.errors.splitlines()[:10])
        raise ir.Error([ir.Diagnostic("error", f"a RUN line fails: {failure.command}", notes=notes)])
    return _edited(lines, kept, {index: list(dict.fromkeys(added)) for index, added in above.items()})


def _edited(lines: Collection[str], kept: dict[int, str], above: dict[int, list[str]]) -> list[str]:
    """The lines that are `kept`, by their old indices, with new ones `above` some. Offsets such as `@+2` follow."""
    result: list[str] = []
    moved: dict[int, int] = {}
    for index in range(len(lines) + 1):
        result += above.get(index, ())
        if index in kept:
            moved[index] = len(result)
            result.append(kept[index])
    for old, new in moved.items():
        match = _EXPECTATION.search(result[new])
        if match and match["offset"] and (target := old + int(match["offset"])) in moved:
            start, end = match.span("offset")
            result[new] = f"{result[new][:start]}{moved[target] - new:+}{result[new][end:]}"
    return result
