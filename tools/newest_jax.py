"""Export programs with the newest JAX and Flax, and run irtool on each file, so that a change in what they write shows.

Usage: python tools/newest_jax.py ENVIRONMENT

ENVIRONMENT is a folder. If it has no Python yet, micromamba puts the newest there, and pip the newest JAX and Flax.
The artifacts that irtool writes back must be read by that JAX as the same programs.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

EXPORTER = Path(__file__).parent / "hlo/newest_exports.py"
IRTOOL = [sys.executable, "-m", "irtool"]


def newest_python(environment: Path) -> Path:
    python = environment / "bin/python"
    if not python.exists():
        create = ["micromamba", "create", "-y", "-q", "-p", environment, "-c", "conda-forge", "python", "pip"]
        subprocess.run(create, check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "jax", "flax", "flatbuffers"], check=True)
    return python


def faults_of(file: Path, result: str) -> list[str]:
    """`result` is the type that the signature must show."""
    faults = []
    commands = [["check", "--strict"], ["signature"], ["shapes"]]
    if file.suffix != ".mlir":
        commands.append(["opt", "-o", str(file.with_suffix(".back.mlirbc"))])
    for command in commands:
        run = subprocess.run([*IRTOOL, *command, file], capture_output=True, text=True)
        if run.returncode or (command == ["signature"] and result not in run.stdout):
            faults.append(f"irtool {command[0]} {file.name}, whose result is {result}:\n{run.stdout}{run.stderr}")
    return faults


def main(environment: str) -> int:
    python = newest_python(Path(environment).absolute())
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([python, EXPORTER, "write", folder], check=True)
        results = json.loads(Path(folder, "results.json").read_text())
        faults = [fault for name, result in results.items() for fault in faults_of(Path(folder, name), result)]
        if not faults and subprocess.run([python, EXPORTER, "compare", folder]).returncode:
            faults.append("JAX does not read back what irtool wrote")
    print(*faults, f"newest JAX: {len(results)} files, {len(faults)} faults", sep="\n")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
