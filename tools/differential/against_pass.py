"""Both passes on a one-op module, against TensorFlow's pass and against the sample's real run."""

import re
from collections.abc import Iterator, Sequence

import irtool
from irtool import ir
from irtool.syntax.reader import parse_type
from tools.differential.findings import Finding
from tools.differential.trials import Trial

_RESULTS = re.compile(r"^    return .*? : (.*)$", re.MULTILINE)
_SIGNATURE = re.compile(r"func\.func @main\((.*?)\)")
_CONSTANT = re.compile(r'(%\w+) = "tf.Const"\(\) \{value = dense(<.*>) : tensor<(.*)>\}')
_PACK = re.compile(r'(%\w+) = "tf.Pack"\((.*?)\)')
_OP = re.compile(r'%r:\d+ = "tf\.(.*?)"\((.*?)\) \{(.*)\} :')
# Only contrived operands contradict TensorFlow's shapes for these, so the drop-in keeps them: see docs/differences.md.
_TRUSTED = (
    *("LSTMBlockCellGrad", "MergeSummary", "RaggedCountSparseOutput"),
    *("ResizeBicubicGrad", "ResizeBilinearGrad", "ScaleAndTranslateGrad"),
    *("InvGrad", "ReciprocalGrad", "RsqrtGrad", "SigmoidGrad", "SqrtGrad", "TanhGrad"),
)


def compare(trial: Trial) -> Iterator[Finding]:
    theirs, results = _result_types(trial.expected), trial.verdict.results
    real = None if results is None else [result.shape for result in results]
    they_hold = real is None or _all_hold(theirs, real)
    agrees = False
    for pipeline in ("tf-shape-inference", "refine-shapes"):
        is_refining = pipeline == "refine-shapes"
        about = f"{_summary(trial)}\n      tensorflow {_text(theirs)}; run {real}; {pipeline}"
        try:
            output = irtool.run_pass_pipeline(trial.module, pipeline)
        except ir.Error as error:
            message = error.diagnostics[0].message
            if real is None and not is_refining:
                yield Finding("different", f"{about}: {message}")
            elif real is not None and not _ran_only_because_empty(trial, message):
                yield Finding("refused", f"{about}: {message}")
            continue
        except Exception as error:
            yield Finding("crash", f"{about}: {error!r}")
            continue
        ours = _result_types(output)
        about += f" {_text(ours)}"
        if real is not None and not _all_hold(ours, real):
            is_trusted = not is_refining and ours == theirs and trial.sample.op in _TRUSTED
            yield Finding("trusted" if is_trusted else "wrong shape", about)
        elif is_refining:
            if real is not None and not _arguments_hold(trial, output):
                yield Finding("wrong shape", f"{about}, with the arguments {_SIGNATURE.findall(output)[0]}")
            elif agrees and trial.verdict.builds and not _all_hold(theirs, [_shape(type) for type in ours]):
                yield Finding("refine vaguer", about)
        elif not (agrees := output.rstrip() == trial.expected.rstrip()):
            yield Finding(_difference(ours, theirs) if they_hold else "TensorFlow is wrong", about)


def _ran_only_because_empty(trial: Trial, message: str) -> bool:
    """Diagnostics are about inputs whose sizes are at least 1."""
    has_empty_operand = any(operand.array.size == 0 for operand in trial.sample.operands())
    return has_empty_operand and message.startswith("no non-empty input can run")


def _difference(ours: Sequence[ir.Type], theirs: Sequence[ir.Type]) -> str:
    if ours == theirs:
        return "other text"
    is_vaguer = _all_hold(ours, [_shape(type) for type in theirs])
    is_sharper = _all_hold(theirs, [_shape(type) for type in ours])
    return "different" if is_vaguer == is_sharper else "vaguer" if is_vaguer else "sharper"


def _types(text: str) -> tuple[ir.Type, ...]:
    function_type = parse_type(f"({text}) -> ()")
    assert isinstance(function_type, ir.FunctionType)
    return function_type.inputs


def _result_types(module: str) -> tuple[ir.Type, ...]:
    return _types(_RESULTS.findall(module)[0])


def _shape(type: ir.Type) -> ir.StaticShape:
    return type.shape if isinstance(type, ir.TensorType) else None


def _all_hold(types: Sequence[ir.Type], shapes: Sequence[ir.StaticShape]) -> bool:
    """Whether the types say nothing that these shapes do not."""
    return all(
        claim is None
        or (shape is not None and len(claim) == len(shape) and all(map(lambda a, b: a in (None, b), claim, shape)))
        for claim, shape in zip(map(_shape, types), shapes, strict=True)
    )


def _arguments_hold(trial: Trial, output: str) -> bool:
    operands = trial.sample.operands()
    shapes = {f"%v{position}": () if each.held_dtype else each.array.shape for position, each in enumerate(operands)}
    names = re.findall(r"%\w+", _SIGNATURE.findall(trial.module)[0])
    types = _types(re.sub(r"%\w+: ", "", _SIGNATURE.findall(output)[0]))
    return _all_hold(types, [shapes.get(name, ()) for name in names])


def _text(types: Sequence[ir.Type]) -> str:
    return _shortened(", ".join(type.text for type in types))


def _shortened(text: str) -> str:
    return re.sub(r"\btensor(?=<)|[!#]tf_type\.| : i64|\.0+e\+00", "", text)


def _summary(trial: Trial) -> str:
    """The op on one line, with the values of its constants."""
    shown = dict(re.findall(r"(%\w+): (.*?)(?=, %|$)", _SIGNATURE.findall(trial.module)[0]))
    shown |= {name: f"<{type}>={value[1:-1][:60]}" for name, value, type in _CONSTANT.findall(trial.module)}
    for name, parts in _PACK.findall(trial.module):
        if name.startswith("%v"):
            shown[name] = f"Pack[{', '.join(shown[part].partition('=')[2] or '?' for part in parts.split(', '))}]"
    op, operands, attributes = _OP.findall(trial.module)[0]
    remark = "" if trial.verdict.builds else " (invalid)"
    return _shortened(
        f"{op}({', '.join(shown[name] for name in operands.split(', ') if name)}) {{{attributes}}}{remark}"
    )
