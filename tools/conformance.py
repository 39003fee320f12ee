"""Run the reference suites, and fail if a figure is worse than its bound in the floors file."""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path

# The figures in the last line that `score.py` prints for each suite. `precise` leaves out a count of 0.
_SAME_TEXT = {"identical": r"(\d+)/\d+ identical"}
_SCORED = {
    **dict.fromkeys(["print", "modules", "ops", "registry", "models"], _SAME_TEXT),
    "precise": {"vaguer": r"'vaguer or different': (\d+)|\} \(targets", "refused": r"'refused': (\d+)|\} \(targets"},
    "truth": {"wrong": r"(\d+) wrong", "lost": r"lost (\d+)", "open": r"open (\d+)"},
}
_LIT = {"spec": "spec/shape_inference.mlir", "lit": "conformance/lit/*.mlir", "reports": "conformance/reports/*.mlir"}


def figures(reference: Path) -> Iterator[tuple[str, int | None]]:
    """Each figure by name. It is None if its suite did not run to the end."""
    for suite, patterns in _SCORED.items():
        command = [sys.executable, str(reference / "conformance/score.py"), suite]
        command += ["--only", "_"] * (suite == "truth")  # Its pattern cannot be empty; every model has this.
        output = subprocess.run(command, stdout=subprocess.PIPE, text=True).stdout
        last_line = output.rstrip().rpartition("\n")[2]
        for name, pattern in patterns.items():
            match = re.search(pattern, last_line) if last_line.startswith(f"{suite}:") else None
            yield f"{suite}-{name}", int(match[1] or 0) if match else None
    for suite, files in _LIT.items():
        yield f"{suite}-passed", lit_passes(sorted(reference.glob(files)))


def lit_passes(files: list[Path]) -> int:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "lit.cfg.py").write_text("import irtool.lit; irtool.lit.configure(config)\n")
        for file in files:
            shutil.copyfile(file, Path(folder, file.name))
        output = subprocess.run(["lit", folder], stdout=subprocess.PIPE, text=True).stdout
    for failure in re.findall(r"^FAIL: .*", output, re.MULTILINE):
        print(failure)
    return len(re.findall(r"^PASS: ", output, re.MULTILINE))


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.conformance", description=__doc__)
    parser.add_argument("reference", type=Path, help="the folder that holds conformance/ and spec/")
    parser.add_argument("floors", type=Path, help="a TOML file with the tables at-least and at-most")
    arguments = parser.parse_args()
    bounds = tomllib.loads(arguments.floors.read_text())
    failures = 0
    for name, figure in figures(arguments.reference):
        kind = "at-least" if name in bounds["at-least"] else "at-most"
        bound = bounds[kind][name]
        holds = figure is not None and (figure >= bound if kind == "at-least" else figure <= bound)
        print(f"{name} = {figure} ({kind} {bound}){'' if holds else ' FAILED'}", flush=True)
        failures += not holds
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
