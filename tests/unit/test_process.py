"""How the commands end, and what they leave on disk."""

import os
import signal
import subprocess

import pytest
from commands import CONTRADICTION, IRTOOL, irtool_command, negation

resource = pytest.importorskip("resource", reason="these tests need POSIX")

WAITING_RULE = """
import irtool, time

@irtool.rule("Neg")
def wait(x):
    print("waiting", flush=True)
    time.sleep(100)
"""


@pytest.fixture
def model(tmp_path):
    (tmp_path / "model.mlir").write_text(negation())
    return tmp_path / "model.mlir"


def test_the_output_may_be_the_input_and_keeps_its_mode(model):
    model.chmod(0o640)
    assert irtool_command("opt", model, "-refine-shapes", "-o", model).returncode == 0
    assert "-> tensor<2x3xf32>" in model.read_text()
    assert model.stat().st_mode & 0o777 == 0o640
    assert os.listdir(model.parent) == ["model.mlir"]


def test_a_failure_leaves_the_output_alone(model):
    done = irtool_command("opt", "-refine-shapes", "-o", model, input=CONTRADICTION)
    assert done.stderr.startswith("<stdin>:2:")
    assert (done.returncode, model.read_text()) == (1, negation())


def test_a_symbolic_link_is_written_through(model):
    link = model.with_name("link.mlir")
    link.symlink_to("target.mlir")
    irtool_command("opt", model, "-o", link)
    assert link.is_symlink()
    assert "@main" in model.with_name("target.mlir").read_text()


def test_a_named_pipe_is_written_in_place(model):
    pipe = model.with_name("pipe")
    os.mkfifo(pipe)
    with subprocess.Popen([*IRTOOL, "opt", model, "-o", pipe]):
        assert "@main" in pipe.read_text()
    assert pipe.is_fifo()


def test_naming_the_file_that_standard_output_appends_to_keeps_its_start(model):
    log = model.with_name("log")
    log.write_text("earlier\n")
    with log.open("a") as stream:
        irtool_command("opt", model, "-o", log, stdout=stream)
    assert log.read_text().startswith("earlier\nmodule")


@pytest.mark.parametrize("is_standard_output", [False, True])
def test_a_full_disk_gets_one_line_and_no_partial_file(model, is_standard_output):
    def allow_small_files_only():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))

    with model.with_name("log").open("w") as log:
        output = "-" if is_standard_output else model
        # Neither Python's cache nor a record of coverage could be written.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("COVERAGE_")}
        environment["PYTHONDONTWRITEBYTECODE"] = "1"
        done = irtool_command(
            "opt", model, "-o", output, stdout=log, env=environment, preexec_fn=allow_small_files_only
        )
    [line] = done.stderr.splitlines()
    assert (done.returncode, line.startswith("error: cannot write")) == (1, True)
    assert (sorted(os.listdir(model.parent)), model.read_text()) == (["log", "model.mlir"], negation())


@pytest.mark.parametrize("command", ["opt", "check", "shapes", "import"])
def test_a_closed_pipe_ends_quietly(model, command):
    reading, writing = os.pipe()
    os.close(reading)
    done = irtool_command(command, model, stdout=writing)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, "")


@pytest.mark.parametrize("words", [["opt", "-refine-shapes", "-o", "out.mlir"], ["check", "other.mlir"]])
def test_ctrl_c_ends_quietly(model, words):
    model.with_name("wait.py").write_text(WAITING_RULE)
    model.with_name("other.mlir").write_text(negation())
    with subprocess.Popen(
        [*IRTOOL, *words, model, "--load", "wait.py"],
        cwd=model.parent,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job inherits it ignored.
    ) as process:
        assert process.stdout.readline().startswith(b"waiting")
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=30)  # The pipes close only when the workers have gone too.
    assert (process.returncode, errors) == (130, b"")
    assert not model.with_name("out.mlir").exists()


def test_text_is_utf_8_in_any_locale(tmp_path):
    (tmp_path / "bad.mlir").write_text("é // ü", encoding="utf-8")
    done = irtool_command("check", tmp_path / "bad.mlir", env={**os.environ, "PYTHONIOENCODING": "ascii"})
    assert (done.returncode, done.stderr) == (1, "")
    assert "é // ü" in done.stdout


def test_closed_streams_cause_no_crash_and_do_not_mix():
    run = irtool_command("opt", input=negation(), preexec_fn=lambda: os.close(1))
    assert (run.returncode, run.stderr) == (1, "error: cannot write the output: Bad file descriptor\n")
    run = irtool_command("opt", input="nonsense", preexec_fn=lambda: os.close(2))
    assert (run.returncode, run.stdout) == (1, "")


def test_repeated_errors_do_not_flood():
    text = "".join(CONTRADICTION.replace("@main", f"@f{number}") for number in range(60))
    errors = irtool_command("opt", "-refine-shapes", input=text).stderr
    assert errors.count("error: ") == 50
    assert errors.endswith("note: only the first 50 of 60 errors are shown\n")


def test_a_name_cannot_start_a_line_of_its_own():
    text = CONTRADICTION.replace("xf32>\n  return", 'xf32> loc("a\\0A::error::b")\n  return')
    assert "for 'a\\n::error::b'" in irtool_command("opt", "-refine-shapes", input=text).stderr


def test_check_does_not_wait_for_a_named_pipe_in_a_folder(tmp_path):
    os.mkfifo(tmp_path / "pipe.mlir")
    (tmp_path / "model.mlir").write_text(negation())
    assert irtool_command("check", tmp_path).stdout == "checked 1 file: ok\n"
