"""Run the reference suites, and fail if a figure is worse than its bound in the floors file."""

import argparse
import gzip
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

Figures = dict[str, int | None]
"""None for a figure whose suite did not run to the end."""

# For each script and suite, the figures in the last line that it prints. `precise` leaves out a count of 0.
_SAME_TEXT = {"identical": r"(\d+)/\d+ identical"}
_SCRIPTS = {
    **{
        ("score.py", suite): _SAME_TEXT
        for suite in ("print", "modules", "ops", "registry", "models", "passes", "stablehlo", "bytecode")
    },
    ("score.py", "read"): {"passed": r"(\d+)/\d+ read"},
    ("score.py", "verify"): {
        "rejected": r"(\d+)/\d+ invalid",
        "worded": r"(\d+) in TensorFlow's words",
        "refused": r"(\d+)/\d+ valid ones",
    },
    ("score.py", "precise"): {"vaguer": r"'vaguer or different': (\d+)|\} \(target"},
    ("score.py", "truth"): {"wrong": r"(\d+) wrong", "lost": r"lost (\d+)", "open": r"open (\d+)"},
    ("signatures.py", "bugs"): {"caught": r"(\d+)/\d+ caught", "alarms": r"(\d+) false alarms"},
    ("signatures.py", "sizes"): {"caught": r"(\d+)/\d+ failing", "alarms": r"(\d+) false alarms"},
    ("signatures.py", "conditions"): {
        "wrong": r"(\d+) wrong",
        "excluded": r"(\d+)/\d+ failing",
        "exact": r"(\d+)/\d+ output",
        "long": r"(\d+) models too long",
    },
    ("programs.py", "signature"): {
        "wrong": r"(\d+) programs wrong",
        "silent": r"(\d+) silently",
        "excluded": r"(\d+)/\d+ failing",
        "exact": r"(\d+)/\d+ programs exact",
    },
    ("programs.py", "run"): {"right": r"(\d+)/\d+ programs right", "wrong": r"(\d+) wrong"},
    ("programs.py", "stablehlo"): {"right": r"(\d+)/\d+ programs pass", "wrong": r"(\d+) spoilt"},
    ("programs.py", "diff"): {
        "caught": r"(\d+)/\d+ broken",
        "accepted": r"(\d+)/\d+ rewritten",
        "proved": r"(\d+) by proof",
        "named": r"(\d+)/\d+ places",
        "wrong": r"(\d+) wrong",
    },
    ("programs.py", "specialize"): {
        "right": r"(\d+)/\d+ programs right",
        "wrong": r"(\d+) wrong",
        "ops": r"keep (\d+) ops",
    },
    ("faults.py", "faults"): {"mended": r"(\d+)/\d+ mended"},
}
_ARGUMENTS = {"truth": ["truth", "--only", "_"], "faults": []}  # The pattern for `truth` cannot be empty.
_EVERY = {"run": 3, "stablehlo": 8, "diff": 5, "specialize": 5}
"""The suites of programs that are slow take every Nth."""
_LIT = {
    "spec": "spec/shape_inference.mlir",
    **{suite: f"conformance/{suite}/*.mlir" for suite in ("lit", "lit-open", "reports", "reports-open")},
}


def title_of(script: str, suite: str) -> str:
    return f"programs-{suite}" if script == "programs.py" else suite


def scripted(reference: Path, script: str, suite: str) -> Figures:
    command = [sys.executable, str(reference / "conformance" / script), *_ARGUMENTS.get(suite, [suite])]
    if script == "programs.py":
        command += ["--every", str(_EVERY.get(suite, 1))]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True).stdout
    details, _, last_line = output.rstrip().rpartition("\n")
    if suite == "faults" and details:
        print(details)
    figures: Figures = {}
    for name, pattern in _SCRIPTS[script, suite].items():
        match = re.search(pattern, last_line) if last_line.startswith(f"{suite}:") else None
        figures[f"{title_of(script, suite)}-{name}"] = int(match[1] or 0) if match else None
    return figures


def lit_suite(reference: Path, suite: str) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "lit.cfg.py").write_text("import irtool.lit; irtool.lit.configure(config)\n")
        for file in reference.glob(_LIT[suite]):
            shutil.copyfile(file, Path(folder, file.name))
        output = subprocess.run(["lit", folder], stdout=subprocess.PIPE, text=True).stdout
    for failure in re.findall(r"^FAIL: .*", output, re.MULTILINE):
        print(failure)
    return {f"{suite}-passed": len(re.findall(r"^PASS: ", output, re.MULTILINE))}


def stored_files(reference: Path) -> Figures:
    """What released versions wrote must print back unchanged."""
    unchanged = 0
    for path in sorted(reference.glob("conformance/stored/*.mlir.gz")):
        text = gzip.decompress(path.read_bytes())
        printed = subprocess.run(["tf-opt", "-mlir-print-debuginfo"], input=text, stdout=subprocess.PIPE).stdout
        if printed.rstrip() == text.rstrip():
            unchanged += 1
        else:
            print(f"CHANGED: {path.name}")
    return {"stored-unchanged": unchanged}


def suites(reference: Path) -> dict[str, Callable[[], Figures]]:
    return {
        **{title_of(script, suite): partial(scripted, reference, script, suite) for script, suite in _SCRIPTS},
        **{suite: partial(lit_suite, reference, suite) for suite in _LIT},
        "stored": partial(stored_files, reference),
    }


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.conformance", description=__doc__)
    parser.add_argument("reference", type=Path, help="the folder that holds conformance/ and spec/")
    parser.add_argument("floors", type=Path, help="a TOML file with the tables at-least and at-most")
    parser.add_argument("--only", nargs="+", default=[], metavar="SUITE", help="run just these suites")
    parser.add_argument("--jobs", type=int, default=2, help="how many suites run at once")
    arguments = parser.parse_args()
    bounds = tomllib.loads(arguments.floors.read_text())
    available = suites(arguments.reference)
    failures = 0
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for figures in pool.map(lambda suite: available[suite](), arguments.only or available):
            for name, figure in figures.items():
                kind = "at-least" if name in bounds["at-least"] else "at-most"
                bound = bounds[kind][name]
                holds = figure is not None and (figure >= bound if kind == "at-least" else figure <= bound)
                print(f"{name} = {figure} ({kind} {bound}){'' if holds else ' FAILED'}", flush=True)
                failures += not holds
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
