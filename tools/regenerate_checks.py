"""Test `irtool update-checks` on a copy of each of our lit tests that uses FileCheck.

Each must then pass, stay as it is on a second update, and fail once a type in what FileCheck reads is changed.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
# It stands in for FileCheck. It requires the real one to pass, and to fail with any of a sample of types changed.
MUTATING_FILE_CHECK = r"""#!{python} -IS
import re, subprocess, sys
text = sys.stdin.buffer.read()
def passes(program, data, errors=None):
    return subprocess.run([*program, *sys.argv[1:]], input=data, stderr=errors).returncode == 0
programs = {programs!r}
if not all(passes(program, text) for program in programs):
    sys.exit("the checks fail")
types = list(re.finditer(rb"(?<=[x< ])[fi]32\b", text))
for match in types[:: max(len(types) // {mutations}, 1)] if {mutations} else []:
    if passes(programs[0], text[: match.start()] + b"f64" + text[match.end() :], subprocess.DEVNULL):
        sys.exit(f"the checks pass with the type at byte {{match.start()}} changed")
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression for the paths of the tests")
    parser.add_argument("--types", action="store_true", help="use that mode; no type is then changed")
    parser.add_argument("--keep", type=Path, help="leave the copies in this new folder")
    arguments = parser.parse_args()
    programs = [[path] for path in map(shutil.which, ("FileCheck", "FileCheck-14")) if path][:1]
    programs.append([sys.executable, "-m", "filecheck"])
    with tempfile.TemporaryDirectory() as scratch:
        suite = shutil.copytree(ROOT / "tests/lit", arguments.keep or Path(scratch, "suite"))
        (suite / "lit.cfg.py").write_text("import irtool.lit; irtool.lit.configure(config)")
        paths = [path for path in sorted(suite.rglob("*.mlir")) if re.search(arguments.only, str(path))]
        tests = [
            path for path in paths if "Inputs" not in path.parts and re.search("RUN:.*FileCheck", path.read_text())
        ]
        checker = Path(scratch, "checker")
        mutations = 0 if arguments.types else 8
        checker.write_text(MUTATING_FILE_CHECK.format(python=sys.executable, programs=programs, mutations=mutations))
        checker.chmod(0o755)
        update = [sys.executable, "-m", "irtool", "update-checks"]
        commands = [
            [*update, *["--types"] * arguments.types],
            [*update, "--check"],
            [sys.executable, "-c", "from lit.main import main; main()", "-sv"],
        ]
        environment = {**os.environ, "FILECHECK": str(checker)}
        return max(subprocess.run([*command, *tests], env=environment).returncode for command in commands)


if __name__ == "__main__":
    sys.exit(main())
