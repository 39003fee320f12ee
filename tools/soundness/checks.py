"""What must be true of both passes' work on a program, given its runs."""

import re
import signal
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from types import CodeType
from typing import NamedTuple

import irtool
from irtool import ir
from irtool.reports.records import SpelledShape
from irtool.reports.signature import signatures_in
from irtool.shapes import Expr, Shape
from irtool.shapes.phrasing import spell_condition
from irtool.shapes.polynomial import Symbol
from irtool.shapes.spelling import spell
from irtool.syntax.locations import node_name
from tools.soundness.cases import Case, Written, open_module
from tools.soundness.program import Activation, Run

Claims = dict[str, SpelledShape]
Reader = Callable[[str], str]
"""Gives TensorFlow's complaint about a module, if it has one."""

MAX_CPU_SECONDS = 3

_FUNCTIONS = {"min": min, "max": max, "broadcast": lambda *sizes: next((size for size in sizes if size != 1), 1)}


class Fault(NamedTuple):
    pipeline: str
    kind: str
    detail: str


def first_fault(case: Case, pipeline: str, complaint_about: Reader) -> Fault | None:
    signal.signal(signal.SIGVTALRM, _give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, MAX_CPU_SECONDS)
    try:
        for kind, detail in _faults(case, pipeline, complaint_about):
            return Fault(pipeline, kind, detail)
    except ir.Error as error:
        # "No non-empty input can run" is an error too, so only a run of such inputs refutes one.
        if any(run.is_clean and _has_nonempty_inputs(run) for run in case.runs):
            return Fault(pipeline, "error", str(error.diagnostics[-1]))
    except Exception as error:
        return Fault(pipeline, "crash", repr(error))
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return None


def text_of(written: Written) -> str:
    if isinstance(written.content, str):
        return written.content
    try:
        return open_module(written).text(debug_info=True)
    except ir.Error:
        return "The GraphDef cannot be imported.\n"


def _give_up(*interruption: object) -> None:
    raise TimeoutError(f"no answer in {MAX_CPU_SECONDS} s")


def _faults(case: Case, pipeline: str, complaint_about: Reader) -> Iterator[tuple[str, str]]:
    written, runs = case.written, case.runs
    module = open_module(written)
    is_refining = pipeline == "refine-shapes"
    if is_refining:
        yield from _broken_conditions(module, case)
        report = irtool.shapes_of(module)
        shapes = {row.value: row.shape for each in report.functions for row in (*each.arguments, *each.values)}
        yield from _wrong("wrong expression", _claims(module, written, shapes.get), runs)
    else:
        module.run(pipeline)
        runs = [run for run in runs if not run.is_contrived]
    yield from _wrong("wrong type", _claims(module, written, _static_shape), runs)
    output = module.text()
    # The drop-in pass prints an Exit as TensorFlow does, which TensorFlow cannot read back.
    if complaint := complaint_about(output if is_refining else module.text(generic=True)):
        yield "unreadable", complaint
    if is_refining and (again := irtool.run_pass_pipeline(output, pipeline)) != output:
        changes = (pair for pair in zip(output.splitlines(), again.splitlines(), strict=False) if pair[0] != pair[1])
        yield "no fixed point", "\n  becomes\n".join(next(changes))


def _static_shape(value: ir.Value) -> SpelledShape:
    return value.type.shape if isinstance(value.type, ir.TensorType) else None


def _claims(module: ir.Module, written: Written, shape_of: Callable[[ir.Value], SpelledShape]) -> Claims:
    return {name: shape_of(value) for name, value in _values_by_name(module, written).items()}


def _values_by_name(module: ir.Module, written: Written) -> dict[str, ir.Value]:
    found: dict[str, ir.Value] = {}
    for op in module.walk():
        if op.name == "func.func":
            names, values = written.parameters.get(ir.symbol_name(op) or "", []), op.body.arguments
        else:
            names, values = written.results.get((node_name(module, op) or "", op.name), []), op.results
        if written.outputs and len(names) != len(values):
            continue  # Pruning has dropped some, and moved the others.
        for name, value in zip(names, values, strict=False):
            found.setdefault(name, value)
    return found


