"""Holding irtool to the record of a row. It needs neither TensorFlow nor JAX."""

import re
import traceback
from collections.abc import Container, Iterator, Sequence
from math import prod
from typing import Any

import numpy as np

import irtool
from irtool import ir
from irtool.api import open_module
from irtool.formats.registry import text_input
from irtool.opdefs.parts import values
from irtool.reports.analyzing import analyze_verified
from irtool.shapes import Tensor
from tools.examples.calls import trace
from tools.examples.modules import Written, mlir_module, tensorflow_module
from tools.examples.rows import FOLDER, Record, Row, read_rows
from tools.examples.tensors import HANDLES, NUMPY_DTYPES, Result, RowError, array_of, is_inexact, recorded_positions

_TOLERANCES = {"f64": 1e-9, "complex<f64>": 1e-9, "f32": 1e-4, "complex<f32>": 1e-4, "f16": 4e-3, "bf16": 3e-2}


def module_of(row: Row) -> Written:
    if row.is_mlir:
        return mlir_module(row.call, _result_types)
    return tensorflow_module(trace(row.call), is_compiled="xla" in row.marks)


def _result_types(text: str) -> list[str]:
    module = open_module(text_input(ir.Source("<row>", text)), must_verify=False)
    *_, last, _ = module.lookup("main").body
    return [result.type.text for result in last.results]


def named_ops() -> set[str]:
    """The full names of the ops in all the rows."""
    names: set[str] = set()
    for row in (row for path in FOLDER.glob("*/*.txt") for row in read_rows(path)):
        if row.is_mlir:
            names.update(re.findall(r"\b[a-z_]+\.[\w.-]+", row.call))
        else:
            names.update(f"tf.{op}" for op in re.findall(r"(\w+)\(", row.call))
    return names


def fault_of(row: Row) -> str | None:
    """How irtool departs from the row's record, if it does."""
    if row.record is None:
        return "it has no record: run `python -m tools.record_examples` on the file"
    try:
        record = Record.parse(row.record)
        try:
            written = module_of(row)
        except ir.Error as error:
            return _fault_in_refusal(record, "the reader", _message(error))
        return next(faults(written, record, row.tolerance, row.marks), None)
    except RowError as error:
        return str(error)
    except Exception:
        return f"irtool crashes: {traceback.format_exc(limit=-3)}"


def faults(
    written: Written, record: Record, tolerance: float | None = None, marks: Container[str] = ()
) -> Iterator[str]:
    try:
        module = irtool.parse(written.text)
    except ir.Error as error:
        yield from filter(None, [_fault_in_refusal(record, "the verifier", _message(error))])
        return
    analysis = analyze_verified(module)
    if errors := [each.message for each in analysis.diagnostics if each.severity == "error"]:
        yield from filter(None, [_fault_in_refusal(record, "the rule", errors[0])])
        return
    if record.kind != "fails":
        foreseen = [analysis[value] for value in module.lookup("main").body.last.operands]
        for index, (ours, theirs) in enumerate(zip(foreseen, record.results, strict=True)):
            if fault := _fault_in_foresight(ours, theirs, tolerance):
                yield f"-refine-shapes says that result {index} {fault}"
    if record.kind == "fails" and "inferred" in marks:
        yield f"the rule accepts it, but the shape function does not: {record.reason}"
    elif record.kind != "inferred":
        yield from _faults_in_run(module, written.feeds, record, tolerance, "no_values" in marks)


def _fault_in_refusal(record: Record, who: str, message: str) -> str | None:
    return None if record.kind in ("fails", "lenient") else f"it is valid, but {who} refuses it: {message}"


