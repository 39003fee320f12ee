"""Lines of output as FileCheck's directives, in the subset that LLVM's program and the `filecheck` package share."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

from irtool.lit.run_lines import SCRATCH, TEST_FOLDER, Checked

Line = str | None
"""None stands for lines that are not checked."""

FUNCTION_HEAD = re.compile(r'\s*(?:(?:func\.|builtin\.)?func (?:\w+ )?@(?P<name>[\w$.-]+|"(?:[^"\\]|\\.)*")\()')

_STRING = r'"(?:[^"\\]|\\.)*"'
_VALUE = re.compile(rf"{_STRING}|%(?P<name>[A-Za-z_$][\w$.-]*|\d+)")
_OP = re.compile(rf"\s*(?P<results>%[^=(]*) = (?:.*? wraps )?(?P<name>{_STRING}|[\w.]+)")
_VARYING = {
    rf"{SCRATCH}[^\n\"]*?:\d+(?=[:\s])": None,  # A line of the test itself.
    rf"{SCRATCH}Output/|{SCRATCH}|{TEST_FOLDER}": ".*",
    r"\d+\.\d{4}(?: \( *\d+\.\d%\)|(?= seconds))": ".*",  # -mlir-timing
}
# FileCheck, lit and tf-opt would take these as meant for them.
_RESERVED = (
    "RUN",
    "COM",
    "END.",
    "XFAIL:",
    "REQUIRES:",
    "UNSUPPORTED:",
    "DEFINE:",
    "ALLOW_RETRIES:",
    "expected-",
    "// --",
)
_MOST_BACK_REFERENCES = 9


class _Regex(str):
    """Any other string among the parts of a directive is literal text."""


class _Variable(str):
    pass


class Directives:
    """Writes the checks of one function, or of the text between two. `prefixes` are all those of the file."""

    def __init__(self, prefix: str, run: Checked, prefixes: Collection[str]) -> None:
        self._prefix, self._run = prefix, run
        self._reserved = (*_RESERVED, *prefixes)
        self._variables: dict[str, str] = {}
        self._counts: Counter[str] = Counter()

    def whole(self, lines: Sequence[Line]) -> Iterator[str]:
        kind = ""
        for line in lines:
            if line is None or not line.strip():
                kind = ""
                continue
            if not kind and not self._run.matches_full_lines and (head := FUNCTION_HEAD.match(line)):
                yield self._directive("-LABEL", self._literal(head[0]))
                yield self._directive("-SAME", [" " * 4, *self._ended(line, head.end())])
            else:
                yield self._directive(kind, self._ended(line))
            kind = "-NEXT"

    def types(self, lines: Sequence[Line]) -> Iterator[str]:
        """Only signatures, and the result types of ops."""
        for line in filter(None, lines):
            line = re.sub(r" loc\(.*\)$", "", line) if not FUNCTION_HEAD.match(line) else line
            op, bare = _OP.match(line), re.sub(_STRING, lambda string: "_" * len(string[0]), line)
            start = max(bare.rfind(" -> "), bare.rfind(" : "))
            if FUNCTION_HEAD.match(line):
                yield from self.whole([line])
            elif (op or line.lstrip().startswith("}")) and start >= 0:
                name = self._literal(op["name"]) if op else ["}"]
                yield self._directive("", [" " * 4, *name, _Regex(".*"), *self._ended(line, start)])

    def _ended(self, line: str, start: int = 0) -> list[str]:
        """Anchors the end of the line, since `i1` would otherwise match `i16`."""
        parts = list(self._with_variables(line, start))
        return [*parts, _Regex("$")] if line[-1:].isalnum() and not self._run.matches_full_lines else parts

    def _with_variables(self, line: str, start: int) -> Iterator[str]:
        op, defined = _OP.match(line), list[str]()
        for match in _VALUE.finditer(line, start):
            if (name := match["name"]) is None:
                continue
            yield from self._literal(line[start : match.start() + 1])
            start = match.end()
            is_result = op is not None and start <= op.end("results")
            if is_result or name not in self._variables or line.startswith((": ", " = "), start):
                self._variables[name] = self._new_variable(op["name"] if op and is_result else name, name)
                defined.append(name)
                yield _Variable(f"[[{self._variables[name]}:[^ ]+]]")
            elif name in defined and len(defined) >= _MOST_BACK_REFERENCES // 2:
                yield _Regex("[^ ]+")  # LLVM can refer back only to the first few groups of a line.
            else:
                yield _Variable(f"[[{self._variables[name]}]]")
        yield from self._literal(line[start:])

    def _new_variable(self, source: str, value: str) -> str:
        """A FileCheck variable for a value, named after the op that gives it or else after the value itself."""
        word = "control" if value.startswith("control") else source.strip('"').rpartition(".")[2]
        stem = re.sub(r"\W", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", word), flags=re.ASCII).strip("_").upper()
        stem = stem if stem[:1].isalpha() else f"VALUE{stem}"
        if any(reserved in f"{stem}:" for reserved in self._reserved):
            stem = stem.lower()
        self._counts[stem] += 1
        return stem if self._counts[stem] == 1 else self._new_variable(f"{stem}_{self._counts[stem]}", "")

    def _literal(self, text: str) -> list[str]:
        """The text, with regular expressions for what varies between runs and for what would be read as syntax."""
        reserved = "|".join(map(re.escape, self._reserved))
        pattern = "|".join([*(f"({each})" for each in _VARYING), rf"\[\[+|\{{\{{+|(?={reserved})."])
        parts, start = list[str](), 0
        for match in re.finditer(pattern, text):
            parts.append(text[start : match.start()])
            start = match.end()
            if match[1]:
                parts += [
                    _Regex(".*"),
                    *self._literal(match[1].removeprefix(SCRATCH).rstrip("0123456789")),
                    _Regex("[0-9]+"),
                ]
            else:
                parts.append(_Regex(".*" if match.lastindex else _escaped(match[0])))
        return [*parts, text[start:]]

    def _directive(self, kind: str, parts: Sequence[str]) -> str:
        pieces = [(kind, "".join(group)) for kind, group in groupby(filter(None, parts), type)]
        text = ""
        for part_kind, part in pieces:
            if part_kind is _Regex and text.endswith("{"):  # Three braces would open the expression too early.
                text, part = text[:-1], f"[{{]{part}"
            text += f"{{{{{part}}}}}" if part_kind is _Regex else part
        head = f"// {self._prefix}{kind}:"
        if self._run.matches_full_lines and self._run.is_strict:
            return head + text
        return f"{head:<{len(self._prefix) + len('// -LABEL:')}} {text}".rstrip()


def _escaped(text: str) -> str:
    return "".join("\\[" if character == "[" else f"[{character}]" for character in text)
