"""Verdicts as text, as JSON, and as GitHub's workflow commands."""

import json
from collections.abc import Iterator, Sequence

from irtool import ir
from irtool.check import Verdict

# One unranked input can leave every value of a model unranked. JSON has them all.
_SHOWN_PER_FILE = 20

_GITHUB_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_GITHUB_PROPERTY = _GITHUB_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def as_text(verdict: Verdict) -> str:
    return "".join(f"{diagnostic}\n" for diagnostic in _shown(verdict))


def as_annotations(verdict: Verdict) -> str:
    return "".join(f"{_annotation(diagnostic)}\n" for diagnostic in _shown(verdict))


def as_json(verdicts: Sequence[Verdict], skipped: Sequence[str], is_ok: bool) -> str:
    files = [
        {"path": verdict.path, "ok": verdict.is_clean, "diagnostics": [_record(each) for each in verdict.diagnostics]}
        for verdict in verdicts
    ]
    return json.dumps({"ok": is_ok, "files": files, "skipped": skipped}, indent=2) + "\n"


def summary(verdicts: Sequence[Verdict], skipped: Sequence[str]) -> str:
    failed = sum(not verdict.is_clean for verdict in verdicts)
    checked = f"checked {len(verdicts)} file{'s' * (len(verdicts) != 1)}"
    if skipped:
        checked += f", skipped {len(skipped)}"
    return f"{checked}: {f'{failed} failed' if failed else 'ok'}\n"


def _shown(verdict: Verdict) -> Iterator[ir.Diagnostic]:
    errors_first = sorted(verdict.diagnostics, key=lambda diagnostic: diagnostic.severity != "error")
    yield from errors_first[:_SHOWN_PER_FILE]
    if hidden := len(errors_first[_SHOWN_PER_FILE:]):
        yield ir.Diagnostic("note", f"and {hidden} more, which --format json lists", verdict.path)


def _annotation(diagnostic: ir.Diagnostic) -> str:
    level = diagnostic.severity if diagnostic.severity in ("error", "warning") else "notice"
    place = f"file={diagnostic.file.translate(_GITHUB_PROPERTY)}"
    if diagnostic.line:
        place += f",line={diagnostic.line},col={diagnostic.column}"
    lines = [diagnostic.message, *(str(note._replace(excerpt="")) for note in diagnostic.notes)]
    return ir.printable(f"::{level} {place}::" + "\n".join(lines).translate(_GITHUB_MESSAGE))


def _record(diagnostic: ir.Diagnostic) -> dict[str, object]:
    return {
        "severity": diagnostic.severity,
        "message": diagnostic.message,
        "file": diagnostic.file,
        "line": diagnostic.line or None,
        "column": diagnostic.column or None,
        "notes": [_record(note) for note in diagnostic.notes],
    }
