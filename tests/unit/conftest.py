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