def _broken_conditions(module: irtool.Module, case: Case) -> Iterator[tuple[str, str]]:
    """A run that finishes must fit the signature, and what each op requires. Both are about non-empty inputs."""
    analysis = irtool.analyze(module)
    if analysis.has_errors:
        return
    names = {value: name for name, value in _values_by_name(module, case.written).items()}
    entries = [entry for entry in analysis.entries if ir.is_public(entry.function)]
    for entry, signature in zip(entries, signatures_in(analysis), strict=True):
        runs = [run for run in case.runs if run.is_finished and _has_nonempty_inputs(run)]
        runs = [run for run in runs if run.is_clean or not entry.can_fetch_any]
        inputs = [names.get(value, "") for value in entry.inputs]
        chosen = [_spelled(tensor.shape, analysis.names) for tensor in entry.inputs.values()]
        required = [each for each in entry.requirements if each.is_sure and not each.for_nonempty_result]
        conditions = [spell_condition(each.condition, analysis.names) for each in required]
        yield from _unmet(dict(zip(inputs, chosen, strict=True)), conditions, {}, runs)
        accepted = {name: port.shape for name, port in zip(inputs, signature.inputs, strict=True)}
        yield from _unmet(accepted, [need.condition for need in signature.requires], signature.definitions, runs)


def _spelled(shape: Shape, namer: Callable[[Symbol], str]) -> SpelledShape:
    return shape and tuple(spell(size, namer) if isinstance(size, Expr) else None for size in shape)


def _unmet(
    inputs: Claims, conditions: list[str], definitions: dict[str, str], runs: list[Run]
) -> Iterator[tuple[str, str]]:
    for run in runs:
        shapes = {name: run.main.shapes[name] for name in inputs if name in run.main.shapes}
        yield from _wrong("refused input", inputs, [Run(run.feed, Activation("main", shapes=shapes))])
        sizes = {
            size: actual
            for name, real in shapes.items()
            for size, actual in zip(inputs[name] or (), real, strict=False)
            if isinstance(size, str)
        }
        for name, definition in definitions.items():
            with suppress(NameError, ZeroDivisionError):
                sizes[name] = _evaluated(definition, sizes)
        for condition in conditions:
            if not _holds(sizes, condition, True):
                yield "broken condition", f"{condition}, where {sizes}"


def _has_nonempty_inputs(run: Run) -> bool:
    return all(array.size for array in run.feed)


def _wrong(kind: str, claims: Claims, runs: list[Run]) -> Iterator[tuple[str, str]]:
    for run in runs:
        for detail in _contradictions(claims, run.main, {}, {}):
            feed = ", ".join(str(array.shape if array.dtype.kind == "f" else array) for array in run.feed)
            yield kind, f"{detail}, for the arguments {feed}"
            return


def _contradictions(
    claims: Claims, activation: Activation, outer: dict[str, int], entered: dict[str, dict[str, int]]
) -> Iterator[str]:
    """A symbol keeps its size from the first shape that shows it to the end of that execution of its block.

    `entered` has the sizes with which each running block began, so that a recursive call binds its own afresh.
    """
    entered = {activation.block: outer} | entered
    sizes_after = [entered[activation.block]]
    for name, real in activation.shapes.items():
        pairs = zip(claims.get(name) or (), real, strict=False)
        shown = {size: actual for size, actual in pairs if isinstance(size, str) and size.isidentifier()}
        sizes_after.append(shown | sizes_after[-1])
    sizes = sizes_after[-1]
    for name, real in activation.shapes.items():
        claim = claims.get(name)
        if claim is not None and (len(claim) != len(real) or not all(map(partial(_holds, sizes), claim, real))):
            shown = {symbol: sizes[symbol] for symbol in re.findall(r"\w+", str(claim)) if symbol in sizes}
            yield f"{name} is said to be {list(claim)} but is {list(real)}" + f" where {shown}" * bool(shown)
    for inner in activation.inner:
        if inner.site in claims:  # Or else it was pruned, and would not have run.
            yield from _contradictions(claims, inner, sizes_after[inner.outer_shapes_before], entered)


@lru_cache(maxsize=1024)
def _compiled(expression: str) -> CodeType:
    return compile(expression, "<size>", "eval")


def _evaluated(expression: str, sizes: dict[str, int]) -> int:
    return int(eval(_compiled(expression), {"__builtins__": {}, **_FUNCTIONS}, sizes))


def _holds(sizes: dict[str, int], size: int | str | None, actual: int) -> bool:
    if not isinstance(size, str):
        return size in (None, actual)
    try:
        with suppress(NameError):  # A symbol that no shape shows by itself could be anything.
            return _evaluated(size, sizes) == actual
    except ZeroDivisionError:
        return False
    return True
