"""The passes that specialize a module, chosen by its dialect and by the format that it is for."""

import os
from collections.abc import Iterator

from irtool import api, ir
from irtool.analysis import Analysis
from irtool.analysis.accepted import AcceptedInputs, exact_specs
from irtool.formats.format import CannotWrite, file_error
from irtool.formats.mlir import BYTECODE, TEXT
from irtool.formats.writing import Output
from irtool.ir.stored import SETUP_OP
from irtool.pipeline.running import run_pipeline
from irtool.pipeline.steps import make_step, parse_pipeline
from irtool.running.entries import default_function, runnable_functions
from irtool.shapes import all_known
from irtool.verifier import verify

Shapes = dict[ir.Value, list[int | None]]

_WARM_UP = os.path.join("assets.extra", "tf_serving_warmup_requests")


def keep_entries(module: api.Module, name: str | None, output: Output | None) -> None:
    """StableHLO holds one signature. A variable that only another one writes can be frozen once that is gone."""
    is_for_stablehlo = output and output.format is BYTECODE and not _is_stablehlo(module)
    chosen = default_function(module, name) if is_for_stablehlo else runnable_functions(module, name)[0]
    if name is not None or is_for_stablehlo:
        for function in module.functions:
            function.set_attribute("sym_visibility", None if function is chosen else "private")
        run_pipeline(module, parse_pipeline("symbol-dce"))


def specialized(original: api.Module, analysis: Analysis, *, has_sizes: bool, output: Output | None) -> api.Module:
    """A copy. `analysis` is of the original, under the sizes that were given."""
    module, shapes = original.clone(), _input_shapes(analysis) if has_sizes else {}
    spelled = {value: ["?" if size is None else size for size in shape] for value, shape in shapes.items()}
    is_stablehlo = _is_stablehlo(module)
    step = make_step("stablehlo-specialize" if is_stablehlo else "tf-specialize", "")
    run_pipeline(
        module, [step._replace(options={"input": ";".join(exact_specs(analysis, spelled))})], verify_each=False
    )
    if output and output.format is BYTECODE:
        if not is_stablehlo:
            run_pipeline(
                module, parse_pipeline("tf-xla-call-module-extraction,stablehlo-specialize"), verify_each=False
            )
        _require_static(module, analysis)
    _drop_idle_setup(module)
    verify(module)
    return module


def _drop_idle_setup(module: ir.Module) -> None:
    """Once all variables are frozen, the functions that load a model are empty."""
    for op in [op for op in module.operation.body if op.name == SETUP_OP]:
        needed = []
        for name in ir.symbol_references(op.attributes):
            function = module.lookup(name.name)
            if function and function.body.first is function.body.last:
                function.erase()
            else:
                needed.append(name)
        op.set_attribute("functions", needed)
        if not needed:
            op.erase()


def _is_stablehlo(module: ir.Module) -> bool:
    dialects = {op.name.partition(".")[0] for op in module.walk()}
    return "tf" not in dialects and (bool(module.producer.startswith("StableHLO")) or "stablehlo" in dialects)


def _input_shapes(analysis: Analysis) -> Shapes:
    """The sizes that were given, and those that the signature then leaves one choice for.

    Names are dropped: a rewrite that rested on two sizes being equal would be wrong for callers who are not held to it.
    """
    shapes = {}
    for entry in filter(lambda entry: ir.is_public(entry.function), analysis.entries):
        facts = {value: fact for value, fact in entry.inputs.items() if fact.dtype not in ("resource", "variant", "")}
        is_open = any(all_known(fact.shape) is None for fact in facts.values())
        accepted = AcceptedInputs(entry) if is_open and not entry.can_fetch_any else None
        for value, fact in facts.items():
            if (shape := accepted.input_shape(fact) if accepted else fact.shape) is not None:
                shapes[value] = [size if isinstance(size, int) else None for size in shape]
    return shapes


def _require_static(module: ir.Module, original: Analysis) -> None:
    """XLA compiles a module only if all its shapes are known."""
    from irtool.dialects.stablehlo.rewrites.assertions import is_shape_assertion  # Most runs need no StableHLO.

    arguments = runnable_functions(module)[0].body.arguments
    inputs = [original.inputs[each] for each in runnable_functions(original.module)[0].body.arguments]
    if names := [each.names[0] for each, value in zip(inputs, arguments, strict=True) if not _is_static(value)]:
        reason = f"the sizes of {', '.join(names)} are open: give them with --input"
    elif op := next((op for op in module.walk() if not all(map(_is_static, op.results))), None):
        reason = f"data decides the shape that '{op.name}' gives"
    elif any(map(is_shape_assertion, module.walk())):
        reason = "data decides one of its shape assertions"
    else:
        return
    message = f"cannot write static StableHLO, because {reason}. A .mlir file may keep open sizes"
    raise CannotWrite(file_error(module.source.name, message).diagnostics)


def _is_static(value: ir.Value) -> bool:
    return not isinstance(value.type, ir.TensorType) or value.type.is_static


def warnings_about(module: ir.Module, output: Output | None, has_sizes: bool) -> Iterator[ir.Diagnostic]:
    stored = module.stored
    if stored is None or output is None:
        return
    if output.format is TEXT and any(module.lookup(step.function) for step in stored.setup if step.files):
        yield ir.Diagnostic("warning", "the text lacks the checkpoint or the assets that the model still reads")
    if output.format.write_folder and has_sizes and os.path.exists(os.path.join(stored.folder, _WARM_UP)):
        yield ir.Diagnostic("warning", f"{_WARM_UP} was copied as it is, and its requests may have other sizes")
