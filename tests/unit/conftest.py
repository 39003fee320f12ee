from importlib import import_module
from pathlib import Path

import pytest

from irtool import cli


@pytest.fixture
def show(tmp_path, capfd):
    """`show(command, text, *words)` runs a command in this process and gives its output. It sets `show.status`."""

    def run(command, text, *words):
        path = tmp_path / "model.mlir"
        path.write_text(text)
        run.status = cli._dispatch([command, str(path), *words])
        return capfd.readouterr().out

    return run


@pytest.fixture
def tool(monkeypatch):
    """Imports a module of `tools` by its name."""
    monkeypatch.syspath_prepend(Path(__file__).absolute().parents[2])
    return lambda name: import_module(f"tools.{name}")