def _faults_in_run(
    module: ir.Module, feeds: list[np.ndarray], record: Record, tolerance: float | None, may_lack_values: bool
) -> Iterator[str]:
    try:
        outputs = list(irtool.run(module, feeds).values())
    except irtool.NoValuesError as error:
        is_excused = not any(map(values.find, error.ops)) if error.ops else record.kind == "fails"  # Past a limit.
        if not (may_lack_values or is_excused):
            yield f"its ops have values, and it is not marked @no_values, but the run says: {_message(error)}"
        return
    except irtool.RunError as error:
        if record.kind == "gives":
            yield f"it is valid, but the run fails: {_message(error)}"
        return
    if record.kind == "fails":
        yield f"neither the rule nor the run fails, but it must: {record.reason}"
        return
    for index, (ours, theirs) in enumerate(zip(outputs, record.results, strict=True)):
        if theirs.dtype not in HANDLES and (fault := _fault_in_array(ours, theirs, tolerance)):
            yield f"in the run, result {index} {fault}"


def _message(error: ir.Error) -> str:
    return error.diagnostics[0].message


def _fault_in_foresight(ours: Tensor, theirs: Result, tolerance: float | None) -> str | None:
    if not _may_be_equal(ours.shape, theirs.shape):
        return f"has the shape {ours.shape}"
    if ours.value is None or theirs.elements is None:
        return None
    claims = [ours.value[position] for position in recorded_positions(prod(theirs.shape))]
    known = [at for at, claim in enumerate(claims) if isinstance(claim, int | float | complex | str)]
    plain = [each.encode(errors="surrogateescape") if isinstance(each, str) else each for each in claims]
    return _fault_in_elements(array_of([plain[at] for at in known], theirs.dtype), theirs, known, tolerance)


def _may_be_equal(ours: Sequence[Any] | None, theirs: Sequence[int | None] | None) -> bool:
    if ours is None or theirs is None:
        return True
    return len(ours) == len(theirs) and all(
        not isinstance(a, int) or b in (None, a) for a, b in zip(ours, theirs, strict=True)
    )


def _fault_in_array(ours: np.ndarray, theirs: Result, tolerance: float | None) -> str | None:
    if ours.dtype != np.dtype(NUMPY_DTYPES[theirs.dtype]):
        return f"has the dtype {ours.dtype}"
    if not _may_be_equal(ours.shape, theirs.shape):
        return f"has the shape {ours.shape}"
    if theirs.elements is None:
        return None
    elements = Result.of(ours, theirs.dtype).elements
    return _fault_in_elements(elements, theirs, list(range(elements.size)), tolerance)


def _fault_in_elements(ours: np.ndarray, theirs: Result, places: list[int], tolerance: float | None) -> str | None:
    """`places` says which of the recorded elements `ours` stand for."""
    expected = theirs.elements[places]
    agrees = _close(ours, expected, theirs.dtype, tolerance) if is_inexact(theirs.dtype) else ours == expected
    if agrees.all():
        return None
    first = int(np.argmin(agrees))
    position = recorded_positions(prod(theirs.shape))[places[first]]
    index = list(map(int, np.unravel_index(position, theirs.shape)))
    return f"has {ours[first]!s} at {index}, not {expected[first]!s}; {(~agrees).sum()} of {agrees.size} differ"


def _close(ours: np.ndarray, theirs: np.ndarray, dtype: str, tolerance: float | None) -> np.ndarray:
    """An element that is small beside the others may be what a subtraction left over, so it gets their slack."""
    wide = np.complex128 if dtype.startswith("complex") else np.float64
    a, b = ours.astype(wide), theirs.astype(wide)
    if tolerance == 0:
        return (np.isnan(a) & np.isnan(b)) | ((a == b) & (np.signbit(a.real) == np.signbit(b.real)))
    tolerance = tolerance or _TOLERANCES.get(dtype, 0)
    scale = min(1, np.abs(b[np.isfinite(b)]).max(initial=0)) or 1
    with np.errstate(all="ignore"):
        return (a == b) | (np.isnan(a) & np.isnan(b)) | (np.isfinite(b) & (abs(a - b) <= tolerance * (abs(b) + scale)))
