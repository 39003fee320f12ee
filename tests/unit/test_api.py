import gc
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from commands import CONTRADICTION, EXAMPLES, negation

import irtool
from irtool import ir
from irtool.api import collector_paused


@irtool.register_pass("test-record")
def record(module, *, count=0, ratio=0.0, is_on=False, text="", names=(), limit: "int | None" = None):
    module.report("remark", module.operation, repr((count, ratio, is_on, text, names, limit)))


@irtool.register_pass("test-break")
def break_ir(module):
    module.functions[0].body.last.erase()


@irtool.register_pass("test-crash")
def crash(module):
    raise KeyError("oops")


def modules_imported_by(code):
    script = f"import sys; before = set(sys.modules); {code}; print(*set(sys.modules) - before)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_importing_the_package_imports_nothing_else():
    imported = {name for name in modules_imported_by("import irtool") if name.startswith(("irtool", "lark"))}
    assert imported == {"irtool"}


@pytest.mark.parametrize("pipeline", ["tf-shape-inference", "refine-shapes"])
def test_an_ordinary_run_imports_nothing_heavy(pipeline):
    imported = modules_imported_by(f"import irtool; irtool.load({str(EXAMPLES / 'tagger.mlir')!r}).run({pipeline!r})")
    assert not imported & {"numpy", "importlib.metadata", "google.protobuf", "tensorflow"}


def test_every_exported_name_exists():
    assert all(callable(getattr(irtool, name)) for name in irtool.__all__)
    assert not hasattr(irtool, "missing")


def test_an_empty_pipeline_reads_and_prints():
    text = irtool.run_pass_pipeline(negation(), "")
    assert "-> tensor<*xf32>" in text
    assert "loc(" not in text
    assert 'loc("negated")' in irtool.run_pass_pipeline(negation(), "", show_debug_info=True)


def test_a_module_runs_passes_in_place():
    module = irtool.parse(negation())
    assert module.run("refine-shapes") == []
    assert str(module) == irtool.run_pass_pipeline(negation(), "refine-shapes")
    assert str(ir.function_type(module.lookup("main"))) == "(tensor<2x3xf32>) -> tensor<2x3xf32>"


def test_errors_carry_their_diagnostics():
    with pytest.raises(irtool.Error) as raised:
        irtool.parse(CONTRADICTION, "model.mlir").run("refine-shapes")
    [diagnostic] = pickle.loads(pickle.dumps(raised.value)).diagnostics
    assert (diagnostic.severity, diagnostic.file, diagnostic.line) == ("error", "model.mlir", 2)


def test_each_run_returns_its_own_warnings():
    module = irtool.parse("")
    assert [len(module.run(pipeline)) for pipeline in ("test-record", "test-record,test-record", "")] == [1, 2, 0]
    assert len(module.diagnostics) == 3


@pytest.mark.parametrize(
    ("options", "values"),
    [
        ("", (0, 0.0, False, "", (), None)),
        ("count=-3 ratio=0.5 is-on limit=4", (-3, 0.5, True, "", (), 4)),
        ("is-on=false text=a=b:c names=x,y", (0, 0.0, False, "a=b:c", ("x", "y"), None)),
        ("text='a }, (b' names={x,y}", (0, 0.0, False, "a }, (b", ("x", "y"), None)),
    ],
)
def test_options_take_the_types_of_their_parameters(options, values):
    [remark] = irtool.parse("").run(f" builtin.module( func.func( test-record{{{options}}} ) ) ")
    assert remark.message == repr(values)


@pytest.mark.parametrize(
    ("pipeline", "message"),
    [
        ("builtin.module(symbol-dce", "lacks the '\\)'"),
        ("symbol-dce)", "cannot read the pass pipeline"),
        ("symbol-dce symbol-dce", "cannot read the pass pipeline"),
        ("test-record{text='a}", "cannot read the pass pipeline"),
        ("tf.Foo(symbol-dce)", "not in 'tf.Foo'"),
        ("test-record{cuont=1}", "did you mean 'count'"),
        ("test-record{count=x}", "takes an integer"),
        ("test-record{count}", "needs a value"),
        ("test-record{count=1 count=2}", "given twice"),
    ],
)
def test_a_bad_pipeline_is_an_error(pipeline, message):
    with pytest.raises(irtool.Error, match=message):
        irtool.run_pass_pipeline("", pipeline)


def test_the_module_is_verified_before_and_after_passes():
    module = irtool.parse(negation())
    with pytest.raises(irtool.Error, match="pass 'test-break' left the IR invalid"):
        module.run("test-break")
    with pytest.raises(irtool.Error, match="terminator"):
        module.run("")


def test_a_crash_in_a_pass_names_the_pass_and_the_line():
    with pytest.raises(irtool.Error, match="pass 'test-crash' crashed: KeyError: 'oops'") as raised:
        irtool.run_pass_pipeline("", "test-crash")
    assert raised.value.diagnostics[0][2:4] == (__file__, crash.__code__.co_firstlineno + 2)
    assert isinstance(raised.value.__cause__, KeyError)


def test_a_byte_order_mark_and_crlf_change_nothing(tmp_path):
    text = "\ufeff// é\r\n" + negation().replace("\n", "\r\n")
    (tmp_path / "saved.mlir").write_bytes(text.encode())
    assert str(irtool.load(tmp_path / "saved.mlir")) == str(irtool.parse(text)) == str(irtool.parse(negation()))


@pytest.mark.parametrize("is_enabled", [True, False])
def test_overlapping_threads_agree_and_leave_the_interpreter_as_it_was(is_enabled):
    def outcome(text):
        try:
            return irtool.run_pass_pipeline(text, "tf-shape-inference,refine-shapes")
        except irtool.Error as error:
            return str(error)

    texts = [(EXAMPLES / "tagger.mlir").read_text(), CONTRADICTION, negation(), "nonsense"] * 8
    limit, interval = sys.getrecursionlimit(), sys.getswitchinterval()
    gc.enable() if is_enabled else gc.disable()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            outcomes = list(pool.map(outcome, texts))
        assert (gc.isenabled(), sys.getrecursionlimit()) == (is_enabled, limit)
    finally:
        gc.enable()
        sys.setswitchinterval(interval)
    assert outcomes == list(map(outcome, texts))


def test_a_pipeline_leaves_no_ops_for_the_collector():
    """Finding them would take up to a fifth of the call."""

    def count_ops():
        return sum(type(each) is ir.Operation for each in gc.get_objects())

    text = "".join(negation("2xf32", name=f"f{number}") for number in range(50))
    gc.collect()
    with collector_paused():
        before = count_ops()
        irtool.run_pass_pipeline(text, "tf-shape-inference")
        assert count_ops() - before < 10


def test_dropped_modules_are_forgotten():
    def objects_after(modules):
        for number in modules:
            text = "".join(negation(f"{number}x{size}xf32", name=f"f{size}") for size in range(50))
            irtool.run_pass_pipeline(text, "tf-shape-inference,refine-shapes")
        gc.collect()
        return len(gc.get_objects())

    with_full_caches = objects_after(range(200))
    assert objects_after(range(200, 260)) - with_full_caches < 1000  # These modules bring 3,000 new types.
